"""A comparison as tables of text, which markup.py writes in each format."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TextIO, TypeAlias

from srllm.cli.markup import WRITERS, Table
from srllm.cli.output import results_to
from srllm.core.console import warn
from srllm.core.records import FORMAT

Format: TypeAlias = Literal["text", "markdown", "latex", "csv", "json"]
_Record: TypeAlias = Mapping[str, Any]
_CSV_VALUES = ("task", "metric", "mode", "rows", "against", "control", "value", "low", "high", "p", "p_holm", "verdict")


def write_comparison(comparison: _Record, output: Path | None, form: Format = "text") -> None:
    with results_to(output) as stream:
        if form == "json":
            print(json.dumps({"format": FORMAT, **comparison}, ensure_ascii=False, indent=2), file=stream)
        elif form == "csv":
            _write_csv(comparison, stream)
        else:
            tables = [_scores(comparison), *([_tests(comparison)] if comparison["tests"] else [])]
            WRITERS[form](tables, comparison["notes"], stream)


def _scores(comparison: _Record) -> Table:
    systems, tasks = comparison["systems"], comparison["tasks"]
    names = _names(comparison)
    columns = dict(names)
    columns["seeds"] = [str(system["seeds"]) for system in systems]
    columns["steps"] = [_range(system["steps"]) for system in systems]
    for task in dict.fromkeys([*(task["name"] for task in tasks), *(key for one in systems for key in one["scores"])]):
        columns[f"{task} "] = [_estimate(system["scores"].get(task), "score") for system in systems]
    columns["tokens in"], columns["tokens out"] = (
        [f"{system['tokens'][kind]:,.0f}" if system["tokens"] else "" for system in systems]
        for kind in ("prompt", "completion")
    )
    for fault in dict.fromkeys(fault for system in systems for fault in system["faults"]):
        columns[fault] = [f"{system['faults'].get(fault, 0):,}" for system in systems]
    measured = "; ".join(f"{task['name']}: {task['metric']} by {task['mode']}, {task['rows']:,} rows" for task in tasks)
    caption = f"Scores in percent, with 95% intervals over test rows and seeds, and tokens a row ({measured})"
    return _table(caption, columns, len(names))


def _tests(comparison: _Record) -> Table:
    tests = comparison["tests"]
    names = {name: [cells[test["system"] - 1] for test in tests] for name, cells in _names(comparison).items()}
    names["against"] = [f"{test['against']} ({test['control']})" for test in tests]
    names["task"] = [test["task"] for test in tests]
    names["verdict"] = [_verdict(test) for test in tests]
    figures = {
        "difference": [_estimate(test, "difference", "+") for test in tests],
        "p (Holm)": ["<0.001" if test["p_holm"] < 0.001 else f"{test['p_holm']:.3f}" for test in tests],
    }
    caption = f"Paired differences, with 95% intervals. Verdicts and p are corrected for {len(tests):,} test(s)"
    return _table(caption, names | figures, len(names))


def _names(comparison: _Record) -> dict[str, list[str]]:
    """The columns that say what each row is. A space keeps a user's name for a column apart from one of ours."""
    systems = comparison["systems"]
    columns = {"row": [str(system["id"]) for system in systems]}
    columns |= {f" {name}": [system["settings"][name] or "" for system in systems] for name in comparison["settings"]}
    columns["stage"] = [system["model"] for system in systems]
    columns["trained on"] = [_trained_on(system) for system in systems]
    columns["condition"] = [_listed(system["conditions"]) for system in systems]
    return columns


def _trained_on(system: _Record) -> str:
    if system["trained_on"]:
        return f"{100 * system['sr_ratio']:.4g}% {_listed(system['trained_on'])}"
    return "" if system["sr_ratio"] is None else "text"


def _listed(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"mean({', '.join(names)})"


def _range(values: Sequence[int]) -> str:
    return "-".join(dict.fromkeys(f"{value:,}" for value in (*values[:1], *values[-1:])))


def _verdict(test: _Record) -> str:
    return test["verdict"] + (" (one seed)" if test["one_seed"] else "")


def _estimate(record: _Record | None, key: str, sign: str = "") -> str:
    if record is None:
        return ""
    value, low, high = (f"{100 * number:{sign}z.1f}" for number in (record[key], *record["interval"]))
    return f"{value} [{low}, {high}]"


def _table(caption: str, columns: Mapping[str, Sequence[str]], names: int) -> Table:
    filled = [(at, name.strip(), cells) for at, (name, cells) in enumerate(columns.items()) if any(cells)]
    rows = list(zip(*(cells for *_, cells in filled), strict=True))
    return Table(caption, [name for _, name, _ in filled], rows, sum(at < names for at, *_ in filled))


def _write_csv(comparison: _Record, stream: TextIO) -> None:
    """A line for each score and each test, with numbers from 0 to 1. A score has nothing under ``against``."""
    names = _names(comparison)
    tasks = {task["name"]: [task["metric"], task["mode"], task["rows"]] for task in comparison["tasks"]}
    lines = [[*map(str.strip, names), "seeds", "prompt_tokens", "completion_tokens", *_CSV_VALUES]]
    for at, system in enumerate(comparison["systems"]):
        tokens = [(system["tokens"] or {}).get(kind) for kind in ("prompt", "completion")]
        for task, score in system["scores"].items():
            start = [*(cells[at] for cells in names.values()), system["seeds"], *tokens, task]
            start += tasks.get(task, [None] * 3)
            lines.append([*start, None, None, score["score"], *score["interval"], None, None, None])
            for test in comparison["tests"]:
                if (test["system"], test["task"]) == (system["id"], task):
                    figures = [test["difference"], *test["interval"], test["p_value"], test["p_holm"]]
                    lines.append([*start, test["against"], test["control"], *figures, _verdict(test)])
    csv.writer(stream, lineterminator="\n").writerows([map(_not_a_formula, line) for line in lines])
    for note in comparison["notes"]:
        warn(note)


def _not_a_formula(cell: Any) -> Any:
    """A spreadsheet would compute a name such as ``+paraphrase``."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
