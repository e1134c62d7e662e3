import csv

import pytest

from srllm.metrics.l2sca import COUNTS, RATIOS, count_units, with_ratios
from srllm.structures.pst.codec import read_trees

OWLS, HUNT = "(NP (NNS owls))", "(VP (VBP hunt))"
CLAUSE = f"(S {OWLS} {HUNT})"


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (f"(ROOT (S {OWLS} {HUNT} (. .)))", "W2 VP1 C1 T1"),
        (f"( (S (NP-SBJ-1 (NNS owls)) {HUNT}))", "W2 VP1 C1 T1"),
        (f"(TOP {CLAUSE})", "W2 VP1 C1 T1"),
        ("(S (NP-SBJ (-NONE- *)) (VP (VB Hunt)))", "W1 VP1 C1 T1"),
        ("(NP (PRP$ my) (NN barn-owl) (HYPH -) (-LRB- -LRB-))", "W1"),
        (f"(FRAG {OWLS})", "W1 C1 T1"),
        (f"(FRAG (SBAR (IN if) {CLAUSE}))", "W3 VP1 C1 T1 DC1"),
        (f"(SQ (VBP Are) {OWLS} (ADJP (JJ wise)))", "W3 VP1 C1 T1"),
        (f"(S {CLAUSE} (CC and) {CLAUSE})", "W5 VP2 C2 T2"),
        (f"(S {OWLS} (VP {HUNT} (CC and) {HUNT}))", "W4 VP1 C1 T1 CP1"),
        (f"(S {OWLS} (VP (VBP know) (SBAR (IN that) {CLAUSE})))", "W5 VP2 C2 T1 DC1 CT1 CN1"),
        (f"(S {OWLS} (VP (VBP hide) (SBAR (IN if) {CLAUSE})))", "W5 VP2 C2 T1 DC1 CT1"),
        ("(S (S (VP (VBG Hunting))) (VP (VBZ tires)))", "W2 VP2 C1 T1 CN1"),
        (f"(NP (NP (JJ old) (NNS owls)) (PP (IN of) {OWLS}))", "W4 CN1"),
        (f"(NP {OWLS} (, ,) {OWLS})", "W2 CN1"),
        (f"(NP {OWLS} (CC and) {OWLS})", "W3 CP1"),
    ],
)
def test_each_definition(tree, expected):
    counts = count_units(read_trees(tree)[0])
    assert counts["S"] == 1
    assert " ".join(f"{name}{counts[name]}" for name in COUNTS if counts[name] and name != "S") == expected


def test_ratios():
    values = with_ratios({"W": 12, "S": 2, "T": 3, "CN": 6})
    assert len(RATIOS) == 14
    assert [values[name] for name in ("MLS", "MLT", "MLC", "T/S", "CN/T", "CN/C")] == [6, 4, 0, 1.5, 2, 0]


def test_every_reference_count(shared):
    with (shared / "expected/l2sca/expected.tsv").open() as stream:
        expected = [[int(row[name]) for name in COUNTS] for row in csv.DictReader(stream, delimiter="\t")]
    trees = read_trees((shared / "expected/l2sca/trees.ptb").read_text(encoding="utf-8"))
    assert [[counts[name] for name in COUNTS] for counts in map(count_units, trees)] == expected
