"""The ``data`` section for ``builder: gen_sr``: tasks' examples as a mixture of rows with and without structures."""

import itertools
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from srllm.core.config import SettingError, as_list
from srllm.core.errors import InputError
from srllm.core.logging import inform, progress, warn
from srllm.core.reading import digest, file_digest
from srllm.core.writing import write_json
from srllm.data.builder import Builder
from srllm.data.conditions import Part, parts_of
from srllm.data.dataset import PLAIN, DatasetRow, DatasetWriter, Manifest
from srllm.data.rows import LABELLED_BY, QUESTION_KEY, stored_name
from srllm.jobs.gen_sr.splits import OVER_THE_CAP, REPEATS_A_TEST_ROW, TEXT_ONLY, Mixture, plan_task
from srllm.jobs.gen_sr.structures import (
    Missing,
    StructureProvider,
    heading,
    structured_inputs,
    system_message,
    user_message,
)
from srllm.models.base import Message
from srllm.parsing.parser import Parser, ParserConfig, parser_problem
from srllm.parsing.refiner import Refiner, RefinerConfig
from srllm.structures.registry import STRUCTURES
from srllm.tasks.config import CHOOSING, SPLITS, HeldDataset, Split, TaskConfig
from srllm.tasks.labels import MISSING_MARKS, label_key
from srllm.tasks.layouts import QUESTION
from srllm.tasks.loading import SEVERAL_ANSWERS, Example, TaskReader, open_sources
from srllm.tasks.numbers import gold_number
from srllm.tasks.spider import schema_to_json

_EXAMPLES_AT_ONCE = 4000
_EXAMPLES_SHOWN = 10
#: How pandas writes a list of texts or of messages into a CSV file or a workbook.
_LIST_AS_TEXT = re.compile(r"""\[(?:['"].*['"]|\{['"](?:role|content|from)['"]:.*\})\]""", re.DOTALL)


def check_labels(reader: TaskReader) -> None:
    task, labels = reader.task, reader.labels.answers
    if task.metric in CHOOSING:
        reader.labels.refuse_missing_marks()
    if task.metric in CHOOSING and len(labels) < 2:
        raise InputError(f"the task {task.name} has the one label {labels[0]!r}. List all under `labels`.")
    if task.metric == "multirc" and len(labels) > 2:
        raise InputError(f"the task {task.name} has {len(labels)} labels, but multirc takes two: wrong, then right.")
    if task.metric == "entity_f1" and not labels:
        raise InputError(f"the task {task.name} has no entity in its first split. Check its `label` column.")


def checked_databases(reader: TaskReader, test_examples: Iterable[Example]) -> list[str]:
    """The databases of the test rows. A gold query that cannot be scored stops the build, not a later scoring."""
    from srllm.metrics.sql import check_gold

    databases = set()
    for example in test_examples:
        databases.add(database := example.cells.get("db_id") or example.others["db_id"])
        try:
            check_gold(example.answer, reader.schemas[database])
        except InputError as error:
            raise InputError(error.problem, example.source, example.line) from None
    return sorted(databases)


def write_schemas(reader: TaskReader, databases: list[str], writer: DatasetWriter) -> None:
    write_json(writer.asset(_schemas_file(reader.task)), [schema_to_json(reader.schemas[name]) for name in databases])


def completion(task: TaskConfig, example: Example, split: Split) -> str:
    """A model is trained on the first answer. A test row has what is scored: every short answer, or the bare number."""
    if split != "test":
        return example.answer
    if task.metric == "numeric":
        return str(gold_number(example.answer))
    return "\n".join(example.answers) if task.metric in SEVERAL_ANSWERS else example.answer


def conversation(system: str, history: Sequence[Message], user: str) -> list[Message]:
    """A chat's own system message follows the task's, since many templates take only one."""
    systems = [system, *(turn["content"] for turn in history if turn["role"] == "system")]
    turns = [turn for turn in history if turn["role"] != "system"]
    return [{"role": "system", "content": "\n\n".join(systems)}, *turns, {"role": "user", "content": user}]


