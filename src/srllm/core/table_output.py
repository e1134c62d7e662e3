"""Writing a table's rows back with further columns, under the names that its header had."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from srllm.core.errors import InputError
from srllm.core.reading import first_lines, well_formed
from srllm.core.tables import Row, column_key, holds_records

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet")
_NOT_WRITTEN = ("xlsx", "xls", "ods", "gz", "bz2", "xz", "zst", "zip")


def named_format(output: Path | None) -> str | None:
    """The format of table that a file's suffix asks for, if any."""
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    if suffix in _NOT_WRITTEN:
        raise InputError(f"a table is not written as .{suffix}. End the name in .{', .'.join(FORMATS)}.", output)
    return suffix if suffix in FORMATS else None


def format_like(source: Path) -> str:
    """The format in text that is nearest to a table's own."""
    if holds_records(source):
        return "jsonl"
    return "tsv" if source.suffix.lower() == ".tsv" or "\t" in "".join(first_lines(source, 1)) else "csv"


def require_new_columns(rows: Sequence[Row], names: Sequence[str], source: Path) -> None:
    for name in names:
        if any(column_key(name) in row.values for row in rows):
            raise InputError(f"already has a column {name!r}, which would be replaced. Rename or remove it.", source)


def write_table(stream: TextIO, format: str, rows: Sequence[Row], added: Mapping[str, Sequence[Any]]) -> None:
    """Write each row with its value of each ``added`` column. Parquet needs a stream that is a file."""
    records = [_record(row) | {name: values[at] for name, values in added.items()} for at, row in enumerate(rows)]
    names = [*dict.fromkeys(name for record in records for name in record if name not in added), *added]
    if format == "parquet":
        _write_parquet(stream, {name: [record.get(name) for record in records] for name in names})
    elif format == "json":
        stream.write("[\n" + ",\n".join(map(_as_json, records)) + "\n]\n")
    elif format == "jsonl":
        stream.writelines(_as_json(record) + "\n" for record in records)
    else:
        writer = csv.writer(stream, delimiter="," if format == "csv" else "\t", lineterminator="\n")
        writer.writerow(names)
        writer.writerows([_as_cell(record.get(name)) for name in names] for record in records)


def _record(row: Row) -> dict[str, Any]:
    """Only columns without a name can come twice. The later ones are named as pandas would."""
    record: dict[str, Any] = {}
    for at, (name, cell) in enumerate(zip(row.names, row.cells, strict=False) if row.names else row.values.items()):
        record[f"Unnamed: {at}" if name in record else name] = cell
    return record


def _as_json(value: Any) -> str:
    return well_formed(json.dumps(value, ensure_ascii=False, default=str))


def _as_cell(value: Any) -> str:
    return "" if value is None else _as_json(value) if isinstance(value, dict | list) else well_formed(str(value))


def _write_parquet(stream: TextIO, columns: Mapping[str, list[Any]]) -> None:
    import pyarrow
    import pyarrow.parquet

    def typed(values: list[Any]) -> Any:
        try:
            return pyarrow.array(values)
        except (pyarrow.ArrowException, ValueError, OverflowError):  # JSON lets a column mix types
            return pyarrow.array([None if value is None else _as_cell(value) for value in values])

    pyarrow.parquet.write_table(pyarrow.table({name: typed(values) for name, values in columns.items()}), stream.buffer)
