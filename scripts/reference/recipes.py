"""The keys of a recipe, from the sections' fields and the ``#:`` comment above each."""

import inspect
import json
import re
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from scripts.reference.markdown import anchor, prose, table
from srllm.core.config import InputPath, Section, load_yaml
from srllm.core.registry import Registry
from srllm.data.builder import Builder
from srllm.jobs.base import Predictor
from srllm.jobs.registry import JOBS
from srllm.models.base import Decoding
from srllm.prompting.base import Strategy
from srllm.prompting.strategies import STRATEGIES
from srllm.runs.recipe import Recipe, shipped_recipes

_OPENING = """\
# Recipe keys

This page lists every key of a recipe. [Recipes and run folders](runs.md) says how a recipe is found and overridden.
Wherever a key takes a list, one value stands for a list of one. Wherever it takes paths by split, the splits are
`train`, `validation` and `test`, and one path alone is `train`. A [local model](#local-model) may be given as its
folder or Hub id alone."""
#: A study's grid is taken out before the rest is validated, so it is no field.
_GRID = [
    "`grid`",
    "mapping",
    "",
    "Makes the recipe [a study](../guides/study.md). It gives dotted keys a list of values each, and every combination "
    "is run. `shuffled_control: true` adds runs in which each row has another row's structure.",
]
#: Where the class's own name would not do as a heading.
_HEADINGS = {
    "Recipe": "Top level",
    "LocalSpec": "Local model",
    "Silver": "Silver English",
    "CamrSilver": "Silver Chinese",
    "CamrParserConfig": "CAMR parser",
    "BertScoreConfig": "BERTScore",
}
#: The sections that stand in for an abstract one, by the name that chooses each.
CHOICES: dict[type[Section], dict[str, type[Section]]] = {
    Builder: {name: job.builder for name, job in JOBS.items()},
    Predictor: {job.predictor.__name__: job.predictor for job in JOBS.values() if job.predictor},
    Strategy: dict(STRATEGIES),
}
_NAMES = {section: name for choices in CHOICES.values() for name, section in choices.items()}
_WORDS = {bool: "true or false", int: "whole number", float: "number", str: "text"}


def description(section: type[Section], key: str) -> str:
    """The comment above the field, here or in the nearest base class that has one."""
    for owner in section.__mro__:
        if issubclass(owner, Section) and (found := re.search(rf"((?: +#:.*\n)+) +{key}:", inspect.getsource(owner))):
            return prose(found[1].replace("#:", ""))
    return ""


def sections_in(kind: Any) -> list[type[Section]]:
    """The sections that a field of this type may hold."""
    if get_origin(kind) is None and inspect.isclass(kind) and issubclass(kind, Section):
        # Its subclasses differ only in their defaults.
        return [Decoding] if issubclass(kind, Decoding) else list(CHOICES.get(kind, {"": kind}).values())
    return [section for argument in get_args(kind) for section in sections_in(argument)]


def sections() -> list[type[Section]]:
    """All that a recipe can hold, the outer ones first."""
    found: list[type[Section]] = [Recipe]
    for section in found:
        for field in section.model_fields.values():
            found += [inner for inner in dict.fromkeys(sections_in(field.annotation)) if inner not in found]
    return found


def blocks() -> Iterator[str]:
    yield _OPENING
    for section in sections():
        yield f"## {_heading(section)}"
        chooser = "builder" if issubclass(section, Builder) else "name" if issubclass(section, Strategy) else None
        if chooser:
            yield f"Chosen by `{'data.builder' if chooser == 'builder' else 'eval.prompting'}: {_NAMES[section]}`."
        yield from map(prose, filter(None, inspect.cleandoc(section.__doc__ or "").split("\n\n")))
        own = inspect.get_annotations(section)  # which come before the inherited ones
        rows = [
            [f"`{key}`", _type(field.rebuild_annotation()) + _most(field), _default(field), description(section, key)]
            for key, field in sorted(section.model_fields.items(), key=lambda item: item[0] not in own)
            if key != chooser
        ]
        if rows:
            yield table(["Key", "Takes", "Default", "Meaning"], rows + [_GRID] * (section is Recipe))
    yield "## Shipped recipes"
    yield "`srllm run NAME` runs each of these. Its file in `recipes/` opens with the hardware and data that it needs."
    yield table(["Name", "Model"], [(f"`{name}`", _model(path)) for name, path in shipped_recipes().items()])


def _model(recipe: Path) -> str:
    model = load_yaml(recipe.read_text(encoding="utf-8")).get("model") or ""
    return model if isinstance(model, str) else model.get("model_name_or_path", model.get("name", ""))


def _heading(section: type[Section]) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("(Config|Spec)$", "", section.__name__))
    return _HEADINGS.get(section.__name__) or _NAMES.get(section) or words.capitalize()


def _type(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _annotated(*arguments)
    if origin in (Union, types.UnionType):
        return " or ".join(dict.fromkeys(_type(one) for one in arguments if one is not type(None)))
    if origin is Literal:
        return ", ".join(f"`{choice}`" for choice in arguments)
    if origin is list:
        return {"path": "paths"}.get(member := _type(arguments[0]), f"list of {member}")
    if origin is dict:
        key, member = map(_type, arguments)
        return f"{member} by {'split' if '`train`' in key else 'name'}" if member else "mapping"
    if inner := sections_in(kind):
        return ", ".join(f"[{_heading(one)}](#{anchor(_heading(one))})" for one in inner)
    return _WORDS.get(kind, "")


def _annotated(kind: Any, *notes: Any) -> str:
    for note in notes:
        if note is get_args(InputPath)[1]:
            return "path"
        if isinstance(names := getattr(getattr(note, "func", None), "__self__", None), Registry):
            return _type(Literal[tuple(names)])
    return _type(kind)


def _most(field: FieldInfo) -> str:
    return "".join(f", up to {note.le:,}" for note in field.metadata if hasattr(note, "le"))


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, Decoding):
        return ", ".join(f"`{key}: {own}`" for key, own in value if own != getattr(Decoding(), key))
    if isinstance(value, Section):
        value = getattr(value, "model_name_or_path", getattr(value, "name", None))
    if value in (None, [], {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"
