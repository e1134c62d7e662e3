"""A comparison as tables for a paper: mean and spread, the best in bold, and a mark for each difference found."""

from dataclasses import replace

from srllm.metrics.verdict import NO_DIFFERENCE
from srllm.runs.report.tables import MEAN, POOLED, Record, Table, correction, estimate, figures, from_columns, p_value
from srllm.runs.report.wording import capitalised, listed, metric_name, system_names

#: By the kind of control: its mark, and what the caption calls it.
_MARKS = {
    "text": ("†", "the text-only control"),
    "shuffled": ("‡", "the shuffled control"),
    "baseline": ("†", "the baseline"),
}
_OTHER_MARK = ("§", "the system that the table of differences sets it against")
_OVERALL = {MEAN: "Mean", POOLED: "All rows"}


def paper_tables(comparison: Record) -> list[Table]:
    return [_scores(comparison), *([_differences(comparison)] if comparison["tests"] else [])]


def _scores(comparison: Record) -> Table:
    systems = comparison["systems"]
    has_seeds = any(system["seeds"] > 1 and "answer" in comparison for system in systems)
    found = [test for test in comparison["tests"] if test["verdict"] != NO_DIFFERENCE]
    marks: dict[tuple[int, str], dict[str, None]] = {}
    for test in found:
        marks.setdefault((test["system"], test["task"]), {})[_MARKS.get(test["control"], _OTHER_MARK)[0]] = None

    def cell(system: Record, task: str) -> str:
        if (score := system["scores"].get(task)) is None:
            return ""
        value, interval = figures(score)
        spread = f" {interval}" if not has_seeds else f" ± {100 * score['spread']:.1f}" * (system["seeds"] > 1)
        return value + spread + "".join(marks.get((system["id"], task), ()))

    names = _name_columns(comparison, systems)
    tasks = list(dict.fromkeys(task for system in systems for task in system["scores"]))
    tasks.sort(key=_OVERALL.__contains__)
    columns = {f"{_OVERALL.get(task, task)}  ": [cell(system, task) for system in systems] for task in tasks}
    seeds = sorted({system["seeds"] for system in systems} - {1})
    spread = f"mean ± standard deviation over {listed(list(map(str, seeds)), 'or')} seeds"
    sentences = [
        f"{_measured(comparison)}, in percent: {spread if has_seeds else 'scores and their 95% intervals'}",
        "The best of each column is in bold",
        *(
            f"{mark} differs from {control} (p < 0.05, Holm-corrected)"
            for mark, control in dict.fromkeys(_MARKS.get(test["control"], _OTHER_MARK) for test in found)
        ),
    ]
    if comparison["tests"] and not found:
        sentences.append("No tested difference is significant at p < 0.05, Holm-corrected")
    table = from_columns(". ".join(sentences), names | columns, len(names))
    best = []
    for column, task in enumerate(tasks, table.names):
        # Scores that are shown as equal are both the best.
        shown = {at: float(figures(one["scores"][task])[0]) for at, one in enumerate(systems) if task in one["scores"]}
        best += [(at, column) for at, score in shown.items() if score == max(shown.values())]
    return replace(table, bold=best)


def _measured(comparison: Record) -> str:
    tasks: dict[str, list[str]] = {}
    for task in comparison["tasks"]:
        tasks.setdefault(task["metric"], []).append(f"{task['name']} ({task['rows']:,} test rows)")
    models = {system.get("model_name") for system in comparison["systems"]}
    whose = f" of {model}" if len(models) == 1 and (model := models.pop()) else ""
    parts = [f"{metric_name(metric)}{whose} on {listed(names)}" for metric, names in tasks.items()]
    return capitalised("; ".join(parts))


def _name_columns(comparison: Record, systems: list[Record]) -> dict[str, list[str]]:
    """Spaces keep a user's names for columns apart from ours."""
    names = system_names(comparison, with_settings=False)
    columns = {f" {key}": [system["settings"][key] or "" for system in systems] for key in comparison["settings"]}
    return columns | {"System": [capitalised(names[system["id"]]) for system in systems]}


def _differences(comparison: Record) -> Table:
    tests, systems = comparison["tests"], {system["id"]: system for system in comparison["systems"]}
    short, whole = (system_names(comparison, with_settings=shown) for shown in (False, True))

    def against(test: Record) -> str:
        own, other = (systems[test[side]]["settings"] for side in ("system", "against"))
        is_alike = all(value in (None, own[key]) for key, value in other.items())
        return capitalised((short if is_alike else whole)[test["against"]])

    names = _name_columns(comparison, [systems[test["system"]] for test in tests])
    names["Against"] = list(map(against, tests))
    if len(comparison["tasks"]) > 1:
        names["Task"] = [_OVERALL.get(test["task"], test["task"]) for test in tests]
    columns = {
        "Difference": [estimate(test, "difference") for test in tests],
        "p": [p_value(test["p_holm"]) for test in tests],
    }
    return from_columns(f"Paired differences in percentage points, {correction(tests)}", names | columns, len(names))
