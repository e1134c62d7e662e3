"""A grammar of the linear CAMR graphs that are grounded in a given sentence, in llguidance's Lark syntax.

A variable names its tokens and the concept then repeats them. No context-free grammar can say that for every choice
of tokens, so the choices that annotators make are listed: those that lie close together, and those seen in training.
"""

import functools
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from srllm.structures.brackets import without_sense
from srllm.structures.camr.checks import Lexicon
from srllm.structures.camr.writer import spell

#: Any tokens may go together within this many, two tokens within the second, and an unbroken run within the third.
_ANY_WITHIN, _PAIRS_WITHIN, _RUNS_WITHIN = 4, 6, 8
_FRAMES_WITHIN, _MIXED_WITHIN = 12, 2
_LONGEST_SPLIT_TOKEN = 8
_MOST_KNOWN_PARTS = 4
#: A sentence that repeats a few words has very many ways to spell a known text.
_MOST_KNOWN_PER_TOKEN = 12
_NUMERAL = re.compile(r"[\d零〇一二两俩三仨四五六七八九十廿百千万亿半双首]")
_ABSTRACTION = re.compile(r"[a-z]+(?:-[a-z]+)*|[-+]")
#: Concepts of the AMR and CAMR schemes that a word may express, though a small corpus may not show it.
_SCHEME = (
    r"/thing|person|and|or|contrast|causation|condition|temporal|concession|progression|purpose|possible|obligate"
    r"|permit|recommend|include|except|multiple|equal|resemble|mean|more|less|most|least|amr-unknown|interrogative"
    r"|imperative|expressive|judgement|-|(temporal|distance|area|volume|mass|monetary|speed|temperature)-quantity"
    r"|(date|ordinal|percentage|rate)-entity|be-(located-at|temporally-at|from)|have-(org-role|rel-role|frequency)/"
)
_LONGEST_SHORTENED_TEXT = 3
_MOST_DIGITS = 4
_NOTHING = r"/[^\s\S]/"
# Each open-ended terminal has a limit, so that a model cannot spend its whole answer inside one. A PART is a token or
# a stretch of one; SPELT lists anchors with their concepts; an ECHO is an abstract node that repeats its antecedent.
_SYNTAX = r"""
start: "(" CONCEPT relation* ")"
relation: ROLE (VARIABLE | "(" node relation* ")")
node: CONCEPT FUNCTION_WORD? | ECHO FUNCTION_WORD? " :coref " VARIABLE

ROLE: " :" (/[A-Za-z][A-Za-z0-9-]{0,23}/ & ~"ralign") " "
VARIABLE: /x[1-9][0-9]{0,3}(_x?[1-9][0-9]{0,3}){0,15}/
CONCEPT: (SPELT | BEFORE HEADED | ALIGNED " / " ABSTRACTION | ABSTRACT " / " ENGLISH) SENSE? | QUOTED | QUANTITY
QUANTITY: (BEFORE NUMERAL AFTER | ABSTRACT) " / " NUMBER
ECHO: ABSTRACT " / " PHRASE SENSE?
FUNCTION_WORD: " :ralign (" WORD ")"
ALIGNED: PART AFTER
BEFORE: (PART "_"){0,7}
AFTER: ("_" PART){0,7}
ENGLISH: /[a-z][a-z-]{0,31}|[-+]/
NUMBER: /-?[0-9]{1,15}(\.[0-9]{1,15})?%?|"[0-9]{1,4}([:\/][0-9]{1,4}){1,2}"/
SENSE: /-[0-9]{2}/
"""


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


