"""BLEU and chrF by sacrebleu, and ROUGE by rouge-score, each from 0 to 1."""

import functools
import importlib.metadata
from typing import Any

import numpy as np
from sacrebleu.metrics.chrf import CHRF as Chrf

from srllm.metrics.bleu import bleu, bleu_counts
from srllm.metrics.significance import Array
from srllm.metrics.text_metric import Gold, TextMetric

_CHRF = Chrf()
_ROUGES = ("rouge1", "rouge2", "rougeL")


def _version(package: str) -> str:
    return f"{package}:{importlib.metadata.version(package)}"


# sacrebleu has no public way to an item's counts for chrF. Its own paired tests use these two methods.
def _chrf_counts(prediction: str, gold: Gold) -> list[int]:
    return _CHRF._extract_corpus_statistics([prediction], [[text] for text in gold.references])[0]


def _chrf(totals: Array) -> Array:
    return np.array([_CHRF._compute_score_from_stats(row).score for row in totals.tolist()]) / 100


@functools.cache
def _rouge_scorer() -> Any:
    from rouge_score import rouge_scorer, tokenizers

    # Left to choose its own tokeniser, it logs that through absl, which sets up the root logger.
    return rouge_scorer.RougeScorer(_ROUGES, tokenizer=tokenizers.DefaultTokenizer())


def _rouge_counts(prediction: str, gold: Gold) -> list[float]:
    """One for the item, and then each kind's F1 against the reference that suits it best."""
    best = _rouge_scorer().score_multi(gold.references, prediction)
    return [1, *(best[kind].fmeasure for kind in _ROUGES)]


def _mean(column: int, totals: Array) -> Array:
    return totals[:, column] / totals[:, 0]


BLEU = TextMetric(
    "bleu",
    lambda prediction, gold: bleu_counts(prediction, *gold.references),
    {"bleu": bleu},
    f"case:mixed|tok:13a|smooth:exp|{_version('sacrebleu')}",
)
CHRF = TextMetric("chrf", _chrf_counts, {"chrf": _chrf}, f"case:mixed|nc:6|nw:0|{_version('sacrebleu')}")
ROUGE = TextMetric(
    "rouge",
    _rouge_counts,
    {kind: functools.partial(_mean, column) for column, kind in enumerate(_ROUGES, 1)},
    f"stemmed:no|{_version('rouge-score')}",
)
