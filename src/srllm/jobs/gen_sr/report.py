"""How a report shows and ranks the rows of a task."""

from collections.abc import Sequence
from dataclasses import replace

from srllm.data.dataset import Prediction, Task
from srllm.scoring.examples import RowView, answer_view, counts_in_words
from srllm.tasks.entities import Entity, write_entities


def entities_view(task: Task, line: Prediction) -> RowView:
    found = line["prediction"]
    written = None if found is None else write_entities([Entity(*entity) for entity in found])
    return replace(answer_view(task, line | {"prediction": written}), detail=counts_in_words(line, "entities"))


def label_margin(line: Prediction) -> float:
    """Lowest for the label that was rejected most firmly."""
    likelihoods = line.get("likelihoods")
    return likelihoods[line["reference"]] - max(likelihoods.values()) if likelihoods else 0.0


def right_or_wrong(lines: Sequence[Prediction]) -> tuple[None, list[float]]:
    return None, [float(line["prediction"] == line["reference"]) for line in lines]
