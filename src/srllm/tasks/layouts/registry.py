"""What each ``layout`` of a task does."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.files import first_lines
from srllm.core.tables import Row, column_key, holds_records
from srllm.tasks.config import LayoutName, TaskConfig
from srllm.tasks.layouts import records, text_files


@dataclass(frozen=True)
class Layout:
    #: Reads a file that is not a table.
    read: Callable[[Path, TaskConfig], Iterator[Row]] | None = None
    #: The second file that ``read`` takes, if it takes one.
    partner: Callable[[Path, TaskConfig], Path | None] = lambda path, task: None
    #: Turns a record of any source into rows.
    flatten: Callable[[records.Values], Iterator[records.Values]] | None = None


LAYOUTS: dict[LayoutName | None, Layout] = {
    None: Layout(),
    "ag_news": Layout(text_files.ag_news),
    "conll": Layout(text_files.conll),
    "logic": Layout(flatten=records.logic),
    "multirc": Layout(flatten=records.multirc),
    "parallel": Layout(text_files.parallel, text_files.translations, records.translation),
    "pubmed45": Layout(flatten=records.pubmed45),
    "record": Layout(flatten=records.cloze),
    "wic": Layout(text_files.wic, text_files.wic_labels),
    "wsc": Layout(flatten=records.wsc),
}


def is_table(path: Path, task: TaskConfig) -> bool:
    """A task with a layout can still be given its rows as a table, such as a download from the Hub."""
    if holds_records(path) or not (head := first_lines(path)):
        return True
    names = {column_key(name) for name in [*task.inputs, task.label, *task.columns] if not name.isdigit()}
    return any(len(names & {column_key(cell.strip('" ')) for cell in re.split(r"[\t,;|]", text)}) > 1 for text in head)


def flattened(rows: Iterable[Row], layout: LayoutName | None, source: str) -> Iterator[Row]:
    flatten = LAYOUTS[layout].flatten
    if flatten is None:
        yield from rows
        return
    for row in rows:
        try:
            flat = list(flatten(row.values))
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            problem = f"it has no {error}" if isinstance(error, KeyError) else "a field has another type"
            advice = "Give the makers' file as it is, or the Hub's."
            raise InputError(f"is not a record of the layout {layout}: {problem}. {advice}", source, row.line) from None
        yield from (Row(row.line, values) for values in flat)
