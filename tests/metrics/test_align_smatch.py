import csv
import random
from dataclasses import replace

import pytest

from srllm.core.errors import InputError
from srllm.metrics.align_smatch import METRIC
from srllm.structures.camr.reader import read_camr, write_tuples
from srllm.structures.camr.writer import write_linear, write_text
from srllm.structures.graph_files import read_items

HEADER = "# ::snt 猫 在 屋顶 睡觉\n"
GRAPH = "(x4 / 睡觉-01 :arg0() (x1 / 猫) :location(x2/在) (x3 / 屋顶))"


def counts(result):
    return result["matched"], result["predicted"], result["gold"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", (10, 10, 10)),
        (":arg0", ":ARG0", (10, 10, 10)),
        ("睡觉-01", "睡觉-02", (8, 10, 10)),  # the instance and the top; relations ignore senses
        ("屋顶", "屋子", (7, 10, 10)),  # the instance, its relation and that relation's function word
        ("x1 / 猫", "x9 / 猫", (9, 9, 10)),  # past the sentence, so it has no anchor
        ("x1 / 猫", "x1_1 / 猫", (9, 10, 10)),
        ("(x2/在)", "()", (9, 9, 10)),
        ("(x2/在)", "(x1/在)", (9, 10, 10)),
        (":location", ":time", (9, 10, 10)),
        (":location", ":location-of", (8, 10, 10)),
        (":arg0() (x1 / 猫)", ":arg0() (x1 / 猫) :arg0() (x1 / 猫)", (10, 10, 10)),
    ],
)
def test_counts(old, new, expected):
    assert counts(METRIC.compute([GRAPH.replace(old, new)], [HEADER + GRAPH])) == expected


def test_mod_is_not_the_inverse_of_domain():
    result = METRIC.compute(["(x2 / 猫 :mod() (x1 / 老))"], ["(x2 / 猫 :domain-of() (x1 / 老))"], lengths=[2])
    assert counts(result) == (5, 6, 6)


def test_coreference_is_a_relation():
    gold = "# ::snt 猫 舔 它\n(x2 / 舔-01 :arg0() (x1 / 猫) :arg1() (x3 / x1))"
    result = METRIC.compute(["(x2 / 舔-01 :arg0 (x1 / 猫) :arg1 (x3 / 它))"], [gold], show=1, breakdown=True)
    assert [row["gold"] for row in result["triples"] if row["status"] != "matched"] == ["x3/它 :coref x1/猫"]
    assert [counts(part) for part in result["breakdown"].values()] == [(3, 3, 3), (3, 3, 3), (3, 3, 4)]


def test_references_without_sentences_need_lengths():
    with pytest.raises(InputError, match="`lengths`"):
        METRIC.compute([GRAPH], [GRAPH])
    for lengths in ([4, 4], ["4"], [-1], 4):
        with pytest.raises(InputError, match="whole numbers"):
            METRIC.compute([GRAPH], [GRAPH], lengths=lengths)
    assert [METRIC.compute([GRAPH], [GRAPH], lengths=[length])["gold"] for length in (4, 3)] == [10, 9]


@pytest.mark.parametrize("suffix", ["camr", "tuples"])
def test_every_pair_of_the_reference_corpus(shared, suffix):
    folder = shared / "expected/align-smatch"
    max_len = folder / "max_len.txt" if suffix == "tuples" else None
    files = folder / f"system1.{suffix}", folder / f"gold.{suffix}"
    result = METRIC.compute_files(*files, max_len=max_len, per_item=True, breakdown=True)
    expected = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert [{key: str(value) for key, value in item.items()} for item in result["items"]] == expected
    assert [round(part["f1"], 4) for part in result["breakdown"].values()] == [0.8992, 0.9858, 0.7834]
    assert result["unproven"] == 0


def test_the_organisers_sample(shared):
    folder = shared / "data/camrp-samples"
    files = folder / "parsed_amr.txt", folder / "gold_amr.txt"
    result = METRIC.compute_files(*files, max_len=folder / "max_len.txt", breakdown=True)
    assert counts(result) == (79, 91, 96)
    assert [round(part["f1"], 4) for part in result["breakdown"].values()] == [0.8923, 0.9434, 0.7246]


@pytest.mark.parametrize("write", [write_linear, write_text, write_tuples])
def test_every_gold_graph_scores_one_when_reordered_and_respelt(shared, write):
    rng = random.Random(0)
    items = list(read_items(shared / "expected/align-smatch/gold.camr"))
    graphs = [read_camr(item) for item in items]
    texts = [write(replace(graph, edges=tuple(rng.sample(graph.edges, len(graph.edges))))) for graph in graphs]
    result = METRIC.compute(texts, [f"# ::wid {item.metadata['wid']}\n{item.text}" for item in items])
    assert (result["f1"], result["repaired"]) == (1, 0)


def test_swapping_the_sides_swaps_precision_and_recall():
    other = "(x4 / 睡觉-02 :arg1() (x1 / 猫))"
    forth, back = (METRIC.compute([a], [b], lengths=[4]) for a, b in [(other, GRAPH), (GRAPH, other)])
    assert (counts(forth), counts(back)) == ((3, 6, 10), (3, 10, 6))
