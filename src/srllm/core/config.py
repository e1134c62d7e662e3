"""The sections of a recipe, and how YAML, paths and Hub ids are read into them.

``yes``, ``no`` and ``007`` are text, ``1e-4`` is a number, and a repeated key is an error.
"""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

from srllm.core.errors import InputError, RecipeError, unknown
from srllm.core.reading import FENCE

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*(_[0-9]{3})*)",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}
_MOST_VALUES = 200_000
_DEEPEST = 30
#: What is hard to see, on the line of a fault or the one above it.
_SLIPS = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "Replace the no-break space with a plain one.",
    "：": "Write a plain colon and a space after a key.",
    FENCE: "Delete the code fence.",
}
_PART = r"(?![^/@]*(?:--|\.\.))\w(?:[\w.-]{0,94}\w)?"
_REPO = re.compile(f"{_PART}/{_PART}", re.ASCII)
# Early models and datasets have no owner.
_PINNED = re.compile(rf"((?:{_PART}/)?{_PART})@(\S*)", re.ASCII)
_SECRET_KEY = re.compile(r"token|(?:\w+_)?(?:(?:auth|hub|access|hf)_token|api_key|secret|password)", re.IGNORECASE)


def is_secret(key: Any, value: Any) -> bool:
    """Whether a setting, by its name, holds a credential."""
    return isinstance(value, str) and bool(_SECRET_KEY.fullmatch(str(key)))


def without_secrets(value: Any) -> Any:
    """A copy of some settings without their credentials, however deep those stand."""
    if isinstance(value, dict):
        return {key: without_secrets(member) for key, member in value.items() if not is_secret(key, member)}
    return [without_secrets(member) for member in value] if isinstance(value, list) else value


class SettingError(ValueError):
    """Raised by a section's validator to blame one of its keys."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


class Section(BaseModel):
    """Immutable settings that refuse unknown keys. A validator reports a wrong value by raising ``ValueError``."""

    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=(), coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, dict):
            for key in values:
                if key not in cls.model_fields:
                    raise SettingError(str(key), unknown("key", str(key), cls.model_fields))
        return values


def as_list(value: Any) -> Any:
    """Let one value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def home_path(path: str | Path) -> Path:
    """With ``~`` written out. ``~name`` stays as it is if there is no such user, where pathlib would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _locate(path: Any, info: ValidationInfo) -> Any:
    if not isinstance(path, str | Path):
        return path
    located = home_path(os.path.expandvars(path))
    beside = (info.context or {}).get("recipe_folder")
    if beside is not None and not _matches(located) and _matches(beside / located):
        located = beside / located
    return str(located.absolute())


def _matches(pattern: Path) -> bool:
    return os.path.lexists(pattern) or bool(expand(str(pattern)))


def expand(pattern: str) -> list[Path]:
    """The files that a path or a glob names, in order."""
    path = Path(pattern).absolute()
    if os.path.isfile(path):  # noqa: PTH113 - pathlib raises for a name that is too long
        return [path]
    if not any(sign in pattern for sign in "*?["):
        return []
    try:
        return sorted(file for file in Path(path.anchor).glob(str(path.relative_to(path.anchor))) if file.is_file())
    except (ValueError, OSError) as error:
        raise InputError(f"is not a pattern of files ({error}). Mend it.", pattern) from None


#: An input path or glob, with ``~`` and ``$VARIABLES``: looked for in the working folder, then beside the recipe.
InputPath = Annotated[str, BeforeValidator(_locate)]
InputPaths = Annotated[list[InputPath], BeforeValidator(as_list)]


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases can make a short text endless, so it is measured with each of them written out."""
        waiting, count = [(node, 1)], 1
        while waiting:
            part, depth = waiting.pop()
            members = _members(part)
            count += len(members)
            if count > _MOST_VALUES or depth > _DEEPEST:
                problem = f"it has over {_MOST_VALUES:,} values or {_DEEPEST} levels, or an alias within its own anchor"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=part.start_mark)
            waiting += [(member, depth + 1) for member in members]
        return super().construct_document(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if node.tag.removeprefix(_TAG) not in (*_SCALARS, "str", "seq", "map"):
            problem = f"the tag {node.tag.replace(_TAG, '!!')} is not read. Remove it, or put the value in quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        try:
            value = super().construct_object(node, deep)
            if isinstance(value, str) and b"\0" in value.encode():
                raise ValueError
        except (ValueError, LookupError):
            problem = "a value does not fit its tag, is too long a number, or has an escape that is not text"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None
        return value

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} stands twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _members(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [member for pair in node.value for member in pair]
    return node.value if isinstance(node, yaml.SequenceNode) else []


class _Dumper(yaml.SafeDumper):
    """Quotes any text that either version of YAML would read as something else."""


_Loader.yaml_implicit_resolvers = {}


for _kind, _pattern in _SCALARS.items():
    for _class in (_Loader, _Dumper):
        _class.add_implicit_resolver(_TAG + _kind, re.compile(f"(?:{_pattern})$"), None)


def load_yaml(text: str, path: str | Path | None = None) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        near = "".join(text.split("\n")[max(line - 2, 0) : line]) if line else ""
        advice = next((f" {fix}" for sign, fix in _SLIPS.items() if sign in near), "")
        raise RecipeError(f"is not valid YAML: {error.problem}.{advice}", path, line) from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise RecipeError(f"is not valid YAML: {error}", path) from None


def dump_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def line_of(text: str, keys: list[str | int]) -> int | None:
    """The line of the deepest of the nested ``keys`` that the document has."""
    node, line = yaml.compose(text, _Loader), None
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            found = [(name, value) for name, value in node.value if name.value == str(key)]
        elif isinstance(node, yaml.SequenceNode) and isinstance(key, int):
            found = [(item, item) for item in node.value[key : key + 1]]
        else:
            found = []
        if not found:
            break
        line, node = found[0][0].start_mark.line + 1, found[0][1]
    return line


def is_repo_id(name: str) -> bool:
    return bool(_REPO.fullmatch(name)) and not name.endswith(".git")


def split_revision(name: str, revision: str | None = None) -> tuple[str, str | None]:
    """The id and its revision, which may also be given apart. A folder keeps its name, ``@`` or not.

    Raises ``ValueError``, as a section's validator does.
    """
    pinned = _PINNED.fullmatch(name)
    if not pinned or Path(name).is_dir():
        return name, revision
    if not pinned[2]:
        raise ValueError(f"{name} has nothing after the @. Add a branch, a tag or a commit, or remove the @.")
    if revision not in (None, pinned[2]):
        raise ValueError(f"{name} is also given the revision {revision!r}. Keep one of the two.")
    return pinned[1], pinned[2]
