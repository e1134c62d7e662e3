"""What the commands that take a recipe share: their arguments, and their tables."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TextIO

import typer

from srllm.cli.output import print_table
from srllm.runs.report import tables

RecipeName = Annotated[str, typer.Argument(metavar="RECIPE", help="A YAML file, or a shipped name such as quickstart.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Dotted recipe keys, such as train.max_steps=2.")
]
_METRICS_ON_A_LINE = 4


def print_counts(manifest: Mapping[str, Any], stream: TextIO) -> None:
    _print(tables.rows_table(manifest), stream)


def print_training(summary: Mapping[str, Any], model: object, stream: TextIO) -> None:
    print(*tables.training_sentences(summary), sep="\n", file=stream)
    print(f"The model is in {model}.", file=stream)


def print_results(results: Mapping[str, Any], stream: TextIO) -> None:
    scores = results["scores"]
    names = tables.name_columns(scores)
    metrics = list(dict.fromkeys(metric for score in scores for metric in score["metrics"]))
    print(f"{tables.scores_caption(scores)}\n", file=stream)
    if len(metrics) > _METRICS_ON_A_LINE:
        _print_many_metrics(scores, names, stream)
    else:
        _print(tables.scores_table(scores, names, metrics, faults=True), stream)
    if results["comparisons"]:
        differences = tables.differences_table(results["comparisons"], names)
        print(f"\n{differences.caption}\n", file=stream)
        _print(differences, stream)


def _print(table: tables.Table, stream: TextIO) -> None:
    print_table(table.header, table.rows, stream, names=table.names)


def _print_many_metrics(scores: Sequence[Mapping[str, Any]], names: list[str], stream: TextIO) -> None:
    """A table for each set of metrics that the same trials have, with intervals below scores; then the faults."""
    groups: dict[tuple[int, ...], list[str]] = {}
    for metric in dict.fromkeys(metric for score in scores for metric in score["metrics"]):
        groups.setdefault(tuple(at for at, score in enumerate(scores) if metric in score["metrics"]), []).append(metric)
    for members, metrics in groups.items():
        rows = []
        for score in (scores[at] for at in members):
            values, intervals = zip(*(tables.figures(score["metrics"][name]) for name in metrics), strict=True)
            rows += [[*(score[name] for name in names), *values], [*("" for _ in names), *intervals]]
        print_table([*names, *metrics], rows, stream, names=len(names))
        print(file=stream)
    _print(tables.scores_table(scores, names, [], faults=True), stream)
