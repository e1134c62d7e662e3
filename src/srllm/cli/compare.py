"""``srllm compare``, and a comparison in each format."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO, TypeAlias

import typer

from srllm.api import comparing
from srllm.api.comparing import long_table, write_tables
from srllm.api.printing import WRITERS
from srllm.cli.output import Output, results_to
from srllm.core.config import home_path
from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.core.writing import FORMAT
from srllm.runs.report import answers
from srllm.runs.report.tables import Table

TableFormat: TypeAlias = Literal["text", "markdown", "latex", "csv", "json", "html"]
_Record: TypeAlias = Mapping[str, Any]


def write_comparison(comparison: _Record, output: Path | None, form: TableFormat = "text") -> None:
    """In any format but ``html``."""
    with results_to(output) as stream:
        if form == "json":
            _write_json({"format": FORMAT, **comparison}, stream)
        elif form == "csv":
            _write_csv(long_table(comparison), stream)
            for remark in [*comparison["notes"], *comparison["answer"]["caveats"]]:
                warn(remark)
        else:
            write_tables(comparison, form, stream)


def _write_analysis(records: Sequence[_Record], shown: Sequence[Table], output: Path | None, form: TableFormat) -> None:
    with results_to(output) as stream:
        if form == "json":
            _write_json(records, stream)
        elif form == "csv":
            _write_csv([*records[:1], *(record.values() for record in records)], stream)
        else:
            WRITERS[form](shown, [] if records else ["No row was fixed or broken."], stream)


def _write_json(value: object, stream: TextIO) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2), file=stream)


def _write_csv(lines: Iterable[Iterable[Any]], stream: TextIO) -> None:
    csv.writer(stream, lineterminator="\n").writerows([map(_not_a_formula, line) for line in lines])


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
        Path | None, typer.Option(metavar="RUN", help="Test the others against this run or study, not their controls.")
    ] = None,
    confusion: Annotated[bool, typer.Option("--confusion", help="Show confusion matrices instead.")] = False,
    changed_rows: Annotated[
        bool, typer.Option("--changed-rows", help="Show the rows that were fixed and broken instead.")
    ] = False,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Show the scores by `length`, `label` or a column instead.")
    ] = None,
    output: Output = None,
) -> None:
    """Say whether a structure helped, by comparing finished runs with their controls."""
    from srllm.runs.report.analysis import LENGTH, Analysis
    from srllm.scoring.unanswered import WithheldError

    if confusion + changed_rows + bool(by) > 1 and form != "html":
        raise InputError("--confusion, --changed-rows and --by each give a table. Keep one, or use --format html.")
    comparison = comparing.compare(*runs, metric=metric, baseline=baseline).results
    folders = [home_path(str(folder)) for folder in filter(None, [*runs, baseline])]
    if form == "html":
        from srllm.runs.report.pages import comparison_page

        page = comparison_page(comparison, folders=folders, by=by or LENGTH)
        with results_to(output) as stream:
            print(page, file=stream)
    elif confusion or changed_rows or by:
        analysis = Analysis.of(comparison["answer"], folders)
        if by:
            shown = answers.slice_tables(records := analysis.scores_by(by))
        elif confusion:
            shown = answers.confusion_tables(records := analysis.confusion())
        else:
            shown = answers.changed_tables(records := analysis.changed_rows())
        _write_analysis(records, shown, output, form)
    else:
        write_comparison(comparison, output, form)
    if "withheld" in comparison:
        raise WithheldError(comparison["withheld"])
