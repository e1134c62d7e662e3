"""Align-smatch against the official CAMRP scorer, on tuples that are untidy as real systems' output is.

The scorer is `CAMRP 2022/tools` of GoThereGit/Chinese-AMR. Name that folder in SRLLM_CAMRP_TOOLS.
"""

import importlib.util
import json
import os
import random
import sys
from pathlib import Path

import pytest

from srllm.metrics.align_smatch import METRIC
from srllm.structures.camr.reader import HEADER, repair_camr, write_tuples

WORDS = [
    "渡船",
    "靠岸-01",
    "靠岸-02",
    "潮水",
    "退-01",
    "傍晚",
    "码头",
    "and",
    "Person",
    "-",
    "1",
    "2008-100",
    "2008-200",
]
ROLES = [":arg0", ":arg1", ":arg0-of", ":mod", ":domain", ":consist-of", ":time", ":op1"]
LENGTH = 12
TOP = ["x0", "root", "-", ":top", "-", "-"]
SOURCE, CONCEPT1, COREF1, ROLE, WORD_ID, WORD, TARGET, CONCEPT2, COREF2 = range(9)


def random_rows(rng):
    anchors = [f"x{number}" for number in range(1, LENGTH + 5)] + ["x2_x3", "x4_1", "x5_1_2", "x6_2_x7"]
    nodes = [[anchor, rng.choice(WORDS), "-"] for anchor in rng.sample(anchors, rng.randint(1, 8))]
    for node in nodes[1:]:
        node[2] = nodes[0][0] if rng.random() < 0.1 else "-"
    rows = [TOP + nodes[0]]
    for at, node in enumerate(nodes[1:], 1):
        word = ["x9", "的"] if rng.random() < 0.25 else ["-", "-"]
        rows.append([*rng.choice(nodes[:at]), rng.choice(ROLES), *word, *node])
    return rows


def in_a_row(column, *values):
    def mutate(rows, rng):
        row = rng.choice(rows)
        row[column] = rng.choice(values).format(row[column], bare=row[column][1:], upper=row[column].upper())

    return mutate


def in_a_node(column, *values):
    """Change a node's id or concept wherever it stands. In one row alone, that would be a second node on its id."""

    def mutate(rows, rng):
        anchor, value = rng.choice(rows)[TARGET], rng.choice(values)
        for row in rows:
            for start in (SOURCE, TARGET):
                if row[start] == anchor:
                    row[start + column] = value.format(row[start + column], bare=row[start + column][1:])

    return mutate


def lone_node(rows, rng):
    node = rng.choice([rng.choice(rows)[TARGET:], ["x30", "灯塔", "-"]])
    rows.insert(rng.randint(0, len(rows)), [*node, "-", "-", "-", *node])


def missing_graph(rows, rng):
    rows[:] = [[*TOP, "x0", "root", "-"]]


MUTATIONS = [
    lone_node,
    missing_graph,
    lambda rows, rng: rng.shuffle(rows),
    lambda rows, rng: len(rows) > 1 and rows.pop(0),
    lambda rows, rng: len(rows) > 1 and rows.pop(rng.randrange(len(rows))),
    lambda rows, rng: rows.append(TOP + rng.choice([rng.choice(rows)[TARGET:], ["x31", "or", "-"]])),
    lambda rows, rng: rows.append([*rows[-1][TARGET:], ":poss", "-", "-", *rng.choice(rows)[TARGET:]]),
    lambda rows, rng: rows.append(list(rng.choice(rows))),
    in_a_row(ROLE, "-", "{bare}", "{upper}", "{}()", "{}-of", ":", "", ":ralign", ":coref", "{} ", ":1"),
    in_a_row(WORD_ID, "x9", "X9", "9", "-", "x9_x10"),
    in_a_row(WORD, "的", "-", "了", ""),
    in_a_row(COREF1, "x1", "x2", "x3", "x99", "", "None"),
    in_a_row(COREF2, "x1", "x2", "x3", "x99", "_"),
    in_a_node(0, "{}_", "x1{bare}00", "{}_x40"),
    in_a_node(1, "", "{}-01", "{} ", "person", "root", "x3", "a b", "2008-200", '"{}"'),
]


