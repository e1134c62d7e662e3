"""Working through many items a few at a time, so that memory does not grow with them."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TypeVar

Member = TypeVar("Member")


def chunks(members: Iterable[Member], size: int = 1024) -> Iterator[list[Member]]:
    remaining = iter(members)
    while chunk := list(itertools.islice(remaining, size)):
        yield chunk
