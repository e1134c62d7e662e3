"""Seeded intervals and paired tests for any score that is a function of summed per-item counts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from srllm.metrics.verdict import CONFIDENCE

Array: TypeAlias = NDArray[np.float64]
#: Maps totals of shape (samples, counts) to one score a sample.
Score: TypeAlias = Callable[[Array], Array]
RESAMPLES = 2000
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class PairedTest:
    """The first system's score less the second's, its interval, and the two-sided p-value for no difference."""

    difference: float
    interval: tuple[float, float]
    p_value: float

    def as_result(self) -> dict[str, Any]:
        """The keys that a metric gives under ``against``."""
        return {"difference": self.difference, "difference_interval": list(self.interval), "p_value": self.p_value}


def bootstrap_interval(counts: ArrayLike, score: Score, seed: int = 0) -> tuple[float, float]:
    """The percentile interval of ``score`` over resampled items. ``counts`` has one row an item."""
    return _percentiles([score(totals) for totals in _resampled_totals(np.asarray(counts, float), seed)])


def paired_test(first: ArrayLike, second: ArrayLike, score: Score, seed: int = 0) -> PairedTest:
    """Compare two systems on the same items: a paired bootstrap interval and a paired permutation test."""
    a, b = np.asarray(first, float), np.asarray(second, float)
    width = a.shape[1]

    def gap(totals: Array) -> Array:
        return score(totals[:, :width]) - score(totals[:, width:])

    both = np.hstack([a, b])
    totals = both.sum(axis=0, keepdims=True)
    observed = float(gap(totals)[0])
    swaps, repeats = np.unique(np.hstack([b - a, a - b]), axis=0, return_counts=True)
    random = np.random.default_rng(seed)
    as_large = 0
    for size in _blocks(len(swaps)):
        swapped = totals + random.binomial(repeats, 0.5, size=(size, len(swaps))) @ swaps
        as_large += int((np.abs(gap(swapped)) >= abs(observed) - 1e-12).sum())
    return PairedTest(observed, bootstrap_interval(both, gap, seed), (as_large + 1) / (RESAMPLES + 1))


def _resampled_totals(counts: Array, seed: int) -> Iterator[Array]:
    # Items with equal counts are interchangeable, so drawing how often each kind occurs is the same resampling, and
    # its cost does not grow with the corpus.
    kinds, repeats = np.unique(counts, axis=0, return_counts=True)
    random = np.random.default_rng(seed)
    for size in _blocks(len(kinds)):
        yield random.multinomial(len(counts), repeats / len(counts), size=size) @ kinds


def _blocks(kinds: int) -> Iterator[int]:
    step = max(1, _CELLS_AT_ONCE // kinds)
    return (min(step, RESAMPLES - start) for start in range(0, RESAMPLES, step))


def _percentiles(scores: list[Array]) -> tuple[float, float]:
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(np.concatenate(scores), [tail, 1 - tail])
    return float(low), float(high)


def precision(totals: Array) -> Array:
    return totals[:, 0] / totals[:, 1].clip(min=1)


def recall(totals: Array) -> Array:
    return totals[:, 0] / totals[:, 2].clip(min=1)


def f1(totals: Array) -> Array:
    return 2 * totals[:, 0] / (totals[:, 1] + totals[:, 2]).clip(min=1)
