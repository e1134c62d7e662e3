"""Dotted keys such as ``train.max_steps``, by which the command line and a grid change a recipe."""

from collections.abc import Mapping
from typing import Any

from srllm.core.errors import RecipeError
from srllm.core.yaml_text import load_yaml

#: The key that a section's value stands for when it is given as one word.
_NAME_KEYS = {
    "model": "model_name_or_path",
    "dataset": "path",
    "files": "train",
    "parser": "model",
    "refiner": "model",
    "agents": "model",
    "generator": "model",
    "bertscore": "model_type",
}


def is_within(key: str, section: str) -> bool:
    """Whether a dotted key is ``section`` or lies in it."""
    return f"{key}.".startswith(f"{section}.")


def read_override(override: str) -> tuple[str, Any]:
    dotted, equals, text = override.partition("=")
    if not equals or not all(dotted.split(".")):
        raise RecipeError(f"{override!r} is not key=value. Write, for example, train.max_steps=2.")
    return dotted, load_yaml(text, f"the value of {dotted}")


def set_key(values: dict[str, Any], dotted: str, value: Any) -> None:
    """A number picks an item of a list; ``None`` unsets."""
    *parents, last = _steps(values, dotted)
    node: Any = values
    for key in parents:
        slot = _slot(node, key, dotted)
        child = node[slot] if isinstance(node, list) else node.get(slot)
        if child is None and value is None and "labels" not in parents:
            return
        if isinstance(child, str):  # a model, a task or a dataset that is given by its name alone
            child = {_NAME_KEYS.get(key, "name"): child}
        node[slot] = {} if child is None or child is True else child
        node = node[slot]
    slot = _slot(node, last, dotted)
    if value is None and isinstance(node, dict) and parents[-1:] != ["labels"]:
        node.pop(slot, None)
    else:
        node[slot] = value


def _steps(values: Mapping[str, Any], dotted: str) -> list[str]:
    """A grid's own keys are dotted, and so are those of its named settings."""
    first, *rest = keys = dotted.split(".")
    if first != "grid" or not rest:
        return keys
    named = values["grid"].get(rest[0]) if isinstance(values.get("grid"), dict) else None
    if isinstance(named, dict) and rest[1:]:
        within = ".".join(rest[1:])
        label = next((str(label) for label in named if is_within(within, str(label))), within)
        return [first, rest[0], label, *filter(None, [within[len(label) + 1 :]])]
    return [first, ".".join(rest)]


def _slot(node: Any, key: str, dotted: str) -> Any:
    if isinstance(node, dict):
        return next((known for known in node if str(known) == key), key)
    if isinstance(node, list) and key.isdecimal() and len(key) < 10 and int(key) < len(node):
        return int(key)
    what = f"a list of {len(node)}, counted from 0" if isinstance(node, list) else "a single value"
    raise RecipeError(f"cannot set {dotted}: what comes before {key!r} is {what}.")
