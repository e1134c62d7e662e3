"""``srllm compare``."""

from pathlib import Path
from typing import Annotated

import typer

from srllm.cli.comparisons import Format, write_comparison
from srllm.cli.output import Output


def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders and study folders.")],
    form: Annotated[Format, typer.Option("--format", help="How to write the tables.")] = "text",
    metric: Annotated[
        str | None, typer.Option(help="Such as macro_f1, for the tasks that have it. By default, each task's first.")
    ] = None,
    output: Output = None,
) -> None:
    """Compare runs on the same test rows: each structure against its text-only and shuffled controls."""
    from srllm.runs.studies import comparison

    write_comparison(comparison.compare(runs, metric), output, form)
