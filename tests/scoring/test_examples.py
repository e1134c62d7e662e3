import csv
import itertools
from collections import Counter

import pytest

from srllm.metrics import align_smatch, smatch
from srllm.scoring.examples import graph_sides
from srllm.structures.camr.writer import write_header
from srllm.structures.graph_files import read_items
from tests.support.cards import ROOT

_SIGNS = {"matched": "", "plain": "", "missed": "⊖", "extra": "⊕"}


def drawn(lines):
    return ["  " * depth + " ".join(_SIGNS[status] + text for text, status in marks) for depth, marks in lines]


def counted(lines):
    found = Counter(mark.status for line in lines for mark in line.marks)
    return found["matched"], found["missed"] + found["extra"]


def test_amr_is_marked_by_the_alignment_and_not_by_its_variables():
    gold = "(t / try-01 :polarity - :ARG0 (c / cat :mod (o / old)) :ARG1 (f / fly-01 :ARG0 c))"
    predicted = "(c / try-01 :ARG0 (f / cat :ARG0-of (n / nap-01)) :ARG1 (t / swim-01 :ARG0 f))"
    sides = graph_sides(smatch.METRIC, gold, predicted, 6)
    assert drawn(sides.gold) == [
        "top t / try-01",
        "  ⊖:polarity -",
        "  :arg0 c / cat",
        "    ⊖:mod o / ⊖old",
        "  :arg1 f / ⊖fly-01",
        "    :arg0 → c cat",
    ]
    assert drawn(sides.predicted) == [
        "top c / try-01",
        "  :arg0 f / cat",
        "    ⊕:arg0-of n / ⊕nap-01",
        "  :arg1 t / ⊕swim-01",
        "    :arg0 → f cat",
    ]
    assert not sides.note and "the one scored 7" in graph_sides(smatch.METRIC, gold, predicted, 7).note


def test_a_relative_clause_stays_under_the_node_that_it_was_written_under():
    graph = "(s / see-01 :ARG0 (o / owl) :ARG1 (v / vole :ARG1-of (h / hunt-01 :ARG0 o)))"
    lines = drawn(graph_sides(smatch.METRIC, graph, graph, 9).gold)
    assert lines[2:] == ["  :arg1 v / vole", "    :arg1-of h / hunt-01", "      :arg0 → o owl"]


def test_the_docs_example_is_what_is_drawn():
    gold = "(t / try-01 :polarity - :ARG0 (c / cat) :ARG1 (f / fly-01 :ARG0 c))"
    sides = graph_sides(smatch.METRIC, gold, "(c / try-01 :ARG0 (f / cat) :ARG1 (t / swim-01 :ARG0 f))", 6)
    columns = ([line.replace("  ", "│ ") for line in drawn(side)] for side in (sides.gold, sides.predicted))
    block = "\n".join(f"{left:35}{right}".rstrip() for left, right in itertools.zip_longest(*columns, fillvalue=""))
    assert block in (ROOT / "docs" / "report.md").read_text(encoding="utf-8")


def test_camr_marks_anchors_function_words_and_coreference_apart():
    header = write_header(None, ("猫", "在", "它", "家", "睡"))
    gold = "(x5 / 睡-01 :arg0 (x1 / 猫) :location (x4 / 家 :ralign (x2 / 在) :poss (x3 / 它 :coref x1)))"
    predicted = "(x5 / 睡-01 :arg0 (x2 / 猫) :location (x4 / 家 :poss (x3 / 它)))"
    sides = graph_sides(align_smatch.METRIC, header + gold, predicted, 11)
    assert drawn(sides.gold) == [
        "top x5 / 睡-01",
        "  :arg0 ⊖x1 / 猫",
        "  :location ⊖(x2/在) x4 / 家",
        "    :poss x3 / 它",
        "      ⊖:coref → x1 猫",
    ]
    assert (counted(sides.predicted), sides.note) == ((11, 1), "")


@pytest.mark.parametrize("prediction", [None, "", "I cannot."])
def test_without_a_prediction_all_is_missed(prediction):
    sides = graph_sides(smatch.METRIC, "(a / a1 :ARG0 (b / b1 :ARG0 a :ARG1 b))", prediction, 0)
    assert (counted(sides.gold), sides.predicted) == ((0, 6), [])


@pytest.mark.parametrize(
    ("metric", "folder", "files"),
    [
        (align_smatch.METRIC, "align-smatch", ("gold.camr", "system1.camr")),
        (smatch.METRIC, "smatch/bio", ("gold.amr", "predicted.amr")),
    ],
)
def test_the_marks_of_real_graphs_add_up_to_the_reference_counts(shared, metric, folder, files):
    folder = shared / "expected" / folder
    with (folder / "expected.tsv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))[:100]
    for row, gold, predicted in zip(rows, *(read_items(folder / name) for name in files), strict=False):
        matched, ours, theirs = (int(row[count]) for count in ("matched", "predicted", "gold"))
        sides = graph_sides(metric, write_header(None, gold.tokens) + gold.text, predicted.text, matched)
        assert counted(sides.gold) == (matched, theirs - matched), row
        assert counted(sides.predicted) == (matched, ours - matched), row