class Grammars:
    """Makes each sentence's grammar. A lexicon adds the concepts and the far-apart anchors that training has shown."""

    def __init__(self, lexicon: Lexicon | None = None) -> None:
        self._lexicon = lexicon or Lexicon()
        self._openings = openings([*self._lexicon.concepts, *self._lexicon.words])
        self._word_openings = openings(self._lexicon.words)
        self._abstractions = f"{_SCHEME}|{choice(_abstractions(self._lexicon.concepts))}"

    def lark(self, tokens: Sequence[str]) -> str:
        spans = [*token_spans(tokens, self._openings), *character_spans(tokens)]
        parts = [span for span in spans if len(span.pieces) == 1]
        words = [*spans, *frame_spans(tokens, self._word_openings)]
        concepts = [f"{span.anchor} / {spell(concept)}" for span in spans for concept in self._concepts(span)]
        terminals = {
            "PART": choice(part.anchor for part in parts),
            "ABSTRACT": f"/x({_numbers_above(len(tokens))})/",
            "NUMERAL": choice(part.anchor for part in parts if _NUMERAL.search(part.text)),
            "ABSTRACTION": self._abstractions,
            "SPELT": choice(concept for concept in concepts if not concept.endswith('"')),
            "HEADED": "|".join(_headed(part) for part in parts) or _NOTHING,
            "QUOTED": choice(concept for concept in concepts if concept.endswith('"')),
            "WORD": choice(f"{span.anchor} / {spell(word)}" for span in words for word in self._words(span)),
            "PHRASE": choice(phrase for phrase in _phrases(tokens) if spell(phrase) == phrase),
        }
        return _SYNTAX + "".join(f"{name}: {terminal}\n" for name, terminal in terminals.items())

    def _concepts(self, span: Span) -> Iterator[str]:
        """The text, the shorter words that it may stand for, and what the lexicon has for it."""
        yield span.text
        if len(span.text) <= _LONGEST_SHORTENED_TEXT:
            yield from filter(None, (span.text[:end].strip() for end in range(1, len(span.text))))
        # A separable verb, such as 洗澡 in 洗 了 澡.
        if len(span.pieces) in (3, 4) and len(span.pieces[0]) <= 2:
            yield from (span.text[0] + piece for piece in span.pieces[2:])
        yield from map(without_sense, self._lexicon.concepts.get(span.text, ()))

    def _words(self, span: Span) -> Iterator[str]:
        yield span.text
        yield from self._lexicon.words.get(span.text, ())


def _abstractions(concepts: Mapping[str, Sequence[str]]) -> list[str]:
    """The English concepts, such as ``amr-unknown``, that have stood for other words. They may stand for any."""
    pairs = ((text, without_sense(concept)) for text in concepts for concept in concepts[text])
    return sorted({concept for text, concept in pairs if concept != text and _ABSTRACTION.fullmatch(concept)})


def _headed(part: Span) -> str:
    """The rule by which a word is the concept of an anchor that includes it, as 跑 is of 跑 过去."""
    is_bare = spell(part.text) == part.text
    return f"{choice([part.anchor])} AFTER {choice([f' / {part.text}'] if is_bare else [])}"


def _phrases(tokens: Sequence[str]) -> Iterator[str]:
    """What an abstract node may repeat from its antecedent: a word, or a name of a few."""
    starts = itertools.product(range(len(tokens)), range(1, 5))
    return filter(None, ("".join(tokens[start : start + size]) for start, size in starts))


def _numbers_above(limit: int) -> str:
    """A regular expression for the numbers above ``limit``: those that part from it upwards, and the longer ones."""
    digits = str(limit)
    parting = [
        f"{digits[:at]}[{int(digit) + 1}-9]" + "[0-9]" * (len(digits) - at - 1)
        for at, digit in enumerate(digits)
        if digit != "9"
    ]
    return "|".join([*parting, f"[1-9][0-9]{{{len(digits)},{max(len(digits), _MOST_DIGITS - 1)}}}"])


def choice(texts: Iterable[str]) -> str:
    """A terminal for any one of the texts. Without any, nothing matches it."""
    listed = json.dumps(list(dict.fromkeys(texts)), ensure_ascii=False, separators=("|", ""))[1:-1]
    return listed.replace("\x7f", "\\u007f") or _NOTHING  # the one control character that JSON leaves bare
