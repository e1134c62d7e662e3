"""A comparison's figures as text, worded once for the terminal, other formats and the page."""

from collections.abc import Sequence

from srllm.runs.report.tables import Record, Table, estimate, from_columns, p_value


def scores_table(comparison: Record) -> Table:
    systems, tasks = comparison["systems"], comparison["tasks"]
    names = name_columns(comparison)
    columns = dict(names)
    columns["seeds"] = [str(system["seeds"]) for system in systems]
    columns["steps"] = [_range(system["steps"]) for system in systems]
    for task in dict.fromkeys([*(task["name"] for task in tasks), *(key for one in systems for key in one["scores"])]):
        columns[f"{task} "] = [estimate(system["scores"].get(task)) for system in systems]
    columns["tokens in"], columns["tokens out"] = (
        [f"{system['tokens'][kind]:,.0f}" if system["tokens"] else "" for system in systems]
        for kind in ("prompt", "completion")
    )
    for fault in dict.fromkeys(fault for system in systems for fault in system["faults"]):
        columns[fault] = [f"{system['faults'].get(fault, 0):,}" for system in systems]
    measured = "; ".join(f"{task['name']}: {task['metric']} by {task['mode']}, {task['rows']:,} rows" for task in tasks)
    caption = f"Scores in percent, with 95% intervals over test rows and seeds, and tokens a row ({measured})"
    return from_columns(caption, columns, len(names))


def tests_table(comparison: Record) -> Table:
    tests = comparison["tests"]
    names = {name: [cells[test["system"] - 1] for test in tests] for name, cells in name_columns(comparison).items()}
    names["against"] = [f"{test['against']} ({test['control']})" for test in tests]
    names["task"] = [test["task"] for test in tests]
    names["verdict"] = [verdict(test) for test in tests]
    figures = {
        "difference": [estimate(test, "difference") for test in tests],
        "p (Holm)": [p_value(test["p_holm"]) for test in tests],
    }
    caption = f"Paired differences, with 95% intervals. Verdicts and p are corrected for {len(tests):,} test(s)"
    return from_columns(caption, names | figures, len(names))


def name_columns(comparison: Record) -> dict[str, list[str]]:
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
