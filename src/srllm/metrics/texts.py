"""Files of texts, as the metrics on sentences are given them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.tables import has_header, holds_records, is_table, read_table
from srllm.structures.base import Entry, blank_line_note, cell_as_text, line_entries, read_entries
from srllm.structures.columns import Contents, Role, choose_column
from srllm.structures.items import plain_id, server_message, withheld
from srllm.structures.pairing import (
    ItemIndex,
    is_renumbered,
    pairing_advice,
    partners_by_id,
    require_same_sentences,
    spelt_alike,
)

PREDICTION_COLUMNS = ("prediction", "output", "text", "sentence")


def _is_prose(cell: str) -> bool:
    return bool(re.search(r"\S\s+\S|[\u3040-\u9fff]{4}", cell)) and not cell.startswith(("(", "#"))


_TEXTS = Contents("texts", ["text", "sentence"], _is_prose, {"prediction": ["output"]}, is_notation=False)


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


def read_role(path: str | Path, role: Role, column: str | None = None, *, or_source: bool = False) -> list[Entry]:
    """As :func:`read_texts`, from the ``column`` named, or else from the one that holds the file's ``role``.

    With ``or_source``, a table that has no references gives its source sentences.
    """
    contents = replace(_TEXTS, stand_ins={role: ["source"]}) if or_source else _TEXTS
    names = contents.names(role, column)
    rows = (row.values for row in read_table(path, names)) if is_table(path, names) else ()
    chosen = choose_column(rows, contents, role, column, path)
    if role == "prediction":
        require_answers(path, names)
    return read_texts(
        path, [chosen, *names] if chosen else [role, *contents.stand_ins.get(role, ()), *contents.neutral]
    )


def require_answers(path: str | Path, columns: Sequence[str]) -> None:
    """Raise if the file is a table, known by one of these ``columns``, with a row that a server did not answer."""
    for row in read_table(path, columns) if is_table(path, columns) else ():
        if message := server_message(row.values):
            raise withheld(message, path, row.line)


def read_paired(
    path: str | Path,
    gold: Sequence[Entry],
    gold_path: str | Path,
    role: Role = "prediction",
    column: str | None = None,
    by_position: bool = False,
) -> list[str]:
    """A file's text for each of the ``gold`` entries: by id where both have ids, otherwise by position."""
    entries = read_role(path, role, column)
    if len(entries) < len(gold) or any(entry.text.strip() for entry in entries[len(gold) :]):
        problem = f"has {len(entries):,} texts, but {gold_path} has {len(gold):,}."
        longer, texts = (path, entries) if len(entries) > len(gold) else (gold_path, gold)
        problem += blank_line_note(longer, (entry.line for entry in texts if not entry.text.strip()))
        raise InputError(f"{problem} Give one text a line, and an empty line for a missing prediction.", path)
    order = range(len(gold)) if by_position else _partners(_index(path, entries), _index(gold_path, gold))
    return [entries[at].text for at in order]


def _index(path: str | Path, entries: Sequence[Entry]) -> ItemIndex:
    """A table may say of which source sentence each text is."""
    rows = read_table(path, ["source"]) if holds_records(path) or has_header(path, ["source"]) else ()
    sources = {row.line: cell_as_text(row.values.get("source")) for row in rows}
    lines = [entry.line for entry in entries]
    # A column of that name may as well say where a row came from.
    sentences = [sources.get(line, "") for line in lines] if any(map(_is_prose, sources.values())) else []
    return ItemIndex(path, [entry.id and plain_id(entry.id) for entry in entries], lines, sentences)


def _partners(own: ItemIndex, gold: ItemIndex) -> Sequence[int]:
    own, gold = spelt_alike(own, gold)
    order: Sequence[int] = range(len(gold.ids))
    if own.ids != gold.ids and all([*own.ids, *gold.ids]):
        if is_renumbered(own, gold):
            return order
        found = [at for at in partners_by_id(gold, own, "text") if at is not None]
        order = found if len(found) == len(order) else order
    for at, theirs in zip(order, gold.ids, strict=True):
        if (ours := own.ids[at]) and theirs and ours != theirs:
            problem = f"has the id {ours} where {gold.path} has {theirs}."
            raise InputError(f"{problem} {pairing_advice()}", own.path, own.lines[at])
    require_same_sentences(own, gold, order)
    return order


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
