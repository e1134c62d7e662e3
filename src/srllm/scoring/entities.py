"""Finding named entities, scored by entity F1."""

from collections.abc import Callable, Sequence

import numpy as np

from srllm.builders.dataset import DatasetRow
from srllm.metrics.entity_f1 import entity_counts
from srllm.metrics.overlap import f1, precision, recall
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.replying import conditions as conditions
from srllm.scoring.replying import faults, first_input, read_replies
from srllm.scoring.replying import mode as mode
from srllm.tasks.entities import Entity, read_entities, written_entities

_COUNTS = ("matched", "predicted", "gold")


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    types = trial.task["aliases"] | {kind: kind for kind in trial.task["types"]}

    def read(reply: str, row: DatasetRow) -> list[Entity] | None:
        return read_entities(reply, types, first_input(trial.task, row))

    predictions = read_replies(trial, rows, advance, read)
    for row, found in zip(rows, predictions, strict=True):
        gold = written_entities(row["completion"][0]["content"])
        found.update(zip(_COUNTS, entity_counts(found["prediction"], gold, first_input(trial.task, row)), strict=True))
    return predictions


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    counts = np.array([[row[count] for count in _COUNTS] for row in predictions], float)
    return Tally(counts, {"entity_f1": f1, "precision": precision, "recall": recall}, faults(predictions))
