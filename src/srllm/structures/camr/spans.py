"""The anchors of a sentence that a grammar spells out, each with its text.

A variable names its tokens and the concept then repeats them. No context-free grammar can say that for every choice
of tokens, so the choices that annotators make are listed: those that lie close together, and those seen in training.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

#: Any tokens may go together within this many, two tokens within the second, and an unbroken run within the third.
_ANY_WITHIN, _PAIRS_WITHIN, _RUNS_WITHIN = 4, 6, 8
_FRAMES_WITHIN, _MIXED_WITHIN = 12, 2
_LONGEST_SPLIT_TOKEN = 8
_MOST_KNOWN_PARTS = 4
#: A sentence that repeats a few words has very many ways to spell a known text.
_MOST_KNOWN_PER_TOKEN = 12


class Span(NamedTuple):
    anchor: str
    #: The text of each token, or part of a token, that the anchor names.
    pieces: tuple[str, ...]

    @property
    def text(self) -> str:
        return "".join(self.pieces)


def token_spans(tokens: Sequence[str], known_openings: frozenset[str] = frozenset()) -> list[Span]:
    """Anchors on whole tokens. Tokens that lie far apart go together if they spell one of ``known_openings``."""
    choices = []
    for first in range(len(tokens)):
        choices += [tuple(first + step for step in steps) for steps in _near_steps() if first + steps[-1] < len(tokens)]
        choices += itertools.islice(_known(tokens, first, known_openings), _MOST_KNOWN_PER_TOKEN)
    return _spans(tokens, choices)


def frame_spans(tokens: Sequence[str], known_openings: frozenset[str]) -> list[Span]:
    """Function words around a phrase, such as 在 ... 的 时候: a known opening, then a few tokens further on."""
    choices = []
    for start, size in itertools.product(range(len(tokens)), (1, 2)):
        if "".join(tokens[start : start + size]) in known_openings:
            closings = itertools.product(range(start + size + 1, start + _FRAMES_WITHIN), (1, 2, 3))
            choices += [
                (*range(start, start + size), *range(at, at + length))
                for at, length in closings
                if at + length <= len(tokens)
            ]
    return _spans(tokens, choices)


def character_spans(tokens: Sequence[str]) -> Iterator[Span]:
    """Anchors on a stretch of a token, alone or with a token near it."""
    for number, token in enumerate(tokens, 1):
        if len(token) > _LONGEST_SPLIT_TOKEN:
            continue
        for start, end in itertools.combinations(range(len(token) + 1), 2):
            piece = token[start:end]
            if piece == token or piece != piece.strip():
                continue
            anchor = "_".join([f"x{number}", *map(str, range(start + 1, end + 1))])
            yield Span(anchor, (piece,))
            for other in range(max(1, number - _MIXED_WITHIN), min(len(tokens), number + _MIXED_WITHIN) + 1):
                if other < number and (word := tokens[other - 1]):
                    yield Span(f"x{other}_{anchor}", (word, piece))
                elif other > number and (word := tokens[other - 1]):
                    yield Span(f"{anchor}_x{other}", (piece, word))


def openings(texts: Iterable[str]) -> frozenset[str]:
    """Each text, and each way in which it starts."""
    return frozenset(text[:end] for text in texts for end in range(1, len(text) + 1))


def _spans(tokens: Sequence[str], choices: Iterable[tuple[int, ...]]) -> list[Span]:
    spans = (
        Span("_".join(f"x{at + 1}" for at in choice), tuple(tokens[at] for at in choice))
        for choice in dict.fromkeys(choices)
    )
    return [span for span in spans if all(span.pieces)]


@functools.cache
def _near_steps() -> list[tuple[int, ...]]:
    later = range(1, _ANY_WITHIN)
    mixed = [(0, *steps) for size in range(_ANY_WITHIN) for steps in itertools.combinations(later, size)]
    pairs = [(0, step) for step in range(_ANY_WITHIN, _PAIRS_WITHIN)]
    return [*mixed, *pairs, *(tuple(range(size + 1)) for size in range(_ANY_WITHIN, _RUNS_WITHIN))]


def _known(tokens: Sequence[str], first: int, known_openings: frozenset[str]) -> Iterator[tuple[int, ...]]:
    """The choices of tokens from ``first`` on that spell a known opening: the fewest and nearest tokens first."""
    waiting: list[tuple[tuple[int, ...], str]] = [((first,), tokens[first])]
    for choice, text in waiting:  # grows while it is read
        if len(choice) < _MOST_KNOWN_PARTS and text in known_openings:
            for at in range(choice[-1] + 1, len(tokens)):
                if tokens[at] and text + tokens[at] in known_openings:
                    waiting.append(((*choice, at), text + tokens[at]))
                    yield (*choice, at)
