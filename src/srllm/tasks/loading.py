"""A task's labelled examples: its sources' rows, with columns and labels renamed and checked."""

import functools
import itertools
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from srllm.core.config import expand
from srllm.core.errors import InputError, unknown
from srllm.core.reading import digest, file_digest
from srllm.core.tables import Row, column_key, keyed_row, read_table
from srllm.models.base import Message
from srllm.structures.base import cell_as_text
from srllm.tasks.chats import turns_of
from srllm.tasks.config import SPLITS, HeldDataset, HubDataset, Split, TaskConfig
from srllm.tasks.entities import Entity, tagged_entities, write_entities
from srllm.tasks.labels import Labels, label_key
from srllm.tasks.layouts import LEFT_OUT, QUESTION, flattened, has_task_columns, layout_of
from srllm.tasks.numbers import gold_number
from srllm.tasks.spider import read_schemas, schema_text

#: Under these a row may accept several answers, which stand one a line.
SEVERAL_ANSWERS = ("record", "exact_match")
_ROWS_PEEKED = 200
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
    #: Changes whenever the rows do.
    version: str

    def fingerprint(self) -> str:
        return digest(self.version)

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
    is_held = isinstance(hub, HeldDataset)
    loaded = hub.load() if isinstance(hub, HeldDataset) else _load_dataset(hub)
    title = "dataset" if is_held else hub.path
    splits = hub.splits or {split: split for split in SPLITS if split in loaded} or {"train": "train"}
    sources: dict[Split, list[Source]] = {}
    for split in (split for split in SPLITS if split in splits):
        if (name := splits[split]) not in loaded:
            raise InputError(f"{unknown('split', name, loaded)} Name them under `dataset.splits`.", title)
        version = hub.path if is_held else loaded[name]._fingerprint
        sources[split] = [HubSource(f"{title}[{name}]", loaded[name], task, version)]
    return sources


def _load_dataset(hub: HubDataset) -> Any:
    import datasets

    try:
        return datasets.load_dataset(hub.path, hub.name, revision=hub.revision)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        advice = "Check its name and the connection, or give the task `files`."
        raise InputError(
            f"cannot load the dataset {hub.path}: {str(error).strip().splitlines()[0]} {advice}"
        ) from error


def gold_answers(task: TaskConfig, label: Any, first_input: Any, labels: Labels, source: str, line: int) -> list[str]:
    """A row's right answers, which are none if its label is missing or hidden."""
    if (metric := task.metric) == "entity_f1":
        return list(filter(None, [_entities(as_tokens(first_input), as_tokens(label), labels, source, line)]))
    if turns := turns_of(label):
        label = turns[-1]["content"]
    given = label if isinstance(label, list) else [label]
    if any(isinstance(item, dict | list) for item in given):
        raise InputError("has a label with fields of its own. Put the answer's text in a column.", source, line)
    if task.chooses:
        answers = [answer for item in given if (answer := labels.answer(item, source, line))]
    else:
        answers = [text for item in given if (text := cell_text(item)) and text not in labels]
    if metric in SEVERAL_ANSWERS:
        return [" ".join(answer.split()) for answer in answers]
    if len(answers) > 1 and not task.takes_references:
        raise InputError(f"has {len(answers)} answers, but {metric} takes one. Keep one.", source, line)
    if metric == "numeric" and answers and gold_number(answers[0]) is None:
        fix = "Write a number, or a solution that ends in `#### NUMBER`. Mark a missing answer as null under `labels`."
        raise InputError(f"has the answer {answers[0][-40:]!r}, which is not a number. {fix}", source, line)
    return answers


def as_tokens(value: Any) -> list[str]:
    """A list's items, or a text's words."""
    if isinstance(value, list):
        return [" ".join(str(item).split()) for item in value]
    return [] if value is None or value != value else str(value).split()


