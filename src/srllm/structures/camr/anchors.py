"""A CAMR variable is its alignment: ``x7`` a token, ``x4_x5`` two, ``x9_2`` a character, ``x3_2_x6`` a mix."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

_ANCHOR = re.compile(r"x[0-9]{1,6}(?:_x?[0-9]{1,6})*")
_PAST_ANY_SENTENCE = 1000


def is_anchor(text: str) -> bool:
    return _ANCHOR.fullmatch(text) is not None


@functools.lru_cache(maxsize=4096)
def anchor_parts(anchor: str) -> tuple[tuple[int, tuple[int, ...]], ...]:
    """Each token's number, with the numbers of the characters meant (none for all). Both count from 1."""
    parts = ([int(number) for number in part.split("_")] for part in anchor[1:].split("_x"))
    return tuple((token, tuple(characters)) for token, *characters in parts)


def is_aligned(anchor: str, length: int) -> bool:
    """Whether a node claims words of a sentence of ``length`` tokens, as Align-smatch has it, or is abstract."""
    return "_" in anchor or 0 < int(anchor[1:]) <= length


def anchor_text(anchor: str, tokens: Sequence[str]) -> str | None:
    """The text that an anchor points at, or None if any part of it lies outside the sentence."""
    pieces = []
    for number, characters in anchor_parts(anchor):
        token = tokens[number - 1] if 0 < number <= len(tokens) else ""
        if not token or not all(0 < character <= len(token) for character in characters):
            return None
        pieces.append("".join(token[character - 1] for character in characters) or token)
    return "".join(pieces)


def fresh_anchors(taken: Iterable[str], tokens: Sequence[str]) -> Iterator[str]:
    """Anchors for new abstract nodes: past the sentence, whose length may be unknown, and not ``taken``."""
    used = set(taken)
    return (f"x{number}" for number in count((len(tokens) or _PAST_ANY_SENTENCE) + 1) if f"x{number}" not in used)
