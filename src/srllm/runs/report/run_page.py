"""A run's page, from what its folder holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from srllm.core.console import warn
from srllm.core.errors import SrllmError
from srllm.core.files import read_text
from srllm.core.records import MANIFEST, read_record
from srllm.core.tables import read_jsonl
from srllm.core.yaml_text import load_yaml
from srllm.methods.prompting.registry import named_strategy
from srllm.runs.folder import RunFolder
from srllm.runs.index import PredictionIndex
from srllm.runs.publishing.privacy import impersonal
from srllm.runs.report import counts, tables
from srllm.runs.report.examples import Example, example_of
from srllm.runs.report.page import render_page
from srllm.runs.report.plots import IntervalPlot, interval_plot, loss_plot
from srllm.runs.report.tables import Record, Table
from srllm.runs.report.worst import Ranked, Worst, find_worst
from srllm.runs.systems import TUNED, UNTUNED
from srllm.scoring.base import Task
from srllm.scoring.summary import POOLED, TrialName

#: A run with many trials shows fewer of each, and never none.
_EXAMPLES_A_TRIAL, _EXAMPLES_A_PAGE = 5, 150


@dataclass(frozen=True)
class _Scores:
    table: Table
    plots: Sequence[IntervalPlot]


@dataclass(frozen=True)
class _Trial:
    name: TrialName
    worst: Worst | None = None
    examples: Sequence[tuple[Ranked, Example]] = ()
    problem: str = ""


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
    faults = [counts.building_counts(dataset["report"])]
    faults += [counts.training_counts(stages)] if stages else []
    faults += [counts.scoring_counts(scores, names)] if scores else []
    return render_page(
        "run.html",
        title=folder.path.resolve().name,
        facts=_facts(_settings(folder, is_scored=bool(scores)), manifest),
        is_outdated=is_outdated,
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
    promptings = [named_strategy(asked).name for one in settings if (asked := one.get("eval", {}).get("prompting"))]
    facts = {
        "model": [impersonal(model.get("model_name_or_path") or model.get("name")) for model in models],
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
        hollow = [comparison["p_value"] >= tables.SIGNIFICANT for comparison in own]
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
    names = [TrialName(one["task"], one["model"], one["condition"], one["mode"]) for one in scores]
    names = [name for name in names if name.task != POOLED]
    trials: dict[str, list[_Trial]] = {}
    for name in names:
        most = max(1, min(_EXAMPLES_A_TRIAL, _EXAMPLES_A_PAGE // len(names)))
        trials.setdefault(name.task, []).append(_trial(name, tasks.get(name.task), index.file(name), most))
    return trials


def _trial(name: TrialName, task: Task | None, file: Path, most: int) -> _Trial:
    """The rest of the page does not depend on one file."""
    if task is None:
        return _Trial(name, problem="the run's saved dataset does not have this task.")
    try:
        worst = find_worst(task, (line for _, line in read_jsonl(file)), most)
        return _Trial(name, worst, [(ranked, example_of(task, ranked.line)) for ranked in worst.shown])
    except (SrllmError, LookupError, TypeError, ValueError) as error:
        warn(f"the report has no examples from {file.name}: {error}")
        return _Trial(name, problem=f"{file.name} is missing or damaged.")
