"""Answering in a few words, scored by exact match or by ReCoRD's measures."""

from collections.abc import Callable, Sequence

from srllm.builders.dataset import DatasetRow
from srllm.metrics.short_answers import exact_match, record_scores
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.replying import conditions as conditions
from srllm.scoring.replying import faults, mean_of, read_replies, with_ones
from srllm.scoring.replying import mode as mode
from srllm.tasks.replies import read_phrase


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    return read_replies(trial, rows, advance, lambda reply, _: read_phrase(reply))


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    pairs = [(row["prediction"], row["reference"].split("\n")) for row in predictions]
    if task["metric"] == "record":
        counts = with_ones([record_scores(*pair) for pair in pairs])
        return Tally(counts, {"token_f1": mean_of(0), "exact_match": mean_of(1)}, faults(predictions))
    return Tally(with_ones([[exact_match(*pair)] for pair in pairs]), {"exact_match": mean_of(0)}, faults(predictions))
