"""What the metrics on sentences are given: files of texts, and options by keyword."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError, unknown
from srllm.core.tables import is_table as is_table
from srllm.core.tables import read_table
from srllm.structures.entries import Entry, line_entries, read_entries

PREDICTION_COLUMNS = ("prediction", "output", "text", "sentence")
REFERENCE_COLUMNS = ("reference", "source", "text", "sentence")


def read_texts(path: str | Path, columns: Sequence[str], *, lists: bool = False) -> list[Entry]:
    """One text a line, empty lines included; or, from a table, the first of the ``columns`` that it has.

    With ``lists``, each member of a list in a cell is an entry. Texts that pair by position cannot allow that.
    """
    if is_table(path, columns):
        column = _column(path, columns)
        _check_cells(path, columns, column, lists)
        entries = list(read_entries(path, column, columns, line_entries))
    else:
        entries = list(line_entries(path))
    if not entries:
        raise InputError("is empty. Give one text a line.", path)
    return entries


def check_options(options: Mapping[str, Any], known: Collection[str]) -> None:
    for name in options:
        if name not in known:
            raise InputError(unknown("option", name, known))


def _column(path: str | Path, columns: Sequence[str]) -> str:
    present = {key for row in read_table(path, columns) for key in row.values}
    if present and present.isdisjoint(columns):
        found = ", ".join(sorted(present))
        raise InputError(f"has the columns {found}. Call the column of texts one of: {', '.join(columns)}.", path)
    return next((column for column in columns if column in present), columns[0])


def _check_cells(path: str | Path, columns: Sequence[str], column: str, lists: bool) -> None:
    for row in read_table(path, columns):
        cell = row.values.get(column)
        for value in cell if lists and isinstance(cell, list) else [cell]:
            if isinstance(value, list | dict):
                found = "a list" if isinstance(value, list) else "an object"
                raise InputError(f"has {found} under {column!r}. Give each row's text as one string.", path, row.line)
