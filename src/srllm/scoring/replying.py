"""What the scorers of Gen-SR tasks share: asking for replies, reading them, and counting what went wrong."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from srllm.builders.dataset import DatasetRow
from srllm.metrics.intervals import Array
from srllm.models.base import Model
from srllm.scoring.asking import ask, step_faults
from srllm.scoring.base import Prediction, Task, Trial
from srllm.scoring.config import EvalConfig
from srllm.scoring.row_inputs import inputs_of


def conditions(task: Task) -> dict[str, str]:
    return {condition: condition for condition in task["conditions"]}


def mode(model: Model, config: EvalConfig) -> str:
    """A task without labels generates whatever ``eval.mode`` says, so that one recipe can hold both kinds."""
    return "generate"


def read_replies(
    trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None], read: Callable[[str, DatasetRow], Any]
) -> list[Prediction]:
    """``read`` gives the answer in a row's reply, or ``None``. A reply that was cut off is scored as it stands."""
    predictions: list[Prediction] = []
    for row, (reply, record) in zip(rows, ask(trial, rows, advance), strict=True):
        unanswered = reply.finish in ("overlong", "failed")
        answer = None if unanswered else read(reply.text, row)
        cut_off = "cut_off" if reply.finish == "length" else None
        fault = reply.finish if unanswered else "unreadable" if answer is None else cut_off
        predictions.append({"prediction": answer, "fault": fault, **record})
    return predictions


def faults(predictions: Sequence[Prediction]) -> dict[str, int]:
    return dict(Counter(row["fault"] for row in predictions if row["fault"])) | step_faults(predictions)


def first_input(task: Task, row: DatasetRow) -> str:
    return next(iter(inputs_of(task, row).values()))


def with_ones(scores: Sequence[Sequence[float]]) -> Array:
    """Items' own scores as counts for :func:`mean_of`."""
    return np.array([[*item, 1] for item in scores], float)


def mean_of(column: int) -> Callable[[Array], Array]:
    return lambda totals: totals[:, column] / totals[:, -1]
