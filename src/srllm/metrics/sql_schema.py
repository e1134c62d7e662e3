"""A database's tables, columns and keys."""

import functools
from dataclasses import dataclass
from typing import TypeAlias

#: A table's name and the name of one of its columns.
Place: TypeAlias = tuple[str, str]


@dataclass(frozen=True)
class Column:
    name: str
    type: str = "text"


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    name: str
    tables: tuple[Table, ...]
    #: Each referring column, with the column that it refers to.
    foreign_keys: tuple[tuple[Place, Place], ...] = ()

    @functools.cached_property
    def identities(self) -> dict[str, dict[str, str]]:
        """By table and column, in lower case: a name that columns share if a chain of foreign keys joins them."""
        joined: dict[str, set[str]] = {}
        for key in self.foreign_keys:
            ends = {".".join(place).lower() for place in key}
            group = ends.union(*(joined.get(end, ()) for end in ends))
            joined.update(dict.fromkeys(group, group))

        def identity(table: Table, column: Column) -> str:
            name = f"{table.name}.{column.name}".lower()
            return min(joined.get(name, {name}))

        return {
            table.name.lower(): {column.name.lower(): identity(table, column) for column in table.columns}
            for table in self.tables
        }
