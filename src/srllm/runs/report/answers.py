"""An answer and its analysis as sentences and tables, worded once for the terminal, a notebook and the page."""

import itertools
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from srllm.core.errors import worded
from srllm.runs.report.tables import Record, Table, estimate, from_columns
from srllm.runs.report.wording import capitalised, metric_name

ADDS_CONTROL = "This command trains the control, reuses this run's model, and compares the two:"


def paragraphs(answer: Record | None) -> list[str]:
    """A result that an earlier release saved has no answer. The last one may end in a command, on its own line."""
    if not answer:
        return []
    found = [answer["description"]] if answer["description"] else []
    found += [f"{finding['headline']} {finding['text']}" for finding in answer["findings"]]
    found += [f"Caveat: {caveat}" for caveat in answer["caveats"]]
    if study := answer.get("control_study"):
        call = f"srllm.run({study['recipe']!r}, {study['overrides']!r})"
        found.append(f"{ADDS_CONTROL}\n{worded(shell=command(study), python=call)}")
    return found


def command(study: Record) -> str:
    overrides = [f"{key}={'null' if value is None else value}" for key, value in study["overrides"].items()]
    return shlex.join(["srllm", "run", study["recipe"], *overrides])


def tests_table(tests: Sequence[Record]) -> Table:
    """Of an answer's tests, which name their systems."""
    names = {
        "system": [capitalised(test["system"]) for test in tests],
        "against": [test["against"] for test in tests],
        "task": [test["task"] * (len({one["task"] for one in tests}) > 1) for test in tests],
    }
    figures = {
        "scores": [" against ".join(f"{100 * score:.1f}" for score in test["scores"]) for test in tests],
        "difference": [estimate(test, "difference") for test in tests],
    }
    return from_columns("Each difference in percentage points, with its 95% interval", names | figures, len(names))


def _grouped(records: Sequence[Record], *keys: str) -> Iterator[list[Record]]:
    return (list(group) for _, group in itertools.groupby(records, lambda record: [record[key] for key in keys]))


def confusion_tables(records: Sequence[Record]) -> list[Table]:
    found = []
    for own in _grouped(records, "task", "system"):
        rows = list(_grouped(own, "reference"))
        decimals = int(any(one["rows"] % 1 for one in own))
        cells = [[row[0]["reference"], *(f"{one['rows']:,.{decimals}f}" for one in row)] for row in rows]
        caption = f"{capitalised(own[0]['system'])}: rows of {own[0]['task']}{', mean over seeds' * decimals}"
        header = ["true label", *(f"given {one['prediction']}" for one in rows[0])]
        found.append(Table(caption, header, cells, 1, [(at, at + 1) for at in range(len(rows))]))
    return found


def changed_tables(records: Sequence[Record], most: int | None = None) -> list[Table]:
    """``most`` limits the fixed rows of a table, and the broken ones."""
    found, keys = [], ("change", "id", "input", "reference", "prediction", "control_prediction")
    for own in _grouped(records, "task", "system", "against"):
        counts = Counter(one["change"] for one in own)
        shown = [one for change in ("fixed", "broken") for one in [r for r in own if r["change"] == change][:most]]
        caption = f"{capitalised(own[0]['system'])} fixed {counts['fixed']:,} and broke {counts['broken']:,} rows of "
        caption += f"{own[0]['task']}, against {own[0]['against']}" + f" ({len(shown)} shown)" * (len(shown) < len(own))
        rows = [["" if one[key] is None else str(one[key]) for key in keys] for one in shown]
        found.append(Table(caption, [key.replace("_", " ") for key in keys], rows, len(keys)))
    return found


def slice_tables(records: Sequence[Record]) -> list[Table]:
    found = []
    for own in _grouped(records, "task"):
        parts = list(_grouped(own, "value"))
        rows = [
            [part[0]["value"], f"{part[0]['rows']:,}"]
            + [estimate({"score": one["score"], "interval": (one["low"], one["high"])}) for one in part]
            for part in parts
        ]
        task, metric, by = (own[0][key] for key in ("task", "metric", "by"))
        caption = f"{capitalised(metric_name(metric))} on {task} by {by}, in percent, with uncorrected 95% intervals"
        found.append(Table(caption, [by, "rows", *(one["system"] for one in parts[0])], rows, 1))
    return found
