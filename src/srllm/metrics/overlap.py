"""Precision, recall and F1 for each row of summed counts: matched, predicted and gold. With nothing to count, 0."""

from srllm.metrics.intervals import Array


def precision(totals: Array) -> Array:
    return totals[:, 0] / totals[:, 1].clip(min=1)


def recall(totals: Array) -> Array:
    return totals[:, 0] / totals[:, 2].clip(min=1)


def f1(totals: Array) -> Array:
    return 2 * totals[:, 0] / (totals[:, 1] + totals[:, 2]).clip(min=1)
