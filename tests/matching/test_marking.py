import csv
from collections import Counter

import pytest

from srllm.matching.marking import marked
from srllm.matching.pictures import read_sketch
from srllm.matching.solver import align
from srllm.structures.camr.writer import write_header
from srllm.structures.graph_files import read_items
from srllm.structures.items import as_item

_SIGNS = {"matched": "", "missed": "⊖", "extra": "⊕"}


def marks(predicted, gold, structure="amr"):
    gold = as_item(gold)
    ours, theirs = (read_sketch(as_item(item), structure, gold.tokens).graph for item in (predicted, gold))
    return marked(ours, theirs, align(ours.triples.graph, theirs.triples.graph).mapping if ours else ())


def differences(found):
    return [f"{_SIGNS[status]}{one.text} at {'>'.join(one.nodes)}" for one, status in found if status != "matched"]


def test_amr_is_marked_by_the_alignment_and_not_by_its_variables():
    gold = "(t / try-01 :polarity - :ARG0 (c / cat :mod (o / old)) :ARG1 (f / fly-01 :ARG0 c))"
    predicted = "(c / try-01 :ARG0 (f / cat :location-of (n / nap-01)) :ARG1 (t / swim-01 :ARG0 f))"
    assert differences(marks(predicted, gold)) == [
        "⊖:polarity - at t",
        "⊖mod at c>o",
        "⊖old at o",
        "⊖fly-01 at f",
        "⊕location-of at c>+ n",
        "⊕nap-01 at + n",
        "⊕swim-01 at f",
    ]


def test_the_same_triple_written_otherwise_is_matched():
    gold = '(s / see-01 :ARG0 (o / owl :mod (b / big) :name (n / name :op1 "Pip")) :ARG1 (v / vole :ARG1-of s))'
    predicted = "(s / See-01~e.1 :arg1 (v / vole) :ARG0 (o / owl :domain-of (b / big) :name (n / name :op1 pip)))"
    assert differences(marks(predicted, gold)) == []


def test_nodes_with_nothing_in_common_stay_apart_though_they_are_paired():
    ours, theirs = (
        read_sketch(as_item(f"(a / ask-01 {rest})"), "amr").graph for rest in (":ARG0 (b / bat)", ":time (d / day)")
    )
    assert differences(marked(ours, theirs, [0, 1])) == ["⊖time at a>d", "⊖day at d", "⊕ARG0 at a>+ b", "⊕bat at + b"]


def test_camr_marks_anchors_function_words_and_coreference_apart():
    header = write_header(None, ("猫", "在", "它", "家", "睡"))
    gold = "(x5 / 睡-01 :arg0 (x1 / 猫) :location (x4 / 家 :ralign (x2 / 在) :poss (x3 / 它 :coref x1)))"
    predicted = "(x5 / 睡-01 :arg0 (x2 / 猫) :location (x4 / 家 :poss (x3 / 它)))"
    assert differences(marks(predicted, header + gold, "camr")) == [
        "⊖x1 at x1",
        "⊖x2 在 at x5>x4",
        "⊖coref at x3>x1",
        "⊕x2 在 at x1",
    ]


def test_without_a_prediction_all_is_missed():
    assert [status for _, status in marks("I cannot.", "(a / a1 :ARG0 (b / b1 :ARG0 a :ARG1 b))")] == ["missed"] * 6


@pytest.mark.parametrize(
    ("structure", "folder", "files"),
    [
        ("camr", "align-smatch", ("gold.camr", "system1.camr")),
        ("amr", "smatch/bio", ("gold.amr", "predicted.amr")),
        ("amr", "smatch/little-prince", ("gold.amr", "predicted.amr")),
    ],
)
def test_the_marks_of_real_graphs_add_up_to_the_reference_counts(shared, structure, folder, files):
    folder = shared / "expected" / folder
    with (folder / "expected.tsv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))[:140]
    for row, gold, predicted in zip(rows, *(read_items(folder / name) for name in files), strict=False):
        matched, ours, theirs = (int(row[count]) for count in ("matched", "predicted", "gold"))
        found = Counter(status for _, status in marks(predicted, gold, structure))
        assert found == Counter(matched=matched, missed=theirs - matched, extra=ours - matched), row