def cell_text(value: Any) -> str:
    """A cell as text. A list, such as a row's premises, has one item a line, and a chat has one turn a line."""
    if turns := turns_of(value):
        value = [f"{turn['role']}: {turn['content']}" for turn in turns]
    return ("\n".join(map(cell_text, value)) if isinstance(value, list) else _kept_text(value)).strip()


def _kept_text(value: Any) -> str:
    """A cell as it is, or as JSON if it has members."""
    return cell_as_text(json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else value)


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
    #: The split that it was read from, and its place among that split's rows, from 1.
    split: Split
    position: int
    source: str
    line: int
    #: The text of each input, in the task's order.
    inputs: dict[str, str]
    #: The text of each input, and of each other column that was asked for and is there, by ``column_key``.
    cells: dict[str, str]
    #: Every right answer. Only a new row has none.
    answers: list[str]
    #: Its source's columns but for the inputs and the label, as text.
    others: dict[str, str]
    #: In a chat, the turns before the one that is its input.
    history: list[Message] = field(default_factory=list)

    @property
    def origin(self) -> str:
        return f"{self.split}-{self.position}"

    @property
    def id(self) -> str:
        return self.others.get("id") or self.cells.get("id") or self.origin

    @property
    def answer(self) -> str:
        return self.answers[0]


