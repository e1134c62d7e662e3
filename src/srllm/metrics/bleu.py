"""Corpus BLEU by sacrebleu, from each item's own counts, so that it has intervals and paired tests."""

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from srllm.metrics.significance import Array

_ORDER = 4
# The effective order changes no count. It only keeps sacrebleu from warning about scoring single sentences.
_COUNTER = BLEU(effective_order=True)


def bleu_counts(prediction: str, *references: str) -> list[int]:
    """The two lengths, the matched n-grams of each order, and the predicted ones. Tokens are sacrebleu's 13a."""
    found = _COUNTER.sentence_score(prediction, list(references))
    return [found.sys_len, found.ref_len, *found.counts, *found.totals]


def bleu(totals: Array) -> Array:
    """From 0 to 1, with sacrebleu's default smoothing."""
    scores = [
        BLEU.compute_bleu(counts[:_ORDER], counts[_ORDER:], predicted, gold, smooth_method="exp").score
        for predicted, gold, *counts in totals.round().astype(int).tolist()
    ]
    return np.minimum(np.array(scores) / 100, 1)
