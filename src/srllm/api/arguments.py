"""How the Python interface, and the commands over it, read their arguments and report the items that failed."""

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, TypeVar

from srllm.core.errors import InputError, option
from srllm.core.logging import warn

Config = TypeVar("Config")
_FAILURES_NAMED = 3


def listed(values: Any, name: str) -> list[Any]:
    """The items of the argument ``name``: a list, a generator, or a column of pandas or datasets."""
    is_table = hasattr(values, "columns") or hasattr(values, "column_names")
    if is_table or isinstance(values, Mapping):
        raise InputError(f"`{name}` takes a list, and was given a whole {type(values).__name__}. Pass one column.")
    if isinstance(values, Set):
        raise InputError(f"`{name}` is a set, so results could not be matched to its items. Pass a list.")
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"`{name}` takes a list, and was given one {type(values).__name__}. Put it in a list.")
    return list(values)


def warn_of_failures(name: str, problems: Sequence[str | None], outcome: str = "failed") -> None:
    """Give one warning for the items of the argument ``name`` that have a problem, and name the first few."""
    found = [f"{name}[{index}]: {problem}" for index, problem in enumerate(problems) if problem]
    if found:
        more = " ..." if len(found) > _FAILURES_NAMED else ""
        warn(f"{len(found):,} of {len(problems):,} {name} {outcome}. {' | '.join(found[:_FAILURES_NAMED])}{more}")


def given(**settings: Any) -> dict[str, Any]:
    """The settings that are not ``None``."""
    return {key: value for key, value in settings.items() if value is not None}


def model_setting(
    model: str | os.PathLike[str] | None, server: str | None, api_key_env: str | None, concurrency: int | None
) -> Any:
    """The model as a recipe would name it, or ``None`` if the options name none."""
    if model is not None and not isinstance(model, str | os.PathLike):
        raise InputError(f"{option('model')} takes a folder or a Hub id. Save the model, and pass its folder.")
    name = None if model is None else os.fspath(model)
    if server is None:
        if api_key_env is not None or concurrency is not None:
            raise InputError(
                f"{option('api_key_env')} and {option('concurrency')} are for a server. "
                f"Add {option('server', flag='--server URL')}."
            )
        if name is not None and name.startswith(("http://", "https://")):
            raise InputError(
                f"{option('model')} is a URL. Give the URL as {option('server')}, and the model's name there as "
                f"{option('model')}."
            )
        return name
    if name is None:
        raise InputError(
            f"{option('server')} needs the name of the model there. Add {option('model', flag='--model NAME')}."
        )
    return given(server=server, name=name, api_key_env=api_key_env, concurrency=concurrency)


def from_options(section: type[Config], **settings: Any) -> Config:
    """Fill a recipe section from options, and blame a wrong value on its option."""
    from pydantic import ValidationError

    try:
        return section(**given(**settings))
    except ValidationError as error:
        first = error.errors()[0]
    cause = first.get("ctx", {}).get("error")
    key = str(getattr(cause, "key", None) or (first["loc"] or ["model"])[-1])
    problem = first["msg"].removeprefix("Value error, ").rstrip(".")
    raise InputError(f"{option({'name': 'model', 'model_name_or_path': 'model'}.get(key, key))}: {problem}.")
