"""Progress and warnings. All of it goes to standard error, and only from the main process."""

import functools
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from srllm.core import distributed

log = logging.getLogger("srllm")
_warned: set[str] = set()
_SECONDS_BETWEEN_LINES = 20
#: Control codes but the tab and the newline, halves of surrogate pairs, and marks that reorder the text after them.
_UNSHOWN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """The text with an escape, as Python writes one, for each character that a screen would obey and not show."""
    return _UNSHOWN.sub(lambda code: ascii(code[0])[1:-1], text)


def is_main_process() -> bool:
    return distributed.rank() == 0


def inform(message: str) -> None:
    if is_main_process():
        log.info("%s", message)


def warn(message: str, *, once: bool = False) -> None:
    if not is_main_process() or (once and message in _warned):
        return
    if once:
        _warned.add(message)
    log.warning("warning: %s", message)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each number of items done.

    A terminal shows a bar while the work lasts; a log gets a line now and then.
    """
    if sys.stderr.isatty() and is_main_process() and log.isEnabledFor(logging.INFO):
        with _bar(label, total) as advance:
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
