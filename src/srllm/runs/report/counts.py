"""What was repaired, dropped or unreadable, in building, training and scoring."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from srllm.runs.report.tables import Record, Table, from_columns, scores_table

#: Builders' reports also hold these, which count nothing that was lost or mended.
_NO_LOSS = ("documents", "references")
_WORDS = {
    "fell_back_to_text": "fell back to plain text",
    "further_references": "left out as a further reference",
    "over_the_cap": "left out by the row cap",
    "test_inputs_seen_in_training": "test inputs that also occur in training or validation",
}
_UNTRAINED = {"overlong": "too long for the model", "unspellable": "beyond the tokenizer's vocabulary"}


def building_counts(report: Record) -> Table:
    """Every count in the builder's report that is not zero, so that a new builder needs nothing here."""
    rows = [
        [task, _WORDS.get(kind, kind.replace("_", " ")), ", ".join(path), f"{count:,}"]
        for task, found in report.items()
        for kind, value in found.items()
        if kind not in _NO_LOSS
        for path, count in _counts(value)
    ]
    columns = {name: [row[at] for row in rows] for at, name in enumerate(("task", "what", "which", "count"))}
    return from_columns("Building", columns, 3)


def training_counts(stages: dict[str, Record]) -> Table:
    rows = [
        [stage, split, reason, f"{count:,}"]
        for stage, summary in stages.items()
        for kind, reason in _UNTRAINED.items()
        for split, count in summary.get(kind, {}).items()
        if count
    ]
    return Table("Training", ["stage", "split", "left out as", "rows"], rows, 3)


def scoring_counts(scores: Sequence[Record], names: Sequence[str]) -> Table:
    faulty = [score for score in scores if any(score["faults"].values())]
    return replace(scores_table(faulty, names, [], faults=True), caption="Scoring")


def _counts(value: Any) -> Iterator[tuple[tuple[str, ...], int]]:
    if isinstance(value, dict):
        yield from (((key, *path), count) for key, inner in value.items() for path, count in _counts(inner))
    elif isinstance(value, int) and value:
        yield (), value
