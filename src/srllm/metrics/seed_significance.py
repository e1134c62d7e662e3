"""Intervals and tests that cover both the choice of test rows and the choice of seeds.

An estimate keeps its errors source by source: a jackknife over each task's rows, and the spread between seeds. Means
and differences add those errors item by item, so they are paired wherever rows or seeds are shared.

The sources are joined as Banerjee (1961) joins them: each variance is weighted by its own t quantile. Unlike a
bootstrap over seeds, or Satterthwaite's pooled degrees of freedom, that holds its level with two or three seeds.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from srllm.metrics.significance import Array, Score
from srllm.metrics.verdict import CONFIDENCE, NO_DIFFERENCE, holm, verdict_of

#: Above this many rows, the jackknife leaves out a group of rows at a time.
_GROUPS = 1000
_SMALLEST_P = 1e-12
#: With three, six rows that all go one way are the fewest that show a difference, as in the exact sign test.
_UNSEEN_ROWS = 3
_LEVEL = 1 - CONFIDENCE
_POWER = 0.8

Source = TypeVar("Source", bound=Hashable)


@dataclass(frozen=True)
class Estimate:
    """A score from 0 to 1, or a difference of two. The squares of a source's errors sum to its variance."""

    value: float
    row_errors: Mapping[str, Array]
    #: By the seeds that they are over.
    seed_errors: Mapping[tuple[int, ...], Array]
    #: By task.
    rows: Mapping[str, int]
    #: Whether each row is simply right or wrong, or there is only one.
    is_coarse: bool

    @classmethod
    def of(cls, task: str, counts: Mapping[int, Array], score: Score) -> Self:
        """The mean score over seeds. ``counts`` has, by seed, a row for each of the task's test rows."""
        seeds = tuple(sorted(counts))
        rows = len(counts[seeds[0]])
        scores = np.array([score(counts[seed].sum(axis=0, keepdims=True))[0] for seed in seeds])
        row_errors = np.mean([_jackknife(counts[seed], score) for seed in seeds], axis=0)
        spread = (scores - scores.mean()) / math.sqrt(len(seeds) * max(1, len(seeds) - 1))
        with np.errstate(all="ignore"):
            is_coarse = rows == 1 or bool(np.isin(score(counts[seeds[0]][:_GROUPS]), (0, 1)).all())
        seed_errors = {seeds: spread} if len(seeds) > 1 else {}
        return cls(float(scores.mean()), {task: row_errors}, seed_errors, {task: rows}, is_coarse)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return _weighted([(1, self), (-1, other)])

    @property
    def spread(self) -> float:
        """The standard deviation between seeds."""
        return math.sqrt(sum(len(errors) * errors @ errors for errors in self.seed_errors.values()))

    def interval(self, lowest: float, highest: float = 1.0, level: float = _LEVEL) -> tuple[float, float]:
        """``lowest`` is the least that the value can be: 0 for a score, and -1 for a difference."""
        reach = _reach(level, *self._variances())
        return max(lowest, self.value - reach), min(highest, self.value + reach)

    def detectable(self, level: float) -> float:
        """About the smallest true value that a test at ``level`` finds four times in five, given these errors."""
        return sum(_reach(tails, *self._variances()) for tails in (level, 2 * (1 - _POWER)))

    def p_value(self) -> float:
        """Two-sided, for a true value of 0: the level at which the interval just reaches it."""
        variances = self._variances()

        def excess(log_level: float) -> float:
            return _reach(math.exp(log_level), *variances) - abs(self.value)

        low, high = math.log(_SMALLEST_P), math.log(1 - 1e-9)
        if excess(high) >= 0:
            return 1.0
        return _SMALLEST_P if excess(low) <= 0 else math.exp(brentq(excess, low, high, xtol=1e-6))

    def _variances(self) -> tuple[Array, Array]:
        """Each source's variance and degrees of freedom."""
        sources = [*self.row_errors.values(), *self.seed_errors.values()]
        # Where few rows decide the value, or none, right-or-wrong rows show too little variance. So a few more are
        # added, each as weighty as the weightiest: under macro-F1, a row of a rare label counts for far more than 1/n.
        rows = sum(self.rows.values())
        weightiest = max(1 / rows, *(np.abs(errors).max() for errors in self.row_errors.values()))
        is_tied = not self.value and not any(errors.any() for errors in self.row_errors.values())
        unseen = (self.is_coarse or is_tied) * _UNSEEN_ROWS * weightiest**2
        variances = [*(errors @ errors for errors in sources), unseen]
        return np.array(variances), np.maximum([*(len(errors) - 1 for errors in sources), rows - 1], 1).astype(float)


@dataclass(frozen=True)
class Finding:
    """One of several differences that were tested together. Its interval leaves out 0 just if its verdict does."""

    difference: float
    interval: tuple[float, float]
    p_value: float
    p_holm: float
    verdict: str
    #: That of the interval, which is 95% or more.
    confidence: float
    detectable: float


def judge(differences: Sequence[Estimate]) -> list[Finding]:
    """Test them by Holm's method, and give each the interval of the level to which the method held it.

    Holm's method starts from the clearest difference, at the strictest level, and relaxes the level after each finding.
    The first that it does not find sets the level of all that remain.
    """
    p_values = [difference.p_value() for difference in differences]
    corrected, findings, remaining = holm(p_values), {}, len(differences)
    for at in sorted(range(len(differences)), key=p_values.__getitem__):
        gap, level = differences[at], _LEVEL / remaining
        verdict = verdict_of(gap.value, corrected[at])
        findings[at] = Finding(
            gap.value,
            gap.interval(-1, 1, level),
            p_values[at],
            corrected[at],
            verdict,
            1 - level,
            gap.detectable(level),
        )
        remaining -= verdict != NO_DIFFERENCE
    return [findings[at] for at in range(len(differences))]


def mean(estimates: Sequence[Estimate], weights: Sequence[float] | None = None) -> Estimate:
    weights = weights or [1] * len(estimates)
    return _weighted([(weight / sum(weights), estimate) for weight, estimate in zip(weights, estimates, strict=True)])


def _reach(level: float, variances: Array, freedom: Array) -> float:
    return math.sqrt(stdtrit(freedom, level / 2) ** 2 @ variances)


def _jackknife(counts: Array, score: Score) -> Array:
    groups = min(len(counts), _GROUPS)
    if groups == 1:
        return np.zeros(1)
    left_out = np.zeros((groups, counts.shape[1]))
    np.add.at(left_out, np.random.default_rng(0).permutation(len(counts)) % groups, counts)
    scores = score(counts.sum(axis=0) - left_out)
    return (scores - scores.mean()) * math.sqrt((groups - 1) / groups)


def _weighted(terms: Sequence[tuple[float, Estimate]]) -> Estimate:
    return Estimate(
        sum(weight * estimate.value for weight, estimate in terms),
        _added([(weight, estimate.row_errors) for weight, estimate in terms]),
        _added([(weight, estimate.seed_errors) for weight, estimate in terms]),
        {task: rows for _, estimate in terms for task, rows in estimate.rows.items()},
        all(estimate.is_coarse for _, estimate in terms),
    )


def _added(terms: Sequence[tuple[float, Mapping[Source, Array]]]) -> dict[Source, Array]:
    sums: dict[Source, Array] = {}
    for weight, sources in terms:
        for source, errors in sources.items():
            sums[source] = sums.get(source, 0) + weight * errors
    return sums
