"""Document coreference, by the rules and by a model. A row is a document, and its merged chains are scored."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from srllm.builders.coref import RULES
from srllm.builders.dataset import PLAIN, DatasetRow
from srllm.core.console import warn
from srllm.methods.coref.resolver import TASK, Resolver, layout_for
from srllm.methods.coref.rules import rule_chains
from srllm.methods.coref.walk import Resolution
from srllm.metrics.coref_counts import HEADLINES, SCORES, document_counts
from srllm.models.trained import trained_task
from srllm.scoring.base import GRAMMAR, Prediction, Tally, Task, Trial
from srllm.scoring.graphs import mode
from srllm.structures.coref.chain_text import read_chains, repair_chains
from srllm.structures.coref.chains import write_submission
from srllm.structures.coref.document_files import read_linear_document

__all__ = ["conditions", "mode", "predict", "tally"]

#: The model writes what it likes, and what is no node is dropped.
FREE = "free"


def conditions(task: Task) -> dict[str, str]:
    return dict.fromkeys((RULES, FREE, GRAMMAR), PLAIN)


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """A document with a window that failed has the ``fault`` by which the next run asks again."""
    documents = [read_linear_document(row["prompt"][-1]["content"], row["id"]) for row in rows]
    if trial.condition == RULES:
        results = [Resolution(rule_chains(document)) for document in documents]
        advance(len(rows))
    else:
        results = _resolver(trial).resolve(documents, advance)
    return [
        {"prediction": write_submission(document.id, result.chains), **result.record()}
        | {"fault": "failed" if result.faults["failed"] else None}
        for document, result in zip(documents, results, strict=True)
    ]


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    counts = [
        document_counts(repair_chains(row["prediction"]).chains, read_chains(row["reference"]).chains)
        for row in predictions
    ]
    faults = Counter(ungrounded=0)
    for row in predictions:
        faults.update(row["faults"])
    names = HEADLINES if task["labelled"] else ("conll_f1", "unlabelled_f1")
    return Tally(np.array(counts), {name: SCORES[name] for name in names}, faults)


def _resolver(trial: Trial) -> Resolver:
    """A checkpoint is prompted as it was trained. Any other model has the dataset's prompt and windows."""
    task = dict(trained_task(trial.model, TASK) or trial.task)
    task["windows"] = task["windows"] | {"overlong": trial.task["windows"]["overlong"]}
    if changed := [f"data.{key}" for key, value in trial.task["windows"].items() if task["windows"][key] != value]:
        advice = "`srllm parse` can change its windows."
        warn(f"the checkpoint is prompted as it was trained, whatever {' or '.join(changed)} says. {advice}", once=True)
    layout = layout_for(trial.model, task)
    return Resolver(trial.model, layout, trial.condition == GRAMMAR, trial.config.decoding, trial.seed)
