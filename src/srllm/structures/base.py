"""What a structure is, and reading the entries of a file without parsing them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from srllm.core.errors import InputError, option, unknown
from srllm.core.reading import unfenced_lines, well_formed
from srllm.core.tables import Row, column_key, is_table, read_table

_ID_COLUMNS = ("id", "example_id", "pairid", "idx")
#: What treebank parsers write for a sentence that they cannot parse. Unlike a blank line, no reader skips it.
NO_PARSE = "(())"


class Entry(NamedTuple):
    """One text of a file. ``line`` is where it starts; in a JSON array or a Parquet file, its row's position."""

    line: int
    id: str | None
    text: str


Splitter = Callable[[str | Path], Iterator[Entry]]


def refuse_placeholder(text: str) -> None:
    """Raise if the text is ``(())``, a parser's mark of failure, for which advice on notation would mislead."""
    if text.strip() == "(())":
        raise InputError("(()) marks a text that was not parsed. Parse that text again, or leave it out.")


def read_entries(path: str | Path, column: str | None, usual: Sequence[str], split: Splitter) -> Iterator[Entry]:
    """Stream a table's ``column`` (by default, the first of the ``usual`` ones), or what ``split`` finds in a file."""
    if column is None and not is_table(path, usual, may_be_prose=False):
        yield from split(path)
        return
    wanted = [column_key(column)] if column else usual
    key = _first_present(path, wanted, is_named=column is not None)
    for row in read_table(path, wanted):
        yield from _cell_entries(row, key)


def _first_present(path: str | Path, wanted: Sequence[str], *, is_named: bool) -> str:
    """The first ``wanted`` column of the first row that has any. JSON rows may each have other fields."""
    seen: set[str] = set()
    for row in read_table(path, wanted):
        if present := [key for key in wanted if key in row.values]:
            return present[0]
        seen.update(row.values)
    if not seen:
        return wanted[0]
    if is_named:
        raise InputError(f"{unknown('column', wanted[0], seen)} Name it with {option('column')}.", path)
    choice = f"Name the one to read with {option('column')}: {', '.join(sorted(seen))}."
    raise InputError(f"has no column called {wanted[0]!r}. {choice}", path)


def cell_as_text(cell: Any) -> str:
    """A cell as text. An empty one, which pandas writes as NaN, is the empty string."""
    return "" if cell is None or cell != cell else well_formed(str(cell))


def _cell_entries(row: Row, key: str) -> Iterator[Entry]:
    row_id = next(filter(None, (cell_as_text(row.values.get(name)).strip() for name in _ID_COLUMNS)), None)
    cell = row.values.get(key)
    if isinstance(cell, list) and cell:
        for position, member in enumerate(cell, 1):
            yield Entry(row.line, f"{row_id or row.line}.{position}", cell_as_text(member))
    else:
        yield Entry(row.line, row_id, "" if cell == [] else cell_as_text(cell))


def blank_line_note(path: str | Path, blank_lines: Iterable[int]) -> str:
    """For files that pair by position and differ in length: the likeliest cause, if the longer has an empty line."""
    return next((f" Line {line} of {path} is empty, and counts as one." for line in blank_lines), "")


def line_entries(path: str | Path) -> Iterator[Entry]:
    """One text a line, blank ones too."""
    return (Entry(number, None, line) for number, line in unfenced_lines(path))


@dataclass(frozen=True, slots=True)
class Facts:
    """The names and numbers of a structure, spelt as its description spells them, and how often it negates.

    Words such as "no" and "nothing" count as negations, in a concept or a predicate's name too.
    """

    names: tuple[str, ...]
    numbers: tuple[str, ...]
    negations: int

    @classmethod
    def of(cls, names: Iterable[str], numbers: Iterable[str], negations: int) -> "Facts":
        """Keep each name and number once, in order."""
        return cls(tuple(dict.fromkeys(names)), tuple(dict.fromkeys(numbers)), negations)


@dataclass(frozen=True, slots=True)
class Structure:
    """What can be done with a structure given as text. A text may hold several, one for each sentence.

    Each function raises :class:`InputError`, without a path, for a text that it cannot read.
    """

    name: str
    title: str
    normalise: Callable[[str], str]
    """Validate strictly, and give the compact form for prompts: one structure a line."""
    extract: Callable[[str], str]
    """Find the structures in a chat reply and normalise them. An error's ``problem`` is fit to show the model."""
    describe: Callable[[str], str]
    """Say in English what the structures say: one line for each."""
    facts: Callable[[str], Facts]
    """What a rewording of the description must keep."""
    columns: tuple[str, ...]
    """The usual names of a table's column for this structure."""
    prompts: Path
    """A YAML file with a parser's ``instruction`` and ``examples``, and one example of ``refinement``."""
    split: Splitter = line_entries
    """Cut a file that is not a table into entries."""
    joined: Callable[[str], str] = lambda structures: structures.replace("\n", " ")
    """A text's structures as one entry of such a file."""
    has_headers: bool = False
    """Whether such an entry stands below ``# ::`` lines with its id and its text."""
    repair: Callable[[str], tuple[str, bool]] | None = None
    """As ``extract``, for a model that cannot be corrected. It also says whether the reply had to be mended."""
    check_against_text: Callable[[str, str], None] | None = None
    """Given a text and its structures, raise unless they are of that text. By default, a shared word is enough."""

    def read(self, path: str | Path, column: str | None = None) -> Iterator[Entry]:
        """Stream ``(line, id or None, raw text)`` for each structure in a file, without validating it.

        A table (JSON, JSONL, CSV, TSV, Parquet) is read from ``column``, or else from one of ``columns``.
        A cell that holds a list gives an entry for each member, and an empty cell gives an empty text.
        """
        return read_entries(path, column, self.columns, self.split)
