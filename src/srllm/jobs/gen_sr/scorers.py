"""A scorer for each kind of answer: labels, entities, free text, short answers, numbers, SQL, and the user's own."""

import functools
import re
from collections.abc import Callable, Sequence

import numpy as np

from srllm.core.errors import RecipeError
from srllm.data.dataset import DatasetRow, Prediction, Task
from srllm.data.rows import OWN_SCORES, QUESTION_KEY, source_columns
from srllm.jobs.gen_sr.builder import GenSr
from srllm.jobs.gen_sr.inference import (
    fault_counts,
    first_input,
    generating_mode,
    mean_of,
    rank,
    ranker_of,
    read_replies,
    structure_conditions,
    with_ones,
)
from srllm.jobs.gen_sr.report import entities_view, label_margin, right_or_wrong
from srllm.metrics.answers import (
    accuracy,
    entity_counts,
    exact_match,
    f1a,
    label_counts,
    macro_f1,
    positive_f1,
    question_counts,
    question_exact_match,
    record_scores,
)
from srllm.metrics.overlap import BLEU, CHRF, ROUGE
from srllm.metrics.significance import f1, precision, recall
from srllm.metrics.sql import judge
from srllm.metrics.text_metric import Gold, TextMetric
from srllm.models.base import Model
from srllm.scoring.examples import answer_view, sentence_bleus
from srllm.scoring.scorer import EvalConfig, EvalJob, ItemStats, Scorer
from srllm.tasks.answers import read_answer, read_phrase, read_text, stated_answer
from srllm.tasks.config import OWN_METRIC, OWN_METRIC_OF_LABELS
from srllm.tasks.entities import Entity, read_entities, written_entities
from srllm.tasks.numbers import read_number
from srllm.tasks.own_metric import OwnMetric
from srllm.tasks.spider import query_in, read_schemas

_COUNTS = ("matched", "predicted", "gold")


def _label_mode(model: Model, config: EvalConfig) -> str:
    if config.mode == "likelihood" and not ranker_of(model):
        raise RecipeError("eval.mode: a server cannot score given labels. Use `generate`.")
    return config.mode or ("likelihood" if ranker_of(model) else "generate")


