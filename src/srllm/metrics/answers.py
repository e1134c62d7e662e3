"""Scores of labels, entities and short answers, from per-item counts. An item without an answer is wrong."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from srllm.metrics.significance import Array

#: Each mention's type and name.
Mentions: TypeAlias = Sequence[tuple[str, str]]
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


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


def question_counts(candidates: Array, questions: Sequence[str]) -> Array:
    """For each question, the sum of its candidates' ``label_counts``, then whether all are right, then 1."""
    names, question_of = np.unique(questions, return_inverse=True)
    sums = np.zeros((len(names), candidates.shape[1]))
    np.add.at(sums, question_of, candidates)
    return np.column_stack([sums, accuracy(sums) == 1, np.ones(len(names))])


def f1a(totals: Array) -> Array:
    return positive_f1(totals[:, :-2])


def question_exact_match(totals: Array) -> Array:
    return totals[:, -2] / totals[:, -1]


def entity_counts(predicted: Mentions | None, gold: Mentions, sentence: str) -> list[int]:
    """Matched, predicted and gold. Names match without regard to letter case and spacing.

    A list in the sentence's order shows which occurrence of a name it means, so it is matched in order. Any other is
    matched by name alone. No answer at all counts as one wrong mention, even where there was nothing to find.
    """
    if predicted is None:
        return [0, 1, len(gold)]
    found, wanted = ([(kind, squeezed(name)) for kind, name in mentions] for mentions in (predicted, gold))
    if _in_order(found, squeezed(sentence)):
        return [_longest_common(found, wanted), len(found), len(wanted)]
    return [(Counter(found) & Counter(wanted)).total(), len(found), len(wanted)]


def squeezed(text: str) -> str:
    return "".join(text.casefold().split())


def _in_order(mentions: Mentions, sentence: str) -> bool:
    rest = sentence
    for _, name in mentions:
        if name and name in sentence:
            _, there, rest = rest.partition(name)
            if not there:
                return False
    return True


def _longest_common(first: Mentions, second: Mentions) -> int:
    lengths = [0] * (len(second) + 1)
    for mention in first:
        before = lengths.copy()
        for at, other in enumerate(second):
            lengths[at + 1] = before[at] + 1 if mention == other else max(before[at + 1], lengths[at])
    return lengths[-1]


def exact_match(prediction: str | None, references: Sequence[str]) -> float:
    """Letter case, runs of spaces and a final full stop are ignored, and nothing else is."""
    return float(prediction is not None and _plain(prediction) in map(_plain, references))


def record_scores(prediction: str | None, references: Sequence[str]) -> list[float]:
    """ReCoRD's token F1 and exact match, which also ignore punctuation and articles (Zhang et al. 2018)."""
    if prediction is None:
        return [0.0, 0.0]
    found, accepted = _words(prediction), [_words(reference) for reference in references]
    return [max(_f1(found, wanted) for wanted in accepted), float(found in accepted)]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).removesuffix(".")


def _words(text: str) -> list[str]:
    return re.sub(r"\b(?:a|an|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split()


def _f1(found: list[str], wanted: list[str]) -> float:
    return 2 * (Counter(found) & Counter(wanted)).total() / max(len(found) + len(wanted), 1)
