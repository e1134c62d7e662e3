"""The files that go with CAMR graphs: sentences to parse, and the ``max_len`` file of sentence lengths."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.core.reading import FENCE, first_lines, unfenced_lines
from srllm.core.tables import has_header, holds_records, read_table
from srllm.structures.base import cell_as_text
from srllm.structures.graph_files import read_items
from srllm.structures.items import is_tuples, plain_id, read_tokens
from srllm.structures.repairs import quoted

_WITH_ID = re.compile(
    r'\s*+"?([\w.-]++(?="?[\s,;|]++"?x1_)|(?=[\w.-]*[0-9])[\w.-]++(?="? *+\t)|[0-9]++(?="?[,;|][^\s0-9]))'
    r'"? *[\s,;|](.*)',
    re.ASCII,
)
#: A cell as a spreadsheet saves it. A quotation mark that is a token has a space after it.
_QUOTED = re.compile(r'"(?!\s)((?:[^"]|"")*+)"[\s,;]*+')
_DEPENDENCY_ROW = re.compile(r"[0-9]+\t[^\t]+(?:\t[^\t]*){8}")
_COLUMNS = ("tokens", "sentence", "snt", "text")
_BETWEEN_CELLS = re.compile(r'[\s,;|"]+')


@dataclass(frozen=True, slots=True)
class Sentence:
    id: str | None
    tokens: tuple[str, ...]
    line: int


def read_sentences(path: str | Path) -> Iterator[Sentence]:
    """Stream tokenised sentences: one a line, with or without an id and a tab before it; a table; a corpus's headers;
    or the ten columns of the dependency trees that come with a test set.

    An empty line among sentences without ids is a sentence without tokens, so that the others keep their places.
    """
    if holds_records(path) or has_header(path, _COLUMNS, alone=True):
        return _table_sentences(path)
    head = [line for line in first_lines(path) if not line.startswith(FENCE)]
    if not head:
        raise InputError("is empty. Write one tokenised sentence a line.", path)
    if is_tuples(head[0]) or re.match(r"\(\s*x[0-9x_]+\s*/", head[0]):
        raise InputError("holds graphs without their sentences. Give a file of tokenised sentences.", path)
    if any(re.match(r"#\s*::", line) for line in head):
        return (Sentence(item.id, item.tokens, item.line) for item in read_items(path))
    if any(map(_DEPENDENCY_ROW.fullmatch, head[:4])):
        return _dependency_sentences(path)
    openings = {line.split()[0] for line in head if not _WITH_ID.match(line)}
    if len(openings) == len(head) > 1 and all(re.fullmatch(r"[0-9]+", opening) for opening in openings):
        warn(f"{path}: each line opens with a number, which is read as a token. Put a tab after an id.", once=True)
    return _line_sentences(path, has_ids=bool(_WITH_ID.match(head[0])))


def _line_sentences(path: str | Path, *, has_ids: bool) -> Iterator[Sentence]:
    empty: list[Sentence] = []  # held back, since those that end the file are not sentences
    for number, line in unfenced_lines(path):
        found = _WITH_ID.match(line)
        if not line.strip():
            empty.extend([] if has_ids else [Sentence(None, (), number)])
        elif has_ids and found:
            text = cell[1].replace('""', '"') if (cell := _QUOTED.fullmatch(found[2])) else found[2]
            yield Sentence(plain_id(found[1]), _tokens(text, path, number), number)
        elif has_ids:
            raise InputError("has no id, though the first line has one. Write the id, a tab, the tokens.", path, number)
        elif found:
            raise InputError("has an id, though the first line has none. Add one there, or delete it.", path, number)
        else:
            yield from empty
            empty.clear()
            yield Sentence(None, _tokens(line, path, number), number)


def _tokens(text: str, path: str | Path, line: int) -> tuple[str, ...]:
    numbers = re.findall(r"(?:^|\s)(x[0-9]+)_", text) if text.lstrip().startswith("x1_") else []
    if not numbers and "\t" in text.strip() and " " in text.strip():
        problem = "has a tab among its tokens, which may start another column. Delete it, or add a header"
        raise InputError(f"{problem} that names the columns `id` and `sentence`.", path, line)
    if len(set(numbers)) < len(numbers):
        raise InputError(f"two tokens are numbered {max(numbers, key=numbers.count)}. Renumber them.", path, line)
    return read_tokens(text)


def _dependency_sentences(path: str | Path) -> Iterator[Sentence]:
    """Blocks of a row for each token, below a line such as ``#export_amr.7``."""
    for is_blank, lines in itertools.groupby(unfenced_lines(path), key=lambda pair: not pair[1].strip()):
        if is_blank:
            continue
        block, name, tokens = list(lines), None, list[str]()
        for number, line in block:
            if line.startswith("#"):
                name = named[1] if (named := re.fullmatch(r"#\s*(?:sent_id\s*=\s*)?(\S+)\s*", line)) else name
            elif _DEPENDENCY_ROW.match(line) and line.startswith(f"{len(tokens) + 1}\t"):
                tokens.append(line.split("\t")[1].strip())
            else:
                problem = f"should be the ten columns of token {len(tokens) + 1}, or a blank line between sentences."
                raise InputError(problem, path, number)
        yield Sentence(name and plain_id(name), tuple(tokens), block[0][0])


def _table_sentences(path: str | Path) -> Iterator[Sentence]:
    for row in read_table(path, _COLUMNS):
        name = next((name for name in _COLUMNS if name in row.values), None)
        if name is None:
            raise InputError('no field holds a sentence. Call it "sentence" or "tokens".', path, row.line)
        value, row_id = row.values[name], cell_as_text(row.values.get("id", row.values.get("sid")))
        tokens = (
            tuple(map(cell_as_text, value)) if isinstance(value, list) else _tokens(cell_as_text(value), path, row.line)
        )
        yield Sentence(plain_id(row_id) or None, tokens, row.line)


def read_lengths(path: str | Path) -> dict[str, int]:
    """The number of tokens of each sentence id, from a ``max_len`` file. A title or a header may stand above them."""
    lengths: dict[str, int] = {}
    for number, line in unfenced_lines(path):
        cells = _BETWEEN_CELLS.sub(" ", line).split()
        found = re.fullmatch(r"(\S+) (\d{1,6})(?:\.0+)?", " ".join(cells))
        if not cells or not (found or lengths or re.search(r"\d", cells[0])):
            continue
        if found is None:
            raise InputError(f"{quoted(line)} is not a length. Write an id, a tab, a number of tokens.", path, number)
        if lengths.setdefault(plain_id(found[1]), int(found[2])) != int(found[2]):
            raise InputError(f"sentence {found[1]} has two different lengths. Keep one.", path, number)
    if not lengths:
        raise InputError("holds no length. Write an id, a tab and a number of tokens on each line.", path)
    return lengths
