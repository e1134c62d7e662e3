"""Complex sentences, their references and other systems' outputs, in the layouts that their makers publish."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.files import first_lines, read_lines
from srllm.core.tables import has_header, holds_records, is_table, read_table
from srllm.metrics.text_inputs import read_paired, read_texts
from srllm.structures.entries import Entry
from srllm.structures.spelling import readable

#: The credit and licence of the corpora that are known by name.
CORPORA = {
    "websplit": ("WebSplit (Narayan, Gardent, Cohen and Shimorina 2017)", "MIT; its text comes from WebNLG"),
    "wikisplit": ("WikiSplit (Botha, Faruqui, Alex, Baldridge and Das 2018)", "CC BY-SA 4.0"),
    "bisect": ("BiSECT (Kim, Maddela, Kriz, Xu and Callison-Burch 2021)", "none of its own; its text comes from OPUS"),
    "hsplit": ("HSplit (Sulem, Abend and Rappoport 2018), on the sentences of Xu et al. (2016)", "CC BY-SA 3.0"),
}
_SENTENCE_COLUMNS = ("complex", "complex_sentence", "source", "sentence", "text")
_REFERENCE_COLUMNS = ("simple", "reference", "target")
#: A cell as a spreadsheet saves it.
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class Example:
    id: str
    sentence: str
    references: tuple[str, ...]
    outputs: Mapping[str, str]


@dataclass(frozen=True)
class Corpus:
    examples: list[Example]
    #: Lines with no sentence, which were left out along with their references and outputs.
    blank: int
    #: Lines that only gave a further reference for the sentence above.
    repeated: int


def read_corpus(path: str, references: Sequence[Path], outputs: Mapping[str, str], *, repeats: bool) -> Corpus:
    """Sentences and references are made readable; outputs stay as they were written.

    With ``repeats``, a sentence is listed once for each of its references, and has one output. Its first line counts.
    """
    entries, own = _read_sentences(path)
    columns = [*([own] if own else []), *(read_paired(file, entries, path) for file in references)]
    lines = list(zip(entries, *columns, strict=True))
    if repeats and columns:
        lines = [next(group) for _, group in itertools.groupby(lines, key=lambda line: line[0].text)]
    listed = [line[0] for line in lines]
    written = {name: read_paired(file, listed, path) for name, file in outputs.items()}
    examples: dict[str, Example] = {}
    for at, (entry, *texts) in enumerate(lines):
        name = entry.id or str(at + 1)
        if name in examples:
            raise InputError(f"has the id {name} twice. Give each sentence its own.", path, entry.line)
        if sentence := readable(entry.text):
            theirs = {system: lines[at] for system, lines in written.items()}
            examples[name] = Example(name, sentence, tuple(map(readable, texts)), theirs)
    if not examples:
        raise InputError("has no sentence. Give one a line.", path)
    return Corpus(list(examples.values()), len(lines) - len(examples), len(entries) - len(lines))


def _read_sentences(path: str) -> tuple[list[Entry], list[str]]:
    """The sentences, and their references if the file has them."""
    if _is_pairs(path):
        entries, references = _read_pairs(path)
    else:
        entries, references = read_texts(path, _SENTENCE_COLUMNS), []
        if is_table(path, _SENTENCE_COLUMNS) and _has_references(path):
            references = [entry.text for entry in read_texts(path, (*_REFERENCE_COLUMNS, *_SENTENCE_COLUMNS))]
    while len(entries) > 1 and not entries[-1].text.strip():
        entries.pop()
    return entries, references[: len(entries)]


def _has_references(path: str) -> bool:
    return any(column in row.values for row in read_table(path, _SENTENCE_COLUMNS) for column in _REFERENCE_COLUMNS)


def _is_pairs(path: str) -> bool:
    """WikiSplit has a sentence, a tab and its reference on each line, and no header."""
    if holds_records(path) or has_header(path, _SENTENCE_COLUMNS, alone=True):
        return False
    return any("\t" in line for line in first_lines(path))


def _read_pairs(path: str) -> tuple[list[Entry], list[str]]:
    entries, references = [], []
    for number, line in read_lines(path):
        cells = line.strip().split("\t") if line.strip() else ["", ""]
        if len(cells) != 2 or (cells[0] and len(cells[0].split()) == 1):
            problem = "should be a sentence, a tab and its reference, as in WikiSplit. For other columns, add a header"
            raise InputError(f"{problem} that calls these `complex` and `simple`.", path, number)
        sentence, reference = (cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells)
        entries.append(Entry(number, None, sentence))
        references.append(reference)
    return entries, references
