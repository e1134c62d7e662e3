"""The pages of a run and of a comparison. A page only shows saved results, so a fault in drawing one is a warning."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

from srllm.core.config import load_yaml
from srllm.core.errors import SrllmError
from srllm.core.logging import inform, warn
from srllm.core.reading import read_text
from srllm.core.tables import read_jsonl
from srllm.core.writing import MANIFEST, read_record, write_text
from srllm.data.dataset import Task
from srllm.data.format_1 import upgraded_prediction
from srllm.metrics.verdict import NO_DIFFERENCE, verdict_of
from srllm.prompting.strategies import named_strategy
from srllm.runs.folder import STUDY, PredictionIndex, RunFolder
from srllm.runs.report import answers, tables
from srllm.runs.report.analysis import LENGTH, Analysis
from srllm.runs.report.examples import Ranked, Worst, find_worst, view_of
from srllm.runs.report.page import render_page
from srllm.runs.report.plots import IntervalPlot, LossPlot, interval_plot, loss_plot
from srllm.runs.report.tables import POOLED, Record, Table, figures, from_columns
from srllm.runs.systems import TUNED, UNTUNED
from srllm.scoring.examples import RowView
from srllm.scoring.loop import EvalName
from srllm.scoring.unanswered import why_withheld

#: A run with many trials shows fewer of each, and never none.
_EXAMPLES_A_TRIAL, _EXAMPLES_A_PAGE = 5, 150
_MOST_CURVES = 24
_MOST_BARS, _MOST_CHANGES, _MOST_LABELS = 12, 5, 30


@dataclass(frozen=True)
class _Scores:
    table: Table
    plots: Sequence[IntervalPlot]


@dataclass(frozen=True)
class _Trial:
    name: EvalName
    worst: Worst | None = None
    examples: Sequence[tuple[Ranked, RowView]] = ()
    problem: str = ""


@dataclass(frozen=True)
class _Answer:
    description: str
    findings: Sequence[Record]
    caveats: Sequence[str]
    plot: IntervalPlot | None
    undrawn: int
    has_shuffled: bool
    command: str | None


def _answer(answer: Record | None) -> _Answer | None:
    if not answer:
        return None
    tests = answer["tests"][:_MOST_BARS]
    hollow = [test["verdict"] == NO_DIFFERENCE for test in tests]
    command = None
    if study := answer.get("control_study"):  # a page gets passed on, so it names no folder
        overrides = study["overrides"] | {"output_dir": f"RUN/{Path(study['overrides']['output_dir']).name}"}
        command = answers.command({"recipe": "RUN/recipe.yaml", "overrides": overrides})
    return _Answer(
        answer["description"],
        answer["findings"],
        answer["caveats"],
        interval_plot(answers.tests_table(tests), tests, "difference", hollow) if tests else None,
        len(answer["tests"]) - len(tests),
        any(test["control"] == "shuffled" for test in tests),
        command,
    )


def _analysis(answer: Record | None, folders: Sequence[Path], by: str = LENGTH) -> dict[str, list[Table]]:
    """By heading, the tables behind the answer's main finding."""
    if not answer or not folders or not (answer["is_of_structure"] or by != LENGTH):
        return {}
    analysis = Analysis.of(answer, folders, main_only=True)
    small = [name for name in analysis.labelled if len(analysis.tasks[name]["labels"]) <= _MOST_LABELS]
    confusion = [record for record in analysis.confusion() if record["task"] in small] if small else []
    found = {
        f"Scores by {by}": answers.slice_tables(analysis.scores_by(by)),
        "Confusion matrices": answers.confusion_tables(confusion),
        "Rows fixed and broken": answers.changed_tables(analysis.changed_rows(), _MOST_CHANGES),
    }
    return {heading: shown for heading, shown in found.items() if shown}


def _run_analysis(answer: Record | None, folder: RunFolder) -> dict[str, list[Table]]:
    """The rest of the page does not depend on it."""
    try:
        return _analysis(answer, [folder.path])
    except (SrllmError, LookupError, TypeError, ValueError) as error:
        warn(f"the report has no analysis: {error}")
        return {}


