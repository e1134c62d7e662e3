"""Telling whether a text is among others, but for a few words."""

import itertools
import math
import unicodedata
from collections.abc import Iterable

from srllm.structures.words import words

#: The F1 of shared words and pairs of adjacent words from which two texts are near-copies.
LIKENESS = 0.75


class Texts:
    """``text in texts`` disregards letter case, spacing, punctuation and a few changed words."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._letters: set[str] = set()
        self._holders: dict[str, list[frozenset[str]]] = {}
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        letters, grams = _reduced(text)
        self._letters.add(letters)
        for gram in grams:
            self._holders.setdefault(gram, []).append(grams)

    def __contains__(self, text: str) -> bool:
        letters, grams = _reduced(text)
        if letters in self._letters:
            return True
        # A near-copy can lack only so many of these grams, so it holds one of the rarest that many and one more.
        may_lack = len(grams) - math.floor(len(grams) * LIKENESS / (2 - LIKENESS))
        rarest = sorted((self._holders.get(gram, []) for gram in grams), key=len)[: may_lack + 1]
        candidates = set(itertools.chain.from_iterable(rarest))
        return any(2 * len(grams & other) >= LIKENESS * (len(grams) + len(other)) for other in candidates)


def _reduced(text: str) -> tuple[str, frozenset[str]]:
    found = words(unicodedata.normalize("NFKC", text).casefold())
    return "".join(found), frozenset([*found, *map(" ".join, itertools.pairwise(found))])
