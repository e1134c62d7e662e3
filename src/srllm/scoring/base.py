"""What it takes to score one kind of task. A further kind is one module, and one entry in scorers.py."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from srllm.builders.dataset import DatasetRow
from srllm.metrics.intervals import Array, Score
from srllm.models.base import Model
from srllm.scoring.config import EvalConfig

Task: TypeAlias = Mapping[str, Any]
#: One row's line in a predictions file.
Prediction: TypeAlias = dict[str, Any]
#: The condition under which replies keep to a grammar. A server is scored under it only if the recipe names it.
GRAMMAR = "grammar"


@dataclass(frozen=True)
class Trial:
    """One model, on one task, under one condition."""

    model: Model
    task: Task
    condition: str
    mode: str
    config: EvalConfig
    seed: int
    #: The dataset's folder, which holds its builder's further files.
    assets: Path


@dataclass(frozen=True)
class Tally:
    """A trial's counts, one row an item, and the scores that can be made from their sums."""

    counts: Array
    #: The first is the one on which trials are compared.
    scores: Mapping[str, Score]
    #: How many items went wrong, by the way in which they did.
    faults: Mapping[str, int] = field(default_factory=dict)
    #: Scores that are the median of one value an item, which no sum can give.
    medians: Mapping[str, Array] = field(default_factory=dict)
    #: The scores that are no share from 0 to 1, such as words a clause. The first score is never one.
    ratios: Collection[str] = ()


class Scorer(Protocol):
    def conditions(self, task: Task) -> dict[str, str]:
        """Each condition to score under, with the ``condition`` of the rows that it takes. The control comes first."""

    def mode(self, model: Model, config: EvalConfig) -> str:
        """How answers will be had from this model. Raises if it cannot do what the config asks."""

    def predict(self, trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
        """One for each row, in order."""

    def tally(self, task: Task, predictions: Sequence[Prediction]) -> Tally: ...
