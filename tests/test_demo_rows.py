"""The demo's task is the positive control that it says it is."""

import json
from collections import Counter

from scripts.make_demo_rows import FOLDER, main


def rows_of(split):
    return list(map(json.loads, (FOLDER / f"attachment-{split}.jsonl").read_text("utf-8").splitlines()))


def best_accuracy(rows, column):
    """Of any rule that reads only this column."""
    labels = {row[column]: Counter(one["label"] for one in rows if one[column] == row[column]) for row in rows}
    return sum(max(counts.values()) for counts in labels.values()) / len(rows)


def test_only_the_graph_holds_every_answer_and_no_test_graph_is_trained_on():
    train, test = rows_of("train"), rows_of("test")
    assert (best_accuracy(test, "sentence"), best_accuracy(test, "sentence_amr")) == (0.75, 1)
    assert {row["sentence_amr"] for row in train}.isdisjoint(row["sentence_amr"] for row in test)


def test_the_script_writes_the_shipped_rows(tmp_path):
    main(tmp_path)
    assert [file.read_text() == (FOLDER / file.name).read_text() for file in tmp_path.iterdir()] == [True, True]
