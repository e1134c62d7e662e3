"""Getting the structures that rows need, and putting them into a row's messages (SR-LLM, appendix D)."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from srllm.core.errors import InputError
from srllm.core.logging import progress
from srllm.core.tables import column_key
from srllm.core.templates import render
from srllm.data.conditions import Part
from srllm.parsing.parser import Parser
from srllm.parsing.refiner import Refiner
from srllm.structures.registry import STRUCTURES
from srllm.tasks.config import TaskConfig
from srllm.tasks.loading import Example, Need

_SYSTEM = Path(__file__).parent / "prompts" / "system.jinja"
_USER = Path(__file__).parent / "prompts" / "user.jinja"


@dataclass(frozen=True)
class Missing:
    reason: str


Found: TypeAlias = str | Missing


@dataclass(frozen=True)
class StructureProvider:
    """Parsers and refiners are by the kind of structure. Without a refiner, a description is the rule text."""

    parsers: Mapping[str, Parser]
    refiners: Mapping[str, Refiner]
    #: How many descriptions were ``refined``, and how many ``kept_rule_text``.
    refinements: Counter[str] = field(default_factory=Counter)
    #: The kinds of structure for which a server left a request unanswered, so that building again may give more.
    unanswered: set[str] = field(default_factory=set)

    def need(self, part: Part, name: str) -> Need:
        """The columns that a source must have for its input ``name`` to get this part."""
        parser = "spacy or a chat model" if part.kind == "pst" else "a chat model"
        advice = f"Add the column, rename one under the task's `columns`, or set `data.parser` to {parser}."
        return _columns(part, name), None if part.kind in self.parsers else advice

    def can_give(self, part: Part, name: str, example: Example) -> bool:
        if not example.cells[name]:  # an optional input that is empty needs no structure
            return True
        return part.kind in self.parsers or any(example.cells.get(column) for column in _columns(part, name))

    def give(self, part: Part, name: str, examples: Sequence[Example], shuffler: random.Random) -> list[Found]:
        ready = [example.cells.get(f"{name}_{part.suffix}", "") if part.described else "" for example in examples]
        made = self._structures(part.kind, name, [one for one, text in zip(examples, ready, strict=True) if not text])
        if part.described:
            made = _fill(made, lambda structures: self._describe(part.kind, structures))
        rest = iter(made)
        found = [text or next(rest) for text in ready]
        return _fill(found, lambda structures: _shuffled(structures, shuffler)) if part.shuffled else found

    def _structures(self, kind: str, name: str, examples: Sequence[Example]) -> list[Found]:
        column = f"{name}_{kind}"
        cells = [example.cells.get(column) for example in examples]
        texts = [example.cells[name] for example, cell in zip(examples, cells, strict=True) if not cell]
        parsed = iter(
            self._parse(kind, texts) if kind in self.parsers else [Missing(f"{column} is empty.")] * len(texts)
        )
        return [_validated(kind, cell, column) if cell else next(parsed) for cell in cells]

    def _parse(self, kind: str, texts: list[str]) -> list[Found]:
        with progress(f"Parsing to {kind}", len(texts)) as advance:
            parses = self.parsers[kind].parse(texts, advance)
        if any(parse.failed for parse in parses):
            self.unanswered.add(kind)
        return [parse.structure or Missing(f"not parsed: {parse.problem}") for parse in parses]

    def _describe(self, kind: str, structures: list[str]) -> list[Found]:
        if kind not in self.refiners:
            return [STRUCTURES[kind].describe(structure) for structure in structures]
        with progress(f"Describing {kind}", len(structures)) as advance:
            descriptions = self.refiners[kind].describe(structures, advance)
        if any(one.failed for one in descriptions):
            self.unanswered.add(kind)
        self.refinements.update("kept_rule_text" if one.problem else "refined" for one in descriptions)
        return [one.text or Missing(f"not described: {one.problem}") for one in descriptions]


def _columns(part: Part, name: str) -> list[str]:
    return list(dict.fromkeys([f"{name}_{part.kind}", f"{name}_{part.suffix}"]))


def _validated(kind: str, cell: str, column: str) -> Found:
    try:
        return STRUCTURES[kind].normalise(cell)
    except InputError as error:
        return Missing(f"{column}: {error.problem}")


def _fill(found: Sequence[Found], step: Callable[[list[str]], Sequence[Found]]) -> list[Found]:
    """Apply a step to the texts that are there, keeping every row in its place."""
    results = iter(step([item for item in found if isinstance(item, str)]))
    return [next(results) if isinstance(item, str) else item for item in found]


def _shuffled(structures: list[str], shuffler: random.Random) -> list[Found]:
    """Give each row the structure of another, and never one equal to its own."""
    cycle = list(dict.fromkeys(structures))
    shuffler.shuffle(cycle)
    if len(cycle) == 1:
        return [Missing("there is no other row to take a structure from.")] * len(structures)
    following = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))
    return [following[structure] for structure in structures]


def structured_inputs(task: TaskConfig) -> list[str]:
    return [column_key(name) for name in task.structured_inputs or task.inputs]


def system_message(task: TaskConfig, labels: Sequence[str], parts: Sequence[Part]) -> str:
    # A shuffled structure is announced like the real one: it is a control only if nothing else differs.
    titles = [STRUCTURES[part.kind].title + (", described in words" if part.described else "") for part in parts]
    return render(_SYSTEM, instruction=task.instruction, metric=task.metric, labels=labels, structures=titles)


def user_message(texts: Mapping[str, str], structures: Mapping[tuple[Part, str], str], *, is_chat: bool = False) -> str:
    """Each input that is not empty by name, then each structure by its part and its input's name.

    A chat's turn has no name before it.
    """
    fields = [("" if is_chat else heading(name), text) for name, text in texts.items() if text]
    for (part, name), structure in structures.items():
        fields.append((f"{heading(name)} {part.kind.upper()}{' description' if part.described else ''}", structure))
    return render(_USER, fields=fields)


def heading(name: str) -> str:
    return name.replace("_", " ").capitalize()