def run_page(folder: RunFolder) -> str:
    results, manifest = read_record(folder.results), read_record(folder.dataset / MANIFEST)
    # A run that has no test rows any more leaves the scores of the one before it.
    if is_outdated := bool(results and manifest) and results["dataset"]["splits"] != manifest["splits"]:
        results = {}
    dataset = results.get("dataset") or manifest
    scores = results.get("scores", [])
    names = tables.name_columns(scores)
    stages = training_stages(results["training"] if results else read_record(folder.model / MANIFEST).get("training"))
    by_task = {task: [score for score in scores if score["task"] == task] for task in (one["task"] for one in scores)}
    faults = [tables.building_counts(dataset["report"])]
    faults += [tables.training_counts(stages)] if stages else []
    faults += [tables.scoring_counts(scores, names)] if scores else []
    return render_page(
        "run.html",
        title=folder.path.resolve().name,
        facts=_facts(_settings(folder, is_scored=bool(scores)), manifest),
        is_outdated=is_outdated,
        is_cell=folder.is_cell,
        answer=_answer(results.get("answer")),
        analysis=_run_analysis(results.get("answer"), folder),
        withheld=[why_withheld(one) for one in results.get("withheld", [])],
        scores={task: _scores(own) for task, own in by_task.items()},
        differences=_differences(results.get("comparisons", []), names),
        stages={stage: (tables.training_sentences(one), loss_plot(one)) for stage, one in stages.items()},
        counts=[*faults, *_submissions(folder), tables.rows_table(dataset)],
        trials=_trials(folder, manifest.get("tasks", {}), scores),
    )


def training_stages(summary: Record | None) -> dict[str, Record]:
    if summary and "pretraining" in summary:
        return {"pretraining": summary["pretraining"], "fine-tuning": summary}
    return {"training": summary} if summary else {}


def _settings(folder: RunFolder, *, is_scored: bool) -> list[Record]:
    """Those of each trial, since ``srllm eval`` may have been given others than the saved recipe has."""
    trials = PredictionIndex(folder.predictions).about if is_scored else {}
    own = [about for name, about in trials.items() if name.model in (UNTUNED, TUNED)]
    if own or not folder.recipe.is_file():
        return [about["system"]["settings"] | {"seed": about["seed"]} for about in own]
    return [load_yaml(read_text(folder.recipe), folder.recipe)]


def _facts(settings: Sequence[Record], manifest: Record) -> dict[str, str]:
    """A page gets passed on, so it names a model without its server or its folder."""
    models = [one.get("model") or {} for one in settings]
    names = filter(None, (model.get("model_name_or_path") or model.get("name") for model in models))
    promptings = [named_strategy(asked).name for one in settings if (asked := one.get("eval", {}).get("prompting"))]
    facts: dict[str, list[object]] = {
        "model": [path.name if (path := PureWindowsPath(name)).anchor else name for name in names],
        "builder": [manifest.get("builder")],
        "prompting": [name for name in promptings if name != "zero_shot"],
        "seed": [one.get("seed") for one in settings],
    }
    found = {name: dict.fromkeys(str(one) for one in values if one is not None) for name, values in facts.items()}
    return {name: ", ".join(values) for name, values in found.items() if values}


def _scores(scores: Sequence[Record]) -> _Scores:
    names = tables.name_columns(scores)[1:]
    metrics = list(dict.fromkeys(metric for score in scores for metric in score["metrics"]))
    plots = []
    for metric in metrics:
        records = [score["metrics"][metric] for score in scores if metric in score["metrics"]]
        rows = [[score[name] for name in names] for score in scores if metric in score["metrics"]]
        rows = [[*row, tables.figures(record)[0]] for row, record in zip(rows, records, strict=True)]
        unit = "ratio" if records[0].get("ratio") else "%"
        plots.append(interval_plot(Table(metric, [*names, unit], rows, len(names)), records))
    return _Scores(tables.scores_table(scores, names, metrics, faults=False), plots)


def _differences(comparisons: Sequence[Record], names: Sequence[str]) -> list[IntervalPlot]:
    """One plot a metric, since differences in two metrics have no common scale."""
    plots = []
    for metric in dict.fromkeys(comparison["metric"] for comparison in comparisons):
        own = [comparison for comparison in comparisons if comparison["metric"] == metric]
        hollow = [verdict_of(one["difference"], tables.corrected_p(one)) == NO_DIFFERENCE for one in own]
        plots.append(interval_plot(tables.differences_table(own, names), own, "difference", hollow))
    return plots


