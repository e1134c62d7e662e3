"""A run's results.json: each trial's scores, and the tests and the answer that comparing the run gives."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from srllm.metrics.seed_significance import Estimate
from srllm.metrics.significance import Array
from srllm.metrics.verdict import CONFIDENCE
from srllm.runs.compare import tabulate
from srllm.runs.observations import Observation, in_order
from srllm.runs.report.tables import MEAN, POOLED, Record
from srllm.scoring.scorer import ItemStats

_OF_A_TRIAL = ("task", "model", "condition", "mode")
_OF_A_TEST = ("difference", "interval", "p_value", "p_holm", "verdict", "confidence", "detectable")


def summarise(observations: Sequence[Observation]) -> dict[str, Any]:
    """``observations`` are one run's, with each task's latest mode last. The answer is that of the latest modes.

    What rests on a withheld trial is left out: its scores, its comparisons, and any pool that it is part of, and
    the answer.
    """
    latest = {one.task: one.mode for one in observations}
    ordered = in_order(observations)
    scores = [_trial(one) | scores_of(one.tally) for one in ordered if not one.withheld]
    summary: dict[str, Any] = {"scores": scores, "comparisons": []}
    for is_latest in (False, True):
        own = [one for one in observations if (one.mode == latest[one.task]) == is_latest]
        if all(one.withheld for one in own):
            continue
        comparison = tabulate(own, None, [])
        trials = _trials(comparison)
        scores += _pooled_scores(comparison, trials, own)
        summary["comparisons"] += _comparisons(comparison, trials)
        if is_latest and "withheld" not in comparison:
            summary["answer"] = comparison["answer"]
    places = [[score[key] for key in _OF_A_TRIAL] for score in scores]
    summary["comparisons"].sort(
        key=lambda one: (places.index([one[key] for key in _OF_A_TRIAL]), one["against"]["model"] == one["model"])
    )
    withheld = [{key: value for key, value in one.withheld.items() if key != "run"} for one in ordered if one.withheld]
    return summary | ({"withheld": withheld} if withheld else {})


def _trial(one: Observation) -> dict[str, Any]:
    return {"task": one.task, "model": one.model, "condition": one.system.condition, "mode": one.mode}


def scores_of(tally: ItemStats) -> dict[str, Any]:
    """One trial's ``rows``, its ``metrics`` with their intervals, and its ``faults``."""
    metrics, ratios = {}, {}
    for name, score in tally.scores.items():
        estimate = Estimate.of("", {0: tally.counts}, score)
        if name in tally.ratios:
            interval = estimate.interval(0 if estimate.value >= 0 else -math.inf, math.inf)
            ratios[name] = {"score": estimate.value, "interval": interval, "ratio": True}
        else:
            metrics[name] = {"score": estimate.value, "interval": estimate.interval(0)}
    medians = {name: _median(values) for name, values in tally.medians.items()}
    return {"rows": len(tally.counts), "metrics": metrics | medians | ratios, "faults": dict(tally.faults)}


def _median(values: Array) -> dict[str, Any]:
    """The interval runs between the two ranks that the binomial distribution gives, whatever the values' own."""
    from scipy.stats import binom

    ordered = np.sort(values)
    outside = max(0, int(binom.ppf((1 - CONFIDENCE) / 2, len(ordered), 0.5)) - 1)
    return {"score": float(np.median(ordered)), "interval": (float(ordered[outside]), float(ordered[-1 - outside]))}


def _trials(comparison: Record) -> dict[int, dict[str, str]]:
    """By its number, each system's model and condition, as the run names them."""
    return {
        system["id"]: {"model": system["trials"][0]["model"], "condition": system["conditions"][0]}
        for system in comparison["systems"]
        if not system["is_mean"]
    }


def _pool(comparison: Record) -> list[Record]:
    return [task for task in comparison["tasks"] if task["metric"] == "accuracy"]


def _pooled_scores(
    comparison: Record, trials: Mapping[int, Record], observations: Sequence[Observation]
) -> Iterator[dict[str, Any]]:
    tasks = {task["name"] for task in _pool(comparison)}
    for system in comparison["systems"]:
        if system["id"] in trials and (pooled := system["scores"].get(POOLED)):
            faults: Counter[str] = Counter()
            for one in observations:
                if one.task in tasks and _trial(one).items() >= trials[system["id"]].items():
                    faults.update(one.tally.faults)
            yield {"task": POOLED, **trials[system["id"]], "mode": _pool(comparison)[0]["mode"]} | {
                "rows": sum(task["rows"] for task in _pool(comparison)),
                "metrics": {"accuracy": {"score": pooled["score"], "interval": pooled["interval"]}},
                "faults": dict(faults),
            }


def _comparisons(comparison: Record, trials: Mapping[int, Record]) -> Iterator[dict[str, Any]]:
    """The tests between two trials that differ either in their model or in their condition."""
    tasks = {task["name"]: task for task in comparison["tasks"]}
    if pool := _pool(comparison):
        tasks[POOLED] = pool[0]
    for test in comparison["tests"]:
        own, against = trials.get(test["system"]), trials.get(test["against"])
        if own and against and own.items() & against.items() and test["task"] != MEAN:
            task = tasks[test["task"]]
            named = {"task": test["task"], **own, "mode": task["mode"], "against": against, "metric": task["metric"]}
            yield named | {key: test[key] for key in _OF_A_TEST}
