"""``srllm compare``, and a comparison in each format."""

import csv
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO, TypeAlias

import typer

from srllm.api.printing import WRITERS
from srllm.cli.output import Output, results_to
from srllm.core.logging import warn
from srllm.core.writing import FORMAT
from srllm.runs.report.tables import system_columns, systems_table, tests_table, verdict

TableFormat: TypeAlias = Literal["text", "markdown", "latex", "csv", "json", "html"]
_Record: TypeAlias = Mapping[str, Any]
_CSV_VALUES = ("task", "metric", "mode", "rows", "against", "control", "value", "low", "high", "p", "p_holm", "verdict")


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
            tables = [systems_table(comparison), *([tests_table(comparison)] if comparison["tests"] else [])]
            WRITERS[form](tables, comparison["notes"], stream)


def _write_csv(comparison: _Record, stream: TextIO) -> None:
    """A line for each score and each test, with numbers from 0 to 1. A score has nothing under ``against``."""
    names = system_columns(comparison)
    tasks = {task["name"]: [task["metric"], task["mode"], task["rows"]] for task in comparison["tasks"]}
    own = [*names, "seeds", "prompt_tokens", "completion_tokens", *_CSV_VALUES]
    # An axis may be called `mode` or `task`, and a reader would keep only one of two columns with a name.
    header = [f"grid.{name.strip()}" if name.strip() in set(own) - {name} else name.strip() for name in own]
    lines: list[list[Any]] = [header]
    for at, system in enumerate(comparison["systems"]):
        tokens = [(system["tokens"] or {}).get(kind) for kind in ("prompt", "completion")]
        for task, score in system["scores"].items():
            start = [*(cells[at] for cells in names.values()), system["seeds"], *tokens, task]
            start += tasks.get(task, [None] * 3)
            lines.append([*start, None, None, score["score"], *score["interval"], None, None, None])
            for test in comparison["tests"]:
                if (test["system"], test["task"]) == (system["id"], task):
                    figures = [test["difference"], *test["interval"], test["p_value"], test["p_holm"]]
                    lines.append([*start, test["against"], test["control"], *figures, verdict(test)])
    csv.writer(stream, lineterminator="\n").writerows([map(_not_a_formula, line) for line in lines])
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
    output: Output = None,
) -> None:
    """Compare runs on the same test rows: each structure against its text-only and shuffled controls."""
    from srllm.runs import compare

    write_comparison(compare.compare(runs, metric), output, form)
