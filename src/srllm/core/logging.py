"""Progress and warnings, from the main process only.

A command sends both to standard error. A function of the Python interface gives its warnings through ``warnings``,
and its other messages through the logger ``srllm``.
"""

import functools
import logging
import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

from srllm.core import distributed
from srllm.core.errors import SrllmWarning
from srllm.core.package import PACKAGE

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

log = logging.getLogger("srllm")
_SECONDS_BETWEEN_LINES = 20
_SECONDS_BETWEEN_DETAILS = 60
#: Control codes but the tab and the newline, halves of surrogate pairs, and marks that reorder the text after them.
_UNSHOWN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass
class _Call:
    """One command, or one call of the Python interface."""

    #: The file, the line and the module from which Python made the call.
    place: tuple[str, int, str] | None
    warned: set[str] = field(default_factory=set)


_call: ContextVar[_Call | None] = ContextVar("call", default=None)
_outside_any_call = _Call(None)
#: Under a heading, the time at which a line was last shown.
_shown_at: ContextVar[float | None] = ContextVar("shown_at", default=None)


@contextmanager
def one_call(place: tuple[str, int, str] | None = None) -> Iterator[None]:
    """The span in which a ``once`` warning is given once. Within another such span, it is part of that one."""
    token = _call.set(_call.get() or _Call(place))
    try:
        yield
    finally:
        _call.reset(token)


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a function or method of the Python interface. Its warnings then point at the line that called it."""

    @functools.wraps(function)
    def called(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.startswith(f"{PACKAGE}{os.sep}"):
            frame = frame.f_back
        with one_call((frame.f_code.co_filename, frame.f_lineno, frame.f_globals.get("__name__", ""))):
            return function(*arguments, **keywords)

    return called


def visible(text: str) -> str:
    """The text with an escape, as Python writes one, for each character that a screen would obey and not show."""
    return _UNSHOWN.sub(lambda code: ascii(code[0])[1:-1], text)


def is_main_process() -> bool:
    return distributed.rank() == 0


def inform(message: str) -> None:
    shown_at = _shown_at.get()
    is_due = shown_at is None or time.monotonic() - shown_at >= _SECONDS_BETWEEN_DETAILS
    if is_due and shown_at is not None:
        _shown_at.set(time.monotonic())
    if is_main_process():
        log.log(logging.INFO if is_due else logging.DEBUG, "%s", message)


@contextmanager
def under_heading(heading: str) -> Iterator[None]:
    """Show one line for a piece of work, and one of its own messages a minute. The rest are logged at ``DEBUG``."""
    inform(heading)
    token = _shown_at.set(time.monotonic())
    try:
        yield
    finally:
        _shown_at.reset(token)


def warn(message: str, *, once: bool = False) -> None:
    """``once`` is once in each command, or in each call from Python."""
    call = _call.get() or _outside_any_call
    if not is_main_process() or (once and message in call.warned):
        return
    if once:
        call.warned.add(message)
    if call.place is None:
        log.warning("warning: %s", message)
    else:
        # With no registry, Python does not hide the warning when the same line is run again.
        warnings.warn_explicit(visible(message), SrllmWarning, *call.place)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each number of items done.

    A terminal or a notebook shows a bar while the work lasts; a log gets a line now and then.
    """
    if bar := _kind_of_bar():
        with bar(label, total) as advance:
            yield advance
        return
    done, shown_at = 0, time.monotonic()

    def report(count: int) -> None:
        nonlocal done, shown_at
        done += count
        if time.monotonic() - shown_at > _SECONDS_BETWEEN_LINES:
            shown_at = time.monotonic()
            inform(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))

    yield report


def _kind_of_bar() -> Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]] | None:
    """A Python caller turns bars off by setting the logger's level above ``INFO``."""
    if not is_main_process():
        return None
    if (_call.get() or _outside_any_call).place is None:
        return _bar if sys.stderr.isatty() and log.isEnabledFor(logging.INFO) else None
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return _python_bar if is_watched and log.level <= logging.INFO else None


@contextmanager
def _python_bar(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """The bar that datasets and transformers show. It waits a second, so the calls of a ``Dataset.map`` show none."""
    from tqdm.auto import tqdm

    with tqdm(desc=visible(label), total=total, leave=False, delay=1) as bar:
        yield bar.update


@functools.cache
def _terminal() -> Any:
    """Bars that are shown at the same time must share one console."""
    from rich.console import Console

    return Console(stderr=True)


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, console=_terminal(), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(visible(label), total=total)
        yield lambda count: bar.advance(task, count)
