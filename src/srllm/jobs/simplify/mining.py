"""Finding a corpus's long sentences that mention many entities, as the AMRS³ paper's Orlando set was made."""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from srllm.core.reading import digest, read_lines
from srllm.core.tables import is_table
from srllm.parsing.spacy_parser import SpacyParser
from srllm.structures.base import read_entries

COLUMNS = ("text", "sentence", "content", "body", "paragraph", "document")
#: A table of figures would otherwise be the richest sentence of all.
_NUMBERS = ("CARDINAL", "ORDINAL", "PERCENT", "QUANTITY", "MONEY")
#: spaCy's memory grows with the characters in a batch of texts.
_LONGEST_PIECE = 5_000
#: A shorter line was not wrapped, unless the next one opens in lower case.
_NARROWEST_WRAP = 50
_STOP = r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St))(?<!\bMrs)[.!?][\"'”’)\]]*"
_AT_LINE_END, _BETWEEN_SENTENCES = re.compile(rf"{_STOP}$"), re.compile(rf"{_STOP} (?![a-z])")

Lines = Iterable[tuple[int, str]]


@dataclass(frozen=True)
class Mined:
    text: str
    words: int
    entities: tuple[str, ...]
    file: str
    #: Where its passage starts: the lines that were joined, or the row of a table.
    line: int


@dataclass(frozen=True)
class Thresholds:
    min_words: int
    min_entities: int


def mine_sentences(
    files: Sequence[Path], column: str | None, limits: Thresholds, counts: Counter[str], advance: Callable[[int], None]
) -> Iterator[Mined]:
    """Stream the sentences that pass, once each. ``counts`` gets the ``passages`` read, and what was left out."""

    def worth_parsing() -> Iterator[tuple[str, tuple[str, int]]]:
        for file in files:
            for line, paragraph in _paragraphs_of(file, column):
                counts["passages"] += 1
                advance(1)
                pieces = _pieces(paragraph, counts)
                yield from ((piece, (str(file), line)) for piece in pieces if _words(piece) >= limits.min_words)

    seen: set[str] = set()
    for sentence, (file, line) in SpacyParser().sentences(worth_parsing()):
        if (words := _words(sentence.text)) < limits.min_words:
            continue
        entities = tuple(text for text, kind in sentence.entities if kind not in _NUMBERS)
        if len(entities) < limits.min_entities:
            counts["few_entities"] += 1
        elif not sentence.has_verb:
            counts["no_verb"] += 1
        elif (key := digest(sentence.text)) in seen:
            counts["repeated"] += 1
        else:
            seen.add(key)
            counts["passed"] += 1
            yield Mined(sentence.text, words, entities, file, line)


def richest(sentences: Iterable[Mined], count: int) -> list[Mined]:
    """Those with the most entities, and then the most words, in the order in which they came."""
    best = heapq.nlargest(count, enumerate(sentences), key=lambda pair: (len(pair[1].entities), pair[1].words))
    return [sentence for _, sentence in sorted(best, key=lambda pair: pair[0])]


def _paragraphs_of(file: Path, column: str | None) -> Iterator[tuple[int, str]]:
    if column is None and not is_table(file, COLUMNS):
        yield from _paragraphs(read_lines(file))
        return
    for entry in read_entries(file, column, COLUMNS, lambda _: iter(())):
        yield from _paragraphs((entry.line, line) for line in entry.text.splitlines())


def _paragraphs(lines: Lines) -> Iterator[tuple[int, str]]:
    """Join the lines that a sentence runs over. A heading stays apart from what follows it."""
    start, held = 0, list[str]()
    for number, raw in lines:
        line = " ".join(raw.split())
        if held and not _runs_on(held[-1], line):
            yield start, " ".join(held)
            held = []
        if line:
            start = start if held else number
            held.append(line)
    if held:
        yield start, " ".join(held)


def _runs_on(line: str, after: str) -> bool:
    if not after:
        return False
    if _AT_LINE_END.search(line[-20:]):
        return after[0].islower() and not line.endswith(" .")
    return after[0].islower() or len(line) >= _NARROWEST_WRAP


def _pieces(paragraph: str, counts: Counter[str]) -> Iterator[str]:
    """Cut a very long paragraph between sentences. Text in which none ends is counted as ``endless``."""
    start = 0
    while len(paragraph) - start > _LONGEST_PIECE:
        if ends := list(_BETWEEN_SENTENCES.finditer(paragraph, start, start + _LONGEST_PIECE)):
            yield paragraph[start : ends[-1].end() - 1]
            start = ends[-1].end()
        else:
            counts["endless"] += 1
            end = _BETWEEN_SENTENCES.search(paragraph, start)
            start = end.end() if end else len(paragraph)
    yield paragraph[start:]


def _words(text: str) -> int:
    return sum(any(map(str.isalnum, token)) for token in text.split())
