"""Simplifying sentences, scored as in the AMRS³ paper's Tables 2 to 4. Each system is a condition."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from srllm.core.tables import read_jsonl
from srllm.data.dataset import PLAIN, DatasetRow, Prediction, Task
from srllm.jobs.simplify.amrcoc import CHECKS
from srllm.jobs.simplify.builder import COPY, OUTPUTS_FILE, is_human
from srllm.jobs.simplify.report import simplification_view
from srllm.jobs.simplify.results import SimplifierConfig
from srllm.jobs.simplify.simplifier import Simplifier
from srllm.metrics import sari
from srllm.metrics.bleu import bleu, bleu_counts
from srllm.metrics.l2sca import COUNTS
from srllm.metrics.readability import fkgl, reading_counts
from srllm.metrics.significance import Array, Score
from srllm.metrics.simplicity import BertScoreConfig, SimplicityMeter
from srllm.models.config import LongDecoding
from srllm.scoring.scorer import EvalJob, ItemStats, Scorer
from srllm.structures.english import evened

#: The one ratio that the paper takes from each of L2SCA's five groups.
_RATIOS = {"MLT": ("W", "T"), "C/S": ("C", "S"), "C/T": ("C", "T"), "T/S": ("T", "S"), "CN/T": ("CN", "T")}
#: Every system has all of them, because a paired test needs the same columns on both sides.
_COLUMNS = ("rows", "recall", *COUNTS, "checked", *CHECKS)
#: The counts of these follow those columns, each with its score and its width.
_FURTHER = {"sari": (sari.sari, sari.WIDTH), "bleu": (bleu, 10), "fkgl": (fkgl, 3)}


def conditions(task: Task) -> dict[str, str]:
    return dict.fromkeys(task["conditions"], PLAIN)


def predict(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    sources = [row["prompt"][-1]["content"] for row in rows]
    is_run = job.condition in job.task["systems"]
    stored = _stored(job, rows)
    if is_run:
        written = _simplified(job, sources, advance)
    else:
        written = [
            {"prediction": ({COPY: text} | own)[job.condition]} for text, own in zip(sources, stored, strict=True)
        ]
    judge = SimplicityMeter(BertScoreConfig(**job.task["bertscore"]))
    measurements = judge.measure([line["prediction"] for line in written], sources)
    if not is_run:
        advance(len(rows))
    predictions = []
    for line, found, source, outputs in zip(written, measurements, sources, stored, strict=True):
        faults = [*["unchanged"] * found.is_unchanged, *line.pop("flags", ()), *found.faults]
        scores = {"evened": found.evened, "recall": found.recall, "counts": found.counts}
        # A reference is scored against the others.
        references = [
            evened(text, source) for name, text in outputs.items() if is_human(name) and name != job.condition
        ]
        if references := list(filter(None, references)):
            scores["sari"] = sari.sari_counts(found.evened, references, evened(source, source))
            scores["bleu"] = bleu_counts(found.evened, *references)
        # A trial with a failed request is not done, and the next run asks again.
        predictions.append(line | scores | {"faults": faults, "fault": "failed" if "failed" in faults else None})
    return predictions


def tally(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    counts = np.array([_counts(line) for line in predictions], float)
    scores = {"recall_mean": _ratio("recall", "rows"), **{name: _ratio(*parts) for name, parts in _RATIOS.items()}}
    start = len(_COLUMNS)
    for name, (score, width) in _FURTHER.items():
        if name == "fkgl" or all(name in line for line in predictions):
            scores[name] = functools.partial(_on_columns, score, slice(start, start + width))
        start += width
    if any(line.get("checks") for line in predictions):
        scores |= {check: _ratio(check, "checked") for check in CHECKS}
    faults = Counter(unchanged=0)
    faults.update(fault for line in predictions for fault in line["faults"])
    medians = {"recall_median": counts[:, _COLUMNS.index("recall")]}
    return ItemStats(counts, scores, faults, medians, (*_RATIOS, "fkgl"))


def _on_columns(score: Score, columns: slice, totals: Array) -> Array:
    return score(totals[:, columns])


def _simplified(job: EvalJob, sources: Sequence[str], advance: Callable[[int], None]) -> list[Prediction]:
    system = job.task["systems"][job.condition]
    decoding = LongDecoding.of(job.config.decoding)
    simplifier = Simplifier(system["method"], SimplifierConfig(**system["settings"]), job.model, decoding, job.seed)
    rows = (result.as_row() for result in simplifier.simplify(sources, advance))
    return [{"prediction": row.pop("text"), **{key: row[key] for key in row if key != "source"}} for row in rows]


def _stored(job: EvalJob, rows: Sequence[DatasetRow]) -> list[dict[str, str]]:
    """For each row, what other systems and people wrote."""
    file = job.assets / OUTPUTS_FILE
    stored = {line["id"]: line["outputs"] for _, line in read_jsonl(file)} if file.exists() else {}
    return [stored.get(row["id"], {}) for row in rows]


def _counts(line: Prediction) -> list[float]:
    checks = line.get("checks") or {}
    values = {"rows": 1, "recall": line["recall"], **line["counts"], "checked": bool(checks), **checks}
    further = line | {"fkgl": reading_counts(line["evened"])}
    counts = [count for name, (_, width) in _FURTHER.items() for count in further.get(name, [0] * width)]
    return [*(values.get(column, 0) for column in _COLUMNS), *counts]


def _ratio(above: str, below: str) -> Score:
    """A ratio over zero is 0, as in L2SCA."""

    def score(totals: Array) -> Array:
        divisor = totals[:, _COLUMNS.index(below)]
        return np.where(divisor > 0, totals[:, _COLUMNS.index(above)] / divisor.clip(min=1), 0.0)

    return score


SCORER = Scorer(conditions=conditions, predict=predict, tally=tally, view=simplification_view)
