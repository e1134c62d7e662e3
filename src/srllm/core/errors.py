"""The errors that srllm raises. The command line prints their message and exits 2."""

import difflib
from collections.abc import Iterable
from pathlib import Path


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


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """Word the message for a name that is not among ``choices``: the nearest one, and all of them if they are few."""
    known = sorted(choices)
    message = f"unknown {kind} {name!r}."
    if nearest := difflib.get_close_matches(name, known, n=1):
        message += f" Did you mean {nearest[0]!r}?"
    if 0 < len(known) <= 30:
        message += f" Choose from: {', '.join(known)}."
    return message
