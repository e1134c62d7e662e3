"""Simplifying sentences, scored as in the AMRS³ paper's Tables 2 to 4. Each system is a condition."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from srllm.core.tables import read_jsonl
from srllm.data.dataset import PLAIN, DatasetRow, Prediction, Task
from srllm.jobs.simplify.amrcoc import CHECKS
from srllm.jobs.simplify.builder import COPY, OUTPUTS_FILE
from srllm.jobs.simplify.report import simplification_view
from srllm.jobs.simplify.results import SimplifierConfig
from srllm.jobs.simplify.simplifier import Simplifier
from srllm.metrics.l2sca import COUNTS
from srllm.metrics.significance import Array, Score
from srllm.metrics.simplicity import BertScoreConfig, SimplicityMeter
from srllm.models.config import LongDecoding
from srllm.scoring.scorer import EvalJob, ItemStats, Scorer

#: The one ratio that the paper takes from each of L2SCA's five groups.
_RATIOS = {"MLT": ("W", "T"), "C/S": ("C", "S"), "C/T": ("C", "T"), "T/S": ("T", "S"), "CN/T": ("CN", "T")}
#: Every system has all of them, because a paired test needs the same columns on both sides.
_COLUMNS = ("rows", "recall", *COUNTS, "checked", *CHECKS)


def conditions(task: Task) -> dict[str, str]:
    return dict.fromkeys(task["conditions"], PLAIN)


def predict(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    sources = [row["prompt"][-1]["content"] for row in rows]
    is_run = job.condition in job.task["systems"]
    written = _simplified(job, sources, advance) if is_run else _given(job, rows)
    judge = SimplicityMeter(BertScoreConfig(**job.task["bertscore"]))
    measurements = judge.measure([line["prediction"] for line in written], sources)
    if not is_run:
        advance(len(rows))
    predictions = []
    for line, found in zip(written, measurements, strict=True):
        faults = [*["unchanged"] * found.is_unchanged, *line.pop("flags", ()), *found.faults]
        scores = {"evened": found.evened, "recall": found.recall, "counts": found.counts}
        # A trial with a failed request is not done, and the next run asks again.
        predictions.append(line | scores | {"faults": faults, "fault": "failed" if "failed" in faults else None})
    return predictions


def tally(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    counts = np.array([_counts(line) for line in predictions], float)
    scores = {"recall_mean": _ratio("recall", "rows"), **{name: _ratio(*parts) for name, parts in _RATIOS.items()}}
    if any(line.get("checks") for line in predictions):
        scores |= {check: _ratio(check, "checked") for check in CHECKS}
    faults = Counter(unchanged=0)
    faults.update(fault for line in predictions for fault in line["faults"])
    return ItemStats(counts, scores, faults, {"recall_median": counts[:, _COLUMNS.index("recall")]}, tuple(_RATIOS))


def _simplified(job: EvalJob, sources: Sequence[str], advance: Callable[[int], None]) -> list[Prediction]:
    system = job.task["systems"][job.condition]
    decoding = LongDecoding.of(job.config.decoding)
    simplifier = Simplifier(system["method"], SimplifierConfig(**system["settings"]), job.model, decoding, job.seed)
    rows = (result.as_row() for result in simplifier.simplify(sources, advance))
    return [{"prediction": row.pop("text"), **{key: row[key] for key in row if key != "source"}} for row in rows]


def _given(job: EvalJob, rows: Sequence[DatasetRow]) -> list[Prediction]:
    if job.condition == COPY:
        return [{"prediction": row["prompt"][-1]["content"]} for row in rows]
    stored = {line["id"]: line["outputs"][job.condition] for _, line in read_jsonl(job.assets / OUTPUTS_FILE)}
    return [{"prediction": stored[row["id"]]} for row in rows]


def _counts(line: Prediction) -> list[float]:
    checks = line.get("checks") or {}
    values = {"rows": 1, "recall": line["recall"], **line["counts"], "checked": bool(checks), **checks}
    return [values.get(column, 0) for column in _COLUMNS]


def _ratio(above: str, below: str) -> Score:
    """A ratio over zero is 0, as in L2SCA."""

    def score(totals: Array) -> Array:
        divisor = totals[:, _COLUMNS.index(below)]
        return np.where(divisor > 0, totals[:, _COLUMNS.index(above)] / divisor.clip(min=1), 0.0)

    return score


SCORER = Scorer(conditions=conditions, predict=predict, tally=tally, view=simplification_view)
