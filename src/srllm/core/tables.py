"""Reading rows from CSV, TSV, JSONL, JSON, Parquet and workbooks. The format is told from the content."""

import csv
import itertools
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError
from srllm.core.json_tables import records_in
from srllm.core.logging import warn
from srllm.core.reading import FENCE, first_lines, is_parquet, open_content, read_lines, unfenced_lines

_SEPARATORS = ("\t", ",", ";", "|")
_LINES_BEFORE_HEADER = 20
_LONGEST_CELL = 1 << 24
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".xls", ".ods")
_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz|zst|zip)$")
#: No line of JSON opens with one of these, so comments and code fences can be passed over.
ROUND_JSON = ("#", "//", FENCE)
_JSON = re.compile(r"""(?:\[\s*+)?\{\s*+["'}]|\[\s*+(?:\]\Z|"(?:[^"\\]|\\.)*+"\s*+(?:,|\]\Z))""")
_COLUMN_NAME = re.compile(r"\w{0,30}+(?:[.:]\w++|\(\w++\)|\?)?")
#: GLUE's SNLI files have one header for up to five annotators' labels, and the gold label last.
_GLUE_LABELS = ["label1", "gold_label"]
_HEADER = re.compile(r'[\w" .-]*([,;\t][\w" .-]*)+')


@dataclass(frozen=True, slots=True)
class Row:
    """A row's values by :func:`column_key`, and its line (its position, in JSON arrays and Parquet)."""

    line: int
    values: dict[str, Any]
    #: The columns' names as the file writes them, and every cell, for writing the row back.
    names: Sequence[str] = field(default=(), compare=False, repr=False)
    cells: Sequence[Any] = field(default=(), compare=False, repr=False)


def column_key(name: str) -> str:
    """Column names are compared without regard to letter case, or to spaces and hyphens for underscores."""
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


def is_table(path: str | Path, columns: Collection[str], *, may_be_prose: bool = True) -> bool:
    """Whether a file holds records, or has a header that names one of ``columns``.

    Prose has commas too, so only a table's suffix can stand in for such a header. In a file that cannot be prose, such
    as one of structures, any row of names is a header, and so is one of ``columns`` alone on its line.
    """
    if holds_records(path) or has_header(path, columns, alone=not may_be_prose):
        return True
    if may_be_prose:
        return Path(_COMPRESSED.sub("", str(path).lower())).suffix in _SUFFIXES
    head = first_lines(path, 2)
    return bool(head and _HEADER.fullmatch(head[0]) and re.match(r"(?!#).*[,;\t]", head[-1]))


def holds_records(path: str | Path) -> bool:
    """Whether the file is Parquet or JSON, whose rows name their own fields."""
    return is_parquet(path) or bool(_JSON.match("\n".join(_json_opening(path))))


def _json_opening(path: str | Path) -> list[str]:
    """The first three lines that are not blank, a comment or a code fence."""
    lines = (line.strip() for _, line in _json_lines(path))
    return list(itertools.islice(filter(None, lines), 3))


def has_header(path: str | Path, columns: Collection[str], *, alone: bool = False) -> bool:
    """Whether an early line is a row of names with one of ``columns`` in it. A name may stand ``alone``, if told."""
    head = first_lines(path, _LINES_BEFORE_HEADER)
    for at, (line, below) in enumerate(itertools.pairwise([*head, ""])):
        separator = max(_SEPARATORS, key=line.count)
        names = _names_in(line, separator)
        if names.isdisjoint(columns) or not all(map(_COLUMN_NAME.fullmatch, names)):
            continue
        # Further down, a list of words in a sentence must not make the lines above it a title.
        is_in_place = at == 0 or (separator in below and f"{separator} " not in line)
        if is_in_place if separator in line else alone:
            return True
    return False


def read_table(path: str | Path, expected: Iterable[str] = ()) -> Iterator[Row]:
    """Stream a file's rows, less blank ones. Cells of CSV and TSV files stay text.

    The header is the early line that names the most of the ``expected`` columns, so a title may stand above it.
    """
    if is_parquet(path):
        return _parquet_rows(path)
    wanted = {column_key(name) for name in expected}
    head = list(itertools.islice((pair for pair in unfenced_lines(path) if pair[1].strip()), _LINES_BEFORE_HEADER))
    if not head:
        raise InputError("is empty.", path)
    if holds_records(path) or re.match(r"\s*(\{|\[\s*(\{|$))", "".join(_json_opening(path)[:1])):
        values = read_jsonl(path) if is_jsonl(path) else _json_values(path)
        return (keyed_row(value, path, line) for line, value in _unwrapped(values, wanted))
    return _separated_rows(path, *_find_header(path, head, wanted))


