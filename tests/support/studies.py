"""Simulated studies: test rows that differ in difficulty, and seeds that differ in skill."""

import numpy as np
from scipy.special import expit

from srllm.metrics.verdict import NO_DIFFERENCE
from srllm.runs.compare import tabulate
from srllm.runs.evaluate import TUNED, System
from srllm.runs.observations import Observation
from srllm.scoring.scorer import ItemStats

#: Standard deviations, in logits, of a row's difficulty and of how much a row suits one system whatever its seed.
DIFFICULTY, AFFINITY = 1.5, 0.7
_SETTINGS = {"data": {"builder": "gen_sr"}, "eval": {}, "train": {}}


def share_right(totals):
    return totals[:, 0] / totals[:, 1]


def simulate(random, *, rows, seeds, seed_spread, structures=("amr",), tasks=("task",), gain=0.0):
    """The control and each structure. Only the first structure gains, and ``gain`` and the spread are in logits."""
    difficulty = random.normal(0, DIFFICULTY, (len(tasks), rows))
    observations = []
    for structure in ("none", *structures):
        is_plain = structure == "none"
        record = {"model": TUNED, "condition": structure, "is_structural": True, "settings": _SETTINGS}
        system = System.from_record(record | {"trained_on": [] if is_plain else [structure], "sr_ratio": 1 - is_plain})
        skill = 1 + gain * (structure == structures[0]) - difficulty + random.normal(0, AFFINITY, difficulty.shape)
        for seed in range(seeds):
            right = random.random(skill.shape) < expit(skill + random.normal(0, seed_spread))
            for task, answers in zip(tasks, right, strict=True):
                tally = ItemStats(np.column_stack([answers, np.ones(rows)]), {"accuracy": share_right})
                key = f"{structure} {task} {seed}"
                observations.append(Observation(system, seed, task, "likelihood", None, {}, key, "", None, tally, None))
    return observations


def compared(observations):
    return tabulate(observations, None, [])["tests"]


def is_found(test):
    return test["verdict"] != NO_DIFFERENCE


def true_gain(gain, seed_spread):
    """What ``gain`` adds to the accuracy over all rows and seeds."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    skills = 1 + nodes * np.sqrt(DIFFICULTY**2 + AFFINITY**2 + seed_spread**2)
    return float((expit(skills + gain) - expit(skills)) @ weights / weights.sum())
