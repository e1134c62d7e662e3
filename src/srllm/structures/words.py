"""Comparing texts and structures by their words."""

import re
from collections import Counter

_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ROLE = re.compile(r"(?<!\S):[\w-]+")
_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nor|neither|nobody|nothing|nowhere|cannot|without|false|negated)\b|n['’]t\b", re.I
)
_STEM = 4


def words(text: str) -> list[str]:
    """Runs of letters and digits, in lower case. ``GoesHome`` and ``go-home`` are two words each."""
    return _WORD.findall(_CAMEL_HUMP.sub(" ", text).casefold())


def stems(text: str) -> set[str]:
    """The first letters of the longer words, which a word shares with most of its forms. AMR roles are left out."""
    return {word[:_STEM] for word in words(_ROLE.sub("", text)) if len(word) >= _STEM and word.isalpha()}


def negating_words(text: str) -> int:
    return len(_NEGATION.findall(text))


def likeness(first: str, second: str) -> float:
    """The F1 of the words and pairs of adjacent words that two texts share."""
    ours, theirs = _grams(first), _grams(second)
    return 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())


def _grams(text: str) -> Counter[tuple[str, ...]]:
    found = words(text)
    return Counter(tuple(found[start : start + size]) for size in (1, 2) for start in range(len(found) - size + 1))
