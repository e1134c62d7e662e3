"""``srllm.score``: any metric on lists or files, without ``evaluate``."""

import functools
import html
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from srllm.api.arguments import file_path
from srllm.core.errors import InputError, option, unknown, worded
from srllm.core.logging import public, warn
from srllm.metrics import display
from srllm.metrics.base import METRICS, other_systems
from srllm.structures.repairs import quoted

if TYPE_CHECKING:
    import pandas


class Scores(dict[str, Any]):
    """A metric's result. It is a ``dict`` that also goes to pandas, and shows itself as a table in a notebook.

    >>> scores = srllm.score("smatch", ["(c / cat)"], ["(c / cat :quant 2)"])
    >>> scores["recall"] == 2 / 3 and scores == dict(scores)
    True
    """

    #: The name of the metric.
    metric: str = "score"

    def to_pandas(self, key: str | None = None) -> "pandas.DataFrame":
        """The scores as a table, with a row for the metric and for each part of its breakdown.

        Args:
            key: A list of the result to give in their place: ``"items"``, ``"problems"`` or ``"triples"``.

        If other systems were scored, the index has a first level, ``system``, in which this one is ``"predictions"``.

        >>> scores = srllm.score("smatch", ["(c / cat)", "(d / dog)"], ["(c / cat)", "(o / owl)"], per_item=True)
        >>> scores.to_pandas()
                precision  recall    f1  matched  predicted  gold
        smatch       0.75    0.75  0.75        3          4     4
        >>> scores.to_pandas("items")["matched"].tolist()
        [2, 1]
        """
        import pandas

        if key is not None and key not in (
            lists := [name for name in ("items", "problems", "triples") if name in self]
        ):
            raise InputError(f"{unknown('key', key, lists)} `per_item=True` adds 'items', and `show` adds 'triples'.")
        frames = {
            label: pandas.DataFrame(system.get(key, []))
            if key
            else pandas.DataFrame.from_dict(display.score_rows(self.metric, system), orient="index")
            for label, system in display.systems("predictions", self).items()
        }
        return pandas.concat(frames, names=["system"]) if len(frames) > 1 else frames["predictions"]

    def _repr_html_(self) -> str:
        # A long list of items would push the scores off the screen.
        shown = {key: value for key, value in self.items() if key != "items"}
        parts = [_html_table(table) for table in display.tables(self.metric, shown)]
        parts += [f"<div>{html.escape(note)}</div>" for note in display.notes(self.metric, shown)]
        return "".join(parts) + f"<div><code>{html.escape(self.get('signature', ''))}</code></div>"


def _html_table(table: display.Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "".join(
            f'<{tag} style="white-space: pre; text-align: {"left" if at < table.names else "right"}">'
            f"{html.escape(cell)}</{tag}>"
            for at, cell in enumerate(cells)
        )

    body = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in table.rows)
    return f"<table><thead><tr>{row(table.header, 'th')}</tr></thead><tbody>{body}</tbody></table>"


@public
def score(
    metric: str,
    predictions: Iterable[Any] | str | os.PathLike[str],
    references: Iterable[Any] | str | os.PathLike[str] | None = None,
    **options: Any,
) -> Scores:
    """Score predictions against references, as ``load_metric(metric).compute(...)`` and ``srllm score`` do.

    Args:
        metric: The metric's name, such as ``"smatch"``, ``"align_smatch"`` or ``"camr_coref"``.
        predictions: A list with one item each, or the path of a file. A graph is a string or a ``penman.Graph``,
            and ``None`` is an item that failed.
        references: The gold items, given in the same way. Lists pair by position, and files by id if both have ids.
        **options: The flags of ``srllm score``. ``per_item``, ``breakdown`` and ``interval`` add to the result.
            ``against`` is another system's predictions, or a list of several systems', to compare by a paired test.
            ``report`` is an HTML file to write, which shows the errors of graphs or chains.

    Returns:
        The scores, the counts of faulty items with ``problems`` listing them, and a ``signature`` to quote.

    >>> gold = ["(s / sleep-01 :ARG0 (c / cat))"]
    >>> scores = srllm.score("smatch", ["(s / sleep-01 :ARG1 (c / cat))"], gold, breakdown=True)
    >>> scores["f1"], scores["breakdown"]["concepts"]["f1"]
    (0.75, 1.0)
    """
    scores = scored(metric, predictions, references, options)
    for label, system in display.systems("predictions", scores).items():
        if problems := [problem for problem in system.get("problems", ()) if problem["status"] != "repaired"]:
            counts = Counter(problem["status"] for problem in problems)
            found, first = ", ".join(f"{count:,} {status}" for status, count in counts.items()), problems[0]
            warn(f"{label}: {found}. The result's `problems` lists them. Item {first['id']}: {first['detail']}")
    return scores


def scored(metric: str, predictions: Any, references: Any, options: Mapping[str, Any]) -> Scores:
    """All of :func:`score` but its warning."""
    chosen = METRICS[metric]
    options = {name: value for name, value in options.items() if value is not None}
    if "report" in options:
        options["report"] = file_path(options["report"], "report")
    if "report" in options or "documents" in options:
        from srllm.runs.report.errors.page import with_report

        compute = functools.partial(scored, metric, predictions, references)
        result = with_report(compute, metric, predictions, references, options)
    elif _is_file(predictions):
        result = _score_files(metric, predictions, references, options)
    elif isinstance(predictions, str):
        raise InputError(f"`predictions` must be a list or a file's path, and {quoted(predictions)} names no file.")
    elif _is_file(references):
        raise InputError("`predictions` is a list and `references` a file. Read it with `srllm.load_graphs` first.")
    else:
        options.pop("by_position", None)  # as lists always pair
        result = chosen.compute(predictions, references, **options)
    scores = Scores(result)
    scores.metric = metric
    return scores


def _is_file(value: Any) -> bool:
    """A string that names no file is more likely one item that was not put in a list."""
    return isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.isfile(os.path.expanduser(value)))  # noqa: PTH111, PTH113


def _paths(name: str, value: Any) -> list[Path]:
    values = value if isinstance(value, list | tuple) else [value]
    if not all(_is_file(one) or (one is value and isinstance(one, str)) for one in values):
        raise InputError(f"`predictions` is a file, so `{name}` must name files too. Give files for all, or lists.")
    return [file_path(one, name) for one in values]


def _score_files(metric: str, predictions: Any, references: Any, options: dict[str, Any]) -> dict[str, Any]:
    chosen = METRICS[metric]
    options = {name: value for name, value in options.items() if value is not False}
    if refused := [name for name in options if name not in (*chosen.file_options, "keep_pairs")]:
        misspelt = unknown("option", refused[0], chosen.file_options)
        raise InputError(worded(shell=f"{metric} takes no {option(refused[0])}. Leave it out.", python=misspelt))
    gold = [] if references is None else _paths("references", references)
    if len(gold) > 1:
        if "more_references" not in chosen.file_options:
            advice = f"To score several systems, name each further one with {option('against')}."
            raise InputError(f"{metric} takes one file of references, and was given {len(gold)}. {advice}")
        options["more_references"] = gold[1:]
    others = _paths("against", options.pop("against", []))
    if others:
        options["against"] = others if len(others) > 1 else others[0]
    result = chosen.compute_files(file_path(predictions, "predictions"), gold[0] if gold else None, **options)
    if len(others) > 1:
        named = zip(others, other_systems(result), strict=True)
        result["against"] = [{"file": str(path), **other} for path, other in named]
    return result
