"""What a description must keep through any rewording."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Facts:
    """The names and numbers of a structure, spelt as its description spells them, and how often it negates.

    Words such as "no" and "nothing" count as negations, in a concept or a predicate's name too.
    """

    names: tuple[str, ...]
    numbers: tuple[str, ...]
    negations: int

    @classmethod
    def of(cls, names: Iterable[str], numbers: Iterable[str], negations: int) -> "Facts":
        """Keep each name and number once, in order."""
        return cls(tuple(dict.fromkeys(names)), tuple(dict.fromkeys(numbers)), negations)
