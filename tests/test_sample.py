import json
import re
from collections import Counter
from pathlib import Path

import penman
import pytest

from srllm.structures.registry import STRUCTURES

SAMPLE = Path(__file__).parents[1] / "recipes" / "sample"
TEXT_COLUMNS = {"sentiment": ["sentence"], "paraphrase": ["first", "second"]}


def rows(task, split):
    lines = (SAMPLE / f"{task}-{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def cells(suffix=""):
    return [
        row[column + suffix]
        for task, columns in TEXT_COLUMNS.items()
        for split in ("train", "test")
        for row in rows(task, split)
        for column in columns
    ]


@pytest.mark.parametrize(
    ("task", "split", "counts"),
    [
        ("sentiment", "train", {"positive": 60, "negative": 60}),
        ("sentiment", "test", {"positive": 24, "negative": 24}),
        ("paraphrase", "train", {"yes": 32, "no": 32}),
        ("paraphrase", "test", {"yes": 12, "no": 12}),
    ],
)
def test_labels_are_balanced(task, split, counts):
    assert Counter(row["label"] for row in rows(task, split)) == counts


def test_no_sentence_occurs_twice_within_or_across_splits():
    counts = Counter(sentence.lower() for sentence in cells())
    assert [sentence for sentence, count in counts.items() if count > 1] == []


def test_amrs_decode_and_define_each_variable_once():
    for amr in cells("_amr"):
        graph = penman.decode(amr)
        assert len(graph.instances()) == len(graph.variables()), amr


def test_tree_leaves_spell_the_sentence():
    for sentence, tree in zip(cells(), cells("_pst"), strict=True):
        assert re.findall(r" ([^\s()]+)\)", tree) == re.findall(r"\w+|[,.]", sentence)


@pytest.mark.parametrize("kind", ["amr", "pst", "fol"])
def test_structures_are_valid_and_already_in_normal_form(kind):
    structures = cells(f"_{kind}")
    assert [STRUCTURES[kind].normalise(structure) for structure in structures] == structures
