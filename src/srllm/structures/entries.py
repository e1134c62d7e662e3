"""The structures in a file, one at a time and unparsed, so that a broken one spoils no other."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from srllm.core.errors import InputError, unknown
from srllm.core.files import open_bytes, read_lines
from srllm.core.tables import Row, column_key, read_table

_ID_COLUMNS = ("id", "example_id", "pairid", "idx")
_LINES_BEFORE_HEADER = 10
_JSON = re.compile(r"\s*(\{|\[\s*(\{|\]|$))")
_HEADER = re.compile(r'[\w" .-]*([,;\t][\w" .-]*)+')


class Entry(NamedTuple):
    """``line`` is where the text starts; in a JSON array or a Parquet file, the position of its row."""

    line: int
    id: str | None
    text: str


Splitter = Callable[[str | Path], Iterator[Entry]]


def refuse_placeholder(text: str) -> None:
    """``(())`` is no slip in notation, so the advice for one would mislead."""
    if text.strip() == "(())":
        raise InputError("(()) marks a text that was not parsed. Parse that text again, or leave it out.")


def read_entries(path: str | Path, column: str | None, usual: Sequence[str], split: Splitter) -> Iterator[Entry]:
    """Stream a table's ``column`` (by default, the first of the ``usual`` ones), or what ``split`` finds in a file."""
    if column is None and not _is_table(path, usual):
        yield from split(path)
        return
    wanted = [column_key(column)] if column else usual
    key = _first_present(path, wanted, is_named=column is not None)
    for row in read_table(path, wanted):
        yield from _cell_entries(row, key)


def _first_present(path: str | Path, wanted: Sequence[str], *, is_named: bool) -> str:
    """JSON rows may each have other fields, so a column is missing only if no row has it."""
    seen: set[str] = set()
    for row in read_table(path, wanted):
        if present := [key for key in wanted if key in row.values]:
            return present[0]
        seen.update(row.values)
    if not seen:
        return wanted[0]
    if is_named:
        raise InputError(unknown("column", wanted[0], seen), path)
    raise InputError(f"has no column called {wanted[0]!r}. Name the one to read: {', '.join(sorted(seen))}.", path)


def _is_table(path: str | Path, usual: Sequence[str]) -> bool:
    with open_bytes(path) as stream:
        if stream.read(4) == b"PAR1":
            return True
    head = list(itertools.islice((line for _, line in read_lines(path) if line.strip()), _LINES_BEFORE_HEADER))
    if head and (_JSON.match(head[0]) or _HEADER.fullmatch(head[0])):
        return True
    # A header may stand below a title, or name one column only.
    cells = (cell for line in head if "(" not in line and line[0] != "#" for cell in re.split(r"[,;\t]", line))
    return any(column_key(cell.strip().strip('"')) in usual for cell in cells)


def _cell_entries(row: Row, key: str) -> Iterator[Entry]:
    row_id = next((str(row.values[name]) for name in _ID_COLUMNS if row.values.get(name) not in (None, "")), None)
    cell = row.values.get(key)
    if isinstance(cell, list) and cell:
        for position, member in enumerate(cell, 1):
            yield Entry(row.line, f"{row_id or row.line}.{position}", "" if member is None else str(member))
    else:
        yield Entry(row.line, row_id, "" if cell in (None, []) else str(cell))
