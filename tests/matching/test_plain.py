"""The quick readers either decline a text, or give just what the full readers give, with nothing to repair."""

import random
import re

import pytest

from srllm.matching.graph import amr_triples, camr_triples
from srllm.matching.plain import plain_amr, plain_tuples
from srllm.structures.amr.codec import repair_amr
from srllm.structures.camr.reader import repair_camr
from srllm.structures.graph_files import read_items

AMR = """(w / Want-01 :polarity - :mode imperative
    :ARG0 (p / person :name (n / name :op1 "Ida (Lee)" :op2 2.5) :ARG1-of r :mod (o / old))
    :ARG1 (r / run-02 :ARG0 p :consist-of (s2 / step) :quant 2 :quant 2))"""
TUPLES = """7 x0 root - :top - - x2 睡-01 -
7 x2 睡-01 - :arg0 - - x1 猫 -
7 x2 睡-01 - :location x3_x5 在上 x4_1_2 Sofa -
7 x1 猫 - :arg0-of x6 的 x9 person x1
7 x2 睡-01 - :arg1 - - x9 person x1""".replace(" ", "\t")
PIECES = [
    *" \t\n():/\"~#-_.,'\\xXz19+猫：“\u200b\u3000",
    "",
    "-of",
    "-OF",
    "root",
    "p",
    "x1",
    "x0",
    ":top",
    "\\n",
    "```",
    "~e.1",
]


def named(triples):
    names = triples.variables
    labels = sorted((names[node], label) for node, label in triples.graph.labels)
    return names[0], labels, sorted((names[a], label, names[b]) for a, label, b in triples.graph.edges)


def is_accepted(text, is_camr):
    if (quick := plain_tuples(text, 6) if is_camr else plain_amr(text)) is None:
        return False
    reading = repair_camr(text, as_scored=True) if is_camr else repair_amr(text)
    assert reading.graph and not reading.repairs, text
    assert named(quick) == named(camr_triples(reading.graph, 6) if is_camr else amr_triples(reading.graph)), text
    return True


def damaged(text, rng):
    """A character, or a whole word, is replaced or put in."""
    parts = list(text) if rng.random() < 0.5 else re.split(r"([\s()]+)", text)
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(parts) + 1)
        parts[at : at + rng.randint(0, 1)] = [rng.choice(PIECES if rng.random() < 0.7 else parts)]
    return "".join(parts)


@pytest.mark.parametrize(("text", "is_camr"), [(AMR, False), (TUPLES, True)], ids=["amr", "tuples"])
def test_damaged_graphs(text, is_camr):
    rng = random.Random(0)
    assert is_accepted(text, is_camr)
    assert 300 < sum(is_accepted(damaged(text, rng), is_camr) for _ in range(10_000)) < 7_000


@pytest.mark.parametrize(
    "name", ["smatch/little-prince/predicted.amr", "smatch/bio/gold.amr", "align-smatch/gold.tuples"]
)
def test_real_graphs_are_nearly_all_accepted(shared, name):
    texts = [item.text for item in read_items(shared / "expected" / name)]
    assert sum(is_accepted(text, name.endswith("tuples")) for text in texts) > 0.95 * len(texts)


def test_a_graph_past_the_limits_is_left_to_the_full_reader():
    assert plain_amr("".join(f"(n{at} / next :op1 " for at in range(250)) + "1" + ")" * 250) is None
