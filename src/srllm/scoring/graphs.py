"""What the scorers of parsers share."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from srllm.core.errors import RecipeError
from srllm.metrics.graph_metric import GraphMetric
from srllm.metrics.overlap import f1, precision, recall
from srllm.models.base import Model
from srllm.scoring.base import Prediction, Tally
from srllm.scoring.config import EvalConfig

_COUNTS = ("matched", "predicted", "gold")


def mode(model: Model, config: EvalConfig) -> str:
    if config.mode == "likelihood":
        raise RecipeError("eval.mode: this task has no labels to choose among. Remove it, or use `generate`.")
    return "generate"


def faults_of(finish: str, **others: object) -> list[str]:
    """The names of those of ``others`` that occur, and what went wrong with the reply."""
    faults = others | {"cut_off": finish == "length", finish: finish in ("overlong", "failed")}
    return [fault for fault, occurs in faults.items() if occurs]


def fault_of(finish: str) -> str | None:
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


def graph_tally(predictions: Sequence[Prediction], always: Sequence[str]) -> Tally:
    """The faults in ``always`` are shown even where there are none."""
    counts = np.array([[row[count] for count in _COUNTS] for row in predictions], float)
    faults = Counter(dict.fromkeys(always, 0))
    faults.update(fault for row in predictions for fault in row["faults"])
    return Tally(counts, {"f1": f1, "precision": precision, "recall": recall}, faults)
