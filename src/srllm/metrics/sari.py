"""SARI (Xu et al. 2016): how well a simplification adds, keeps and deletes words, against its references.

It is the corpus score that EASSE gives by default, on which the field's published figures rest.
"""

import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from srllm.metrics.significance import Array
from srllm.metrics.text_metric import TextMetric

_ORDERS = (1, 2, 3, 4)
_OPERATIONS = ("add", "keep", "delete")
WIDTH = len(_ORDERS) * len(_OPERATIONS) * 3
_TOKENIZER = Tokenizer13a()


def sari_counts(prediction: str, references: Sequence[str], source: str) -> list[int]:
    """For each order and operation: the n-grams that are right, the prediction's, and the references'."""
    counts = []
    for order in _ORDERS:
        # The references are pooled, so the other two count once for each of them.
        given, ours = (_ngrams([text] * len(references), order) for text in (source, prediction))
        theirs = _ngrams(references, order)
        added = (Counter(ours.keys() - given.keys()), Counter(theirs.keys() - given.keys()))
        for own, gold in (added, (given & ours, given & theirs), (given - ours, given - theirs)):
            counts += [(own & gold).total(), own.total(), gold.total()]
    return counts


def _ngrams(texts: Sequence[str], order: int) -> Counter[tuple[str, ...]]:
    sentences = [_TOKENIZER(text.lower()).split() for text in texts]
    return Counter(tuple(words[at : at + order]) for words in sentences for at in range(len(words) - order + 1))


def sari(totals: Array, operations: Sequence[str] = _OPERATIONS) -> Array:
    """The mean F1 over the orders and those operations, from 0 to 1."""
    right, own, gold = np.moveaxis(totals.reshape(-1, len(_ORDERS), len(_OPERATIONS), 3), -1, 0)
    f1 = 2 * right / (own + gold).clip(min=1)
    return f1[:, :, [_OPERATIONS.index(name) for name in operations]].mean(axis=(1, 2))


METRIC = TextMetric(
    "sari",
    lambda prediction, gold: sari_counts(prediction, gold.references, gold.source),
    {"sari": sari} | {name: functools.partial(sari, operations=[name]) for name in _OPERATIONS},
    "case:lc|tok:13a|delete:f1",
    has_sources=True,
)
