"""The figures of a run or a comparison as tables of text, worded once for the terminal and the page."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from srllm.metrics.verdict import verdict_of

Record: TypeAlias = Mapping[str, Any]
#: In place of a task's name: the mean of the tasks' scores, and one accuracy over all their rows. No task is called so.
MEAN, POOLED = "(mean)", "(all)"
_SUBMISSION_COUNTS = ("no_reply", "cut_off", "unreadable", "repaired", "fixed", "unsettled")
#: Builders' reports also hold these, which count nothing that was lost or mended.
_NO_LOSS = ("documents", "references")
_WORDS = {
    "fell_back_to_text": "fell back to plain text",
    "further_references": "left out as a further reference",
    "over_the_cap": "left out by the row cap",
    "test_inputs_seen_in_training": "test inputs that also occur in training or validation",
}
_UNTRAINED = {"overlong": "too long for the model", "unspellable": "beyond the tokenizer's vocabulary"}


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: How many of the first columns hold names. The rest hold figures, and are aligned right.
    names: int
    #: The cells to stress, by row and column.
    bold: Collection[tuple[int, int]] = ()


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
    if key == "difference":  # an end that rounds to zero must still show which side of it it is on
        low, high = (
            f"{100 * end:+.1g}" if end and not float(shown) else shown
            for shown, end in zip((low, high), record["interval"], strict=True)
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
    caption = f"Paired differences in {compared}, {correction(comparisons)}"
    rows = [[*(comparison[name] for name in names), *_difference(comparison)] for comparison in comparisons]
    return Table(caption, [*names, "against", "verdict", "difference", "p"], rows, len(names) + 2)


def correction(tests: Sequence[Record]) -> str:
    """What an earlier release saved has no ``confidence``."""
    if "confidence" not in tests[0]:
        return "with 95% intervals that are not corrected for the number of tests"
    return "with 95% intervals and p, both corrected for the number of tests by Holm's method"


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
        sentences.append(f"Step {summary['best_step']:,} was the best on the validation rows and was kept.")
    if "expressible" in summary:
        sentences.append(f"The parser's labels can express {summary['expressible']:.1%} of the gold triples.")
    return sentences


def submission_table(report: Record) -> Table:
    rows = [[one["name"], *(f"{one[count]:,}" for count in _SUBMISSION_COUNTS)] for one in report["systems"]]
    return Table(f"Graphs of each system, of {report['sentences']:,}", ["system", *_SUBMISSION_COUNTS], rows, 1)


def _difference(comparison: Record) -> list[str]:
    against = next(value for key, value in comparison["against"].items() if value != comparison[key])
    p = corrected_p(comparison)
    return [against, verdict_of(comparison["difference"], p), estimate(comparison, "difference"), p_value(p)]


def corrected_p(test: Record) -> float:
    """A run of an earlier release has only the uncorrected one."""
    return float(test.get("p_holm", test["p_value"]))


def systems_table(comparison: Record) -> Table:
    systems, tasks = comparison["systems"], comparison["tasks"]
    names = system_columns(comparison)
    columns = dict(names)
    columns["seeds"] = [str(system["seeds"]) for system in systems]
    columns["steps"] = [_range(system["steps"]) for system in systems]
    for task in dict.fromkeys([*(task["name"] for task in tasks), *(key for one in systems for key in one["scores"])]):
        columns[f"{task} "] = [estimate(system["scores"].get(task)) for system in systems]
    columns["tokens in"], columns["tokens out"] = (
        [f"{count:,.0f}" if (count := (system["tokens"] or {}).get(kind)) else "" for system in systems]
        for kind in ("prompt", "completion")
    )
    for fault in dict.fromkeys(fault for system in systems for fault in system["faults"]):
        columns[fault] = [f"{system['faults'].get(fault, 0):,}" for system in systems]
    measured = "; ".join(f"{task['name']}: {task['metric']} by {task['mode']}, {task['rows']:,} rows" for task in tasks)
    caption = f"Scores in percent, with 95% intervals over test rows and seeds, and tokens a row ({measured})"
    return from_columns(caption, columns, len(names))


def tests_table(comparison: Record) -> Table:
    tests = comparison["tests"]
    names = {name: [cells[test["system"] - 1] for test in tests] for name, cells in system_columns(comparison).items()}
    names["against"] = [f"{test['against']} ({test['control']})" for test in tests]
    names["task"] = [test["task"] * (len(comparison["tasks"]) > 1) for test in tests]
    names["verdict"] = [verdict(test) for test in tests]
    figures = {
        "difference": [estimate(test, "difference") for test in tests],
        "p (Holm)": [p_value(test["p_holm"]) for test in tests],
    }
    return from_columns(f"Paired differences, {correction(tests)}", names | figures, len(names))


def system_columns(comparison: Record) -> dict[str, list[str]]:
    """The columns that say what each row is. A space keeps a user's name for a column apart from one of ours."""
    systems = comparison["systems"]
    columns = {"row": [str(system["id"]) for system in systems]}
    columns |= {f" {name}": [system["settings"][name] or "" for system in systems] for name in comparison["settings"]}
    columns["stage"] = [system["model"] for system in systems]
    columns["trained on"] = [_trained_on(system) for system in systems]
    columns["condition"] = [_listed(system["conditions"]) for system in systems]
    return columns


def _trained_on(system: Record) -> str:
    if system["trained_on"]:
        return f"{100 * system['sr_ratio']:.4g}% {_listed(system['trained_on'])}"
    return "" if system["sr_ratio"] is None else "text"


def _listed(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"mean({', '.join(names)})"


def _range(values: Sequence[int]) -> str:
    return "-".join(dict.fromkeys(f"{value:,}" for value in (*values[:1], *values[-1:])))


def verdict(test: Record) -> str:
    return test["verdict"] + (" (one seed)" if test["one_seed"] else "")


def building_counts(report: Record) -> Table:
    """Every count in the builder's report that is not zero, so that a new builder needs nothing here."""
    rows = [
        [task, _WORDS.get(kind, kind.replace("_", " ")), ", ".join(path), f"{count:,}"]
        for task, found in report.items()
        for kind, value in found.items()
        if kind not in _NO_LOSS
        for path, count in _counts(value)
    ]
    columns = {name: [row[at] for row in rows] for at, name in enumerate(("task", "what", "which", "count"))}
    return from_columns("Building", columns, 3)


def training_counts(stages: dict[str, Record]) -> Table:
    rows = [
        [stage, split, reason, f"{count:,}"]
        for stage, summary in stages.items()
        for kind, reason in _UNTRAINED.items()
        for split, count in summary.get(kind, {}).items()
        if count
    ]
    return Table("Training", ["stage", "split", "left out as", "rows"], rows, 3)


def scoring_counts(scores: Sequence[Record], names: Sequence[str]) -> Table:
    faulty = [score for score in scores if any(score["faults"].values())]
    return replace(scores_table(faulty, names, [], faults=True), caption="Scoring")


def _counts(value: Any) -> Iterator[tuple[tuple[str, ...], int]]:
    if isinstance(value, dict):
        yield from (((key, *path), count) for key, inner in value.items() for path, count in _counts(inner))
    elif isinstance(value, int) and value:
        yield (), value
