"""The structures in a file, one at a time and unparsed, so that a broken one spoils no other."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from srllm.core.errors import InputError, unknown
from srllm.core.files import first_lines, unfenced_lines
from srllm.core.tables import Row, column_key, has_header, holds_records, read_table

_ID_COLUMNS = ("id", "example_id", "pairid", "idx")
_HEADER = re.compile(r'[\w" .-]*([,;\t][\w" .-]*)+')
_SURROGATE = re.compile(r"[\ud800-\udfff]")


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
    """No structure looks like a row of names, so such a first line is a header if a row follows it."""
    if holds_records(path) or has_header(path, usual, alone=True):
        return True
    head = first_lines(path, 2)
    return bool(head and _HEADER.fullmatch(head[0]) and re.match(r"(?!#).*[,;\t]", head[-1]))


def as_text(cell: Any) -> str:
    """pandas writes an empty cell as NaN, and JSON can spell half an emoji, which cannot be written as UTF-8."""
    return "" if cell is None or cell != cell else _SURROGATE.sub("", str(cell))


def _cell_entries(row: Row, key: str) -> Iterator[Entry]:
    row_id = next(filter(None, (as_text(row.values.get(name)).strip() for name in _ID_COLUMNS)), None)
    cell = row.values.get(key)
    if isinstance(cell, list) and cell:
        for position, member in enumerate(cell, 1):
            yield Entry(row.line, f"{row_id or row.line}.{position}", as_text(member))
    else:
        yield Entry(row.line, row_id, "" if cell == [] else as_text(cell))


def blank_line_note(path: str | Path, blank_lines: Iterable[int]) -> str:
    """For files that pair by position and differ in length: the likeliest cause, if the longer has an empty line."""
    return next((f" Line {line} of {path} is empty, and counts as one." for line in blank_lines), "")


def line_entries(path: str | Path) -> Iterator[Entry]:
    """One text a line, blank ones too."""
    return (Entry(number, None, line) for number, line in unfenced_lines(path))
