"""Reading the ``grid`` section: what is varied, and what each value is called."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from srllm.core.config import as_list
from srllm.core.digest import digest
from srllm.core.errors import unknown
from srllm.runs.recipe import Recipe, RecipeFile

_SHUFFLED = "shuffled_control"
_LONGEST_LABEL = 48
_NAMED = "Give a dotted key a list, as `data.structure: [amr, pst]`, or name each setting, as `a: {train: null}`."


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
            for key in set(axis.keys) & set(other.keys):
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
