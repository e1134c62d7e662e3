"""Spider's database schemas: from the makers' ``tables.json``, into a prompt, and to and from plain JSON."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from srllm.core.errors import InputError
from srllm.core.tables import read_table
from srllm.metrics.sql_schema import Column, Place, Schema, Table

_FIX = "Use the tables.json that comes with Spider, or a file in its format."


class _Entry(BaseModel):
    """One database in the makers' format. Keys give columns by position, and the column ``*`` is in table -1."""

    db_id: str = Field(min_length=1)
    table_names_original: list[str] = Field(min_length=1)
    column_names_original: list[tuple[int, str]]
    column_types: list[str]
    #: Later corpora in this format list the columns of a composite key together.
    primary_keys: list[NonNegativeInt | list[NonNegativeInt]]
    foreign_keys: list[tuple[NonNegativeInt, NonNegativeInt]]


def read_schemas(path: str | Path) -> dict[str, Schema]:
    """Each database's schema by its ``db_id``."""
    schemas: dict[str, Schema] = {}
    for position, row in enumerate(read_table(path, _Entry.model_fields), 1):
        try:
            schema = schema_from_json(row.values)
        except InputError as error:
            raise InputError(f"entry {position}: {error.problem}", path) from None
        if schemas.setdefault(schema.name, schema) != schema:
            raise InputError(f"entry {position} is a second, different schema of {schema.name}. Remove one.", path)
    if not schemas:
        raise InputError(f"holds no schema. {_FIX}", path)
    return schemas


def schema_from_json(value: Mapping[str, Any]) -> Schema:
    """Read an entry of ``tables.json``, or what :func:`schema_to_json` gave."""
    try:
        entry = _Entry.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the schema"
        raise InputError(f"{where}: {first['msg'].lower()}. {_FIX}") from None
    names, columns = entry.table_names_original, entry.column_names_original
    primary = [at for key in entry.primary_keys for at in (key if isinstance(key, list) else [key])]
    _check_positions(entry, primary)

    def table(number: int) -> Table:
        own = {at: name for at, (owner, name) in enumerate(columns) if owner == number}
        typed = tuple(Column(name, entry.column_types[at]) for at, name in own.items())
        return Table(names[number], typed, tuple(own[at] for at in primary if at in own))

    def place(at: int) -> Place:
        return names[columns[at][0]], columns[at][1]

    keys = dict.fromkeys((place(source), place(target)) for source, target in entry.foreign_keys)
    return Schema(entry.db_id, tuple(map(table, range(len(names)))), tuple(keys))


def _check_positions(entry: _Entry, primary: list[int]) -> None:
    columns = entry.column_names_original
    if len(entry.column_types) != len(columns):
        raise InputError(f"{entry.db_id} has {len(columns)} columns but {len(entry.column_types)} types. {_FIX}")
    for owner, name in columns:
        if not -1 <= owner < len(entry.table_names_original):
            raise InputError(f"{entry.db_id} puts the column {name!r} in table {owner}, which it lacks. {_FIX}")
    for at in [*primary, *(end for key in entry.foreign_keys for end in key)]:
        if at >= len(columns) or columns[at][0] < 0:
            raise InputError(f"{entry.db_id} has a key on column {at}, which is in none of its tables. {_FIX}")


def schema_to_json(schema: Schema) -> dict[str, Any]:
    """The schema in the makers' format, less the names that they reworded."""
    owned = [(number, table, column) for number, table in enumerate(schema.tables) for column in table.columns]
    at = {(table.name, column.name): position for position, (_, table, column) in enumerate(owned, 1)}
    return {
        "db_id": schema.name,
        "table_names_original": [table.name for table in schema.tables],
        "column_names_original": [[-1, "*"], *([number, column.name] for number, _, column in owned)],
        "column_types": ["text", *(column.type for _, _, column in owned)],
        "primary_keys": [at[table.name, name] for table in schema.tables for name in table.primary_key],
        "foreign_keys": [[at[source], at[target]] for source, target in schema.foreign_keys],
    }


def schema_text(schema: Schema) -> str:
    """A line for each table, such as ``pet(id number primary key, owner number references person.id)``."""

    def described(table: Table, column: Column) -> str:
        words = [_written(column.name), column.type]
        if table.primary_key == (column.name,):
            words.append("primary key")
        targets = (target for source, target in schema.foreign_keys if source == (table.name, column.name))
        return " ".join([*words, *(f"references {'.'.join(map(_written, target))}" for target in targets)])

    def line(table: Table) -> str:
        parts = [described(table, column) for column in table.columns]
        if len(table.primary_key) > 1:
            parts.append(f"primary key ({', '.join(map(_written, table.primary_key))})")
        return f"{_written(table.name)}({', '.join(parts)})"

    # Some of the makers' schemas list SQLite's own bookkeeping tables.
    return "\n".join(line(table) for table in schema.tables if not table.name.lower().startswith("sqlite_"))


def _written(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d]\w*", name) else '"' + name.replace('"', '""') + '"'
