"""Getting the structures that rows need: from their columns, from a parser, or from another row."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from srllm.core.errors import InputError, unknown
from srllm.core.logging import progress
from srllm.core.tables import column_key
from srllm.data.conditions import Part, parts_of
from srllm.data.dataset import PLAIN
from srllm.jobs.gen_sr.wording import Slot
from srllm.parsing.parser import BY_SPACY, Parser
from srllm.parsing.refiner import Refiner
from srllm.structures.registry import STRUCTURES
from srllm.tasks.config import TaskConfig
from srllm.tasks.loading import Example, Need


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
        if part.kind not in STRUCTURES:
            own = f"Add that column, or one called {part.kind!r}, if the structure is your own."
            return part.columns(name), f"{own} Otherwise it is an {unknown('structure', part.kind, STRUCTURES)}"
        parser = "spacy or a chat model" if part.kind in BY_SPACY else "a chat model"
        advice = f"Add the column, rename one under the task's `columns`, or set `data.parser` to {parser}."
        return part.columns(name), None if part.kind in self.parsers else advice

    def can_give(self, part: Part, name: str, example: Example) -> bool:
        if not _is_wanted(name, example):
            return True
        return part.kind in self.parsers or any(example.cells.get(column) for column in part.columns(name))

    def for_rows(
        self, slots: Sequence[Slot], examples: Sequence[Example], shuffler: random.Random
    ) -> Iterator[dict[Slot, str] | Missing]:
        """Each example's structures, or why it falls back to plain text."""
        found = {
            (part, name): iter(self._give(part, name, [one for one in examples if _is_wanted(name, one)], shuffler))
            for part, name in slots
        }
        for example in examples:
            items = {slot: next(given) for slot, given in found.items() if _is_wanted(slot[1], example)}
            missing = [item for item in items.values() if isinstance(item, Missing)]
            if found and not items:
                missing = [Missing("every input that gets a structure is empty.")]
            yield missing[0] if missing else {slot: item for slot, item in items.items() if isinstance(item, str)}

    def _give(self, part: Part, name: str, examples: Sequence[Example], shuffler: random.Random) -> list[Found]:
        ready = [example.cells.get(part.column(name), "") if part.described else "" for example in examples]
        made = self._structures(part, name, [one for one, text in zip(examples, ready, strict=True) if not text])
        if part.described:
            made = _fill(made, lambda structures: self._describe(part.kind, structures))
        rest = iter(made)
        found = [text or next(rest) for text in ready]
        return _fill(found, lambda structures: _shuffled(structures, shuffler)) if part.shuffled else found

    def _structures(self, part: Part, name: str, examples: Sequence[Example]) -> list[Found]:
        kind, column = part.kind, part.columns(name)[0]
        cells = [example.cells.get(column) for example in examples]
        lacking = [example for example, cell in zip(examples, cells, strict=True) if not cell]
        if kind in self.parsers:
            parsed = iter(self._parse(kind, [example.cells[name] for example in lacking]))
        else:
            parsed = iter([Missing(f"{column} is empty.")] * len(lacking))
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


def _is_wanted(name: str, example: Example) -> bool:
    """An optional input that is empty needs no structure."""
    return not name or bool(example.cells[name])


def _validated(kind: str, cell: str, column: str) -> Found:
    try:
        return STRUCTURES[kind].normalise(cell) if kind in STRUCTURES else cell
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


def slots_of(task: TaskConfig, condition: str, of_whole_row: Collection[str]) -> list[Slot]:
    """What a condition's prompts carry. The kinds ``of_whole_row`` stand once, and not once for each input."""
    parts = [] if condition == PLAIN else parts_of(condition)
    return [(part, name) for part in parts for name in ([""] if part.kind in of_whole_row else structured_inputs(task))]
