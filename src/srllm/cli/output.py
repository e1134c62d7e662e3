"""Where commands print: results to standard output or a file, everything else to standard error."""

import io
import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TextIO, cast

import typer

from srllm.core.errors import InputError, SrllmError, in_shell
from srllm.core.logging import log, one_call, visible, warn
from srllm.core.reading import is_input, tracking_inputs
from srllm.core.templates import as_text
from srllm.core.writing import atomic_file
from srllm.runs.report.tables import Table

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write the result to this file.")]
_BREAKS = str.maketrans({"\n": r"\n", "\t": r"\t"})
_LATEX = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}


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
    handler, level = _StandardError(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with tracking_inputs(), in_shell(), one_call():
            yield
    except SrllmError as error:
        print(visible(f"error: {error}"), file=sys.stderr)
        raise SystemExit(2) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


@dataclass
class Failures:
    """Names the line of each failure, and counts them."""

    path: str | Path
    count: int = 0

    def add(self, line: int, problem: str) -> None:
        self.count += 1
        warn(f"{self.path}:{line}: {problem}")


_LATEX |= {"<": "textless", ">": "textgreater", "|": "textbar"}


def _write_text(tables: Sequence[Table], notes: Sequence[str], stream: TextIO) -> None:
    for number, table in enumerate(tables):
        print("\n" * bool(number) + table.caption, end="\n\n", file=stream)
        header, *rows = ([_one_line(cell) for cell in row] for row in [table.header, *table.rows])
        print_table(header, rows, stream, names=table.names)
    if notes:
        print("", *notes, sep="\n", file=stream)


def _write_markdown(tables: Sequence[Table], notes: Sequence[str], stream: TextIO) -> None:
    blocks = []
    for table in tables:
        header, *rows = (f"| {' | '.join(map(as_text, row))} |" for row in [table.header, *table.rows])
        rule = "|" + "---|" * table.names + "--:|" * (len(table.header) - table.names)
        blocks += [as_text(table.caption), "\n".join([header, rule, *rows])]
    print(*blocks, *map(as_text, notes), sep="\n\n", file=stream)


def _write_latex(tables: Sequence[Table], notes: Sequence[str], stream: TextIO) -> None:
    print(r"% Needs \usepackage{booktabs}", file=stream)
    for number, table in enumerate(tables):
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [table.header, *table.rows])
        columns = "l" * table.names + "r" * (len(table.header) - table.names)
        caption = _latex(" ".join([f"{table.caption}.", *([] if number else notes)]))
        body = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        lines = [r"\begin{table*}", r"\centering", r"\small", *body, r"\end{tabular}", rf"\caption{{{caption}}}"]
        print(*lines, r"\end{table*}", sep="\n", file=stream)


WRITERS = {"text": _write_text, "markdown": _write_markdown, "latex": _write_latex}


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _latex(text: str) -> str:
    return re.sub(
        r"[\\~^<>|&%$#_{}]",
        lambda sign: rf"\{_LATEX[sign[0]]}{{}}" if sign[0] in _LATEX else rf"\{sign[0]}",
        _one_line(text),
    )
