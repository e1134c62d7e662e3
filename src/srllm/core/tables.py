"""Reading rows from CSV, TSV, JSONL, JSON and Parquet files. The format is told from the content."""

import csv
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError
from srllm.core.files import open_bytes, read_lines, read_text

_SEPARATORS = ("\t", ",", ";", "|")
_LINES_BEFORE_HEADER = 20
_LONGEST_CELL = 1 << 24
#: GLUE's SNLI files have one header for up to five annotators' labels, and the gold label last.
_GLUE_LABELS = ["label1", "gold_label"]


@dataclass(frozen=True, slots=True)
class Row:
    """A row's values by :func:`column_key`, and its line (its position, in JSON arrays and Parquet)."""

    line: int
    values: dict[str, Any]


def column_key(name: str) -> str:
    """Column names are compared without regard to letter case, or to spaces and hyphens for underscores."""
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


def read_table(path: str | Path, expected: Iterable[str] = ()) -> Iterator[Row]:
    """Stream a file's rows, less blank ones. Cells of CSV and TSV files stay text.

    The header is the early line that names the most of the ``expected`` columns, so a title may stand above it.
    """
    with open_bytes(path) as stream:
        if stream.read(4) == b"PAR1":
            return _parquet_rows(path)
    head = list(itertools.islice((pair for pair in read_lines(path) if pair[1].strip()), _LINES_BEFORE_HEADER))
    if not head:
        raise InputError("is empty.", path)
    if head[0][1].lstrip().startswith("{"):
        return (keyed_row(value, path, line) for line, value in read_jsonl(path))
    if re.match(r"\s*\[\s*(\{|\]|$)", head[0][1]):
        return (keyed_row(value, path, at) for at, value in enumerate(_json(read_text(path), path, 1), 1))
    return _separated_rows(path, *_find_header(head, {column_key(name) for name in expected}))


def read_jsonl(path: str | Path) -> Iterator[tuple[int, Any]]:
    """Stream ``(line number, value)`` for each line that is not blank."""
    return ((number, _json(line, path, number)) for number, line in read_lines(path) if line.strip())


def keyed_row(value: Any, path: str | Path, line: int) -> Row:
    if not isinstance(value, Mapping):
        raise InputError(f"expected an object with named fields, found {type(value).__name__}.", path, line)
    return Row(line, dict(zip(_keys(tuple(value), path, line), value.values(), strict=True)))


def _keys(names: Sequence[str], path: str | Path, line: int) -> list[str]:
    keys = [column_key(name) for name in names]
    if len(set(keys)) < len(keys):
        for key in filter(None, keys):
            if keys.count(key) > 1:
                raise InputError(f"two columns are called {key!r}. Rename one.", path, line)
    return keys


def _json(text: str, path: str | Path, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON ({error.msg}, column {error.colno}). Write one object a line, or one array."
        raise InputError(problem, path, line + error.lineno - 1) from None
    except (RecursionError, ValueError):
        raise InputError("holds JSON that is nested too deeply, or a number that is too long.", path, line) from None


def _parquet_rows(path: str | Path) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        with open_bytes(path) as stream:
            batches = pyarrow.parquet.ParquetFile(stream).iter_batches(batch_size=4096)
            for position, value in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                yield keyed_row(value, path, position)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"is a damaged Parquet file: {error}", path) from error


def _find_header(head: list[tuple[int, str]], expected: set[str]) -> tuple[int, str]:
    def fit(candidate: tuple[int, str, str]) -> tuple[int, int, int]:
        number, line, separator = candidate
        cells = {column_key(cell.strip().strip('"')) for cell in line.split(separator)}
        return len(cells & expected), -number, len(cells)

    number, _, separator = max(((*pair, separator) for pair in head for separator in _SEPARATORS), key=fit)
    return number, separator


def _separated_rows(path: str | Path, header_line: int, separator: str) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        return (line + "\n" for number, line in read_lines(path) if number >= header_line)

    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    quoted = separator != "\t" or is_quoted_tsv(lines())
    reader = csv.reader(
        lines(),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = header_line
    try:
        header = next(reader)
        keys = _keys(header, path, line)
        while keys and not keys[-1]:
            keys.pop()
        line = header_line + reader.line_num
        for cells in reader:
            # Joining files with `cat` repeats their header.
            if any(cell.strip() for cell in cells) and (cells != header or len(header) == 1):
                if keys[-2:] == _GLUE_LABELS:
                    del cells[len(keys) - 1 : -1]
                if len(cells) < len(keys) or any(cell.strip() for cell in cells[len(keys) :]):
                    problem = f"has {len(cells)} cells, but the header has {len(keys)}."
                    raise InputError(f"{problem} Put quotes round a cell that holds {separator!r}.", path, line)
                yield Row(line, dict(zip(keys, cells, strict=False)))
            line = header_line + reader.line_num
    except csv.Error as error:
        problem = f'has a quote that is not closed where its cell ends ({error}). Write a quote inside a cell as "".'
        raise InputError(problem, path, line) from None


def is_quoted_tsv(lines: Iterable[str]) -> bool:
    """Spreadsheets quote every TSV cell that holds a quote; corpora never quote. One stray quote tells them apart."""
    cell = r'(?:"(?:[^"]|"")*+"|[^"\t]*+)'
    well_quoted = re.compile(rf"{cell}(?:\t{cell})*+\n?")
    record, quotes = [], 0
    for line in lines:
        record.append(line)
        quotes += line.count('"')
        if quotes % 2 == 0:
            if quotes and not well_quoted.fullmatch("".join(record)):
                return False
            record, quotes = [], 0
    return not record
