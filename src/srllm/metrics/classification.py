"""Accuracy and F1 from per-item counts. An item without an answer is wrong."""

from collections.abc import Sequence

import numpy as np

from srllm.metrics.intervals import Array


def label_counts(predictions: Sequence[str | None], references: Sequence[str], labels: Sequence[str]) -> Array:
    """For each item, three blocks with a column for each label: right, predicted and gold."""
    names = np.array(labels, dtype=object)
    predicted = np.array(predictions, dtype=object)[:, None] == names
    gold = np.array(references, dtype=object)[:, None] == names
    return np.hstack([predicted & gold, predicted, gold]).astype(float)


def accuracy(totals: Array) -> Array:
    right, _, gold = np.split(totals, 3, axis=1)
    return right.sum(axis=1) / gold.sum(axis=1)


def macro_f1(totals: Array) -> Array:
    """The mean F1 of the labels that are gold or predicted somewhere."""
    right, predicted, gold = np.split(totals, 3, axis=1)
    return (2 * right / np.maximum(predicted + gold, 1)).sum(axis=1) / (predicted + gold > 0).sum(axis=1)


def positive_f1(totals: Array) -> Array:
    """The F1 of the second of two labels. An item without an answer counts as if it had the wrong one."""
    right, _, gold = np.split(totals, 3, axis=1)
    return 2 * right[:, 1] / np.maximum(2 * right[:, 1] + gold.sum(axis=1) - right.sum(axis=1), 1)
