"""The items of a caller's list as text: strings, penman's objects, and what stands for a missing one."""

from numbers import Real
from typing import Any

import penman

from srllm.core.errors import InputError


def is_missing(value: Any) -> bool:
    """Whether it is ``None``, or the NaN or NA that pandas has in its place."""
    return value is None or (isinstance(value, Real) and value != value) or type(value).__name__ == "NAType"


def cell_text(value: Any, name: str) -> str:
    """The item that the caller knows as ``name``. A missing one is empty, and one that is no string is refused."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    raise InputError(f"{name} must be a string, not {type(value).__name__}.")


def graph_text(value: Any, name: str) -> str:
    """As :func:`cell_text`, but a ``penman.Graph`` or ``penman.Tree`` is written as PENMAN."""
    if not isinstance(value, penman.Graph | penman.Tree):
        return cell_text(value, name)
    try:
        return penman.encode(value) if isinstance(value, penman.Graph) else penman.format(value)
    except penman.PenmanError as error:
        raise InputError(f"{name} cannot be written as PENMAN: {error}.") from None