def _submissions(folder: RunFolder) -> list[Table]:
    found = []
    for file in sorted(folder.submissions.glob("[!.]*/report.json")):
        report = read_record(file)
        table = tables.submission_table(report)
        caption = f"Predicting {file.parent.name}. {table.caption}; {len(report['missing']):,} sentence(s) have none"
        found.append(replace(table, caption=caption))
    return found


def _trials(folder: RunFolder, tasks: Record, scores: Sequence[Record]) -> dict[str, list[_Trial]]:
    index = PredictionIndex(folder.predictions)
    names = [EvalName(one["task"], one["model"], one["condition"], one["mode"]) for one in scores]
    names = [name for name in names if name.task != POOLED]
    trials: dict[str, list[_Trial]] = {}
    for name in names:
        most = max(1, min(_EXAMPLES_A_TRIAL, _EXAMPLES_A_PAGE // len(names)))
        trials.setdefault(name.task, []).append(_trial(name, tasks.get(name.task), index.file(name), most))
    return trials


def _trial(name: EvalName, task: Task | None, file: Path, most: int) -> _Trial:
    """The rest of the page does not depend on one file."""
    if task is None:
        return _Trial(name, problem="the run's saved dataset does not have this task.")
    try:
        worst = find_worst(task, (upgraded_prediction(line, task) for _, line in read_jsonl(file)), most)
        return _Trial(name, worst, [(ranked, view_of(task, ranked.line)) for ranked in worst.shown])
    except (SrllmError, LookupError, TypeError, ValueError) as error:
        warn(f"the report has no examples from {file.name}: {error}")
        return _Trial(name, problem=f"{file.name} is missing or damaged.")


@dataclass(frozen=True)
class _Cell:
    name: str
    link: str | None
    losses: dict[str, LossPlot]
    counts: Sequence[Table]


def comparison_page(
    comparison: Record,
    title: str = "Comparison",
    cells: Sequence[Path] = (),
    folders: Sequence[Path] = (),
    by: str = LENGTH,
) -> str:
    """``cells`` are run folders beside the page. It shows their losses and counts, and links to their own pages.

    ``folders`` are those that were compared. The analysis reads their predictions, and scores ``by`` a column.
    """
    tests, differences = comparison["tests"], None
    if tests:
        hollow = [test["verdict"] == NO_DIFFERENCE for test in tests]
        differences = interval_plot(tables.tests_table(comparison), tests, "difference", hollow)
    runs = [_cell(RunFolder(path)) for path in cells]
    curves = [(f"{run.name}: {stage}", plot) for run in runs for stage, plot in run.losses.items()]
    return render_page(
        "comparison.html",
        title=title,
        facts={"systems": str(len(comparison["systems"])), "paired tests": str(len(tests))},
        answer=_answer(comparison["answer"]),
        analysis=_analysis(comparison["answer"], folders, by),
        notes=comparison["notes"],
        table=tables.systems_table(comparison),
        plots=_plots(comparison),
        differences=differences,
        curves=curves[:_MOST_CURVES],
        undrawn=len(curves[_MOST_CURVES:]),
        cells=runs,
    )


def _plots(comparison: Record) -> list[IntervalPlot]:
    systems, names = comparison["systems"], tables.system_columns(comparison)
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
    found = [tables.building_counts(results.get("dataset", {}).get("report", {})), tables.training_counts(stages)]
    link = f"./{quote(folder.path.name)}/{folder.report.name}" if folder.report.is_file() else None
    return _Cell(folder.path.name, link, losses, [table for table in found if table.rows])


def write_run_report(folder: RunFolder) -> None:
    _write(folder.report, lambda: run_page(folder))


def write_comparison_report(comparison: Record, path: Path) -> None:
    """In a study's folder, the page also covers the study's cells."""

    def draw() -> str:
        cells = [path.parent / cell["name"] for cell in read_record(path.parent / STUDY).get("cells", [])]
        return comparison_page(comparison, path.resolve().parent.name, cells, cells)

    _write(path, draw)


def _write(path: Path, draw: Callable[[], str]) -> None:
    try:
        write_text(path, draw())
    except Exception as error:
        with suppress(OSError):
            path.unlink()  # an earlier page would show other scores than those now saved
        cause = str(error) if isinstance(error, SrllmError) else repr(error)
        warn(f"the results are saved, but {path} could not be made: {cause}")
    else:
        inform(f"The report is in {path}.")
