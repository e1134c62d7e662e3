"""What the commands that take a recipe share: their arguments, and their tables."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TextIO

import typer

from srllm.cli.output import print_table

RecipeName = Annotated[str, typer.Argument(metavar="RECIPE", help="A YAML file, or a shipped name such as quickstart.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Dotted recipe keys, such as train.max_steps=2.")
]
_SIGNIFICANT = 0.05
_METRICS_ON_A_LINE = 4


def print_counts(manifest: Mapping[str, Any], stream: TextIO) -> None:
    splits = list(manifest["splits"])
    rows = {(count["task"], count["structure"], count["split"]): count["rows"] for count in manifest["counts"]}
    names = sorted({key[:2] for key in rows}, key=lambda name: (name[0], name[1] != "none", name[1]))
    cells = [[*name, *(f"{rows.get((*name, split), 0):,}" for split in splits)] for name in names]
    print_table(["task", "structure", *splits], cells, stream, names=2)


def print_training(summary: Mapping[str, Any], model: object, stream: TextIO) -> None:
    ending = ", and stopped early" if summary["stopped_early"] else ""
    print(f"Trained for {summary['steps']:,} steps on {summary['rows']['train']:,} rows{ending}.", file=stream)
    if summary["best_step"]:
        print(f"Step {summary['best_step']:,} had the lowest validation loss and was kept.", file=stream)
    print(f"The model is in {model}.", file=stream)


def print_results(results: Mapping[str, Any], stream: TextIO) -> None:
    scores = results["scores"]
    modes = list(dict.fromkeys(score["mode"] for score in scores))
    names = ["task", "model", "condition", *(["mode"] if len(modes) > 1 else [])]
    metrics = {name: metric for score in scores for name, metric in score["metrics"].items()}
    ratios = [name for name, metric in metrics.items() if metric.get("ratio")]
    unit = f"in percent, except the ratios {', '.join(ratios)}" if ratios else "in percent"
    print(f"Scores {unit}, with 95% intervals (mode: {', '.join(modes)})\n", file=stream)
    if len(metrics) > _METRICS_ON_A_LINE:
        _print_many_metrics(scores, names, stream)
    else:
        _print_scores(scores, names, list(metrics), stream)
    if comparisons := results["comparisons"]:
        compared = ", ".join(dict.fromkeys(comparison["metric"] for comparison in comparisons))
        print(f"\nPaired differences in {compared} (p is not corrected for the number of tests)\n", file=stream)
        rows = [[*(comparison[name] for name in names), *_comparison(comparison)] for comparison in comparisons]
        print_table([*names, "against", "verdict", "difference", "p"], rows, stream, names=len(names) + 2)


def _print_scores(scores: Sequence[Mapping[str, Any]], names: list[str], metrics: list[str], stream: TextIO) -> None:
    faults = list(dict.fromkeys(fault for score in scores for fault in score["faults"]))
    rows = [
        [
            *(score[name] for name in names),
            f"{score['rows']:,}",
            *(" ".join(_score(score["metrics"][metric])) if metric in score["metrics"] else "" for metric in metrics),
            *(f"{score['faults'].get(fault, 0):,}" for fault in faults),
        ]
        for score in scores
    ]
    print_table([*names, "rows", *metrics, *faults], rows, stream, names=len(names))


def _print_many_metrics(scores: Sequence[Mapping[str, Any]], names: list[str], stream: TextIO) -> None:
    """A table for each set of metrics that the same trials have, with intervals below scores; then the faults."""
    tables: dict[tuple[int, ...], list[str]] = {}
    for metric in dict.fromkeys(metric for score in scores for metric in score["metrics"]):
        tables.setdefault(tuple(at for at, score in enumerate(scores) if metric in score["metrics"]), []).append(metric)
    for members, metrics in tables.items():
        rows = []
        for score in (scores[at] for at in members):
            values, intervals = zip(*(_score(score["metrics"][metric]) for metric in metrics), strict=True)
            rows += [[*(score[name] for name in names), *values], [*("" for _ in names), *intervals]]
        print_table([*names, *metrics], rows, stream, names=len(names))
        print(file=stream)
    _print_scores(scores, names, [], stream)


def _score(metric: Mapping[str, Any]) -> tuple[str, str]:
    values = (metric["score"], *metric["interval"])
    score, low, high = (f"{value:.2f}" if metric.get("ratio") else f"{100 * value:.1f}" for value in values)
    return score, f"[{low}, {high}]"


def _comparison(comparison: Mapping[str, Any]) -> list[str]:
    against = next(value for key, value in comparison["against"].items() if value != comparison[key])
    difference, p_value, (low, high) = comparison["difference"], comparison["p_value"], comparison["interval"]
    verdict = "no detectable difference" if p_value >= _SIGNIFICANT else "better" if difference > 0 else "worse"
    shown_p = "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
    return [against, verdict, f"{100 * difference:+.1f} [{100 * low:+.1f}, {100 * high:+.1f}]", shown_p]
