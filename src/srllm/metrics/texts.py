"""Files of texts, as the metrics on sentences are given them."""

from collections.abc import Sequence
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.tables import is_table, read_table
from srllm.structures.base import Entry, blank_line_note, line_entries, read_entries
from srllm.structures.pairing import ItemIndex, partners_by_id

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


def read_paired(path: str | Path, gold: Sequence[Entry], gold_path: str | Path) -> list[str]:
    """A file's text for each of the ``gold`` entries: by id where both have ids, otherwise by position."""
    entries = read_texts(path, PREDICTION_COLUMNS)
    if len(entries) < len(gold) or any(entry.text.strip() for entry in entries[len(gold) :]):
        problem = f"has {len(entries):,} texts, but {gold_path} has {len(gold):,}."
        longer, texts = (path, entries) if len(entries) > len(gold) else (gold_path, gold)
        problem += blank_line_note(longer, (entry.line for entry in texts if not entry.text.strip()))
        raise InputError(f"{problem} Give one text a line, and an empty line for a missing prediction.", path)
    ours, theirs = (
        ItemIndex(file, [entry.id for entry in listed], [entry.line for entry in listed])
        for file, listed in ((gold_path, gold), (path, entries))
    )
    if all([*ours.ids, *theirs.ids]) and ours.ids != theirs.ids:
        found = [at for at in partners_by_id(ours, theirs, "text") if at is not None]
        entries = [entries[at] for at in found] if len(found) == len(gold) else entries
    for entry, reference in zip(entries, gold, strict=False):
        if entry.id and reference.id and entry.id != reference.id:
            problem = f"has the id {entry.id} where {gold_path} has {reference.id}. Make the ids agree."
            raise InputError(problem, path, entry.line)
    return [entry.text for entry in entries[: len(gold)]]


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