def _predict_labels(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    ranker = ranker_of(job.model)
    if ranker and job.mode == "likelihood":
        return rank(ranker, job, rows, advance)
    labels, aliases = job.task["labels"], job.task.get("aliases")
    return read_replies(job, rows, advance, lambda reply, _: read_answer(reply, labels, aliases))


def _label_stats(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    answers, references = ([row[key] for row in predictions] for key in ("prediction", "reference"))
    counts = label_counts(answers, references, task["labels"])
    if task["metric"] == "multirc":
        counts = question_counts(counts, [row[QUESTION_KEY] for row in predictions])
        return ItemStats(counts, {"f1a": f1a, "exact_match": question_exact_match}, fault_counts(predictions))
    scores = {"accuracy": accuracy, "macro_f1": macro_f1}
    if len(task["labels"]) == 2:
        scores["positive_f1"] = positive_f1
    return ItemStats(counts, scores, fault_counts(predictions))


def _find_entities(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    types = job.task["aliases"] | {kind: kind for kind in job.task["types"]}

    def read(reply: str, row: DatasetRow) -> list[Entity] | None:
        return read_entities(reply, types, first_input(row))

    return read_replies(job, rows, advance, read)


def _predict_entities(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    predictions = _find_entities(job, rows, advance)
    for row, found in zip(rows, predictions, strict=True):
        gold = written_entities(row["completion"][0]["content"])
        found.update(zip(_COUNTS, entity_counts(found["prediction"], gold, first_input(row)), strict=True))
    return predictions


def _entity_stats(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    counts = np.array([[row[count] for count in _COUNTS] for row in predictions], float)
    return ItemStats(counts, {"entity_f1": f1, "precision": precision, "recall": recall}, fault_counts(predictions))


def _predict_texts(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    def read(reply: str, row: DatasetRow) -> str | None:
        quotes = re.search('["“”„«»]', first_input(row))
        return read_text(reply, job.task["answer_name"], quoted_input=bool(quotes))

    return read_replies(job, rows, advance, read)


def _text_stats(metric: TextMetric, task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    counts = [
        metric.count(row["prediction"] or "", Gold(row["id"], row.get("references", [row["reference"]])))
        for row in predictions
    ]
    return ItemStats(np.array(counts, float), metric.scores, fault_counts(predictions))


def _find_own(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    return (_predict_labels if "labels" in job.task else _predict_texts)(job, rows, advance)


def _predict_own(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """Each row's scores are saved with it, so that reports and comparisons never need the function."""
    assert isinstance(job.data, GenSr)
    metric = OwnMetric(next(task.metric for task in job.data.tasks if task.name == rows[0]["task"]))
    names, predictions = job.task["scores"], _find_own(job, rows, advance)
    for row, found in zip(rows, predictions, strict=True):
        references = row.get("references") or [row["completion"][0]["content"]]
        answer = found["prediction"]
        found[OWN_SCORES] = dict.fromkeys(names, 0.0) if answer is None else metric.scores(answer, references, names)
    return predictions


def _own_stats(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    table = task.get("label_scores", {})
    rows = (table.get(row["prediction"], {}).get(row["reference"]) or row[OWN_SCORES] for row in predictions)
    counts = with_ones([[scores[name] for name in task["scores"]] for scores in rows])
    return ItemStats(counts, {name: mean_of(at) for at, name in enumerate(task["scores"])}, fault_counts(predictions))


def _predict_short_answers(
    job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]
) -> list[Prediction]:
    return read_replies(job, rows, advance, lambda reply, _: read_phrase(reply))


def _short_answer_stats(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    pairs = [(row["prediction"], row["reference"].split("\n")) for row in predictions]
    if task["metric"] == "record":
        counts = with_ones([record_scores(*pair) for pair in pairs])
        return ItemStats(counts, {"token_f1": mean_of(0), "exact_match": mean_of(1)}, fault_counts(predictions))
    return ItemStats(
        with_ones([[exact_match(*pair)] for pair in pairs]), {"exact_match": mean_of(0)}, fault_counts(predictions)
    )


def _predict_numbers(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    predictions = read_replies(
        job, rows, advance, lambda reply, row: read_number(reply, "\n".join(row["inputs"].values()))
    )
    for found in predictions:
        # The last number of a solution that never reached its end would be right only by luck.
        if found["finish"] == "length" and stated_answer(found["output"]) is None:
            found.update(prediction=None, fault="cut_off")
    return predictions


def _number_stats(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    """Both numbers are in the one spelling that each value has."""
    counts = with_ones([[row["prediction"] == row["reference"]] for row in predictions])
    return ItemStats(counts, {"accuracy": mean_of(0)}, fault_counts(predictions))


def _find_queries(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    return read_replies(job, rows, advance, lambda reply, _: query_in(reply))


def _predict_queries(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    schemas = read_schemas(job.assets / job.task["schemas"])
    predictions = _find_queries(job, rows, advance)
    for row, found in zip(rows, predictions, strict=True):
        query = found["prediction"]
        verdict = query and judge(query, row["completion"][0]["content"], schemas[source_columns(row)["db_id"]])
        found["match"] = verdict == "match"
        if verdict == "unparsable":
            found["fault"] = "unreadable"
    return predictions


def _query_stats(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    counts = with_ones([[row["match"]] for row in predictions])
    return ItemStats(counts, {"exact_set_match": mean_of(0)}, fault_counts(predictions))


_task_scorer = functools.partial(Scorer, conditions=structure_conditions, mode=generating_mode, view=answer_view)
_LABELS = _task_scorer(
    predict=_predict_labels, tally=_label_stats, mode=_label_mode, row_scores=right_or_wrong, margin=label_margin
)
_SHORT_ANSWERS = _task_scorer(predict=_predict_short_answers, tally=_short_answer_stats)
SCORERS = {
    "classification": _LABELS,
    "multirc": _LABELS,
    "entity_f1": _task_scorer(predict=_predict_entities, tally=_entity_stats, view=entities_view),
    "bleu": _task_scorer(predict=_predict_texts, tally=functools.partial(_text_stats, BLEU), row_scores=sentence_bleus),
    "chrf": _task_scorer(predict=_predict_texts, tally=functools.partial(_text_stats, CHRF)),
    "rouge": _task_scorer(predict=_predict_texts, tally=functools.partial(_text_stats, ROUGE)),
    OWN_METRIC: _task_scorer(predict=_predict_own, tally=_own_stats),
    OWN_METRIC_OF_LABELS: _task_scorer(predict=_predict_own, tally=_own_stats, mode=_label_mode, margin=label_margin),
    "exact_match": _SHORT_ANSWERS,
    "record": _SHORT_ANSWERS,
    "numeric": _task_scorer(predict=_predict_numbers, tally=_number_stats),
    "sql_match": _task_scorer(predict=_predict_queries, tally=_query_stats),
}
#: Where a scorer's ``predict`` also compares with the gold answer, the part of it that does not.
_UNSCORED = {
    "entity_f1": _find_entities,
    "sql_match": _find_queries,
    OWN_METRIC: _find_own,
    OWN_METRIC_OF_LABELS: _find_own,
}


def answers_to(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """Predictions for rows that have no gold answer."""
    return _UNSCORED.get(job.task["metric"], SCORERS[job.task["metric"]].predict)(job, rows, advance)