def _unwrapped(values: Iterator[tuple[int, Any]], expected: set[str]) -> Iterator[tuple[int, Any]]:
    """A file's only object may be a whole table, and not its one row."""
    first = list(itertools.islice(values, 2))
    is_alone = len(first) == 1 and isinstance(first[0][1], dict)
    records = records_in(first[0][1], lambda name: column_key(name) in expected) if is_alone else None
    yield from itertools.chain(first, values) if records is None else enumerate(records, 1)


def is_jsonl(path: str | Path) -> bool:
    """Whether it opens with an object that is not spread over lines."""
    return not is_parquet(path) and any(line[0] == "{" and line != "{" for line in _json_opening(path)[:1])


def read_jsonl(path: str | Path) -> Iterator[tuple[int, Any]]:
    """Stream ``(line number, value)`` for each line that is not blank."""
    for number, line in _json_lines(path):
        if line.strip():
            with _as_json_error(path, number):
                value = json.loads(line)
            yield number, value


def keyed_row(value: Any, path: str | Path, line: int) -> Row:
    if not isinstance(value, Mapping):
        raise InputError(f"expected an object with named fields, found {type(value).__name__}.", path, line)
    names, cells = tuple(value), tuple(value.values())
    return Row(line, dict(zip(_keys(names, path, line), cells, strict=True)), names, cells)


def _keys(names: Sequence[str], path: str | Path, line: int) -> list[str]:
    keys = [column_key(name) for name in names]
    if len(set(keys)) < len(keys):
        for key in filter(None, keys):
            if keys.count(key) > 1:
                raise InputError(f"two columns are called {key!r}. Rename one.", path, line)
    return keys


def _json_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    return ((number, "" if line.lstrip().startswith(ROUND_JSON) else line) for number, line in read_lines(path))


def _json_values(path: str | Path) -> Iterator[tuple[int, Any]]:
    """The members of an array, or objects that each take several lines, as jq writes them."""
    text, values, end = "\n".join(line for _, line in _json_lines(path)), [], 0
    decoder, filled = json.JSONDecoder(), re.compile(r"\S")
    with _as_json_error(path, 1):
        while start := filled.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values += value if isinstance(value, list) else [value]
    return enumerate(values, 1)


@contextmanager
def _as_json_error(path: str | Path, line: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON ({error.msg}, column {error.colno}). Write one object a line, or one array."
        raise InputError(problem, path, line + error.lineno - 1) from None
    except (RecursionError, ValueError):
        raise InputError("holds JSON that is nested too deeply, or a number that is too long.", path, line) from None


def _parquet_rows(path: str | Path) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        with open_content(path) as stream:
            batches = pyarrow.parquet.ParquetFile(stream).iter_batches(batch_size=4096)
            for position, value in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                yield keyed_row(value, path, position)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"is a damaged Parquet file: {error}", path) from error


def _names_in(line: str, separator: str) -> set[str]:
    return {column_key(cell.strip().strip('"')) for cell in line.split(separator)}


def _find_header(path: str | Path, head: list[tuple[int, str]], expected: set[str]) -> tuple[int, str]:
    def fit(candidate: tuple[int, str, str]) -> tuple[int, int, int]:
        number, line, separator = candidate
        names = _names_in(line, separator)
        return len(names & expected), -number, len(names)

    number, line, separator = max(((*pair, separator) for pair in head for separator in _SEPARATORS), key=fit)
    if expected.isdisjoint(_names_in(line, separator)):
        for start, text in head:
            if _JSON.match(text) or text.strip() in ("[", "{"):
                raise InputError(
                    f"is not JSON, which starts on line {start}. Delete the text above that.", path, number
                )
    return number, separator


