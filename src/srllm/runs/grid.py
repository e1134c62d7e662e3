"""A recipe's ``grid`` as its cells, each an ordinary recipe, with the controls that they need."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from srllm.core.config import as_list, home_path
from srllm.core.errors import RecipeError, unknown
from srllm.core.reading import digest
from srllm.data.conditions import shuffled_name
from srllm.data.dataset import PLAIN
from srllm.runs.recipe import Overrides, Recipe, RecipeFile, RecipeSource, is_within, read_recipe, set_key
from srllm.runs.systems import PARSING, structures_of

_SHUFFLED = "shuffled_control"
_LONGEST_LABEL = 48
_NAMED = "Give a dotted key a list, as `data.structure: [amr, pst]`, or name each setting, as `a: {train: null}`."
_STRUCTURE, _CONDITIONS = "data.structure", "eval.conditions"
#: Keys that mean nothing to a run without structures.
_STRUCTURAL = (_STRUCTURE, "data.sr_ratio", *(f"data.{key}" for key in PARSING), _CONDITIONS)
_PACKING = ("packing", "eval_packing")
_LONGEST_NAME = 255


@dataclass(frozen=True)
class Axis:
    """One thing that a grid varies: a dotted key, or several that go together."""

    name: str
    #: By each value's name, the dotted keys that it sets.
    values: dict[str, dict[str, Any]]

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for settings in self.values.values() for key in settings))


def read_grid(file: RecipeFile) -> tuple[list[Axis], bool]:
    """The axes, and whether shuffled controls are asked for."""
    grid = file.values["grid"]
    if not isinstance(grid, dict):
        raise file.error(["grid"], f"should be a mapping of keys to values. {_NAMED}")
    if not isinstance(shuffles := grid.get(_SHUFFLED, False), bool):
        raise file.error(["grid", _SHUFFLED], "should be true or false.")
    axes = [_axis(file, str(name), given) for name, given in grid.items() if name != _SHUFFLED]
    # A key that the command line sets keeps its place in the cells' names, so that its finished cells are found.
    pinned = dict(file.overrides)
    axes = [
        _axis(file, axis.name, [pinned[axis.name]]) if axis.keys == [axis.name] and axis.name in pinned else axis
        for axis in axes
    ]
    for later, axis in enumerate(axes, 1):
        for other in axes[later:]:
            if key := min(set(axis.keys) & set(other.keys), default=None):
                raise file.error(["grid", other.name], f"sets {key}, and so does {axis.name}. Vary it in one place.")
    return axes, shuffles


def _axis(file: RecipeFile, name: str, given: Any) -> Axis:
    if not isinstance(given, dict):
        values = [(_label(value), {name: value}) for value in as_list(given)]
    elif all(isinstance(settings, dict) for settings in given.values()):
        values = [(str(label), {str(key): one[key] for key in one}) for label, one in given.items()]
    else:
        raise file.error(["grid", name], f"is neither a list of values nor named settings. {_NAMED}")
    if not values or given is None:
        raise file.error(["grid", name], "has no values. Give it some, or remove it.")
    folded = [re.sub(r"[^\w.+-]+", "_", label).casefold() for label, _ in values]
    for (label, _), slug in zip(values, folded, strict=True):
        if folded.count(slug) > 1:
            raise file.error(["grid", name], f"has {label} twice, or two values that would name one folder.")
    axis = Axis(name, dict(values))
    for key in axis.keys:
        section = key.partition(".")[0]
        if section == "output_dir":
            raise file.error(["grid", name], "cannot vary output_dir: each cell gets a folder within it.")
        if section not in Recipe.model_fields or not all(key.split(".")):
            raise file.error(["grid", name], unknown("key", key, [*Recipe.model_fields, _SHUFFLED]))
    return axis


def _label(value: Any) -> str:
    """It depends on the value alone, so a cell keeps its name when the grid grows."""
    text = ",".join(_words(value))
    if isinstance(value, dict):
        text = str(value.get("name") or value.get("model_name_or_path") or text)
    elif len(text) <= _LONGEST_LABEL:
        return text
    return f"{text[-_LONGEST_LABEL:]}-{digest(value)[:6]}"


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _words(member)
    else:
        yield "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Cell:
    #: Its folder's name.
    name: str
    #: By axis, the name of its value. A control lacks the axes that cannot change it.
    labels: dict[str, str]
    recipe: Recipe


@dataclass(frozen=True)
class Study:
    folder: Path
    cells: list[Cell]


def load_plan(source: RecipeSource, overrides: Overrides = ()) -> Recipe | Study:
    """A recipe, or a study if it has a ``grid``. Every cell is validated."""
    file = read_recipe(source, overrides)
    if file.values.get("grid") is None:
        return file.validate(file.values)
    if file.values.get("hub") is not None:
        raise file.error(["hub"], "would push every cell to one repo. Remove it, and `srllm push` the cell to keep.")
    axes, shuffles = read_grid(file)
    cells: list[Cell] = []
    for choice in itertools.product(*(axis.values for axis in axes)):
        labels = {axis.name: label for axis, label in zip(axes, choice, strict=True)}
        values = _values(file, axes, labels)
        cell = _cell(file, axes, labels, values)
        if cell.recipe.job.compares_structures and not structures_of(cell.recipe):
            cell = _plain_cell(file, axes, cell, deepcopy(values))  # so that it is the others' control, not its twin
        cells += [*_text_control(file, axes, cell, values), cell]
        if shuffles:
            cells += _shuffled_control(file, axes, cell, values)
    return Study(home_path(str(file.values["output_dir"])), _distinct(cells))


def _values(file: RecipeFile, axes: Sequence[Axis], labels: Mapping[str, str]) -> dict[str, Any]:
    values = deepcopy({key: value for key, value in file.values.items() if key != "grid"})
    settings = [setting for axis in axes for setting in axis.values[labels[axis.name]].items()]
    # A whole section is set before a key within it, and a section that is removed stays so.
    for key, value in sorted(settings, key=lambda setting: (setting[1] is None, setting[0].count("."))):
        try:
            set_key(values, key, deepcopy(value))
        except RecipeError as error:
            raise file.error(["grid", key], error.problem) from None
    for key, value in file.overrides:  # the command line has the last word
        varied = [new for name, new in settings if is_within(key, name) or (value is None and is_within(name, key))]
        if varied and (None not in varied or key in dict(settings)):
            set_key(values, key, deepcopy(value))
    return values


def _cell(file: RecipeFile, axes: Sequence[Axis], labels: dict[str, str], values: dict[str, Any]) -> Cell:
    varied = {key: axis.name for axis in axes if axis.name in labels for key in axis.values.get(labels[axis.name], ())}
    recipe = file.validate(values, varied, f"in the cell {_name(labels)}")
    if recipe.job.compares_structures:  # its structure always comes first, so that a control's name is like its own
        labels = {_STRUCTURE: ",".join(structures_of(recipe)) or PLAIN} | _without_structure(labels)
    if len((name := _name(labels)).encode()) > _LONGEST_NAME:
        raise RecipeError(f"grid: {name} is too long for a folder's name. Give the values shorter names.", file.path)
    if key := next(iter(_packing(recipe)), None):
        problem = "packed rows with structures fill more steps than the text-only control's. Remove it from a study."
        raise file.error(["grid", varied[key]] if key in varied else [*key.split(".")], problem)
    return Cell(name, labels, recipe.model_copy(update={"output_dir": str(Path(recipe.output_dir, name))}))


def _packing(recipe: Recipe) -> list[str]:
    """The keys that pack Gen-SR rows. A corpus for pretraining has no control whose steps it must match."""
    sections = {"train": recipe.train or {}, "pretrain": {} if _has_corpus(recipe) else recipe.pretrain or {}}
    keys = [f"{name}.{key}" for name, section in sections.items() for key in _PACKING if section.get(key)]
    return keys if recipe.job.compares_structures else []


def _has_corpus(recipe: Recipe) -> bool:
    return bool((recipe.pretrain or {}).get("files"))


def _name(labels: Mapping[str, str]) -> str:
    parts = [f"{axis.rpartition('.')[2]}={label}" for axis, label in labels.items()]
    return re.sub(r"[^\w.,=+-]+", "_", ",".join(parts)) or "all"


def _without_structure(labels: Mapping[str, str]) -> dict[str, str]:
    return {axis: label for axis, label in labels.items() if axis != _STRUCTURE}


def _text_control(file: RecipeFile, axes: Sequence[Axis], cell: Cell, values: dict[str, Any]) -> Iterator[Cell]:
    recipe = cell.recipe
    is_its_own = not recipe.trains and PLAIN in (recipe.eval.conditions or [PLAIN])
    if recipe.job.compares_structures and (structures_of(recipe) or _has_corpus(recipe)) and not is_its_own:
        plain = deepcopy(values)
        if _has_corpus(recipe):
            set_key(plain, "pretrain", None)
        if recipe.eval.prompting.needs_structure:
            set_key(plain, "eval.prompting", None)
        control = _plain_cell(file, axes, cell, plain)
        if _has_corpus(recipe):  # a cell without structures, which does pretrain, would have the same name
            control = _cell(file, axes, control.labels | {"pretrain": "none"}, plain)
        yield control


def _plain_cell(file: RecipeFile, axes: Sequence[Axis], cell: Cell, values: dict[str, Any]) -> Cell:
    """Without the keys and axes that only structures need. They are removed from ``values``."""
    for key in _STRUCTURAL:
        set_key(values, key, None)
    kept = [axis.name for axis in axes if not _is_structural(axis)]
    return _cell(file, axes, {name: cell.labels[name] for name in kept}, values)


def _is_structural(axis: Axis) -> bool:
    return all(any(is_within(key, section) for section in _STRUCTURAL) for key in axis.keys)


def _shuffled_control(file: RecipeFile, axes: Sequence[Axis], cell: Cell, values: dict[str, Any]) -> Iterator[Cell]:
    structures = list(structures_of(cell.recipe))
    if (names := list(map(shuffled_name, structures))) != structures:
        shuffled = deepcopy(values)
        set_key(shuffled, _STRUCTURE, names)
        if conditions := cell.recipe.eval.conditions:
            set_key(shuffled, _CONDITIONS, [name if name == PLAIN else shuffled_name(name) for name in conditions])
        yield _cell(file, axes, _without_structure(cell.labels), shuffled)


def _distinct(cells: list[Cell]) -> list[Cell]:
    """Cells with the very same recipe are one. Those that differ and still do the same work share it as they run."""
    first: dict[str, Cell] = {}
    for cell in cells:
        first.setdefault(json.dumps(cell.recipe.model_dump(mode="json", exclude={"output_dir"}), sort_keys=True), cell)
    names = [cell.name for cell in first.values()]
    for name in names:
        if names.count(name) > 1:
            raise RecipeError(f"grid: two cells would be called {name}. Give their values names of their own.")
    return list(first.values())
