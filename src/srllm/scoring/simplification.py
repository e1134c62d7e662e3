"""Simplifying sentences, scored as in the AMRS³ paper's Tables 2 to 4. Each system is a condition."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from srllm.builders.dataset import PLAIN, DatasetRow
from srllm.builders.simplify import COPY, OUTPUTS_FILE
from srllm.core.tables import read_jsonl
from srllm.methods.model_section import LongDecoding
from srllm.methods.simplification.checks import CHECKS
from srllm.methods.simplification.config import SimplifierConfig
from srllm.methods.simplification.simplifier import Simplifier
from srllm.metrics.intervals import Array, Score
from srllm.metrics.rewriting import BertScoreConfig, Judge
from srllm.metrics.syntax_counts import COUNTS
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.graphs import mode

__all__ = ["conditions", "mode", "predict", "tally"]

#: The one ratio that the paper takes from each of L2SCA's five groups.
_RATIOS = {"MLT": ("W", "T"), "C/S": ("C", "S"), "C/T": ("C", "T"), "T/S": ("T", "S"), "CN/T": ("CN", "T")}
#: Every system has all of them, because a paired test needs the same columns on both sides.
_COLUMNS = ("rows", "recall", *COUNTS, "checked", *CHECKS)


def conditions(task: Task) -> dict[str, str]:
    return dict.fromkeys(task["conditions"], PLAIN)


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    sources = [row["prompt"][-1]["content"] for row in rows]
    is_run = trial.condition in trial.task["systems"]
    written = _simplified(trial, sources, advance) if is_run else _given(trial, rows)
    judge = Judge(BertScoreConfig(**trial.task["bertscore"]))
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


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    counts = np.array([_counts(line) for line in predictions], float)
    scores = {"recall_mean": _ratio("recall", "rows"), **{name: _ratio(*parts) for name, parts in _RATIOS.items()}}
    if any(line.get("checks") for line in predictions):
        scores |= {check: _ratio(check, "checked") for check in CHECKS}
    faults = Counter(unchanged=0)
    faults.update(fault for line in predictions for fault in line["faults"])
    return Tally(counts, scores, faults, {"recall_median": counts[:, _COLUMNS.index("recall")]}, tuple(_RATIOS))


def _simplified(trial: Trial, sources: Sequence[str], advance: Callable[[int], None]) -> list[Prediction]:
    system = trial.task["systems"][trial.condition]
    decoding = LongDecoding.of(trial.config.decoding)
    simplifier = Simplifier(system["method"], SimplifierConfig(**system["settings"]), trial.model, decoding, trial.seed)
    rows = (result.as_row() for result in simplifier.simplify(sources, advance))
    return [{"prediction": row.pop("text"), **{key: row[key] for key in row if key != "source"}} for row in rows]


def _given(trial: Trial, rows: Sequence[DatasetRow]) -> list[Prediction]:
    if trial.condition == COPY:
        return [{"prediction": row["prompt"][-1]["content"]} for row in rows]
    stored = {line["id"]: line["outputs"][trial.condition] for _, line in read_jsonl(trial.assets / OUTPUTS_FILE)}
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
