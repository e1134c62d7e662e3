"""How the Python interface, and the commands over it, read their arguments and report the items that failed."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, TypeVar

from srllm.core.errors import InputError, option, unknown
from srllm.core.logging import warn

Config = TypeVar("Config")
ModelName: TypeAlias = str | os.PathLike[str] | None
#: An item's result, if it has one, and what went wrong, if anything did.
Outcome: TypeAlias = tuple[str | None, str | None]
_FAILURES_NAMED = 3


class ModelOptions(TypedDict, total=False):
    server: str | None
    api_key_env: str | None
    concurrency: int | None
    extra_body: Mapping[str, Any] | str | None
    max_new_tokens: int | None


class _NoTexts(list[str | None]):
    """``Dataset.map`` takes a column's type from its first batch, so a batch of failures says that it is text."""

    def __arrow_array__(self, type: Any = None) -> Any:
        import pyarrow

        return pyarrow.array(list(self), type or pyarrow.string())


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


def is_one(value: Any) -> bool:
    """Whether it is one item, as in a row of ``Dataset.map``, and no collection of them."""
    return isinstance(value, str) or not isinstance(value, Iterable)


def one_or_many(function: Callable[[list[Any]], list[Any]], values: Any, name: str) -> Any:
    """Call a function over lists on the argument ``name``. One item gives one result."""
    return function([values])[0] if is_one(values) else function(listed(values, name))


def file_path(value: Any, name: str) -> Path:
    """The argument ``name`` as a path. ``~`` is written out, as a shell and pandas would."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"`{name}` must be a path, not {type(value).__name__}.")
    return Path(os.path.expanduser(value))  # noqa: PTH111


def whole_number(value: Any, name: str) -> int:
    """The argument ``name`` as a count. pandas makes floats of a column of counts that has a gap."""
    if not (isinstance(value, Real) and float(value).is_integer() and not value < 0):
        raise InputError(f"`{name}` must be a whole number from 0 up, and is {value!r}.")
    return int(float(value))


def reported(name: str, outcomes: Sequence[Outcome]) -> list[str | None]:
    """The results, after a warning of the items that have none, and another of those that have a flaw."""
    warn_of_failures(name, [problem if result is None else None for result, problem in outcomes])
    warn_of_failures(name, [None if result is None else problem for result, problem in outcomes], "had faults")
    results = [result for result, _ in outcomes]
    return results if any(result is not None for result in results) else _NoTexts(results)


def warn_of_failures(name: str, problems: Sequence[str | None], outcome: str = "failed") -> None:
    """Give one warning for the items of the argument ``name`` that have a problem, and name the first few."""
    found = [f"{name}[{index}]: {problem}" for index, problem in enumerate(problems) if problem]
    if found:
        more = " ..." if len(found) > _FAILURES_NAMED else ""
        warn(f"{len(found):,} of {len(problems):,} {name} {outcome}. {' | '.join(found[:_FAILURES_NAMED])}{more}")


def given(**settings: Any) -> dict[str, Any]:
    """The settings that are not ``None``."""
    return {key: value for key, value in settings.items() if value is not None}


def check_keywords(options: Mapping[str, Any], known: type) -> None:
    """``known`` is the ``TypedDict`` of a function's options."""
    for name in options:
        if name not in known.__annotations__:
            raise InputError(unknown("option", name, known.__annotations__))


def model_section(model: ModelName, options: ModelOptions) -> dict[str, Any]:
    """The ``model`` and ``decoding`` of a recipe section. There is no ``model`` if the options name none."""
    setting = model_setting(
        model, options.get("server"), options.get("api_key_env"), options.get("concurrency"), options.get("extra_body")
    )
    return given(model=setting, decoding=given(max_new_tokens=options.get("max_new_tokens")))


def model_setting(
    model: ModelName, server: str | None, api_key_env: str | None, concurrency: int | None, extra_body: Any = None
) -> Any:
    """The model as a recipe would name it, or ``None`` if the options name none."""
    if model is not None and not isinstance(model, str | os.PathLike):
        raise InputError(f"{option('model')} takes a folder or a Hub id. Save the model, and pass its folder.")
    name = None if model is None else os.fspath(model)
    if server is None:
        if idle := list(given(api_key_env=api_key_env, concurrency=concurrency, extra_body=extra_body)):
            raise InputError(f"{option(idle[0])} is for a server. Add {option('server', flag='--server URL')}.")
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
    return given(server=server, name=name, api_key_env=api_key_env, concurrency=concurrency, extra_body=extra_body)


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
