"""What it takes to score one kind of task, and the ``eval`` section of a recipe."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_serializer

from srllm.core.config import Section
from srllm.core.errors import RecipeError
from srllm.data.builder import Builder
from srllm.data.dataset import PLAIN, DatasetRow, Prediction, Task
from srllm.metrics.graph import GraphMetric
from srllm.metrics.significance import Array, Score, f1, precision, recall
from srllm.models.base import Decoding, Model
from srllm.prompting.base import wording_fingerprint
from srllm.prompting.strategies import ZERO_SHOT, StrategySection
from srllm.scoring.examples import RowView
from srllm.tasks.config import Names

#: The condition under which replies keep to a grammar. A server is scored under it only if the recipe names it.
GRAMMAR = "grammar"
_COUNTS = ("matched", "predicted", "gold")


class EvalConfig(Section):
    """How the test rows are asked and scored."""

    #: ``likelihood`` picks the likeliest label, and ``generate`` reads the answer from a reply. By default it is
    #: ``likelihood`` where the task has labels and the model is local.
    mode: Literal["likelihood", "generate"] | None = None
    #: The conditions to score, such as ``[none, amr]``. By default it is all that the dataset has, but a server is sent
    #: no grammar.
    conditions: Names | None = None
    #: Whether a run that trains also scores the model it started from.
    baseline: bool = True
    #: Rows that a local model is given at once.
    batch_size: int = Field(default=16, gt=0)
    #: How the model writes. Graphs and simplifications get 1,024 tokens unless ``max_new_tokens`` is set.
    decoding: Decoding = Decoding()
    #: How each row is asked: a strategy's name, or a mapping with ``name`` and its options.
    prompting: StrategySection = ZERO_SHOT

    def way_of_asking(self, mode: str, seed: int) -> Any:
        """Whatever, beside the rows and the model, can change a prediction.

        The rows are the test rows, and the training rows too if ``prompting.needs_example``.
        """
        sampling = (self.decoding.model_dump(exclude_unset=True), seed)
        if self.prompting == ZERO_SHOT:
            return sampling if mode == "generate" else ()
        return self.prompting.model_dump(), wording_fingerprint(), sampling

    @field_serializer("decoding")
    def _only_what_was_set(self, decoding: Decoding) -> dict[str, Any]:
        """A scorer may have defaults of its own, which must also hold when the saved recipe is run."""
        return decoding.model_dump(exclude_unset=True)


@dataclass(frozen=True)
class EvalJob:
    """One model, on one task, under one condition."""

    model: Model
    task: Task
    condition: str
    mode: str
    config: EvalConfig
    seed: int
    #: The dataset's folder, which holds its builder's further files.
    assets: Path
    #: The recipe's ``data`` section, for what a dataset does not keep, such as the path of a user's metric.
    data: Builder | None = None


@dataclass(frozen=True)
class ItemStats:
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


def generate_only(model: Model, config: EvalConfig) -> str:
    if config.mode == "likelihood":
        raise RecipeError("eval.mode: this task has no labels to choose among. Remove it, or use `generate`.")
    return "generate"


def faults_of(finish: str, **others: object) -> list[str]:
    """The names of those of ``others`` that occur, and what went wrong with the reply."""
    faults = others | {"cut_off": finish == "length", finish: finish in ("overlong", "failed")}
    return [fault for fault, occurs in faults.items() if occurs]


def retry_mark(finish: str) -> str | None:
    """A trial that has a row whose ``fault`` is "failed" is not done, and the next run asks again."""
    return finish if finish == "failed" else None


def with_counts(predictions: list[Prediction], references: list[str], metric: GraphMetric) -> list[Prediction]:
    """Add each row's triple counts, and the faults that scoring finds."""
    result = metric.compute([found["prediction"] for found in predictions], references, per_item=True)
    for problem in result["problems"]:
        if problem["status"] in ("unproven", "unreadable"):
            faults = predictions[int(problem["id"]) - 1]["faults"]
            faults.append("unproven" if problem["status"] == "unproven" else "invalid")
    return [
        found | {count: item[count] for count in _COUNTS}
        for found, item in zip(predictions, result["items"], strict=True)
    ]


def graph_stats(predictions: Sequence[Prediction], always: Sequence[str]) -> ItemStats:
    """The faults in ``always`` are shown even where there are none."""
    counts = np.array([[row[count] for count in _COUNTS] for row in predictions], float)
    faults = Counter(dict.fromkeys(always, 0))
    faults.update(fault for row in predictions for fault in row["faults"])
    return ItemStats(counts, {"f1": f1, "precision": precision, "recall": recall}, faults)


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """How one kind of task is put to a model, scored, and shown in a report."""

    #: One prediction for each row, in order.
    predict: Callable[[EvalJob, Sequence[DatasetRow], Callable[[int], None]], list[Prediction]]
    tally: Callable[[Task, Sequence[Prediction]], ItemStats]
    view: Callable[[Task, Prediction], RowView]
    #: Each condition to score under, with the ``condition`` of the rows that it takes. The control comes first.
    conditions: Callable[[Task], dict[str, str]] = lambda task: {PLAIN: PLAIN}
    #: How answers will be had from this model. Raises if it cannot do what the config asks.
    mode: Callable[[Model, EvalConfig], str] = generate_only
    #: For finding the worst rows: the name of a score, and each row's. By default, the first score of ``tally``.
    row_scores: Callable[[Sequence[Prediction]], tuple[str | None, list[float]]] | None = None
    #: Orders the rows that score the same, the lowest first.
    margin: Callable[[Prediction], float] = lambda line: 0.0
