"""Scores of a short answer against the best of the answers that a row accepts. No answer scores 0."""

import re
import string
from collections import Counter
from collections.abc import Sequence

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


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
