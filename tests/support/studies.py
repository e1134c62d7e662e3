"""Simulated studies: test rows that differ in difficulty, and seeds that differ in skill."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from srllm.metrics.answers import label_counts, macro_f1
from srllm.metrics.verdict import NO_DIFFERENCE
from srllm.runs.compare import tabulate
from srllm.runs.observations import Observation
from srllm.runs.systems import TUNED, System
from srllm.scoring.scorer import ItemStats

#: Standard deviations, in logits, of a row's difficulty and of how much a row suits one system whatever its seed.
DIFFICULTY, AFFINITY = 1.5, 0.7
_SETTINGS = {"data": {"builder": "gen_sr"}, "eval": {}, "train": {}}


def share_right(totals):
    return totals[:, 0] / totals[:, 1]


def observation(structure, seed, task, tally):
    is_plain = structure == "none"
    record = {"model": TUNED, "condition": structure, "is_structural": True, "settings": _SETTINGS}
    system = System.from_record(record | {"trained_on": [] if is_plain else [structure], "sr_ratio": 1 - is_plain})
    file = Path(f"{structure},{seed}", "predictions", task)
    return Observation(system, seed, task, "likelihood", file, {}, str(file), "", None, tally, None)


def simulate(random, *, rows, seeds, seed_spread, structures=("amr",), tasks=("task",), gain=0.0):
    """The control and each structure. Only the first structure gains, and ``gain`` and the spread are in logits."""
    difficulty = random.normal(0, DIFFICULTY, (len(tasks), rows))
    observations = []
    for structure in ("none", *structures):
        skill = 1 + gain * (structure == structures[0]) - difficulty + random.normal(0, AFFINITY, difficulty.shape)
        for seed in range(seeds):
            right = random.random(skill.shape) < expit(skill + random.normal(0, seed_spread))
            for task, answers in zip(tasks, right, strict=True):
                tally = ItemStats(np.column_stack([answers, np.ones(rows)]), {"accuracy": share_right})
                observations.append(observation(structure, seed, task, tally))
    return observations


def simulate_labels(random, *, rows, seeds, seed_spread, shares):
    """Two equally good systems, scored by macro-F1. A rare label is harder, and a row that is not known is guessed."""
    labels = range(len(shares))
    gold = random.choice(labels, rows, p=shares)
    ease = 1 + np.log(np.array(shares)[gold] * len(shares)) - random.normal(0, DIFFICULTY, rows)
    observations = []
    for structure in ("none", "amr"):
        skill = ease + random.normal(0, AFFINITY, rows)
        for seed in range(seeds):
            is_known = random.random(rows) < expit(skill + random.normal(0, seed_spread))
            counts = label_counts(np.where(is_known, gold, random.choice(labels, rows, p=shares)), gold, labels)
            observations.append(observation(structure, seed, "task", ItemStats(counts, {"macro_f1": macro_f1})))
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
