"""Document coreference, by the rules and by a model. A row is a document, and its merged chains are scored."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from srllm.core.logging import warn
from srllm.data.dataset import PLAIN, DatasetRow, Prediction, Task
from srllm.jobs.coref.builder import RULES
from srllm.jobs.coref.first_rules import first_rule_chains
from srllm.jobs.coref.report import chains_view
from srllm.jobs.coref.resolver import TASK, Resolution, Resolver, layout_for
from srllm.jobs.coref.rules import VERSION, rule_chains
from srllm.metrics.camr_coref import HEADLINES, SCORES, document_counts
from srllm.models.cache import trained_task
from srllm.scoring.scorer import GRAMMAR, EvalJob, ItemStats, Scorer
from srllm.structures.coref.chains import Chain, read_chains, repair_chains, write_submission
from srllm.structures.coref.documents import Document
from srllm.structures.coref.files import read_linear_document

#: The model writes what it likes, and what is no node is dropped.
FREE = "free"


def conditions(task: Task) -> dict[str, str]:
    if _rules(task) is not rule_chains:
        advice = f"For those of version {VERSION}, run the recipe with another `output_dir`."
        warn(f"this run's `{RULES}` scores are those of version 1 of the rules. {advice}", once=True)
    return dict.fromkeys((RULES, FREE, GRAMMAR), PLAIN)


def predict(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """A document with a window that failed has the ``fault`` by which the next run asks again."""
    documents = [read_linear_document(row["prompt"][-1]["content"], row["id"]) for row in rows]
    if job.condition == RULES:
        results = [Resolution(_rules(job.task)(document)) for document in documents]
        advance(len(rows))
    else:
        results = _resolver(job).resolve(documents, advance)
    return [
        {"prediction": write_submission(document.id, result.chains), **result.record()}
        | {"fault": "failed" if result.faults["failed"] else None}
        for document, result in zip(documents, results, strict=True)
    ]


def _rules(task: Task) -> Callable[[Document], list[Chain]]:
    return rule_chains if "versions" in task else first_rule_chains


def tally(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    counts = [
        document_counts(repair_chains(row["prediction"]).chains, read_chains(row["reference"]).chains)
        for row in predictions
    ]
    faults = Counter(ungrounded=0)
    for row in predictions:
        faults.update(row["faults"])
    names = HEADLINES if task["labelled"] else ("conll_f1", "unlabelled_f1")
    return ItemStats(np.array(counts), {name: SCORES[name] for name in names}, faults)


def _resolver(job: EvalJob) -> Resolver:
    """A checkpoint is prompted as it was trained. Any other model has the dataset's prompt and windows."""
    task = dict(trained_task(job.model, TASK) or job.task)
    task["windows"] = task["windows"] | {"overlong": job.task["windows"]["overlong"]}
    if changed := [f"data.{key}" for key, value in job.task["windows"].items() if task["windows"][key] != value]:
        advice = "`srllm parse` can change its windows."
        warn(f"the checkpoint is prompted as it was trained, whatever {' or '.join(changed)} says. {advice}", once=True)
    layout = layout_for(job.model, task)
    return Resolver(job.model, layout, job.condition == GRAMMAR, job.config.decoding, job.seed)


#: Of documents that score the same, a report first shows the one with the most to find.
SCORER = Scorer(
    conditions=conditions, predict=predict, tally=tally, view=chains_view, margin=lambda line: -len(line["reference"])
)
