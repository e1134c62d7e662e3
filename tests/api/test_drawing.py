import itertools
import subprocess
import sys
from xml.etree import ElementTree

import penman
import pytest

import srllm
from tests.support.cards import ROOT
from tests.support.pages import MARKUP, parse

GRAPH = "(w / want-01 :polarity - :ARG0 (k / keeper) :ARG1 (s / sell-01 :ARG0 k :ARG1 (b / boat)))"
CAMR = """# ::snt 小猫 在 窗台 上 睡
(x5 / 睡-01 :arg0 (x1 / 猫) :location (x3 / 窗台 :ralign (x2_x4 / 在上)) :arg1 (x9 / thing))"""
TREE = "(ROOT (S (NP (NNS Owls)) (VP (VBP hunt) (NP (NNS voles)) (PP (IN at) (NP (NN dusk))))))"


def read(picture):
    ElementTree.fromstring(picture.svg)
    return parse(picture.svg)


def lines(picture, name):
    return [group.texts("text") for group in read(picture).all(name)]


def boxes(picture):
    rectangles = (group.all("paper")[0].attributes for name in ("node", "label") for group in read(picture).all(name))
    return [[float(one[key]) for key in ("x", "y", "width", "height")] for one in rectangles]


def arrows(picture):
    """For each arrowhead, the node on whose outline its tip lies."""
    nodes = list(zip(lines(picture, "node"), boxes(picture), strict=False))
    tips = (map(float, one.attributes["points"].split()[0].split(",")) for one in read(picture).all("polygon"))
    return sorted(
        text[0] for a, b in tips for text, (x, y, w, h) in nodes if x - 2 < a < x + w + 2 and y - 2 < b < y + h + 2
    )


def test_a_reentrant_node_is_drawn_once():
    picture = srllm.draw(GRAPH)
    assert lines(picture, "node") == [["want-01", ":polarity -"], ["keeper"], ["sell-01"], ["boat"]]
    assert sorted(lines(picture, "label")) == [["ARG0"], ["ARG0"], ["ARG1"], ["ARG1"]]
    assert arrows(picture) == ["boat", "keeper", "keeper", "sell-01"]


def test_the_arrows_of_a_cycle_and_a_loop_point_as_they_were_written():
    assert arrows(srllm.draw("(a / ant :ARG0 (b / bee :ARG1 a :mod b :ARG2 (c / cat :poss a)))")) == [
        *["ant"] * 2,
        *["bee"] * 2,
        "cat",
    ]


def test_operands_keep_their_order():
    parts = " ".join(f":op{at} (v{at} / verb{at} :ARG0 {'i' if at % 2 else 'y'})" for at in range(1, 6))
    picture = srllm.draw(f"(a / and :ARG1 (y / you) {parts} :ARG0 (i / i))")
    texts = [*lines(picture, "node"), *lines(picture, "label")]
    across = {text[0]: box[0] for text, box in zip(texts, boxes(picture), strict=True)}
    assert sorted(range(1, 6), key=lambda at: across[f"op{at}"]) == [1, 2, 3, 4, 5]


