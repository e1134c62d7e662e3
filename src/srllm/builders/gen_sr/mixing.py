"""Turning one task's examples into dataset rows, as its plan says."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from srllm.builders.dataset import PLAIN, DatasetRow, DatasetWriter
from srllm.builders.gen_sr import answers
from srllm.builders.gen_sr.conditions import Part, parts_of
from srllm.builders.gen_sr.plan import OVER_THE_CAP, REPEATS_A_TEST_ROW, TEXT_ONLY, Mixture, plan_task
from srllm.builders.gen_sr.prompting import structured_inputs, system_message, user_message
from srllm.builders.gen_sr.supply import Missing, Supply
from srllm.core.console import inform, progress, warn
from srllm.core.errors import InputError
from srllm.tasks.config import CHOOSING, SPLITS, Split, TaskConfig
from srllm.tasks.examples import Example, TaskReader, split_of

_EXAMPLES_AT_ONCE = 4000
_EXAMPLES_SHOWN = 10
#: An optional column that says who or what gave a row its label. A model stands as ``model:NAME``.
_LABELLED_BY = "labelled_by"


class TaskMixer:
    """Making one reads and checks the whole task; :meth:`write` reads it again and emits its rows."""

    def __init__(self, task: TaskConfig, conditions: Sequence[str], supply: Supply, mixture: Mixture) -> None:
        self.task, self._supply = task, supply
        self._conditions = list(conditions)
        self._fields: dict[str, list[tuple[Part, str]]] = {
            condition: [(part, name) for part in parts_of(condition) for name in structured_inputs(task)]
            for condition in conditions
        }
        self._fields[PLAIN] = []
        needs = [supply.need(*field) for fields in self._fields.values() for field in fields]
        self._reader = TaskReader(task, [*needs, ([_LABELLED_BY], None)])
        self._plan = plan_task(self._reader, mixture, self._can_carry)
        self._labels = self._reader.labels.answers
        answers.check_labels(self._reader)
        tested = (example for example, split, _ in self._planned() if split == SPLITS.index("test"))
        self._databases = answers.checked_databases(self._reader, tested) if task.schemas else []
        self._system = {
            condition: system_message(task, self._labels, list(dict.fromkeys(part for part, _ in fields)))
            for condition, fields in self._fields.items()
        }
        self._shuffler = random.Random(0)
        self._fallbacks: Counter[str] = Counter()
        self._fallback_reasons: list[str] = []
        self._carried: set[str] = set()
        self._seen: list[str] = []
        self._answers: Counter[str] = Counter()
        self._model_labelled: dict[Split, Counter[str]] = {}

    def write(self, writer: DatasetWriter) -> dict[str, Any]:
        """Returns the task's report."""
        self._supply.refinements.clear()
        if self._databases:
            answers.write_schemas(self._reader, self._databases, writer)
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
        example = {name: f"{{{name}}}" for name in self._reader.inputs}
        prompts = {
            condition: {
                "system": self._system[condition],
                "user": user_message(example, {(part, name): f"{{{name}_{part.suffix}}}" for part, name in fields}),
            }
            for condition, fields in self._fields.items()
        }
        return {
            "metric": self.task.metric,
            "instruction": self.task.instruction,
            **answers.scoring_keys(self._reader),
            "conditions": [PLAIN, *self._conditions],
            "prompts": prompts,
            "structured_inputs": structured_inputs(self.task),
            "source": self.task.dataset.path if self.task.dataset else None,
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
            "descriptions": dict(self._supply.refinements),
            "test_inputs_seen_in_training": int(self._plan.seen_in_training.sum()),
            "seen_examples": self._seen,
        }

    def _can_carry(self, example: Example) -> list[bool]:
        return [
            all(self._supply.can_give(part, name, example) for part, name in self._fields[condition])
            for condition in self._conditions
        ]

    def _planned(self) -> Iterator[tuple[Example, int, int]]:
        examples = itertools.chain.from_iterable(map(self._reader.examples, self._reader.sources))
        return zip(examples, self._plan.split.tolist(), self._plan.condition.tolist(), strict=True)

    def _placed(self) -> Iterator[tuple[Example, Split, list[str]]]:
        for position, (example, split, condition) in enumerate(self._planned()):
            if self.task.metric in CHOOSING:
                self._answers[example.answer] += 1
            if split == REPEATS_A_TEST_ROW:
                self._reader.skipped[split_of(example.id)]["also a test row"] += 1
            if split < 0:
                continue
            if (labeller := example.cells.get(_LABELLED_BY, "")).startswith("model:"):
                self._model_labelled.setdefault(SPLITS[split], Counter())[labeller.removeprefix("model:")] += 1
            if self._plan.seen_in_training[position] and len(self._seen) < _EXAMPLES_SHOWN:
                self._seen.append(_place(example))
            if SPLITS[split] == "test":
                yield example, "test", [PLAIN, *self._conditions]
            else:
                yield example, SPLITS[split], [PLAIN if condition == TEXT_ONLY else self._conditions[condition]]

    def _rows(self, examples: list[Example], split: Split, condition: str) -> Iterator[DatasetRow]:
        found = {
            field: self._supply.give(field[0], field[1], examples, self._shuffler) for field in self._fields[condition]
        }
        for at, example in enumerate(examples):
            structures: dict[tuple[Part, str], str] = {}
            carried = condition
            for field, items in found.items():
                if isinstance(item := items[at], Missing):
                    self._note_fallback(example, split, item)
                    structures, carried = {}, PLAIN
                    break
                structures[field] = item
            self._carried.add(carried)
            user = user_message({name: example.cells[name] for name in self._reader.inputs}, structures)
            yield {
                "id": example.id,
                "task": self.task.name,
                "structure": carried,
                "condition": condition,
                "prompt": [{"role": "system", "content": self._system[carried]}, {"role": "user", "content": user}],
                "completion": [{"role": "assistant", "content": answers.completion(self.task, example, split)}],
            }

    def _note_fallback(self, example: Example, split: Split, missing: Missing) -> None:
        self._fallbacks[split] += 1
        self._fallback_reasons[_EXAMPLES_SHOWN:] = []
        self._fallback_reasons.append(f"{_place(example)}: {missing.reason}")

    def _warn(self) -> None:
        name = self.task.name
        for split, reasons in self._reader.skipped.items():
            for reason, count in reasons.items():
                warn(f"{name}: left out {count:,} {split} row(s): {reason}.")
        if self.task.labels is None and self._answers:
            inform(f"{name}: the labels are {', '.join(f'{one} ({self._answers[one]:,})' for one in self._labels)}.")
            usual = self._answers.total() / len(self._labels)
            if rare := [label for label in self._labels if self._answers[label] < usual / 10]:
                warn(f"{name}: the label {rare[0]!r} is rare. If it is a slip, rename it under `labels`, or to null.")
        if self._fallbacks:
            count, first = self._fallbacks.total(), self._fallback_reasons[0]
            warn(f"{name}: {count:,} row(s) fell back to plain text. The first is {first}")
        if kept := self._supply.refinements["kept_rule_text"]:
            warn(f"{name}: {kept:,} description(s) keep their rule text, because no rewording was faithful.")
        if self._seen:
            count = int(self._plan.seen_in_training.sum())
            warn(f"{name}: {count:,} test input(s) also occur in training or validation. The first is {self._seen[0]}.")


def _place(example: Example) -> str:
    # The report may be published, so it names the file without its folder.
    return f"{example.source.rpartition('/')[2]}:{example.line}"