def scoring_keys(reader: TaskReader) -> dict[str, Any]:
    task, labels = reader.task, reader.labels
    if task.metric in CHOOSING:
        return {"labels": labels.answers} | (
            {"aliases": labels.aliases} if any(labels.given.values()) and labels.aliases else {}
        )
    if task.metric == "entity_f1":
        return {"types": labels.answers, "aliases": labels.aliases}
    if task.metric == "sql_match":
        return {"schemas": _schemas_file(task)}
    return {"answer_name": heading(task.label)}


def _schemas_file(task: TaskConfig) -> str:
    return f"{task.name}.tables.json"


class TaskMixer:
    """Making one reads and checks the whole task; :meth:`write` reads it again and emits its rows."""

    def __init__(
        self, task: TaskConfig, conditions: Sequence[str], provider: StructureProvider, mixture: Mixture
    ) -> None:
        self.task, self._provider = task, provider
        self._conditions = list(conditions)
        self._fields: dict[str, list[tuple[Part, str]]] = {
            condition: [(part, name) for part in parts_of(condition) for name in structured_inputs(task)]
            for condition in conditions
        }
        self._fields[PLAIN] = []
        needs = [provider.need(*field) for fields in self._fields.values() for field in fields]
        self._reader = TaskReader(task, [*needs, ([LABELLED_BY], None)])
        self._plan = plan_task(self._reader, mixture, self._can_carry)
        self._labels = self._reader.labels.answers
        check_labels(self._reader)
        tested = (example for example, split, _ in self._planned() if split == SPLITS.index("test"))
        self._databases = checked_databases(self._reader, tested) if task.schemas else []
        self._system = {
            condition: system_message(task, self._labels, list(dict.fromkeys(part for part, _ in fields)))
            for condition, fields in self._fields.items()
        }
        # A structure that is used stands in the prompt, and the id has a column of its own.
        suffixes = [suffix for kind in STRUCTURES for suffix in (kind, f"{kind}_nld")]
        apart = {"id", *(f"{name}_{suffix}" for name in self._reader.inputs for suffix in suffixes)}
        self._others = {name: stored_name(name) for name in self._reader.other_columns if name not in apart}
        self._doubtful: list[Example] = []
        self._with_list_as_text: Example | None = None
        self._shuffler = random.Random(0)
        self._fallbacks: Counter[str] = Counter()
        self._fallback_reasons: list[str] = []
        self._carried: set[str] = set()
        self._seen: list[str] = []
        self._answers: Counter[str] = Counter()
        self._model_labelled: dict[Split, Counter[str]] = {}

    @property
    def columns(self) -> list[str]:
        """What its rows keep of their source, as the columns are stored."""
        question = [QUESTION_KEY] if self.task.metric == "multirc" else []
        return [*map(stored_name, self._reader.inputs), *self._others.values(), *question]

    def write(self, writer: DatasetWriter) -> dict[str, Any]:
        """Returns the task's report."""
        self._provider.refinements.clear()
        if self._databases:
            write_schemas(self._reader, self._databases, writer)
        waiting: dict[tuple[Split, str], list[Example]] = {}
        with progress(f"Building {self.task.name}", int((self._plan.split >= 0).sum())) as advance:
            for example, split, conditions in self._placed():
                for condition in conditions:
                    chunk = waiting.setdefault((split, condition), [])
                    chunk.append(example)
                    if len(chunk) == _EXAMPLES_AT_ONCE:
                        writer.write(split, self._rows(waiting.pop((split, condition)), split, condition))
                advance(1)
            for (split, condition), chunk in waiting.items():
                writer.write(split, self._rows(chunk, split, condition))
        for condition in self._conditions:
            if condition not in self._carried:
                raise InputError(f"no row of {self.task.name} has a valid {condition}. {self._fallback_reasons[-1]}")
        self._warn()
        return self._report()

    def description(self) -> dict[str, Any]:
        source = self.task.dataset
        example = {name: f"{{{name}}}" for name in self._reader.inputs}
        prompts = {
            condition: {
                "system": self._system[condition],
                "user": user_message(
                    example,
                    {(part, name): f"{{{name}_{part.suffix}}}" for part, name in fields},
                    is_chat=self.task.is_chat,
                ),
            }
            for condition, fields in self._fields.items()
        }
        return {
            "metric": self.task.metric,
            "instruction": self.task.instruction,
            **scoring_keys(self._reader),
            "conditions": [PLAIN, *self._conditions],
            "prompts": prompts,
            "inputs": self._reader.inputs,
            **({"is_chat": True} if self.task.is_chat else {}),
            "structured_inputs": structured_inputs(self.task),
            "source": None if source is None or isinstance(source, HeldDataset) else source.path,
            "credit": self.task.credit,
            "license": self.task.license,
        }

    def _report(self) -> dict[str, Any]:
        return {
            "left_out": {split: dict(reasons) for split, reasons in self._reader.skipped.items() if reasons},
            "over_the_cap": int((self._plan.split == OVER_THE_CAP).sum()),
            "model_labelled": {split: dict(models) for split, models in self._model_labelled.items()},
            "fell_back_to_text": dict(self._fallbacks),
            "fallback_examples": self._fallback_reasons[:_EXAMPLES_SHOWN],
            "descriptions": dict(self._provider.refinements),
            "test_inputs_seen_in_training": int(self._plan.seen_in_training.sum()),
            "seen_examples": self._seen,
        }

    def _can_carry(self, example: Example) -> list[bool]:
        return [
            all(self._provider.can_give(part, name, example) for part, name in self._fields[condition])
            for condition in self._conditions
        ]

    def _planned(self) -> Iterator[tuple[Example, int, int]]:
        examples = itertools.chain.from_iterable(map(self._reader.examples, self._reader.sources))
        return zip(examples, self._plan.split.tolist(), self._plan.condition.tolist(), strict=True)

    def _placed(self) -> Iterator[tuple[Example, Split, list[str]]]:
        for position, (example, split, condition) in enumerate(self._planned()):
            if self.task.metric in CHOOSING:
                self._answers[example.answer] += 1
            elif not self._doubtful and label_key(example.answer) in MISSING_MARKS:
                self._doubtful.append(example)
            texts = (example.answer, *(example.cells[name] for name in self._reader.inputs))
            if not self._with_list_as_text and any(map(_LIST_AS_TEXT.fullmatch, texts)):
                self._with_list_as_text = example
            if split == REPEATS_A_TEST_ROW:
                self._reader.skipped[example.split]["also a test row"] += 1
            if split < 0:
                continue
            if (labeller := example.cells.get(LABELLED_BY, "")).startswith("model:"):
                self._model_labelled.setdefault(SPLITS[split], Counter())[labeller.removeprefix("model:")] += 1
            if self._plan.seen_in_training[position] and len(self._seen) < _EXAMPLES_SHOWN:
                self._seen.append(_place(example))
            if SPLITS[split] == "test":
                yield example, "test", [PLAIN, *self._conditions]
            else:
                yield example, SPLITS[split], [PLAIN if condition == TEXT_ONLY else self._conditions[condition]]

    def _rows(self, examples: list[Example], split: Split, condition: str) -> Iterator[DatasetRow]:
        found = {}
        for part, name in self._fields[condition]:
            filled = [example for example in examples if example.cells[name]]
            found[part, name] = iter(self._provider.give(part, name, filled, self._shuffler))
        for example in examples:
            items = {field: next(given) for field, given in found.items() if example.cells[field[1]]}
            structures = {field: item for field, item in items.items() if isinstance(item, str)}
            missing = [item for item in items.values() if isinstance(item, Missing)]
            if found and not items:
                missing = [Missing("every input that gets a structure is empty.")]
            if missing:
                self._note_fallback(example, split, missing[0])
            carried = PLAIN if missing else condition
            self._carried.add(carried)
            inputs = {name: example.cells[name] for name in self._reader.inputs}
            user = user_message(inputs, {} if missing else structures, is_chat=self.task.is_chat)
            yield {
                "id": example.id,
                "task": self.task.name,
                "structure": carried,
                "condition": condition,
                "prompt": conversation(self._system[carried], example.history, user),
                "completion": [{"role": "assistant", "content": completion(self.task, example, split)}],
                "origin": example.origin,
                "references": example.answers if self.task.metric == "bleu" and example.answers[1:] else None,
                "inputs": inputs,
                "columns": self._columns_of(example),
            }

    def _columns_of(self, example: Example) -> dict[str, str]:
        columns = {self._others[name]: text for name, text in example.others.items() if name in self._others}
        if folder := re.fullmatch(r"model:((?:~?/|[A-Za-z]:[\\/]).*)", columns.get(LABELLED_BY, "")):
            columns[LABELLED_BY] = f"model:{PureWindowsPath(folder[1]).name}"  # the rows may be published
        if self.task.metric == "multirc":
            question = [example.cells[name] for name in self._reader.inputs[:-1]]
            columns[QUESTION_KEY] = digest(example.cells.get(QUESTION), question)[:12]
        return columns

    def _note_fallback(self, example: Example, split: Split, missing: Missing) -> None:
        self._fallbacks[split] += 1
        self._fallback_reasons[_EXAMPLES_SHOWN:] = []
        self._fallback_reasons.append(f"{_place(example)}: {missing.reason}")

    def _warn(self) -> None:
        name = self.task.name
        for split, reasons in self._reader.skipped.items():
            for reason, count in reasons.items():
                may_be_optional = reason == "empty input" and len(self.task.required_inputs) > 1
                advice = " To keep them, name the input under `optional_inputs`." if may_be_optional else ""
                warn(f"{name}: left out {count:,} {split} row(s): {reason}.{advice}")
        for example in self._doubtful:
            fix = f'If it does, give the task `labels: {{"{example.answer}": null}}` to leave such rows out.'
            warn(f"{name}: the answer {example.answer!r} at {_place(example)} may mark a missing value. {fix}")
        if listed := self._with_list_as_text:
            fix = "If it holds several answers or a chat, save the table as JSON or Parquet, which keep lists."
            warn(f"{name}: a cell at {_place(listed)} spells a list, and is taken as one text. {fix}")
        if self._answers and not any(self._reader.labels.given.values()):
            inform(f"{name}: the labels are {', '.join(f'{one} ({self._answers[one]:,})' for one in self._labels)}.")
            usual = self._answers.total() / len(self._labels)
            if rare := [label for label in self._labels if self._answers[label] < usual / 10]:
                warn(f"{name}: the label {rare[0]!r} is rare. If it is a slip, rename it under `labels`, or to null.")
        if self._fallbacks:
            count, first = self._fallbacks.total(), self._fallback_reasons[0]
            warn(f"{name}: {count:,} row(s) fell back to plain text. The first is {first}")
        if kept := self._provider.refinements["kept_rule_text"]:
            warn(f"{name}: {kept:,} description(s) keep their rule text, because no rewording was faithful.")
        if self._seen:
            count = int(self._plan.seen_in_training.sum())
            warn(f"{name}: {count:,} test input(s) also occur in training or validation. The first is {self._seen[0]}.")


