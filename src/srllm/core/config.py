"""The base class of every section of a recipe."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

from srllm.core.errors import InputError, unknown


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
