import json
import re
import subprocess
import sys

import pytest

import srllm
from srllm.metrics.l2sca import COUNTS, METRIC, RATIOS
from tests.support.cards import ROOT, check_examples

TREE = "(ROOT (S (NP (NNS Owls)) (VP (VBP hunt)) (. .)))"


@pytest.fixture
def score(cli, tmp_path):
    def run(text, *flags, name="input.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return cli("score", "l2sca", tmp_path / name, "--json", *flags)

    return run


def test_the_three_ways_agree(score, tmp_path):
    import evaluate

    arguments = {"predictions": [TREE, TREE], "per_item": True}
    from_checkout = evaluate.load(str(ROOT / "evaluation/l2sca"), cache_dir=str(tmp_path)).compute(**arguments)
    from_shell = json.loads(score(f"{TREE}\n{TREE}\n", "--per-item").out)
    assert from_checkout == from_shell == srllm.load_metric("l2sca").compute(**arguments)
    assert (from_shell["W"], from_shell["MLT"], from_shell["items"][1]["id"]) == (4, 2, "2")
    assert "counts:exact" in from_shell["signature"]


def test_lus_own_sample(shared):
    folder = shared / "data/l2sca-samples"
    expected = [float(value) for value in (folder / "sample1_output").read_text().split(",")[1:]]
    result = METRIC.compute_files(folder / "testsent.txt.parsed")
    assert [result[name] for name in COUNTS + RATIOS] == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("indented", "\n\n".join([TREE.replace(" (", "\n  (")] * 2)),
        ("treebank", "# two trees\n" + "( (S\n  (NP-SBJ (NNS Owls))\n  (VP (VBP hunt))))\n" * 2),
        ("rows", 2 * (json.dumps({"text": "Owls hunt.", "tree": TREE}) + "\n")),
        ("table", f"id,parse\na,{TREE}\nb,{TREE}\n"),
    ],
)
def test_layouts_of_trees(score, name, text):
    assert json.loads(score(text, name=name).out) == METRIC.compute([TREE, TREE])


def test_bad_items_are_counted_and_keep_their_places():
    result = METRIC.compute([TREE[:-1], None, TREE + TREE, "Owls hunt.", "(S (NP owls) hunt)"], per_item=True)
    assert [item["S"] for item in result["items"]] == [0, 0, 2, 0, 0]
    assert (result["empty"], [problem["id"] for problem in result["problems"]]) == (1, ["1", "4", "5"])


def test_a_broken_tree_is_named_by_its_line(score):
    assert re.search(r"input.txt:2: the tree lacks 1", score(f"{TREE}\n{TREE[:-1]}\n{TREE}\n").err)


@pytest.mark.parametrize(
    "arguments",
    [
        {"predictions": [TREE[:-1]]},
        {"predictions": TREE},
        {"predictions": []},
        {"predictions": [TREE], "references": [TREE]},
        {"predictions": [TREE], "peritem": True},
    ],
)
def test_bad_input(arguments):
    with pytest.raises(srllm.InputError):
        srllm.load_metric("l2sca").compute(**arguments)


def test_a_cell_may_hold_a_list_of_trees_but_no_chat(score):
    assert json.loads(score(json.dumps({"tree": [TREE, TREE]})).out)["S"] == 2
    assert "has an object under 'output'" in score(json.dumps({"output": [{"content": "Owls hunt."}]})).err


def test_blank_lines_alone_are_counted_as_empty(score):
    assert json.loads(score("\n \n\n").out)["empty"] == 3


@pytest.mark.parametrize(
    "text", ["# ::id 1\n(h / hoot-01)", "\n(h / hoot-01\n  :ARG0 (o / owl))", "(o / owl :quant 2)"]
)
def test_graphs_are_not_taken_for_text(score, text):
    outcome = score(text)
    assert outcome.status == 2
    assert "cannot score AMR" in outcome.err


@pytest.mark.slow
def test_text_that_looks_like_a_comment_or_a_graph_is_scored(score):
    assert json.loads(score("#1 owls hunt mice.\n").out)["W"] >= 3
    assert json.loads(score("(a / b tests) are what owls run.\n").out)["W"] >= 5


@pytest.mark.slow
def test_a_tree_after_an_id_is_not_taken_for_text(score):
    outcome = score(f"s1 {TREE}\ns2 {TREE}\n")
    assert outcome.status == 2
    assert "input.txt:1: it has a tree after other text" in outcome.err


def test_trees_need_neither_torch_nor_spacy(tmp_path):
    (tmp_path / "trees").write_text(TREE)
    command = [sys.executable, "-X", "importtime", "-m", "srllm", "score", "l2sca", tmp_path / "trees"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "srllm.structures.pst.codec" in imported
    assert not re.search(r"\| +(torch|spacy)$", imported, re.MULTILINE)


@pytest.mark.slow
def test_raw_text(score):
    lines = ["Yes, owls hunt", "(a) She knows that the wren sings. He sleeps.", "", TREE, "owl " * 30_000]
    result = json.loads(score("\n".join(lines), "--per-item").out)
    assert [item["C"] for item in result["items"]][1:] == [3, 0, 0, 0]
    assert (result["items"][0]["W"], result["empty"], result["unreadable"]) == (3, 1, 2)
    assert "counts:proxy|parser:en_core_web_sm" in result["signature"]
    assert "run over line ends" in score("The owl hunts in\nthe barn.\n").err


@pytest.mark.slow
def test_raw_text_is_cut_at_stops_and_a_comma_may_join_t_units(score):
    lines = [
        "We built a boat, it is a small one.",
        "It is late, she said.",
        "The birds were counted in spring [12], [13]. We slept.",
    ]
    items = json.loads(score("\n".join(lines), "--per-item").out)["items"]
    assert [(item["S"], item["T"]) for item in items] == [(1, 2), (1, 1), (2, 2)]


@pytest.mark.slow
def test_the_card():
    check_examples("evaluation/l2sca/README.md")
