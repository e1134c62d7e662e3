"""Where commands print: results to standard output or a file, everything else to standard error."""

import errno
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TextIO, cast

import typer

from srllm.api.printing import print_table as print_table
from srllm.core.errors import InputError, SrllmError, in_shell
from srllm.core.logging import log, one_call, visible, warn
from srllm.core.reading import is_input, tracking_inputs
from srllm.core.writing import atomic_file
from srllm.structures.items import UNANSWERED

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file instead of standard output.")]


class _StandardOutput(io.TextIOBase):
    """A terminal is shown control codes as escapes. A pipe or a file gets results exactly as they are."""

    def __init__(self) -> None:
        self._is_screen = sys.stdout.isatty()

    def write(self, text: str) -> int:
        with _writing_standard_output():
            sys.stdout.write(visible(text) if self._is_screen else text)
        return len(text)


@contextmanager
def _writing_standard_output() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # What is still buffered would fail again, with a traceback, as Python exits.
        with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # the reader, such as `head`, has all that it wants
            raise SystemExit(1) from None
        raise InputError(f"cannot be written: {error.strerror or error}.", "standard output") from None


def _flush() -> None:
    with _writing_standard_output():
        sys.stdout.flush()


@contextmanager
def results_to(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that is replaced only if the command finishes and has not read it."""
    if path is None:
        yield cast(TextIO, _StandardOutput())
        _flush()  # before the command says that it is done
    else:
        _refuse_input(path)
        with atomic_file(path) as stream:
            yield stream
            _refuse_input(path)  # a command that streams has only now read everything


def warn_if_named_as_table(path: Path | None, written: str) -> None:
    """For a command that writes no table, whatever its file is called."""
    if path and {".csv", ".tsv", ".xlsx", ".parquet"}.intersection(map(str.lower, path.suffixes)):
        warn(f"{path} is named like a table, but gets {written}.")


def _refuse_input(path: Path) -> None:
    if is_input(path):
        raise InputError("is one of this command's inputs, and -o would replace it. Name another file.", path)


class _StandardError(logging.Handler):
    """Looks the stream up each time, because a progress bar replaces it in order to print above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(visible(self.format(record)), file=sys.stderr)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Show progress on standard error, and turn srllm's errors into one message and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # peft imports bitsandbytes, which then asks for an optional kernel even of those who quantize nothing.
    logging.getLogger("bitsandbytes.backends.cpu").setLevel(logging.ERROR)
    handler, level = _StandardError(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with tracking_inputs(), in_shell(), one_call():
            try:
                yield
            finally:
                _flush()
    except SrllmError as error:
        print(visible(f"error: {error}"), file=sys.stderr)
        raise SystemExit(2) from None
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        # A library was writing, as typer does for --help.
        print(visible(f"error: cannot write {error.filename or 'the output'}: {error.strerror}."), file=sys.stderr)
        raise SystemExit(2) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


@dataclass
class Failures:
    """Names the line of each failure, and counts them."""

    path: str | Path
    count: int = 0
    first: str = ""
    #: The line and the server's message, for each request that a server failed.
    unanswered: list[tuple[int, str]] = field(default_factory=list)

    def add(self, line: int, problem: str) -> None:
        self.count += 1
        if UNANSWERED in problem:
            self.unanswered.append((line, problem.partition(UNANSWERED)[2]))
        self.first = self.first or problem
        warn(f"{self.path}:{line}: {problem}")

    def require_a_result(self, total: int) -> None:
        """Call it within ``results_to``, so that an earlier output file is not replaced by one of failures."""
        if self.count >= total:
            raise InputError(f"every row failed ({total:,} of {total:,}). The first: {self.first}", self.path)


class _UntilUnanswered(io.TextIOBase):
    def __init__(self, stream: TextIO, failures: Failures) -> None:
        self._stream, self._failures = stream, failures

    def write(self, text: str) -> int:
        return len(text) if self._failures.unanswered else self._stream.write(text)


@contextmanager
def answered_lines_to(path: Path | None, failures: Failures, advice: str = "") -> Iterator[TextIO]:
    """As :func:`results_to`, for plain text, in which no mark could keep a row that a server failed from being scored.

    Standard output ends before the first such row among the ``failures``, and a file is not written at all.
    """
    with results_to(path) as stream:
        yield cast(TextIO, _UntilUnanswered(stream, failures))
        if failures.unanswered:
            line, message = failures.unanswered[0]
            loss = "nothing is written" if path else "the output ends before this row"
            problem = f"{loss}, as a server gave no answer for {len(failures.unanswered):,} row(s)"
            fix = f"Once it can answer them, run this again, which asks only for those. {advice}".strip()
            raise InputError(f"{problem}: {message.rstrip('.')}. {fix}", failures.path, line)