def as_text(rows, sid, rng=None):
    lines = ["\t".join([str(sid), *row]) for row in rows]
    if rng and len(lines) > 2 and rng.random() < 0.05:
        lines[1] = "\t".join(["0", *rows[1]])
    edge = rng.choice(["{}", "{}", "{}\t", " {} ", "{}\r"]) if rng else "{}"
    return "".join(edge.format(line) + "\n" for line in lines) + "\n"


@pytest.fixture
def official(monkeypatch):
    folder = Path(os.environ.get("SRLLM_CAMRP_TOOLS", ""))
    if not (folder / "align_smatch.py").is_file():
        pytest.skip("needs the official CAMRP scorer: set SRLLM_CAMRP_TOOLS")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name in ("read_tuples", "align_smatch"):
        spec = importlib.util.spec_from_file_location(name, folder / f"{name}.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, name, module)
        spec.loader.exec_module(module)
    # Its hill-climbing may stop short of the best mapping, so it gets many restarts.
    module.iteration_num = 30
    return module


def official_counts(official, predictions, references, lengths):
    """Less the one fault that these items meet: it counts a repeated triple twice."""
    with predictions.open(encoding="utf-8") as first, references.open(encoding="utf-8") as second:
        for pair in official.generate_amr(first, second, lengths):
            for graph in pair:
                top = graph.relations[0].pop()
                for relations in graph.relations:
                    relations[:] = {(official.normalize(role), end): [role, end] for role, end in relations}.values()
                graph.relations[0].append(top)
            yield official.get_amr_match(*pair, pair[0].sid)
            official.match_triple_dict.clear()


def test_a_thousand_mutated_items_count_as_the_official_scorer_counts(official, tmp_path):
    rng, gold, predicted = random.Random(0), [], []
    for sid in range(1, 1001):
        rows = random_rows(rng)
        gold.append(as_text(rows, sid))
        for mutate in rng.choices(MUTATIONS, k=rng.randint(1, 3)):
            mutate(rows, rng)
        predicted.append(as_text(rows, sid, rng))
    lengths = dict.fromkeys(map(str, range(1001)), LENGTH)
    (ours := tmp_path / "predicted").write_text(HEADER + "".join(predicted), encoding="utf-8")
    (theirs := tmp_path / "gold").write_text(HEADER + "".join(gold), encoding="utf-8")
    (max_len := tmp_path / "max_len").write_text("".join(f"{sid}\t{LENGTH}\n" for sid in lengths))
    items = METRIC.compute_files(ours, theirs, max_len=max_len, per_item=True)["items"]
    found = [(item["matched"], item["predicted"], item["gold"]) for item in items]
    expected = list(official_counts(official, ours, theirs, lengths))
    assert len(expected) == 1000
    differing = [f"{a} for {b}:\n{text}" for text, a, b in zip(predicted, found, expected, strict=True) if a != b]
    assert not differing, f"{len(differing)} differ. " + "".join(differing[:8])


def tuples(*rows):
    return as_text([row.split("|") for row in rows], 1)


ROOT_ROW, ARG0, TIME = (
    "x0|root|-|:top|-|-|x3|靠岸-01|-",
    "x3|靠岸-01|-|:arg0|-|-|x1|渡船|-",
    "x3|靠岸-01|-|:time|x4|在|x2|傍晚|-",
)
GOLD = tuples(ROOT_ROW, ARG0, TIME)
#: Each prediction of GOLD, with the triples that the official scorer finds matched and predicted.
LEARNT = [
    (tuples(ROOT_ROW, ARG0, "x2|傍晚|-|-|-|-|x2|傍晚|-"), 8, 8),
    (tuples("x3|靠岸-01|-|-|-|-|x3|靠岸-01|-", "x1|渡船|-|-|-|-|x1|渡船|-"), 5, 5),
    (tuples("x1|渡船|-|:arg0-of|-|-|x3|靠岸-01|-", ROOT_ROW, TIME), 9, 10),
    (tuples(ROOT_ROW, ARG0, "x0|root|-|:top|-|-|x2|傍晚|-"), 8, 8),
    (tuples(ROOT_ROW, ARG0, TIME.replace(":time", "time")), 9, 9),
    (tuples(ROOT_ROW, ARG0, TIME.replace(":time", ":time()")), 9, 10),
    (tuples(ROOT_ROW, ARG0, TIME.replace("x4", "4")), 9, 10),
    (tuples(ROOT_ROW, ARG0.replace("渡船", ""), TIME), 8, 10),
    (tuples(ROOT_ROW, ARG0.replace("渡船", "渡船 "), TIME), 8, 10),
    (tuples(ROOT_ROW, ARG0.replace("x1", "X1"), TIME), 10, 10),
    (tuples(ROOT_ROW, ARG0.replace("x1", "x1_"), TIME), 9, 10),
    (tuples(ROOT_ROW.replace("root", "ROOT"), ARG0, TIME), 9, 12),
    (tuples(ROOT_ROW[:-1] + "x1", ARG0.replace("01|-", "01|x2"), TIME), 10, 12),
    (write_tuples(None, "1"), 0, 2),
]


@pytest.mark.parametrize(("prediction", "matched", "predicted"), LEARNT)
def test_counts_learnt_from_the_official_scorer(prediction, matched, predicted):
    result = METRIC.compute([prediction], [GOLD], lengths=[4])
    assert (result["matched"], result["predicted"], result["gold"]) == (matched, predicted, 10)


@pytest.mark.parametrize(("prediction", "matched", "predicted"), LEARNT)
def test_the_learnt_counts_are_the_official_scorers(official, tmp_path, prediction, matched, predicted):
    (first := tmp_path / "predicted").write_text(prediction, encoding="utf-8")
    (second := tmp_path / "gold").write_text(GOLD, encoding="utf-8")
    assert list(official_counts(official, first, second, {"1": 4})) == [(matched, predicted, 10)]


@pytest.mark.parametrize("repeat", [ARG0, "x1|渡船|-|:arg0-of|-|-|x3|靠岸-01|-"])
@pytest.mark.parametrize("flags", [(), ("--breakdown",)])
def test_a_repeat_counts_once_and_is_named_as_a_difference(cli, tmp_path, repeat, flags):
    (ours := tmp_path / "ours").write_text(tuples(ROOT_ROW, ARG0, repeat, TIME), encoding="utf-8")
    (gold := tmp_path / "gold").write_text(GOLD, encoding="utf-8")
    (max_len := tmp_path / "max_len").write_text("1\t4\n")
    outcome = cli("score", "align_smatch", ours, gold, "--max-len", max_len, "--json", *flags)
    assert json.loads(outcome.out)["predicted"] == 10 and "ours repeats 1 relation(s)" in outcome.err


def test_rewriting_takes_what_an_untidy_row_means():
    untidy = tuples(TIME.replace(":time", "time"), ARG0.replace("x1|渡船", "X1|渡船 "), ROOT_ROW)
    assert write_tuples(repair_camr(untidy).graph, "1") == tuples(ROOT_ROW, TIME, ARG0)


def test_a_lone_node_is_no_fault_and_is_written_back():
    text = tuples(ROOT_ROW, ARG0, "x2|傍晚|-|-|-|-|x2|傍晚|-")
    reading = repair_camr(text)
    assert (write_tuples(reading.graph, "1"), reading.repairs) == (text, ())
