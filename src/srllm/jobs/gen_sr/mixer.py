"""One task's examples as a mixture of rows with and without structures."""

import itertools
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Any

from srllm.core.errors import InputError
from srllm.core.logging import inform, progress, warn
from srllm.core.reading import digest
from srllm.core.tables import column_key
from srllm.core.writing import write_json
from srllm.data.conditions import Part, parts_of
from srllm.data.dataset import PLAIN, DatasetRow, DatasetWriter
from srllm.data.rows import LABELLED_BY, QUESTION_KEY, stored_name
from srllm.jobs.gen_sr.splits import OVER_THE_CAP, REPEATS_A_TEST_ROW, TEXT_ONLY, Mixture, plan_task
from srllm.jobs.gen_sr.structures import Missing, StructureProvider, slots_of, structured_inputs
from srllm.jobs.gen_sr.wording import Wording, conversation, heading
from srllm.tasks.config import SPLITS, HeldDataset, Split, TaskConfig
from srllm.tasks.labels import MISSING_MARKS, label_key
from srllm.tasks.layouts import QUESTION
from srllm.tasks.loading import SEVERAL_ANSWERS, Example, TaskReader
from srllm.tasks.numbers import gold_number
from srllm.tasks.own_metric import OwnMetric
from srllm.tasks.spider import schema_to_json
from srllm.tasks.template import PromptTemplate, structure_variables

_EXAMPLES_AT_ONCE = 4000
_EXAMPLES_SHOWN = 10
#: How pandas writes a list of texts or of messages into a CSV file or a workbook.
_LIST_AS_TEXT = re.compile(r"""\[(?:['"].*['"]|\{['"](?:role|content|from)['"]:.*\})\]""", re.DOTALL)


def check_labels(reader: TaskReader) -> None:
    task, labels = reader.task, reader.labels.answers
    if task.chooses:
        reader.labels.refuse_missing_marks()
    if task.chooses and len(labels) < 2:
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


def scoring_keys(reader: TaskReader) -> dict[str, Any]:
    task, labels = reader.task, reader.labels
    if task.chooses:
        return {"labels": labels.answers} | (
            {"aliases": labels.aliases} if any(labels.given.values()) and labels.aliases else {}
        )
    if task.metric == "entity_f1":
        return {"types": labels.answers, "aliases": labels.aliases}
    if task.metric == "sql_match":
        return {"schemas": _schemas_file(task)}
    return {"answer_name": heading(task.label)}


def own_metric_keys(task: TaskConfig, example: Example, labels: Sequence[str]) -> dict[str, Any]:
    """A user's function is tried now, so that a fault in it shows before any training.

    Its scores for every pair of labels are kept: a comparison needs those of the majority label, and never imports it.
    """
    if not task.has_own_metric:
        return {}
    metric = OwnMetric(task.metric)
    names = list(metric.scores(example.answer, example.answers))
    keys: dict[str, Any] = {"function": metric.title, "function_version": metric.fingerprint, "scores": names}
    if task.chooses:
        keys["label_scores"] = {one: {gold: metric.scores(one, [gold], names) for gold in labels} for one in labels}
    return keys


def kinds_of_whole_row(task: TaskConfig, conditions: Sequence[str], provider: StructureProvider) -> list[str]:
    """Those that have no parser and no column for each input, but do have a column of their own name."""
    parts = [part for condition in conditions for part in parts_of(condition) if part.kind not in provider.parsers]
    columns = TaskReader(task, [provider.need(part, "") for part in parts]).first_columns() if parts else set()

    def has(part: Part, names: Sequence[str]) -> bool:
        return any(column in columns for name in names for column in part.columns(name))

    return sorted({part.kind for part in parts if has(part, [""]) and not has(part, structured_inputs(task))})


def _schemas_file(task: TaskConfig) -> str:
    return f"{task.name}.tables.json"


class TaskMixer:
    """Making one reads and checks the whole task; :meth:`write` reads it again and emits its rows."""

    def __init__(
        self, task: TaskConfig, conditions: Sequence[str], provider: StructureProvider, mixture: Mixture
    ) -> None:
        self.task, self._provider = task, provider
        self._conditions = list(conditions)
        self._of_whole_row = kinds_of_whole_row(task, conditions, provider)
        self._fields = {condition: slots_of(task, condition, self._of_whole_row) for condition in [*conditions, PLAIN]}
        needs = [provider.need(*field) for fields in self._fields.values() for field in fields]
        for column in (column for columns, _ in needs for column in columns):
            if column == column_key(task.label):
                raise InputError(f"the structure {column} is the label of {task.name}, and would give the answer away.")
        self._reader = TaskReader(task, [*needs, ([LABELLED_BY], None)])
        self._plan = plan_task(self._reader, mixture, self._can_carry)
        self._labels = self._reader.labels.answers
        check_labels(self._reader)
        tested = (example for example, split, _ in self._planned() if split == SPLITS.index("test"))
        self._databases = checked_databases(self._reader, tested) if task.schemas else []
        self._own_metric = own_metric_keys(task, next(example for example, _, _ in self._planned()), self._labels)
        self._wording = Wording(
            task.instruction, task.scoring, self._labels, task.is_chat, task.template or PromptTemplate()
        )
        self._system = {name: self._wording.system([part for part, _ in one]) for name, one in self._fields.items()}
        # A structure that is used stands in the prompt, and the id has a column of its own.
        apart = {"id", *structure_variables(self._reader.inputs)}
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
                "user": self._wording.user(
                    example, {(part, name): f"{{{part.column(name)}}}" for part, name in fields}
                ),
            }
            for condition, fields in self._fields.items()
        }
        return {
            "metric": self.task.scoring,
            **self._own_metric,
            "instruction": self.task.instruction,
            **scoring_keys(self._reader),
            "conditions": [PLAIN, *self._conditions],
            "prompts": prompts,
            "inputs": self._reader.inputs,
            **({"is_chat": True} if self.task.is_chat else {}),
            **({"template": template.model_dump(exclude_none=True)} if (template := self.task.template) else {}),
            **({"of_whole_row": self._of_whole_row} if self._of_whole_row else {}),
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
            if self.task.chooses:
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
        given = self._provider.for_rows(self._fields[condition], examples, self._shuffler)
        for example, found in zip(examples, given, strict=True):
            if isinstance(found, Missing):
                self._note_fallback(example, split, found)
            carried, structures = (PLAIN, {}) if isinstance(found, Missing) else (condition, found)
            self._carried.add(carried)
            user = self._wording.user(example.inputs, structures)
            yield {
                "id": example.id,
                "task": self.task.name,
                "structure": carried,
                "condition": condition,
                "prompt": conversation(self._system[carried], example.history, user),
                "completion": [{"role": "assistant", "content": completion(self.task, example, split)}],
                "origin": example.origin,
                "references": example.answers if self.task.takes_references and example.answers[1:] else None,
                "inputs": example.inputs,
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
