"""The structures in a file, one at a time and unparsed, so that a broken one spoils no other."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from srllm.core.errors import InputError, unknown
from srllm.core.files import open_bytes, read_lines
from srllm.core.tables import Row, column_key, read_table

_ID_COLUMNS = ("id", "example_id", "pairid", "idx")
_JSON = re.compile(r"\s*(\{|\[\s*(\{|\]|$))")
_HEADER = re.compile(r'[\w" .-]*([,;\t][\w" .-]*)+')


class Item(NamedTuple):
    """``line`` is where the item starts; in a JSON array or a Parquet file, the position of its row."""

    line: int
    id: str | None
    text: str


Splitter = Callable[[Iterable[tuple[int, str]]], Iterator[Item]]


def read_items(path: str | Path, column: str | None, name: str, split: Splitter) -> Iterator[Item]:
    """Stream a table's ``column`` (by default the one called ``name``), or what ``split`` finds in any other file."""
    if column is None and not _is_table(path, name):
        yield from split(read_lines(path))
        return
    key = column_key(column or name)
    rows = read_table(path, [key])
    others: set[str] = set()
    missing: list[Item] = []
    found = False
    for row in rows:
        if key in row.values:
            # Rows without the column are held back only until it is clear that the column's name is right.
            found = True
            yield from missing
            missing.clear()
            yield from _cell_items(row, key)
        else:
            others.update(row.values)
            missing.extend(_cell_items(row, key))
    if others and not found:
        problem = unknown("column", key, others)
        raise InputError(problem if column else f"is a table, so name the column to read: {problem}", path)
    yield from missing


def _is_table(path: str | Path, name: str) -> bool:
    with open_bytes(path) as stream:
        if stream.read(4) == b"PAR1":
            return True
    first = next((line for _, line in read_lines(path) if line.strip()), "")
    return bool(_JSON.match(first) or _HEADER.fullmatch(first)) or column_key(first.strip('"')) == name


def _cell_items(row: Row, key: str) -> Iterator[Item]:
    row_id = next((str(row.values[name]) for name in _ID_COLUMNS if row.values.get(name) not in (None, "")), None)
    cell = row.values.get(key)
    if isinstance(cell, list) and cell:
        for position, member in enumerate(cell, 1):
            yield Item(row.line, f"{row_id or row.line}.{position}", "" if member is None else str(member))
    else:
        yield Item(row.line, row_id, "" if cell in (None, []) else str(cell))
