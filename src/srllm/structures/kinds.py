"""The one table of the structures that can stand in a prompt. A further structure is one module and one entry here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from srllm.structures.amr import kind as amr
from srllm.structures.entries import Entry, Splitter, read_entries
from srllm.structures.facts import Facts
from srllm.structures.fol import kind as fol
from srllm.structures.pst import kind as pst


@dataclass(frozen=True, slots=True)
class Kind:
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
    split: Splitter
    """Cut a file that is not a table into entries."""
    columns: tuple[str, ...]
    """The usual names of a table's column for this structure."""

    def read(self, path: str | Path, column: str | None = None) -> Iterator[Entry]:
        """Stream ``(line, id or None, raw text)`` for each structure in a file, without validating it.

        A table (JSON, JSONL, CSV, TSV, Parquet) is read from ``column``, or else from one of ``columns``.
        A cell that holds a list gives an entry for each member, and an empty cell gives an empty text.
        """
        return read_entries(path, column, self.columns, self.split)


KINDS: dict[str, Kind] = {
    name: Kind(
        name, title, module.normalise, module.extract, module.describe, module.facts, module.split, module.COLUMNS
    )
    for name, title, module in (
        ("amr", "Abstract Meaning Representation (AMR)", amr),
        ("pst", "phrase structure tree (PST)", pst),
        ("fol", "first-order logic (FOL)", fol),
    )
}
