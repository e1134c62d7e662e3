"""Tables that are one JSON object: pandas' orientations, and a list of rows under a key."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any


def records_in(table: Mapping[str, Any], is_wanted: Callable[[str], bool]) -> list[Any] | None:
    """The object's rows, or ``None`` if it is itself one row. ``is_wanted`` knows the columns that are looked for."""
    if table.keys() == {"schema", "data"} and isinstance(table["data"], list):
        return table["data"]
    if table.keys() - {"index"} == {"columns", "data"}:
        return _from_split(table["columns"], table["data"])
    members = list(table.values())
    if members and all(isinstance(member, dict) and member for member in members):
        return _from_nested(table, is_wanted)
    lists = [member for member in members if isinstance(member, list) and member and isinstance(member[0], dict)]
    if len(lists) == 1 and any(map(is_wanted, lists[0][0])) and not any(map(is_wanted, table)):
        return lists[0]
    return None


def _from_split(names: Any, rows: Any) -> list[Any] | None:
    if not (isinstance(names, list) and isinstance(rows, list)):
        return None
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return None
    return [dict(zip(map(str, names), row, strict=True)) for row in rows]


def _from_nested(table: Mapping[str, dict[str, Any]], is_wanted: Callable[[str], bool]) -> list[Any] | None:
    """Columns by name and then by row, as pandas writes by default, or rows by their key and then by column."""
    first = next(iter(table.values()))
    is_by_column = all(member.keys() == first.keys() for member in table.values()) and any(map(is_wanted, table))
    if all(map(_numbered, table.values())) or (is_by_column and len(table) > 1):
        keys = dict.fromkeys(key for column in table.values() for key in column)
        rows = {key: {name: column.get(key) for name, column in table.items()} for key in keys}
    elif not any(map(is_wanted, table)) and (_numbered(table) or any(map(is_wanted, first))):
        rows = dict(table)
    else:
        return None
    if list(rows) == list(map(str, range(len(rows)))):
        return list(rows.values())
    return [{"index": key} | row for key, row in rows.items()]


def _numbered(keys: Iterable[str]) -> bool:
    return all(key.isdecimal() for key in keys)
