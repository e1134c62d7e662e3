"""MultiRC's F1a and exact match (Khashabi et al. 2018). The item is a question, with all its candidate answers."""

from collections.abc import Sequence

import numpy as np

from srllm.metrics.classification import accuracy, positive_f1
from srllm.metrics.intervals import Array


def question_counts(candidates: Array, questions: Sequence[str]) -> Array:
    """For each question, the sum of its candidates' ``label_counts``, then whether all are right, then 1."""
    names, question_of = np.unique(questions, return_inverse=True)
    sums = np.zeros((len(names), candidates.shape[1]))
    np.add.at(sums, question_of, candidates)
    return np.column_stack([sums, accuracy(sums) == 1, np.ones(len(names))])


def f1a(totals: Array) -> Array:
    return positive_f1(totals[:, :-2])


def exact_match(totals: Array) -> Array:
    return totals[:, -2] / totals[:, -1]
