"""A run's figures as text, worded once for the terminal and the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

Record: TypeAlias = Mapping[str, Any]
SIGNIFICANT = 0.05
_SUBMISSION_COUNTS = ("no_reply", "cut_off", "unreadable", "repaired", "fixed", "unsettled")


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: How many of the first columns hold names. The rest hold figures, and are aligned right.
    names: int


def from_columns(caption: str, columns: Mapping[str, Sequence[str]], names: int) -> Table:
    """Columns that are empty throughout are left out."""
    filled = [(at, name.strip(), cells) for at, (name, cells) in enumerate(columns.items()) if any(cells)]
    rows = list(zip(*(cells for *_, cells in filled), strict=True))
    return Table(caption, [name for _, name, _ in filled], rows, sum(at < names for at, *_ in filled))


def figures(record: Record, key: str = "score") -> tuple[str, str]:
    """A ``score`` or a ``difference``, and its interval. Shares are in percent, and a ratio is as it is."""
    sign = "+" if key == "difference" else ""
    value, low, high = (
        f"{number:{sign}z.2f}" if record.get("ratio") else f"{100 * number:{sign}z.1f}"
        for number in (record[key], *record["interval"])
    )
    return value, f"[{low}, {high}]"


def estimate(record: Record | None, key: str = "score") -> str:
    return "" if record is None else " ".join(figures(record, key))


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def name_columns(scores: Sequence[Record]) -> list[str]:
    return ["task", "model", "condition", *(["mode"] if len({score["mode"] for score in scores}) > 1 else [])]


def scores_caption(scores: Sequence[Record]) -> str:
    metrics = {name: metric for score in scores for name, metric in score["metrics"].items()}
    ratios = [name for name, metric in metrics.items() if metric.get("ratio")]
    unit = f"in percent, except the ratios {', '.join(ratios)}" if ratios else "in percent"
    return f"Scores {unit}, with 95% intervals (mode: {', '.join(dict.fromkeys(score['mode'] for score in scores))})"


def scores_table(scores: Sequence[Record], names: Sequence[str], metrics: Sequence[str], *, faults: bool) -> Table:
    kinds = list(dict.fromkeys(fault for score in scores for fault in score["faults"])) if faults else []
    rows = [
        [
            *(score[name] for name in names),
            f"{score['rows']:,}",
            *(estimate(score["metrics"].get(metric)) for metric in metrics),
            *(f"{score['faults'].get(fault, 0):,}" for fault in kinds),
        ]
        for score in scores
    ]
    return Table(scores_caption(scores), [*names, "rows", *metrics, *kinds], rows, len(names))


def differences_table(comparisons: Sequence[Record], names: Sequence[str]) -> Table:
    compared = ", ".join(dict.fromkeys(comparison["metric"] for comparison in comparisons))
    caption = f"Paired differences in {compared} (p is not corrected for the number of tests)"
    rows = [[*(comparison[name] for name in names), *_difference(comparison)] for comparison in comparisons]
    return Table(caption, [*names, "against", "verdict", "difference", "p"], rows, len(names) + 2)


def rows_table(manifest: Record) -> Table:
    splits = list(manifest["splits"])
    rows = {(count["task"], count["structure"], count["split"]): count["rows"] for count in manifest["counts"]}
    names = sorted({key[:2] for key in rows}, key=lambda name: (name[0], name[1] != "none", name[1]))
    cells = [[*name, *(f"{rows.get((*name, split), 0):,}" for split in splits)] for name in names]
    return Table("Rows of the dataset", ["task", "structure", *splits], cells, 2)


def training_sentences(summary: Record) -> list[str]:
    ending = ", and stopped early" if summary["stopped_early"] else ""
    sentences = [f"Trained for {summary['steps']:,} steps on {summary['rows']['train']:,} rows{ending}."]
    if summary["best_step"]:
        sentences.append(f"Step {summary['best_step']:,} had the lowest validation loss and was kept.")
    return sentences


def submission_table(report: Record) -> Table:
    rows = [[one["name"], *(f"{one[count]:,}" for count in _SUBMISSION_COUNTS)] for one in report["systems"]]
    return Table(f"Graphs of each system, of {report['sentences']:,}", ["system", *_SUBMISSION_COUNTS], rows, 1)


def _difference(comparison: Record) -> list[str]:
    against = next(value for key, value in comparison["against"].items() if value != comparison[key])
    direction = "better" if comparison["difference"] > 0 else "worse"
    verdict = direction if comparison["p_value"] < SIGNIFICANT else "no detectable difference"
    return [against, verdict, estimate(comparison, "difference"), p_value(comparison["p_value"])]
