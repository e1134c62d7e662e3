"""Comparing runs, and a comparison in each format."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from srllm.api.printing import WRITERS, as_html
from srllm.core.config import home_path
from srllm.core.errors import InputError
from srllm.core.logging import public, warn
from srllm.runs.report.tables import Table, system_columns, systems_table, tests_table, verdict

if TYPE_CHECKING:
    import pandas as pd

_VALUES = ("task", "metric", "mode", "rows", "against", "control", "value", "low", "high", "p", "p_holm", "verdict")


class Comparison:
    """What :func:`compare` gives: each system's scores, and its tests. It shows them as tables in a notebook.

    Attributes:
        results: All of it, as ``srllm compare --format json`` writes it. Its ``notes`` say what to beware of.

    >>> sorted(srllm.compare("runs/reviews").results)
    ['confidence', 'notes', 'settings', 'systems', 'tasks', 'tests', 'version']
    """

    def __init__(self, results: Mapping[str, Any]) -> None:
        self.results = dict(results)

    @public
    def to_pandas(self) -> "pd.DataFrame":
        """A row for each score and each test, with numbers from 0 to 1. A score has nothing under ``against``.

        >>> frame = srllm.compare("runs/reviews").to_pandas()
        >>> frame[frame.against.isna()].condition.tolist()
        ['none', 'fol', 'none', 'fol']
        """
        import pandas as pd

        for reason in withheld(self.results):
            warn(reason)
        header, *lines = long_table(self.results)
        return pd.DataFrame(lines, columns=header).astype({"row": int, "against": "Int64"})

    def to_latex(self) -> str:
        """The tables for a paper, in booktabs.

        >>> print(srllm.compare("runs/reviews").to_latex())
        % Needs \\usepackage{booktabs}
        ...
        """
        return self._written("latex")

    def to_markdown(self) -> str:
        """The tables in Markdown.

        >>> "| row |" in srllm.compare("runs/reviews").to_markdown()
        True
        """
        return self._written("markdown")

    def _written(self, form: str) -> str:
        WRITERS[form](comparison_tables(self.results), self.results["notes"], stream := io.StringIO())
        return stream.getvalue()

    def __repr__(self) -> str:
        return self._written("text").rstrip()

    def _repr_html_(self) -> str:
        return as_html(comparison_tables(self.results), self.results["notes"])


def withheld(results: Mapping[str, Any]) -> list[str]:
    """Why each score that is missing from a run's results, or from a comparison, was withheld."""
    from srllm.scoring.unanswered import why_withheld

    return list(map(why_withheld, results.get("withheld", ())))


def comparison_tables(comparison: Mapping[str, Any]) -> list[Table]:
    return [systems_table(comparison), *([tests_table(comparison)] if comparison["tests"] else [])]


def long_table(comparison: Mapping[str, Any]) -> list[list[Any]]:
    """A header, and then a line for each score and each test."""
    names = system_columns(comparison)
    tasks = {task["name"]: [task["metric"], task["mode"], task["rows"]] for task in comparison["tasks"]}
    own = [*names, "seeds", "prompt_tokens", "completion_tokens", *_VALUES]
    # An axis may be called `mode` or `task`, and a reader would keep only one of two columns with a name.
    header = [f"grid.{name.strip()}" if name.strip() in set(own) - {name} else name.strip() for name in own]
    lines: list[list[Any]] = [header]
    for at, system in enumerate(comparison["systems"]):
        tokens = [(system["tokens"] or {}).get(kind) for kind in ("prompt", "completion")]
        for task, score in system["scores"].items():
            start = [*(cells[at] for cells in names.values()), system["seeds"], *tokens, task]
            start += tasks.get(task, [None] * 3)
            lines.append([*start, None, None, score["score"], *score["interval"], None, None, None])
            for test in comparison["tests"]:
                if (test["system"], test["task"]) == (system["id"], task):
                    figures = [test["difference"], *test["interval"], test["p_value"], test["p_holm"]]
                    lines.append([*start, test["against"], test["control"], *figures, verdict(test)])
    return lines


@public
def compare(
    *runs: str | os.PathLike[str], metric: str | None = None, baseline: str | os.PathLike[str] | None = None
) -> Comparison:
    """Compare runs on the same test rows, from their saved predictions: each structure against its controls.

    Args:
        runs: Each a ``Run``, or the folder of a run or a study.
        metric: Such as ``macro_f1``, for the tasks that have it. By default, each task's first.
        baseline: A run to test the others against, in place of their controls.

    >>> srllm.compare("runs/reviews", metric="macro_f1")
    Scores in percent, with 95% intervals over test rows and seeds, and tokens a row (reviews: macro_f1 ...
    """
    from srllm.runs import compare

    if not runs:
        raise InputError("`runs` is empty. Give one or more runs, or their folders.")
    folders = [_folder(one, "each of `runs`") for one in runs]
    return Comparison(compare.compare(folders, metric, None if baseline is None else _folder(baseline, "`baseline`")))


def _folder(run: Any, name: str) -> Path:
    if not isinstance(run, str | os.PathLike):
        advice = " Unpack it with *." if isinstance(run, list | tuple) else ""
        raise InputError(f"{name} must be a run or its folder, not {type(run).__name__}.{advice}")
    return home_path(os.fspath(run))