def test_it_takes_penman_s_graphs_and_shows_itself_in_a_notebook(tmp_path):
    picture = srllm.draw(penman.decode(GRAPH))
    assert picture == srllm.draw(penman.parse(GRAPH)) == srllm.draw(GRAPH)
    picture.save(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_text(encoding="utf-8") == picture._repr_svg_() == picture.svg


def test_camr_has_its_words_and_anchors():
    picture = srllm.draw(CAMR)
    assert lines(picture, "node") == [["睡-01", "x5"], ["猫", "x1 小猫"], ["窗台", "x3"], ["thing"]]
    assert ["location", "x2_x4 在上"] in lines(picture, "label")
    assert read(picture).texts("text")[0] == "小猫1 在2 窗台3 上4 睡5"


def test_marks_differ_in_sign_and_outline():
    picture = srllm.draw("(w / want-01 :ARG0 (k / keeper) :ARG1 (s / buy-01 :ARG0 k :time (n / now)))", against=GRAPH)
    assert lines(picture, "node") == [
        ["want-01", "⊖ :polarity -"],
        ["keeper"],
        ["⊖ sell-01", "⊕ buy-01"],
        ["⊖ boat"],
        ["⊕ now"],
    ]
    outlines = [read(picture).all(f"outline {status}")[0].attributes for status in ("matched", "missed", "extra")]
    assert len({(one.get("stroke-width"), one.get("stroke-dasharray")) for one in outlines}) == 3
    assert lines(picture, "key") == [["6 triples matched"], ["⊖ 4 missed (gold only)"], ["⊕ 3 extra"]]


def test_a_parse_that_failed_misses_everything():
    with pytest.warns(srllm.SrllmWarning, match="unreadable"):
        assert lines(srllm.draw(None, against=GRAPH), "key")[0] == ["0 triples matched"]


def test_a_tree_has_its_words_in_a_row():
    picture = srllm.draw(TREE.replace("(VBP hunt)", "(VBP hunt) (NP (-NONE- *T*))"))
    labels = read(picture).all("label")
    assert [one.text for one in labels[:5]] == ["Owls", "hunt", "voles", "at", "dusk"]
    assert len({one.one("text").attributes["y"] for one in labels[:5]}) == 1
    assert " ".join(one.text for one in labels[5:]) == "NNS NP VBP NNS NP IN NN NP PP VP S"


def test_two_trees_are_marked_by_their_brackets():
    predicted = "(S (NP-SBJ (NNS Owls)) (VP (VBP hunt) (NP (NP (NN voles)) (PP (IN at) (NP (NN dusk))))))"
    assert lines(srllm.draw(predicted, against=TREE), "node") == [["⊖ NNS"], ["⊕ NN"], ["⊕ NP"]]


@pytest.mark.parametrize("size", [60, 150])
def test_nothing_overlaps_in_a_large_graph(size):
    def node(at):
        below = "".join(f" :ARG{child % 3} {node(child)}" for child in range(3 * at + 1, min(3 * at + 4, size)))
        return f"(v{at} / concept-{at}{below}{f' :poss v{at // 7}' if at % 5 == 4 else ''})"

    picture = srllm.draw(node(0))
    assert len(lines(picture, "node")) == size
    for (x, y, w, h), (a, b, c, d) in itertools.combinations(boxes(picture), 2):
        assert x + w <= a or a + c <= x or y + h <= b or b + d <= y


def test_users_text_stays_text():
    picture = srllm.draw(f'# ::snt {MARKUP} \x1b[1m\uffff\n(a / "<i>&" :mod "</text>\\N" :value "{"long " * 50}")')
    assert "<script>" in read(picture).text and "\\x1b[1m" in read(picture).text
    assert lines(picture, "node")[0][0] == '"<i>&"' and picture.width < 450


def test_a_graph_with_faults_is_mended_with_a_warning():
    with pytest.warns(srllm.SrllmWarning, match="mended"):
        assert srllm.draw(GRAPH[:-2]) == srllm.draw(GRAPH)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["Owls hunt."], "graph"),
        ([[GRAPH]], "one graph"),
        ([GRAPH, "I cannot."], "the gold graph cannot be read"),
        ([TREE, TREE.replace("dusk", "dawn")], "word 5 is 'dusk', and in the gold tree 'dawn'"),
        ([CAMR.partition("\n")[2]] * 2, "# ::snt"),
        (["(a / and " + " ".join(f":op{at} (v{at} / owl)" for at in range(1, 301)) + ")"], "301 nodes"),
        (["(a / and " + " ".join(f":op{at} (v{at} / owl :poss a)" for at in range(1, 42)) + ")"], "41 re-entrancies"),
    ],
)
def test_what_cannot_be_drawn_is_refused(arguments, problem):
    with pytest.raises(srllm.InputError, match=problem):
        srllm.draw(*arguments)


def test_it_needs_no_torch_and_no_program():
    code = f"import srllm, sys; srllm.draw({GRAPH!r}, {GRAPH!r}); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", f"import os; os.environ['PATH'] = ''; {code}"], check=True)


def test_the_docs_pictures_are_of_the_docs_graphs():
    text = (ROOT / "docs/guides/scoring.md").read_text(encoding="utf-8")
    names = {}
    exec(text.split("```python\n")[1].split("```")[0], names)
    for name, picture in {
        "amr": srllm.draw(names["gold"]),
        "against": srllm.draw(names["parse"], names["gold"]),
    }.items():
        saved = (ROOT / f"docs/images/{name}.svg").read_text(encoding="utf-8")
        assert parse(saved).texts("text") == read(picture).texts("text")