def _separated_rows(path: str | Path, header_line: int, separator: str) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        return (line + "\n" for number, line in unfenced_lines(path) if number >= header_line)

    reader, written = cell_reader(lines, separator), lines()
    line = header_line
    try:
        rows = _with_long_cells(reader)
        header = next(rows)
        keys = _keys(header, path, line)
        while keys and not keys[-1]:
            keys.pop()
        strays = _StrayMarks(path, separator, len(header), "".join(itertools.islice(written, reader.line_num)))
        line = header_line + reader.line_num
        for cells in rows:
            record = list(itertools.islice(written, header_line + reader.line_num - line))
            # Joining files with `cat` repeats their header.
            if any(cell.strip() for cell in cells) and (cells != header or len(header) == 1):
                if keys[-2:] == _GLUE_LABELS:
                    del cells[len(keys) - 1 : -1]
                if len(cells) < len(keys) or any(cell.strip() for cell in cells[len(keys) :]):
                    raise InputError(_wrong_width(len(cells), len(keys), separator), path, line)
                strays.check(len(cells), record, line)
                yield Row(line, dict(zip(keys, cells, strict=False)), header, cells[: len(keys)])
            line = header_line + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"has a cell of over {_LONGEST_CELL:,} characters. Shorten it, or close the quote that opens it."
            raise InputError(problem, path, line) from None
        problem = f'has a quote that is not closed where its cell ends ({error}). Write a quote inside a cell as "".'
        raise InputError(problem, path, line) from None


def _wrong_width(cells: int, names: int, separator: str) -> str:
    return f"has {cells} cells, but the header has {names}. Put quotes round a cell that holds {separator!r}."


class _StrayMarks:
    """Notices a quote or a separator that belongs to the text, and yet leaves a valid table."""

    def __init__(self, path: str | Path, separator: str, width: int, header: str) -> None:
        self._path, self._separator, self._width = path, separator, width
        # In prose a comma has a space after it, and between cells it has none, unless the header's has too.
        self._in_prose = None if f"{separator} " in header or separator == "\t" else f"{separator} "
        self._first_line_by_width: dict[bool, int] = {}
        self._warned_of_quote = False

    def check(self, cells: int, record: list[str], line: int) -> None:
        """``record`` is the lines that the row was read from."""
        if len(record) > 1 and not self._warned_of_quote and all(map(self._could_be_a_row, record)):
            self._warned_of_quote = True
            warn(
                f"{self._path}:{line}: a quote here makes one row of {len(record)} lines that each look like a row. "
                'If they are, put quotes round the whole cell, and write the quote inside it as "".',
                once=True,
            )
        is_wide = cells > self._width
        self._first_line_by_width.setdefault(is_wide, line)
        if is_wide and self._in_prose and self._in_prose in "".join("".join(record).split('"')[::2]):
            raise InputError(_wrong_width(cells, self._width, self._separator), self._path, line)
        if len(self._first_line_by_width) == 2 and self._first_line_by_width[is_wide] == line:
            warn(
                f"{self._path}:{self._first_line_by_width[True]}: has more cells than the header and other rows have. "
                f"They are empty, but if a text here holds {self._separator!r}, it was cut: put quotes round it.",
                once=True,
            )

    def _could_be_a_row(self, text: str) -> bool:
        between_cells = text.count(self._separator) - (text.count(self._in_prose) if self._in_prose else 0)
        return self._width > 1 and between_cells >= self._width - 1


def cell_reader(lines: Callable[[], Iterable[str]], separator: str) -> Any:
    """A strict ``csv.reader``. ``lines`` gives a file's lines with their endings, and may be called twice."""
    quoting: Any = csv.QUOTE_MINIMAL if separator != "\t" or _is_quoted_tsv(lines()) else csv.QUOTE_NONE
    return csv.reader(lines(), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)


def _is_quoted_tsv(lines: Iterable[str]) -> bool:
    """Spreadsheets quote every TSV cell that holds a quote; corpora never quote. One stray quote tells them apart.

    So does a pair of quotes round lines that each have all the tabs of a row.
    """
    cell = r'(?:"(?:[^"]|"")*+"|[^"\t]*+)'
    well_quoted = re.compile(rf"{cell}(?:\t{cell})*+\n?")
    record, quotes, tabs = [], 0, 0
    for line in lines:
        record.append(line)
        quotes += line.count('"')
        tabs = tabs or line.count("\t")
        if quotes % 2 == 0:
            if quotes and not well_quoted.fullmatch("".join(record)):
                return False
            if record[1:] and tabs and all(part.count("\t") == tabs for part in record if part.strip()):
                return False
            record, quotes = [], 0
    return not record


def _with_long_cells(reader: Iterator[list[str]]) -> Iterator[list[str]]:
    """csv's limit on a cell holds for the whole process, so it is raised only while a row is read."""
    while True:
        limit = csv.field_size_limit(_LONGEST_CELL)
        try:
            cells = next(reader, None)
        finally:
            csv.field_size_limit(limit)
        if cells is None:
            return
        yield cells
