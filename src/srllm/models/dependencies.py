"""A sentence's dependency tree, with spaCy's English labels, arranged so that every subtree is one stretch of words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

_PUNCTUATION = frozenset({",", ".", ":", "``", "''", "-LRB-", "-RRB-", "HYPH", "NFP"})


class Token(NamedTuple):
    """``head`` is a position in the sentence. The root is its own head."""

    text: str
    tag: str
    relation: str
    head: int


@dataclass(frozen=True, slots=True)
class Word:
    """A word with its dependents on either side, in the order of the sentence."""

    text: str
    tag: str
    relation: str
    left: tuple["Word", ...] = ()
    right: tuple["Word", ...] = ()

    @property
    def is_bare(self) -> bool:
        return not (self.left or self.right)

    @property
    def is_punctuation(self) -> bool:
        return self.is_bare and self.tag in _PUNCTUATION

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB") or self.tag == "MD"

    @property
    def first(self) -> "Word":
        return self.left[0].first if self.left else self

    def has(self, *relations: str) -> bool:
        return any(word.relation in relations for word in self.left + self.right)


def head_word(tokens: Sequence[Token]) -> Word:
    """The root of a sentence, with all its other words below."""
    heads = _without_crossings([token.head for token in tokens])
    dependents: list[list[int]] = [[] for _ in tokens]
    for position, head in enumerate(heads):
        if head != position:
            dependents[head].append(position)
    order = [next(position for position, head in enumerate(heads) if head == position)]
    for position in order:
        order.extend(dependents[position])
    words: dict[int, Word] = {}
    for position in reversed(order):
        left = tuple(words[other] for other in dependents[position] if other < position)
        right = tuple(words[other] for other in dependents[position] if other > position)
        words[position] = _gathering_conjuncts(Word(*tokens[position][:3], left, right))
    return words[order[0]]


def _gathering_conjuncts(word: Word) -> Word:
    """spaCy hangs each member of a list on the one before. Hang them all on the first, unless they share a subject."""
    right: list[Word] = []
    for dependent in word.right:
        chained = dependent.relation == "conj" and not dependent.has("nsubj", "nsubjpass", "expl")
        cut = coordination_start(dependent) if chained else len(dependent.right)
        right += [replace(dependent, right=dependent.right[:cut]), *dependent.right[cut:]]
    return replace(word, right=tuple(right))


def coordination_start(word: Word) -> int:
    """How many of the dependents on the right belong to the word alone, before its conjunctions and conjuncts."""
    if not any(dependent.relation == "conj" for dependent in word.right):
        return len(word.right)
    start = next(index for index, dependent in enumerate(word.right) if dependent.relation in ("cc", "conj"))
    while start and word.right[start - 1].tag in (",", ":"):
        start -= 1
    return start


def _without_crossings(heads: list[int]) -> list[int]:
    """Brackets cannot cross, so a word whose arc passes over a stranger is hung on its head's head instead."""

    def is_below(position: int, head: int) -> bool:
        while position not in (head, heads[position]):
            position = heads[position]
        return position == head

    lifted = True
    while lifted:
        lifted = False
        for position, head in enumerate(heads):
            between = range(min(position, head) + 1, max(position, head))
            if heads[head] != head and not all(is_below(other, head) for other in between):
                heads[position], lifted = heads[head], True
    return heads