class TaskReader:
    """Streams a task's examples, as often as it is asked. Read the training split first: it teaches the labels."""

    def __init__(self, task: TaskConfig, needs: Sequence[Need] = ()) -> None:
        self.task = task
        self.labels = Labels(task.labels)
        #: Rows left out, by split and reason.
        self.skipped: dict[Split, Counter[str]] = {}
        self.inputs = [column_key(name) for name in task.inputs]
        self._label = column_key(task.label)
        self._renamed = {column_key(old): column_key(new) for old, new in task.columns.items()}
        rename = "Correct the task's `inputs` or `label`, or rename a column under its `columns`, as {old: new}."
        self._required = task.required_inputs
        self._first_needs = [([name], rename) for name in self._required]
        self._further_needs = needs
        self._needs = [*(([name], rename) for name in [*self.inputs, self._label]), *needs]
        #: The names in the ``others`` of the examples so far.
        self.other_columns: dict[str, None] = {}
        self.schemas = read_schemas(task.schemas) if task.schemas else {}
        self._schema_texts = {name: schema_text(schema) for name, schema in self.schemas.items()}
        self._wanted = {name for names, _ in self._needs for name in names}
        if task.metric == "multirc":
            self._wanted.add(QUESTION)
        #: A renamed column goes by its new name alone, unless it is read under both.
        self._old_names = self._renamed.keys() - self._wanted - {"id", "db_id"}

    @functools.cached_property
    def sources(self) -> dict[Split, list[Source]]:
        return open_sources(self.task)

    def columns_in(self, rows: Iterable[Row]) -> set[str]:
        """The columns that any of the rows has, by the names used here."""
        names = {name for row in rows for name in row.values}
        names = names - self._old_names | {new for old, new in self._renamed.items() if old in names}
        return names | {"schema"} if self.schemas and "db_id" in names else names

    def first_columns(self) -> set[str]:
        """Those of the first source's first rows."""
        source = next(iter(self.sources.values()))[0]
        return self.columns_in(itertools.islice(self._rows(source), _ROWS_PEEKED))

    def unlabelled(self, rows: Sequence[Row], source: str) -> list[Example | None]:
        """New rows as examples without answers. A row that lacks an input gives ``None``."""
        fix = "Give it the columns that the run was trained on."
        needs = [*(([name], fix) for name in self._required), *self._further_needs]
        self._check_columns(needs, self.columns_in(rows), source)
        found = (
            self._example(self._values(row, source), "test", position, source, row.line, is_labelled=False)
            for position, row in enumerate(rows, 1)
        )
        return [None if isinstance(example, str) else example for example in found]

    def _rows(self, source: Source) -> Iterator[Row]:
        return iter(flattened(source.rows(self._wanted | self._renamed.keys()), self.task.layout, source.name))

    def examples(self, split: Split) -> Iterator[Example]:
        skipped = self.skipped[split] = Counter()
        position = 0
        for source in self.sources[split]:
            columns: set[str] = set()
            for row in self._rows(source):
                if LEFT_OUT in row.values:
                    skipped[row.values[LEFT_OUT]] += 1
                    continue
                position += 1
                values = self._values(row, source.name)
                if not columns:
                    self._check_columns(self._first_needs, set(values), source.name)
                columns.update(values)
                found = self._example(values, split, position, source.name, row.line)
                if isinstance(found, str):
                    skipped[found] += 1
                else:
                    yield found
            if not columns:
                raise InputError("has no rows.", source.name)
            self._check_columns(self._needs, columns, source.name)
        self.labels.close()

    def _example(
        self, values: dict[str, Any], split: Split, position: int, source: str, line: int, *, is_labelled: bool = True
    ) -> Example | str:
        """The row's example, or the reason why it is left out."""
        label = values.get(self._label)
        history: list[Message] = []
        if self.task.is_chat:
            label = [{"role": "user", "content": label}] if isinstance(label, str) and not is_labelled else label
            history, question, label = _chat_parts(label, self._label, source, line)
            values = values | {self._label: question}
        first = values.get(self.inputs[0])
        answers = gold_answers(self.task, label, first, self.labels, source, line) if is_labelled else []
        cells = dict.fromkeys(self.inputs, "")
        cells |= {name: cell_text(values[name]) for name in self._wanted if name in values}
        if self.task.metric == "entity_f1":
            cells[self.inputs[0]] = " ".join(as_tokens(first))
        if is_labelled and not answers:
            return "no label"
        if not all(cells[name] for name in self._required):
            return "empty input"
        others = {
            name or "unnamed": _kept_text(value)
            for name, value in values.items()
            if name != self._label and name not in self.inputs and value is not None
        }
        self.other_columns.update(dict.fromkeys(others))
        inputs = {name: cells[name] for name in self.inputs}
        return Example(split, position, source, line, inputs, cells, answers, others, history)

    def _values(self, row: Row, source: str) -> dict[str, Any]:
        renamed = {new: row.values[old] for old, new in self._renamed.items() if old in row.values}
        values = {name: value for name, value in row.values.items() if name not in self._old_names} | renamed
        if self.schemas:
            self._check_columns([(["db_id"], "Name each row's database in it.")], set(values), source)
            database = values["db_id"] = cell_text(values["db_id"])
            if database not in self.schemas:
                problem = unknown("database", database, self.schemas)
                raise InputError(f"{problem} Correct it, or add it to the task's `schemas`.", source, row.line)
            values["schema"] = self._schema_texts[database]
        return values

    @staticmethod
    def _check_columns(needs: Sequence[Need], columns: set[str], source: str) -> None:
        for names, advice in needs:
            if advice and columns.isdisjoint(names):
                missing = " or ".join(map(repr, names))
                raise InputError(f"has no column {missing}, only {', '.join(sorted(columns))}. {advice}", source)


def _chat_parts(cell: Any, column: str, source: str, line: int) -> tuple[list[Message], str, str | None]:
    """The earlier turns, the user's last turn, and the answer to it, if there is one."""
    if not cell:
        return [], "", None
    turns = turns_of(cell)
    if turns is None:
        problem = f"has no chat in {column!r}. It should be a list of messages, each with a `role` and a text as"
        raise InputError(f"{problem} `content`, in a JSON or Parquet file.", source, line)
    answer = turns.pop()["content"] if turns[-1]["role"] == "assistant" else None
    if not turns or turns[-1]["role"] != "user":
        return [], "", answer
    return turns[:-1], turns[-1]["content"], answer