def _place(example: Example) -> str:
    # The report may be published, so it names the file without its folder.
    return f"{example.source.rpartition('/')[2]}:{example.line}"


class GenSr(Builder):
    """Mixes rows of plain text with rows that carry a structure, and scores each test row with and without it."""

    #: The tasks. Each is the name of a built-in one, which ``srllm tasks`` lists, or a mapping.
    tasks: Annotated[list[TaskConfig], BeforeValidator(as_list)] = Field(min_length=1)
    #: ``amr``, ``pst`` or ``fol``, read from a column such as ``sentence_amr`` or else made by ``parser``. ``amr_nld``
    #: is its description in words, ``amr_shuffled`` is another row's graph as a control, and ``amr+fol`` puts two in
    #: one prompt. The members of a list share the training rows equally.
    structure: list[str] = Field(default_factory=list, max_length=100)
    #: The share of each task's training and validation rows that carry a structure.
    sr_ratio: float = Field(default=0.5, ge=0, le=1)
    #: The share of training rows to hold out, for a task without validation rows of its own.
    validation_fraction: float = Field(default=0.05, ge=0, lt=1)
    #: Makes the structures that the columns lack.
    parser: ParserConfig | None = None
    #: A model that rewords the descriptions, which rules write.
    refiner: RefinerConfig | None = None

    @field_validator("structure", mode="before")
    @classmethod
    def _known_structures(cls, value: Any) -> list[str]:
        names = ["".join(str(name).lower().split()) for name in as_list(value)]
        conditions = [name for name in dict.fromkeys(names) if name != PLAIN]
        for condition in conditions:
            parts_of(condition)
        return conditions

    @field_validator("tasks")
    @classmethod
    def _distinct_names(cls, tasks: list[TaskConfig]) -> list[TaskConfig]:
        names = [task.name.casefold() for task in tasks]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two tasks are called {name!r}. Rename one.")
        return tasks

    @model_validator(mode="after")
    def _parser_can_help(self) -> Self:
        problems = [parser_problem(part.kind, self.parser) for part in self._parts if self.parser]
        if problems and all(problems):
            raise SettingError("parser", str(problems[0]))
        return self

    def without_models(self) -> Self:
        return self.model_copy(update={"structure": [], "parser": None, "refiner": None})

    def save_inputs(self, folder: Path) -> None:
        for task in self.tasks:
            if isinstance(task.dataset, HeldDataset):
                task.dataset.save(folder)

    def fingerprints(self) -> list[str]:
        sources = [source for task in self.tasks for split in open_sources(task).values() for source in split]
        provider = self._provider()
        return [
            *(source.fingerprint() for source in sources),
            *(file_digest(task.schemas) for task in self.tasks if task.schemas),
            *(parser.fingerprint for parser in provider.parsers.values()),
            *(refiner.fingerprint for refiner in provider.refiners.values()),
        ]

    def build(self, writer: DatasetWriter, seed: int) -> Manifest:
        provider = self._provider()
        mixture = Mixture(len(self.structure), self.sr_ratio, self.validation_fraction, seed)
        # Every task is read and checked before any is parsed, which may take hours.
        mixers = [TaskMixer(task, self.structure, provider, mixture) for task in self.tasks]
        writer.keep_columns(name for mixer in mixers for name in mixer.columns)
        report = {mixer.task.name: mixer.write(writer) for mixer in mixers}
        return Manifest({mixer.task.name: mixer.description() for mixer in mixers}, report, bool(provider.unanswered))

    @property
    def _parts(self) -> list[Part]:
        return [part for condition in self.structure for part in parts_of(condition)]

    def _provider(self) -> StructureProvider:
        parser, refiner = self.parser, self.refiner
        kinds = dict.fromkeys(part.kind for part in self._parts)
        described = dict.fromkeys(part.kind for part in self._parts if part.described)
        return StructureProvider(
            {kind: Parser(kind, parser) for kind in kinds if parser and not parser_problem(kind, parser)},
            {kind: Refiner(kind, refiner) for kind in described if refiner},
        )
