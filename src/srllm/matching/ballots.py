"""A graph as the choices that a system votes for, whatever its notation."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Choice:
    """Choices with one ``key`` are the same vote. ``written`` is how one of its voters spelt it."""

    key: Hashable
    written: Any = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Vertex:
    """``stem`` is the concept less its sense. An abstract node has the anchor key None."""

    concept: Choice
    stem: str
    anchor: Choice = Choice(None)
    #: Each is a role and a constant.
    attributes: Sequence[tuple[Choice, Choice]] = ()
    antecedent: int | None = None


@dataclass(frozen=True, slots=True)
class Relation:
    """It runs as the metric counts it, and ``is_reversed`` if written the other way. ``word`` is a function word."""

    source: int
    role: Choice
    target: int
    is_reversed: bool = field(compare=False)
    word: Choice = Choice(None)

    @property
    def written_ends(self) -> tuple[int, int]:
        return (self.target, self.source) if self.is_reversed else (self.source, self.target)


@dataclass(frozen=True, slots=True)
class Ballot:
    """Nodes are known by their numbers."""

    root: int
    nodes: dict[int, Vertex]
    relations: Sequence[Relation]
