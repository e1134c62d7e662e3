"""Classifying: by the likelihood of each label, or by reading a generated reply."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from srllm.builders.dataset import DatasetRow
from srllm.core.errors import RecipeError
from srllm.metrics.classification import accuracy, label_counts, macro_f1
from srllm.models.base import Model, Ranker, Request
from srllm.models.cache import Cached
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.config import EvalConfig
from srllm.tasks.labels import read_answer


def conditions(task: Task) -> dict[str, str]:
    return {condition: condition for condition in task["conditions"]}


def mode(model: Model, config: EvalConfig) -> str:
    if config.mode == "likelihood" and not _ranker(model):
        raise RecipeError("eval.mode: a server cannot score given labels. Use `generate`.")
    return config.mode or ("likelihood" if _ranker(model) else "generate")


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    ranker = _ranker(trial.model)
    if ranker and trial.mode == "likelihood":
        return _ranked(ranker, trial.task["labels"], rows, advance)
    return _generated(trial, rows, advance)


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    answers, references = ([row[key] for row in predictions] for key in ("prediction", "reference"))
    faults = Counter(row["fault"] for row in predictions if row["fault"])
    return Tally(
        label_counts(answers, references, task["labels"]), {"accuracy": accuracy, "macro_f1": macro_f1}, faults
    )


def _ranker(model: Model) -> Ranker | None:
    inner = model.model if isinstance(model, Cached) else model
    return inner if isinstance(inner, Ranker) else None


def _ranked(
    ranker: Ranker, labels: list[str], rows: Sequence[DatasetRow], advance: Callable[[int], None]
) -> list[Prediction]:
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


def _generated(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    requests = [Request(row["prompt"], trial.seed) for row in rows]
    predictions: list[Prediction] = []
    for reply in trial.model.generate(requests, trial.config.decoding, lambda *_: advance(1)):
        answer = read_answer(reply.text, trial.task["labels"])
        fault = reply.finish if reply.finish in ("overlong", "failed") else None if answer else "unreadable"
        predictions.append(
            {
                "prediction": answer,
                "fault": fault,
                "output": reply.text,
                "finish": reply.finish,
                "prompt_tokens": reply.prompt_tokens,
                "completion_tokens": reply.completion_tokens,
            }
        )
    return predictions
