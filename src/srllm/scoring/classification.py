"""Classifying: by the likelihood of each label, or by reading a generated reply."""

from collections import Counter
from collections.abc import Callable, Sequence

from srllm.builders.dataset import DatasetRow
from srllm.core.errors import RecipeError
from srllm.metrics.classification import accuracy, label_counts, macro_f1
from srllm.models.base import Model
from srllm.scoring.asking import ask, rank, ranker_of
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.config import EvalConfig
from srllm.tasks.labels import read_answer


def conditions(task: Task) -> dict[str, str]:
    return {condition: condition for condition in task["conditions"]}


def mode(model: Model, config: EvalConfig) -> str:
    if config.mode == "likelihood" and not ranker_of(model):
        raise RecipeError("eval.mode: a server cannot score given labels. Use `generate`.")
    return config.mode or ("likelihood" if ranker_of(model) else "generate")


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    ranker = ranker_of(trial.model)
    if ranker and trial.mode == "likelihood":
        return rank(ranker, trial, rows, advance)
    return _generated(trial, rows, advance)


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    answers, references = ([row[key] for row in predictions] for key in ("prediction", "reference"))
    faults = Counter(row["fault"] for row in predictions if row["fault"])
    return Tally(
        label_counts(answers, references, task["labels"]), {"accuracy": accuracy, "macro_f1": macro_f1}, faults
    )


def _generated(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    predictions: list[Prediction] = []
    for reply, record in ask(trial, rows, advance):
        answer = read_answer(reply.text, trial.task["labels"])
        fault = reply.finish if reply.finish in ("overlong", "failed") else None if answer else "unreadable"
        predictions.append({"prediction": answer, "fault": fault, **record})
    return predictions
