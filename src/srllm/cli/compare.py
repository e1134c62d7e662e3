"""``srllm compare``, and a comparison in each format."""

import csv
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO, TypeAlias

import typer

from srllm.api import comparing
from srllm.api.comparing import comparison_tables, long_table
from srllm.api.printing import WRITERS
from srllm.cli.output import Output, results_to
from srllm.core.logging import warn
from srllm.core.writing import FORMAT

TableFormat: TypeAlias = Literal["text", "markdown", "latex", "csv", "json", "html"]
_Record: TypeAlias = Mapping[str, Any]


def write_comparison(comparison: _Record, output: Path | None, form: TableFormat = "text") -> None:
    with results_to(output) as stream:
        if form == "json":
            print(json.dumps({"format": FORMAT, **comparison}, ensure_ascii=False, indent=2), file=stream)
        elif form == "html":
            from srllm.runs.report.pages import comparison_page

            print(comparison_page(comparison), file=stream)
        elif form == "csv":
            _write_csv(comparison, stream)
        else:
            WRITERS[form](comparison_tables(comparison), comparison["notes"], stream)


def _write_csv(comparison: _Record, stream: TextIO) -> None:
    """A line for each score and each test, with numbers from 0 to 1. A score has nothing under ``against``."""
    csv.writer(stream, lineterminator="\n").writerows([map(_not_a_formula, line) for line in long_table(comparison)])
    for note in comparison["notes"]:
        warn(note)


def _not_a_formula(cell: Any) -> Any:
    """A spreadsheet would compute a name such as ``+paraphrase``."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders and study folders.")],
    form: Annotated[TableFormat, typer.Option("--format", help="How to write the tables.")] = "text",
    metric: Annotated[
        str | None, typer.Option(help="Such as macro_f1, for the tasks that have it. By default, each task's first.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Test the other runs against this one, not their controls.")
    ] = None,
    output: Output = None,
) -> None:
    """Compare runs on the same test rows: each structure against its text-only and shuffled controls."""
    comparison = comparing.compare(*runs, metric=metric, baseline=baseline).results
    write_comparison(comparison, output, form)
    if "withheld" in comparison:
        from srllm.scoring.unanswered import WithheldError

        raise WithheldError(comparison["withheld"])
