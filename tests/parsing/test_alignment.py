import re

import penman
import pytest

from srllm.parsing.alignment import align_words, tokenize
from srllm.structures.amr.codec import plain, read_amr, write_amr
from srllm.structures.graph_files import read_items


def realigned(marked, sentence):
    bare = penman.Tree(plain(penman.parse(marked).node, wiki=True))
    return write_amr(align_words([bare], [tokenize(sentence)])[0], one_line=True)


@pytest.mark.parametrize(
    ("sentence", "marked"),
    [
        ("Her decisions went unnoticed", "(n / notice-01~e.3 :polarity -~e.3 :ARG1 (d / decide-01~e.1))"),
        (
            "Ada Byron visited Chinese ports",
            '(v / visit-01~e.2 :ARG0 (p / person~e.0 :wiki "Ada" :name (n / name~e.0 :op1 "Ada"~e.0 :op2 "Byron"~e.1)) '
            ':ARG1 (p2 / port~e.4 :mod (c / country~e.3 :name (n2 / name~e.3 :op1 "China"~e.3))))',
        ),
        (
            "the UN met",
            '(m / meet-03~e.2 :ARG0 (o / organization~e.1 :name (n / name~e.1 :op1 "United"~e.1 :op2 "Nations"~e.1)))',
        ),
        ("on 3rd June at 4 pm", '(d / date-entity~e.1 :day 3~e.1 :month 6~e.2 :time "16:00"~e.4)'),
        ("about 2.5 million km", "(d / distance-quantity~e.3 :quant 2500000~e.1 :unit (k / kilometer~e.3))"),
        ("sixty-two teachers", "(p / person~e.3 :quant 62~e.0 :ARG0-of (t / teach-01~e.3))"),
        ("But who can tell?", "(c / contrast-01~e.0 :ARG2 (p / possible-01~e.2 :ARG1 (a / amr-unknown~e.1)))"),
        ("Now give it up", "(g / give-up-07~e.1 :mode imperative~e.1 :ARG0 (y / you~e.1) :ARG1 (i / it~e.2))"),
        (
            "the tallest pine",
            "(p / pine~e.2 :ARG1-of (h / have-degree-91~e.1 :ARG2 (t / tall~e.1) :ARG3 (m / most~e.1)))",
        ),
        (
            "a red fox was chased by a grey fox",
            "(c / chase-01~e.4 :ARG0 (f / fox~e.8 :mod (g / grey~e.7)) :ARG1 (f2 / fox~e.2 :mod (r / red~e.1)))",
        ),
        ("고양이가 잠을 잔다", "(j / 자-01~e.2 :ARG0 (g / 고양이~e.0) :ARG1 (m / 잠~e.1))"),
        ("it", "(o / owl :mod (g / grey))"),
        ("", "(o / owl)"),
    ],
)
def test_one_graph_alone_is_aligned(sentence, marked):
    assert realigned(marked, sentence) == marked


def test_earlier_marks_are_replaced_and_the_input_is_left_alone():
    text = "# ::id 7\n(w / want-01~e.9 :ARG0~e.4 (o / owl~9) :ARG1 (h / hunt-01 :ARG0 o~e.3))"
    tree = penman.parse(text)
    (result,) = align_words([tree], [["Owls", "want", "to", "hunt"]])
    assert write_amr(result, one_line=True) == "(w / want-01~e.1 :ARG0 (o / owl~e.0) :ARG1 (h / hunt-01~e.3 :ARG0 o))"
    assert (result.metadata, tree) == ({"id": "7"}, penman.parse(text))


def test_a_pair_that_recurs_is_learnt():
    trees = [penman.parse(f"(e / eat-01 :ARG0 (x / {name}))") for name in ("gato", "lobo", "rato")]
    sentences = [f"gato {', ' * 6}come".split(), f"lobo {', ' * 6}come".split(), f"rato {', ' * 6}come".split()]
    assert align_words(trees[:1], sentences[:1])[0].node[1][0][1] == "eat-01~e.0"
    assert {tree.node[1][0][1] for tree in align_words(trees, sentences)} == {"eat-01~e.7"}


def test_real_graphs_are_unchanged_but_for_marks_within_their_sentence(shared):
    trees = [read_amr(item) for item in read_items(shared / "data/amr-bio/amr-release-dev-bio.txt")][:150]
    sentences = [tokenize(tree.metadata["snt"]) for tree in trees]
    for tree, words, result in zip(trees, sentences, align_words(trees, sentences), strict=True):
        assert plain(result.node, wiki=True) == tree.node
        assert max(map(int, re.findall(r"~e\.(\d+)", write_amr(result)))) < len(words)
