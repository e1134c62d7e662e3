"""Classifying: by the likelihood of each label, or by reading a generated reply."""

from collections.abc import Callable, Sequence

from srllm.builders.dataset import DatasetRow
from srllm.core.errors import RecipeError
from srllm.metrics import multirc
from srllm.metrics.classification import accuracy, label_counts, macro_f1, positive_f1
from srllm.models.base import Model
from srllm.scoring.asking import rank, ranker_of
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.config import EvalConfig
from srllm.scoring.replying import conditions as conditions
from srllm.scoring.replying import faults, read_replies
from srllm.tasks.examples import group_of
from srllm.tasks.labels import read_answer


def mode(model: Model, config: EvalConfig) -> str:
    if config.mode == "likelihood" and not ranker_of(model):
        raise RecipeError("eval.mode: a server cannot score given labels. Use `generate`.")
    return config.mode or ("likelihood" if ranker_of(model) else "generate")


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    ranker = ranker_of(trial.model)
    if ranker and trial.mode == "likelihood":
        return rank(ranker, trial, rows, advance)
    labels, aliases = trial.task["labels"], trial.task.get("aliases")
    return read_replies(trial, rows, advance, lambda reply, _: read_answer(reply, labels, aliases))


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    answers, references = ([row[key] for row in predictions] for key in ("prediction", "reference"))
    counts = label_counts(answers, references, task["labels"])
    if task["metric"] == "multirc":
        counts = multirc.question_counts(counts, [group_of(row["id"]) for row in predictions])
        return Tally(counts, {"f1a": multirc.f1a, "exact_match": multirc.exact_match}, faults(predictions))
    scores = {"accuracy": accuracy, "macro_f1": macro_f1}
    if len(task["labels"]) == 2:
        scores["positive_f1"] = positive_f1
    return Tally(counts, scores, faults(predictions))
