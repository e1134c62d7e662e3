"""What the commands that take a recipe share: their arguments, and their tables."""

from collections.abc import Mapping
from typing import Annotated, Any, TextIO

import typer

from srllm.cli.output import print_table

RecipeName = Annotated[str, typer.Argument(metavar="RECIPE", help="A YAML file, or a shipped name such as quickstart.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Dotted recipe keys, such as train.max_steps=2.")
]
_SIGNIFICANT = 0.05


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
    metrics = list(dict.fromkeys(metric for score in scores for metric in score["metrics"]))
    faults = list(dict.fromkeys(fault for score in scores for fault in score["faults"]))
    rows = [
        [
            *(score[name] for name in names),
            f"{score['rows']:,}",
            *(_score(score["metrics"].get(metric)) for metric in metrics),
            *(f"{score['faults'].get(fault, 0):,}" for fault in faults),
        ]
        for score in scores
    ]
    print(f"Scores in percent, with 95% intervals (mode: {', '.join(modes)})\n", file=stream)
    print_table([*names, "rows", *metrics, *faults], rows, stream, names=len(names))
    if comparisons := results["comparisons"]:
        compared = ", ".join(dict.fromkeys(comparison["metric"] for comparison in comparisons))
        print(f"\nPaired differences in {compared} (p is not corrected for the number of tests)\n", file=stream)
        rows = [[*(comparison[name] for name in names), *_comparison(comparison)] for comparison in comparisons]
        print_table([*names, "against", "verdict", "difference", "p"], rows, stream, names=len(names) + 2)


def _score(metric: Mapping[str, Any] | None) -> str:
    if metric is None:
        return ""
    low, high = metric["interval"]
    return f"{100 * metric['score']:.1f} [{100 * low:.1f}, {100 * high:.1f}]"


def _comparison(comparison: Mapping[str, Any]) -> list[str]:
    against = next(value for key, value in comparison["against"].items() if value != comparison[key])
    difference, p_value, (low, high) = comparison["difference"], comparison["p_value"], comparison["interval"]
    verdict = "no detectable difference" if p_value >= _SIGNIFICANT else "better" if difference > 0 else "worse"
    shown_p = "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
    return [against, verdict, f"{100 * difference:+.1f} [{100 * low:+.1f}, {100 * high:+.1f}]", shown_p]
