"""Warning of the items that a command could not handle, while it goes on with the others."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from srllm.core.console import warn

Member = TypeVar("Member")


@dataclass
class Tally:
    """Names the line of each failure, and counts them."""

    path: str | Path
    count: int = 0

    def add(self, line: int, problem: str) -> None:
        self.count += 1
        warn(f"{self.path}:{line}: {problem}")


def chunks(members: Iterable[Member], size: int = 1024) -> Iterator[list[Member]]:
    remaining = iter(members)
    while chunk := list(itertools.islice(remaining, size)):
        yield chunk
