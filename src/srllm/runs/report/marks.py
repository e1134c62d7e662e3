"""A gold structure beside a predicted one, as lines whose parts are marked matched, missed or extra."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

#: ``plain`` is for what no score counts, such as a variable.
Status: TypeAlias = Literal["matched", "missed", "extra", "plain"]


class Mark(NamedTuple):
    text: str
    status: Status = "plain"


class Line(NamedTuple):
    depth: int
    marks: Sequence[Mark]


@dataclass(frozen=True)
class Sides:
    gold: Sequence[Line]
    predicted: Sequence[Line]
    note: str = ""
