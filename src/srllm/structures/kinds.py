"""The one table of the structures that can stand in a prompt. A further structure is one module and one entry here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from srllm.structures.facts import Facts
from srllm.structures.fol import kind as fol
from srllm.structures.items import Item, Splitter, read_items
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
    """Cut the numbered lines of a file into items."""

    def read(self, path: str | Path, column: str | None = None) -> Iterator[Item]:
        """Stream ``(line, id or None, raw text)`` for each item of a file, without validating it.

        A table (JSON, JSONL, CSV, TSV, Parquet) is read from ``column``, by default the one named after this kind.
        A cell that holds a list gives an item for each member, and an empty cell gives an empty text.
        """
        return read_items(path, column, self.name, self.split)


KINDS: dict[str, Kind] = {
    name: Kind(name, title, module.normalise, module.extract, module.describe, module.facts, module.split)
    for name, title, module in (
        ("pst", "phrase structure tree (PST)", pst),
        ("fol", "first-order logic (FOL)", fol),
    )
}
