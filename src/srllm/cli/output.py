"""Where commands print: results to standard output or a file, everything else to standard error."""

import io
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO, cast

import typer

from srllm.core.atomic import atomic_file
from srllm.core.console import log, visible
from srllm.core.errors import InputError, SrllmError
from srllm.core.inputs import forget_inputs, is_input

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write the result to this file.")]
_BREAKS = str.maketrans({"\n": r"\n", "\t": r"\t"})


class _Screen(io.TextIOBase):
    """Standard output where it is a terminal. A pipe or a file gets results exactly as they are."""

    def write(self, text: str) -> int:
        sys.stdout.write(visible(text))
        return len(text)


@contextmanager
def results_to(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that is replaced only if the command finishes and has not read it."""
    if path is None:
        yield cast(TextIO, _Screen()) if sys.stdout.isatty() else sys.stdout
    else:
        _refuse_input(path)
        with atomic_file(path) as stream:
            yield stream
            _refuse_input(path)  # a command that streams has only now read everything


def _refuse_input(path: Path) -> None:
    if is_input(path):
        raise InputError("is one of this command's inputs, and -o would replace it. Name another file.", path)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], stream: TextIO, *, names: int = 1) -> None:
    """Print text as it is, never as markup and never cut. Columns after the first ``names`` are aligned right."""
    from rich.cells import cell_len

    header, *rows = ([visible(cell).translate(_BREAKS) for cell in row] for row in [header, *rows])
    widths = [max(cell_len(row[column]) for row in [header, *rows]) for column in range(len(header))]
    for row in [header, ["-" * width for width in widths], *rows]:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [cell + gaps[column] if column < names else gaps[column] + cell for column, cell in enumerate(row)]
        print("  ".join(cells).rstrip(), file=stream)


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
    forget_inputs()
    handler, level = _StandardError(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    except SrllmError as error:
        print(visible(f"error: {error}"), file=sys.stderr)
        raise SystemExit(2) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
