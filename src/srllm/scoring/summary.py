"""Trials' tallies as scores with intervals, and paired tests between the trials that differ in one thing."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from srllm.metrics.intervals import CONFIDENCE, Array, bootstrap_interval, paired_test
from srllm.scoring.base import Tally

#: The name under which the rows of several classification tasks are scored together. No task can be called so.
POOLED = "(all)"


@dataclass(frozen=True)
class TrialName:
    task: str
    model: str
    condition: str
    mode: str


def summarise(tallies: Mapping[TrialName, Tally]) -> dict[str, list[dict[str, Any]]]:
    """Each later model or condition is compared with the first, so give the controls first."""
    tallies = {**tallies, **_pooled(tallies)}
    return {
        "scores": [asdict(name) | _scores(tally) for name, tally in tallies.items()],
        "comparisons": [_comparison(name, control, tallies) for name, control in _pairs(list(tallies))],
    }


def _scores(tally: Tally) -> dict[str, Any]:
    totals = tally.counts.sum(axis=0, keepdims=True)
    metrics = {
        name: {"score": float(score(totals)[0]), "interval": bootstrap_interval(tally.counts, score)}
        for name, score in tally.scores.items()
    }
    ratios = {name: metrics.pop(name) | {"ratio": True} for name in tally.ratios}
    medians = {name: _median(values) for name, values in tally.medians.items()}
    return {"rows": len(tally.counts), "metrics": metrics | medians | ratios, "faults": dict(tally.faults)}


def _median(values: Array) -> dict[str, Any]:
    """The interval runs between the two ranks that the binomial distribution gives, whatever the values' own."""
    from scipy.stats import binom

    ordered = np.sort(values)
    outside = max(0, int(binom.ppf((1 - CONFIDENCE) / 2, len(ordered), 0.5)) - 1)
    return {"score": float(np.median(ordered)), "interval": (float(ordered[outside]), float(ordered[-1 - outside]))}


def _pairs(names: list[TrialName]) -> Iterator[tuple[TrialName, TrialName]]:
    for name in names:
        for varied in ("model", "condition"):
            control = next(other for other in names if replace(other, **{varied: getattr(name, varied)}) == name)
            if control != name:
                yield name, control


def _comparison(name: TrialName, control: TrialName, tallies: Mapping[TrialName, Tally]) -> dict[str, Any]:
    metric, score = next(iter(tallies[name].scores.items()))
    outcome = paired_test(tallies[name].counts, tallies[control].counts, score)
    against = {"model": control.model, "condition": control.condition}
    return asdict(name) | {"against": against, "metric": metric} | asdict(outcome)


def _pooled(tallies: Mapping[TrialName, Tally]) -> dict[TrialName, Tally]:
    """Accuracy over the rows of all tasks, for each model and condition that has them all."""
    classified = {name: tally for name, tally in tallies.items() if "accuracy" in tally.scores}
    tasks = list(dict.fromkeys(name.task for name in classified))
    pooled = {}
    for name in classified:
        members = [classified.get(replace(name, task=task)) for task in tasks]
        if len(tasks) > 1 and name.task == tasks[0] and all(members):
            pooled[replace(name, task=POOLED)] = _pool(list(filter(None, members)))
    return pooled


def _pool(tallies: list[Tally]) -> Tally:
    right = np.concatenate([tally.scores["accuracy"](tally.counts) for tally in tallies])
    kinds = dict.fromkeys(itertools.chain.from_iterable(tally.faults for tally in tallies))
    faults = {kind: sum(tally.faults.get(kind, 0) for tally in tallies) for kind in kinds}
    counts = np.column_stack([right, np.ones_like(right)])
    return Tally(counts, {"accuracy": lambda totals: totals[:, 0] / totals[:, 1]}, faults)
