"""A task's labelled examples: its sources' rows with columns and labels renamed and checked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from srllm.core.errors import InputError
from srllm.core.tables import column_key
from srllm.tasks.config import Split, TaskConfig
from srllm.tasks.labels import Labels
from srllm.tasks.sources import open_sources

#: Columns to read, and what to tell the user if a source has none of them; ``None`` if it may lack them all.
Need = tuple[Sequence[str], str | None]


@dataclass(frozen=True, slots=True)
class Example:
    #: Its source split and its place among that split's rows.
    id: str
    source: str
    line: int
    #: The text of each column that was asked for and is there, by ``column_key``.
    cells: dict[str, str]
    answer: str


class TaskReader:
    """Streams a task's examples, as often as it is asked. Read the training split first: it teaches the labels."""

    def __init__(self, task: TaskConfig, needs: Sequence[Need] = ()) -> None:
        self.task = task
        self.sources = open_sources(task)
        self.labels = Labels(task.labels)
        #: Rows left out, by split and reason.
        self.skipped: dict[Split, Counter[str]] = {}
        self.inputs = [column_key(name) for name in task.inputs]
        self._label = column_key(task.label)
        self._renamed = {column_key(old): column_key(new) for old, new in task.columns.items()}
        rename = "Rename one under the task's `columns`, as {its name in the source: the name needed}."
        self._needs = [*(([name], rename) for name in [*self.inputs, self._label]), *needs]
        self._wanted = {name for names, _ in self._needs for name in names}

    def examples(self, split: Split) -> Iterator[Example]:
        skipped = self.skipped[split] = Counter()
        position = 0
        for source in self.sources[split]:
            columns: set[str] = set()
            for row in source.rows(self._wanted | self._renamed.keys()):
                position += 1
                values = row.values | {new: row.values[old] for old, new in self._renamed.items() if old in row.values}
                if not columns:
                    self._check_columns(self._needs[: len(self.inputs)], set(values), source.name)
                columns.update(values)
                answer = self.labels.answer(values.get(self._label), source.name, row.line)
                cells = {name: _text(values[name], source.name, row.line) for name in self._wanted if name in values}
                if answer is None:
                    skipped["no label"] += 1
                elif not all(cells.get(name) for name in self.inputs):
                    skipped["empty input"] += 1
                else:
                    yield Example(f"{split}-{position}", source.name, row.line, cells, answer)
            if not columns:
                raise InputError("has no rows.", source.name)
            self._check_columns(self._needs, columns, source.name)
        self.labels.close()

    @staticmethod
    def _check_columns(needs: Sequence[Need], columns: set[str], source: str) -> None:
        for names, advice in needs:
            if advice and columns.isdisjoint(names):
                missing = " or ".join(map(repr, names))
                raise InputError(f"has no column {missing}, only {', '.join(sorted(columns))}. {advice}", source)


def _text(value: Any, source: str, line: int) -> str:
    """A cell as text. A list, such as a row's premises, has one item a line."""
    if isinstance(value, list):
        return "\n".join(_text(item, source, line) for item in value).strip()
    text = "" if value is None or value != value else str(value).strip()
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(
                "has half of a Unicode surrogate pair, which is not text. Remove it.", source, line
            ) from None
    return text
