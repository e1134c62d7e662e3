"""Comparing runs, and a comparison in each format."""

import io
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from srllm.api.printing import WRITERS, as_html
from srllm.core.config import home_path
from srllm.core.errors import InputError
from srllm.core.logging import public, warn
from srllm.runs.report.answers import paragraphs
from srllm.runs.report.paper import paper_tables
from srllm.runs.report.tables import Table, system_columns, systems_table, tests_table, verdict
from srllm.runs.report.wording import capitalised, listed, system_names

if TYPE_CHECKING:
    import pandas as pd

    from srllm.runs.report.analysis import Analysis

_VALUES = ("task", "metric", "mode", "rows", "against", "control", "value", "low", "high", "p", "p_holm", "verdict")


class Comparison:
    """What :func:`compare` gives: the answer, each system's scores, and its tests. It shows them in a notebook.

    Attributes:
        results: All of it, as ``srllm compare --format json`` writes it. Its ``notes`` say what to beware of.

    >>> sorted(srllm.compare("runs/reviews").results)
    ['answer', 'confidence', 'notes', 'settings', 'systems', 'tasks', 'tests', 'version']
    """

    def __init__(self, results: Mapping[str, Any], folders: Sequence[Path] = ()) -> None:
        self.results, self._folders = dict(results), folders

    @property
    def answer(self) -> str:
        """What was compared and what was found, in a few sentences, with any caveats.

        >>> "Caveat: The text-only control is missing" in srllm.compare("runs/reviews").answer
        True
        """
        return "\n\n".join(paragraphs(self.results.get("answer")))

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
        """The tables for a paper, in booktabs: mean and spread, the best in bold, and marks for differences found.

        >>> print(srllm.compare("runs/reviews").to_latex())
        % Needs \\usepackage{booktabs}
        ...
        """
        return self._written("latex")

    def to_markdown(self) -> str:
        """The same tables in Markdown, and then the answer.

        >>> "| System |" in srllm.compare("runs/reviews").to_markdown()
        True
        """
        return self._written("markdown")

    @public
    def confusion(self) -> "pd.DataFrame":
        """How many ``rows`` with each ``reference`` got each ``prediction``, as a mean over seeds.

        >>> list(srllm.compare("runs/reviews").confusion())
        ['task', 'system', 'reference', 'prediction', 'rows']
        """
        return _frame(self._analysis().confusion())

    @public
    def changed_rows(self) -> "pd.DataFrame":
        """The test rows that a system has ``fixed`` or ``broken``, against each of its controls, with most seeds.

        >>> set(srllm.compare("runs/reviews").changed_rows().change) <= {"fixed", "broken"}
        True
        """
        from srllm.runs.report.analysis import OF_A_CHANGE

        return _frame(self._analysis().changed_rows()).reindex(columns=OF_A_CHANGE)

    @public
    def scores_by(self, column: str) -> "pd.DataFrame":
        """Each system's score on each part of the test rows, with its uncorrected 95% interval.

        Args:
            column: A column of the task's table, ``label``, or ``length`` for the number of words in the inputs.

        >>> sorted(set(srllm.compare("runs/reviews").scores_by("label").value))
        ['down', 'up']
        """
        return _frame(self._analysis().scores_by(column))

    def _analysis(self) -> "Analysis":
        from srllm.runs.report.analysis import Analysis

        return Analysis.of(self.results["answer"], self._folders)

    def _written(self, form: str) -> str:
        write_tables(self.results, form, stream := io.StringIO())
        return stream.getvalue()

    def __repr__(self) -> str:
        return self._written("text").rstrip()

    def _repr_html_(self) -> str:
        return as_html(comparison_tables(self.results), self.results["notes"], paragraphs(self.results.get("answer")))


def _frame(records: Sequence[Mapping[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(records)


def write_tables(comparison: Mapping[str, Any], form: str, stream: TextIO) -> None:
    """``form`` is ``text``, or ``markdown`` or ``latex`` for a paper."""
    shown = comparison_tables(comparison) if form == "text" else paper_tables(comparison)
    # A paper's table has no numbers on its rows.
    names = system_names(comparison)
    notes = [note if form == "text" else _with_names(note, names) for note in comparison["notes"]]
    WRITERS[form](shown, notes, stream, paragraphs(comparison.get("answer")))


def _with_names(note: str, names: Mapping[int, str]) -> str:
    def named(rows: re.Match[str]) -> str:
        return capitalised(listed([names[int(number)] for number in rows[1].split(",")]))

    return re.sub(r"^Rows? ([\d, ]+)(?=:)", named, note)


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
        baseline: A run or a study to test the others against, in place of their controls.

    >>> srllm.compare("runs/reviews", metric="macro_f1")
    Scores in percent, with 95% intervals over test rows and seeds, and tokens a row (reviews: macro_f1 ...
    """
    from srllm.runs import compare

    if not runs:
        raise InputError("`runs` is empty. Give one or more runs, or their folders.")
    folders = [_folder(one, "each of `runs`") for one in runs]
    against = None if baseline is None else _folder(baseline, "`baseline`")
    return Comparison(compare.compare(folders, metric, against), [*folders, *filter(None, [against])])


def _folder(run: Any, name: str) -> Path:
    if not isinstance(run, str | os.PathLike):
        advice = " Unpack it with *." if isinstance(run, list | tuple) else ""
        raise InputError(f"{name} must be a run or its folder, not {type(run).__name__}.{advice}")
    return home_path(os.fspath(run))
