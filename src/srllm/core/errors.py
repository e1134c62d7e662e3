"""The errors that srllm raises, and how they name an option. The command line prints their message and exits 2."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_in_shell = False


class SrllmError(Exception):
    """Base of every error that srllm raises on purpose."""


class InputError(SrllmError):
    """A file or value cannot be used. Reads as ``path:line: problem``."""

    def __init__(self, problem: str, path: str | Path | None = None, line: int | None = None) -> None:
        self.problem, self.path, self.line = problem, path, line
        if path is not None:
            place = f"{path}: " if line is None else f"{path}:{line}: "
        else:
            place = "" if line is None else f"line {line}: "
        super().__init__(place + problem)


class RecipeError(InputError):
    """A recipe has an unknown key, a wrong value, or settings that do not go together."""


class ModelError(SrllmError):
    """A model cannot be loaded or reached, or cannot do what was asked of it."""


class BatchTooLargeError(ModelError):
    """Memory ran out in a batch, so a smaller one may fit."""


class SrllmWarning(UserWarning):
    """The category of the warnings that srllm's functions give, as when an item fails."""


@contextmanager
def in_shell() -> Iterator[None]:
    """For a command's entry: while it lasts, the messages of every thread name flags and commands."""
    global _in_shell
    before, _in_shell = _in_shell, True
    try:
        yield
    finally:
        _in_shell = before


def worded(*, shell: str, python: str) -> str:
    """The wording that suits the caller, for advice that differs by more than an option's name."""
    return shell if _in_shell else python


def option(name: str, value: object = None, *, flag: str | None = None) -> str:
    """Name an option in a message as the caller would write it: a flag in a shell, and a keyword in Python.

    ``flag`` is the whole of the shell's wording, where that is not made from ``name`` and ``value``.

    >>> option("column"), option("skip_broken", True), option("structure", "camr")
    ('`column`', '`skip_broken=True`', "`structure='camr'`")
    >>> with in_shell():
    ...     option("column"), option("skip_broken", True), option("structure", "camr")
    ('--column', '--skip-broken', '--structure camr')
    """
    if not _in_shell:
        return f"`{name}`" if value is None else f"`{name}={value!r}`"
    written = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return flag or (written if value is None or isinstance(value, bool) else f"{written} {value}")


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Word the message for a name that is not among ``choices``: the nearest one, and all of them if they are few."""
    known = sorted(choices)
    is_text = isinstance(name, str)
    message = f"unknown {kind} {name!r}." if is_text else f"the {kind} must be a name, not {type(name).__name__}."
    if is_text and (nearest := difflib.get_close_matches(str(name), known, n=1)):
        message += f" Did you mean {nearest[0]!r}?"
    if 0 < len(known) <= 30:
        message += f" Choose from: {', '.join(known)}."
    return message
