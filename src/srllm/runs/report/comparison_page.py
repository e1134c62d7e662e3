"""A comparison's page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from srllm.core.records import read_record
from srllm.runs.folder import RunFolder
from srllm.runs.report import comparison_tables, counts
from srllm.runs.report.page import render_page
from srllm.runs.report.plots import IntervalPlot, LossPlot, interval_plot, loss_plot
from srllm.runs.report.run_page import training_stages
from srllm.runs.report.tables import Record, Table, figures, from_columns
from srllm.runs.studies.comparison import NO_DIFFERENCE

_MOST_CURVES = 24


@dataclass(frozen=True)
class _Cell:
    name: str
    link: str | None
    losses: dict[str, LossPlot]
    counts: Sequence[Table]


def comparison_page(comparison: Record, title: str = "Comparison", cells: Sequence[Path] = ()) -> str:
    """``cells`` are run folders beside the page. It shows their losses and counts, and links to their own pages."""
    tests, differences = comparison["tests"], None
    if tests:
        hollow = [test["verdict"] == NO_DIFFERENCE for test in tests]
        differences = interval_plot(comparison_tables.tests_table(comparison), tests, "difference", hollow)
    runs = [_cell(RunFolder(path)) for path in cells]
    curves = [(f"{run.name}: {stage}", plot) for run in runs for stage, plot in run.losses.items()]
    return render_page(
        "comparison.html",
        title=title,
        facts={"systems": str(len(comparison["systems"])), "paired tests": str(len(tests))},
        notes=comparison["notes"],
        table=comparison_tables.scores_table(comparison),
        plots=_plots(comparison),
        differences=differences,
        curves=curves[:_MOST_CURVES],
        undrawn=len(curves[_MOST_CURVES:]),
        cells=runs,
    )


def _plots(comparison: Record) -> list[IntervalPlot]:
    systems, names = comparison["systems"], comparison_tables.name_columns(comparison)
    metrics = {task["name"]: f"{task['name']}: {task['metric']}" for task in comparison["tasks"]}
    plots = []
    for task in dict.fromkeys(task for system in systems for task in system["scores"]):
        own = {at: system["scores"][task] for at, system in enumerate(systems) if task in system["scores"]}
        columns = {name: [cells[at] for at in own] for name, cells in names.items()}
        columns["%"] = [figures(score)[0] for score in own.values()]
        table = from_columns(metrics.get(task, task), columns, len(names))
        plots.append(interval_plot(table, list(own.values())))
    return plots


def _cell(folder: RunFolder) -> _Cell:
    results = read_record(folder.results)
    stages = training_stages(results.get("training"))
    losses = {stage: plot for stage, summary in stages.items() if (plot := loss_plot(summary))}
    found = [counts.building_counts(results.get("dataset", {}).get("report", {})), counts.training_counts(stages)]
    link = f"./{quote(folder.path.name)}/{folder.report.name}" if folder.report.is_file() else None
    return _Cell(folder.path.name, link, losses, [table for table in found if table.rows])
