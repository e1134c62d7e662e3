"""Spider's database schemas, and finding the SQL query in a reply."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from srllm.core.errors import InputError
from srllm.core.tables import read_table
from srllm.metrics.sql import MAX_CHARACTERS, Column, ColumnPlace, Schema, Table, parse_query
from srllm.structures.model_output import fenced_blocks, without_thinking

_START = re.compile(r"\bselect\b|\bwith\s++(?:recursive\s++)?\w++\s*+(?:\([\w\s,]*+\)\s*+)?as\s*+\(", re.IGNORECASE)
_LABEL = re.compile(r"\b(?:answer|final (?:sql )?query)(?: is)?[* ]*+:|<answer>", re.IGNORECASE)
_OPENS_LINE = re.compile(r"(?:^|[\n:`>*\"])[ \t]*\Z")
_FROM = re.compile(r"\bfrom\b", re.IGNORECASE)
# Strings, comments and quoted names are passed over, since they may hold what would otherwise end the query.
_END = re.compile(
    r"""(?<!\w)'[^'\n]*+'|(?<![\w*)])"[^"\n]*+"|--[^\n]*+|(?<=[\s.,(])`[^`\n]++`"""
    r"""|(?P<end>[;`"]|</|\*\*|\.(?=\s|\Z))"""
)
_GOES_ON = re.compile(
    r"\s*+(?:[(),=<>]|--|(?:from|where|join|inner|left|right|cross|on|and|or|having|union|intersect|except)\b"
    r"|(?:group|order)\s++by\b|limit\s++\d|(?:asc|desc)\b)",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"\s*+[A-Z][a-z]++,? [a-z]++,? [a-z]")
_ARTICLE = re.compile(r"\bthe\s", re.IGNORECASE)
_MOST_CANDIDATES = 20
_MOST_LINES = 60
_FIX = "Use the tables.json that comes with Spider, or a file in its format."


def query_in(reply: str) -> str | None:
    """The query that a reply gives as its answer, or ``None`` if it holds none. A broken query comes out broken.

    What follows "Answer:" is looked at first, then code fences, then the rest. Among several queries the last is
    taken, as drafts come before the answer.
    """
    reply = without_thinking(reply)
    labelled = _LABEL.split(reply)[1:][-1:]
    for part in [*labelled, reply]:
        fenced = [query for block in fenced_blocks(part)[-_MOST_CANDIDATES:] for query in _queries(block, True)]
        if found := fenced or list(_queries(part, False)):
            # An explanation may quote a piece of the query, such as `SELECT name`, or a subquery.
            whole = [query for query in found if not any(_is_piece(query, other) for other in found)]
            return ([query for query in whole if _FROM.search(query)] or whole)[-1]
    return None


def _is_piece(query: str, other: str) -> bool:
    """A query that only adds clauses to the end of another is its rival, not its whole."""
    piece, whole = (" ".join(text.lower().split()) for text in (query, other))
    return piece in whole[1:]


def _queries(text: str, fenced: bool) -> Iterator[str]:
    position = 0
    for _ in range(_MOST_CANDIDATES):
        if not (start := _START.search(text, position)):
            return
        position = start.end()
        line = text[text.rfind("\n", 0, start.start()) + 1 : start.start()]
        if line.lstrip().startswith("--"):
            continue
        query = _up_to_its_end(text[start.start() : start.start() + MAX_CHARACTERS + 1], fenced)
        if fenced or not _is_prose(query, line):
            position = start.start() + len(query)
            yield query


def _is_prose(query: str, before: str) -> bool:
    """English has the word "select" too, and "select the name from people" even parses."""
    if (article := _ARTICLE.search(query)) and (article.start() == len("select ") or not _parses(query)):
        return True
    stands_out = query[:4].isupper() or _OPENS_LINE.search(before[-20:])
    return not (stands_out or _is_complete(query))


def _up_to_its_end(text: str, fenced: bool) -> str:
    end = next((found.start() for found in _END.finditer(text) if found["end"]), len(text))
    lines = text[:end].rstrip().split("\n")
    # Without a semicolon, the query ends where it is complete and the next line does not carry it on.
    for count, following in enumerate([] if fenced else lines[1:_MOST_LINES], 1):
        query = "\n".join(lines[:count]).rstrip()
        goes_on = _GOES_ON.match(following) and (not _SENTENCE.match(following) or _parses(f"{query}\n{following}"))
        if following.strip() and not goes_on and _is_complete(query):
            return query
    return "\n".join(lines)


def _is_complete(query: str) -> bool:
    return bool(_FROM.search(query)) and _parses(query)


def _parses(query: str) -> bool:
    try:
        parse_query(query)
    except InputError:
        return False
    return True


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

    def place(at: int) -> ColumnPlace:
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
