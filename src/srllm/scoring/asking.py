"""Putting a trial's rows to its model: for a reply, or for the likelihood of each label."""

import math
from collections.abc import Callable, Sequence

from srllm.builders.dataset import DatasetRow
from srllm.models.base import Model, Ranker, Reply, Request
from srllm.models.cache import Cached
from srllm.scoring.base import Prediction, Trial


def ranker_of(model: Model) -> Ranker | None:
    inner = model.model if isinstance(model, Cached) else model
    return inner if isinstance(inner, Ranker) else None


def ask(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[tuple[Reply, Prediction]]:
    """Each row's reply, with what its line in the predictions says of it."""
    requests = [Request(row["prompt"], trial.seed) for row in rows]
    replies = trial.model.generate(requests, trial.config.decoding, lambda *_: advance(1))
    return [(reply, _record(reply)) for reply in replies]


def rank(ranker: Ranker, trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """Each row's ``prediction``, which is its likeliest label, and its ``fault``."""
    labels = trial.task["labels"]
    predictions: list[Prediction] = []
    for found in ranker.likelihoods([row["prompt"] for row in rows], labels, advance):
        if found is None:
            predictions.append({"prediction": None, "fault": "overlong"})
        elif not all(map(math.isfinite, found)):
            predictions.append({"prediction": None, "fault": "not_finite"})
        else:
            scores = dict(zip(labels, found, strict=True))
            predictions.append({"prediction": labels[found.index(max(found))], "fault": None, "likelihoods": scores})
    return predictions


def _record(reply: Reply) -> Prediction:
    return {
        "output": reply.text,
        "finish": reply.finish,
        "prompt_tokens": reply.prompt_tokens,
        "completion_tokens": reply.completion_tokens,
    }
