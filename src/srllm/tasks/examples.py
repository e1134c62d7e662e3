"""A task's labelled examples: its sources' rows with columns and labels renamed and checked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from srllm.core.digest import digest
from srllm.core.errors import InputError, unknown
from srllm.core.tables import Row, column_key
from srllm.tasks.config import SPLITS, Split, TaskConfig
from srllm.tasks.gold import as_tokens, cell_text, gold_answer
from srllm.tasks.labels import Labels
from srllm.tasks.layouts.records import LEFT_OUT, QUESTION
from srllm.tasks.layouts.registry import flattened
from srllm.tasks.sources import Source, open_sources
from srllm.tasks.spider_schemas import read_schemas, schema_text

#: Columns to read, and what to tell the user if a source has none of them; ``None`` if it may lack them all.
Need = tuple[Sequence[str], str | None]


@dataclass(frozen=True, slots=True)
class Example:
    #: Its source split and its place among that split's rows; then, after a colon, its question or database.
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
        self.schemas = read_schemas(task.schemas) if task.schemas else {}
        self._schema_texts = {name: schema_text(schema) for name, schema in self.schemas.items()}
        self._wanted = {name for names, _ in self._needs for name in names}
        if task.metric == "multirc":
            self._wanted.add(QUESTION)

    def examples(self, split: Split) -> Iterator[Example]:
        skipped = self.skipped[split] = Counter()
        position = 0
        for source in self.sources[split]:
            columns: set[str] = set()
            for row in flattened(source.rows(self._wanted | self._renamed.keys()), self.task.layout, source.name):
                if LEFT_OUT in row.values:
                    skipped[row.values[LEFT_OUT]] += 1
                    continue
                position += 1
                values = self._values(row, source)
                if not columns:
                    self._check_columns(self._needs[: len(self.inputs)], set(values), source.name)
                columns.update(values)
                place = source.name, row.line
                label, first = values.get(self._label), values.get(self.inputs[0])
                answer = gold_answer(self.task.metric, label, first, self.labels, *place)
                cells = {name: cell_text(values[name], *place) for name in self._wanted if name in values}
                if self.task.metric == "entity_f1":
                    cells[self.inputs[0]] = " ".join(as_tokens(first))
                if answer is None:
                    skipped["no label"] += 1
                elif not all(cells.get(name) for name in self.inputs):
                    skipped["empty input"] += 1
                else:
                    yield Example(f"{split}-{position}{self._group(values, cells)}", *place, cells, answer)
            if not columns:
                raise InputError("has no rows.", source.name)
            self._check_columns(self._needs, columns, source.name)
        self.labels.close()

    def _values(self, row: Row, source: Source) -> dict[str, Any]:
        values = row.values | {new: row.values[old] for old, new in self._renamed.items() if old in row.values}
        if self.schemas:
            self._check_columns([(["db_id"], "Name each row's database in it.")], set(values), source.name)
            database = values["db_id"] = cell_text(values["db_id"], source.name, row.line)
            if database not in self.schemas:
                problem = unknown("database", database, self.schemas)
                raise InputError(f"{problem} Correct it, or add it to the task's `schemas`.", source.name, row.line)
            values["schema"] = self._schema_texts[database]
        return values

    def _group(self, values: dict[str, Any], cells: dict[str, str]) -> str:
        if self.task.metric == "multirc":
            return ":" + digest(cells.get(QUESTION), [cells[name] for name in self.inputs[:-1]])[:12]
        return f":{values['db_id']}" if self.schemas else ""

    @staticmethod
    def _check_columns(needs: Sequence[Need], columns: set[str], source: str) -> None:
        for names, advice in needs:
            if advice and columns.isdisjoint(names):
                missing = " or ".join(map(repr, names))
                raise InputError(f"has no column {missing}, only {', '.join(sorted(columns))}. {advice}", source)


def group_of(example_id: str) -> str:
    """The question or the database that an example belongs to."""
    return example_id.partition(":")[2]


def split_of(example_id: str) -> Split:
    """The split of the source that an example was read from."""
    return next(split for split in SPLITS if example_id.startswith(split))
