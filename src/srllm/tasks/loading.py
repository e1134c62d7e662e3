"""A task's labelled examples: its sources' rows, with columns and labels renamed and checked."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from srllm.core.config import expand
from srllm.core.errors import InputError, unknown
from srllm.core.reading import digest, file_digest
from srllm.core.tables import Row, column_key, keyed_row, read_table
from srllm.structures.base import cell_as_text
from srllm.tasks.answers import Labels, label_key
from srllm.tasks.config import CHOOSING, SPLITS, HubDataset, Split, TaskConfig, TaskMetric
from srllm.tasks.entities import Entity, tagged_entities, write_entities
from srllm.tasks.layouts import LEFT_OUT, QUESTION, flattened, has_task_columns, layout_of
from srllm.tasks.spider import read_schemas, schema_text

#: Under these a row may accept several answers, which stand one a line.
SEVERAL_ANSWERS: tuple[TaskMetric, ...] = ("record", "exact_match")
_HIDDEN_TAGS = {"", "-1", "none", "_", "?"}
#: Columns to read, and what to tell the user if a source has none of them; ``None`` if it may lack them all.
Need = tuple[Sequence[str], str | None]


class Source(Protocol):
    @property
    def name(self) -> str: ...

    def fingerprint(self) -> str: ...

    def rows(self, expected: Collection[str]) -> Iterator[Row]: ...


@dataclass(frozen=True)
class FileSource:
    name: str
    task: TaskConfig

    def fingerprint(self) -> str:
        partner = layout_of(self.task.layout).partner(Path(self.name), self.task)
        return file_digest(self.name) + (file_digest(partner) if partner and partner.is_file() else "")

    def rows(self, expected: Collection[str]) -> Iterator[Row]:
        path, read = Path(self.name), layout_of(self.task.layout).read
        return (
            read(path, self.task) if read and not has_task_columns(path, self.task) else read_table(self.name, expected)
        )


@dataclass(frozen=True)
class HubSource:
    name: str
    dataset: Any
    task: TaskConfig

    def fingerprint(self) -> str:
        return digest(self.dataset._fingerprint)

    def rows(self, expected: Collection[str]) -> Iterator[Row]:
        features = self.dataset.features.items()
        classes = {name: kind.names for name, kind in features if hasattr(kind, "names")}
        tags = {name: kind.feature.names for name, kind in features if hasattr(getattr(kind, "feature", None), "names")}
        renamed = {column_key(old): new for old, new in self.task.columns.items()}
        for column, names in classes.items():
            if column_key(renamed.get(column_key(column), column)) == column_key(self.task.label):
                classes[column] = Labels(self.task.labels).of_classes(names, self.name)
        for position, row in enumerate(self.dataset, 1):
            for column, names in classes.items():
                if row[column] is not None:
                    row[column] = names[row[column]] if row[column] >= 0 else None
            for column, names in tags.items():
                row[column] = [names[tag] if tag is not None and tag >= 0 else None for tag in row[column] or []]
            yield keyed_row(row, self.name, position)


def open_sources(task: TaskConfig) -> dict[Split, list[Source]]:
    """The sources of each split that the task has, training first."""
    if task.dataset:
        return _hub_sources(task.dataset, task)
    files = task.files or {}
    found = {split: find_files(files[split]) for split in SPLITS if split in files}
    return {split: [FileSource(str(file), task) for file in paths] for split, paths in found.items()}


def find_files(patterns: list[str]) -> list[Path]:
    for pattern in patterns:
        if not expand(pattern):
            problem = "is a folder. Name its files, with * if need be." if Path(pattern).is_dir() else "no such file."
            raise InputError(f"{problem} Paths start from the working folder, or from the recipe's.", pattern)
    return list(dict.fromkeys(file for pattern in patterns for file in expand(pattern)))


def _hub_sources(hub: HubDataset, task: TaskConfig) -> dict[Split, list[Source]]:
    import datasets

    try:
        loaded = datasets.load_dataset(hub.path, hub.name, revision=hub.revision)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        advice = "Check its name and the connection, or give the task `files`."
        raise InputError(
            f"cannot load the dataset {hub.path}: {str(error).strip().splitlines()[0]} {advice}"
        ) from error
    splits = hub.splits or {split: split for split in SPLITS if split in loaded} or {"train": "train"}
    for name in splits.values():
        if name not in loaded:
            raise InputError(f"{unknown('split', name, loaded)} Name them under `dataset.splits`.", hub.path)
    return {
        split: [HubSource(f"{hub.path}[{splits[split]}]", loaded[splits[split]], task)]
        for split in SPLITS
        if split in splits
    }


def gold_answer(metric: TaskMetric, label: Any, first_input: Any, labels: Labels, source: str, line: int) -> str | None:
    """``None`` if the label is missing or hidden."""
    if metric in CHOOSING:
        return labels.answer(label, source, line)
    if metric == "entity_f1":
        return _entities(as_tokens(first_input), as_tokens(label), labels, source, line)
    given = label if isinstance(label, list) else [label]
    if any(isinstance(item, dict | list) for item in given):
        raise InputError("has a label with fields of its own. Put the answer's text in a column.", source, line)
    answers = [text for item in given if (text := cell_text(item)) and text not in labels]
    if metric in SEVERAL_ANSWERS:
        return "\n".join(" ".join(answer.split()) for answer in answers) or None
    if len(answers) > 1:
        raise InputError(f"has {len(answers)} answers, but {metric} takes one. Keep one.", source, line)
    return answers[0] if answers else None


def as_tokens(value: Any) -> list[str]:
    """A list's items, or a text's words."""
    if isinstance(value, list):
        return [" ".join(str(item).split()) for item in value]
    return [] if value is None or value != value else str(value).split()


def cell_text(value: Any) -> str:
    """A cell as text. A list, such as a row's premises, has one item a line."""
    return ("\n".join(map(cell_text, value)) if isinstance(value, list) else cell_as_text(value)).strip()


def _entities(tokens: list[str], tags: Sequence[str], labels: Labels, source: str, line: int) -> str | None:
    if not tags or any(label_key(tag) in _HIDDEN_TAGS for tag in tags):
        return None
    try:
        found = tagged_entities(tokens, [_numbered_tag(tag, labels) if tag.isdecimal() else tag for tag in tags])
    except InputError as error:
        raise InputError(error.problem, source, line) from None
    typed = ((labels.answer(kind, source, line), name) for kind, name in found)
    return write_entities([Entity(kind, name) for kind, name in typed if kind])


def _numbered_tag(number: str, labels: Labels) -> str:
    tags = ["O", *(f"{prefix}-{kind}" for kind in labels.given for prefix in "BI")]
    if int(number) >= len(tags):
        order = "0 is O, and then each type has its B- and its I- tag"
        raise InputError(f"the tag {number} has no name. List the types under the task's `labels`: {order}.")
    return tags[int(number)]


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
                cells = {name: cell_text(values[name]) for name in self._wanted if name in values}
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
            database = values["db_id"] = cell_text(values["db_id"])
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
