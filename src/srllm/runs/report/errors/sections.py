"""What the error reports of graphs and of chains share: scores, paired tests, bands, and choosing items to show."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from srllm.metrics import significance
from srllm.metrics.verdict import NO_DIFFERENCE, verdict_of
from srllm.runs.report.plots import IntervalPlot, interval_plot
from srllm.runs.report.tables import Record, Table, estimate, from_columns, p_value
from srllm.scoring.chain_errors import Quotation
from srllm.structures.drawing.svg import Picture, Status

_FAULTS = ("unreadable", "missing", "repaired", "extra", "skipped", "unproven")
PARTS = {"precision": "precision", "recall": "recall", "f1": "F1"}
_WORST, _DIFFERING, COMMONEST = 10, 2, 10
#: Items without a prediction all score nothing and look alike, so they would crowd out the rest.
_MOST_UNANSWERED = 2
#: Resampling fewer items gives an interval that is far too narrow, so the least sure band would look the surest.
_FEWEST_RESAMPLED = 10
#: Two pictures of this width stand side by side.
_HALF_PAGE = 620


class System(NamedTuple):
    name: str
    result: Record


@dataclass(frozen=True)
class LinkView:
    status: Status
    mentions: Sequence[Quotation]


@dataclass(frozen=True)
class View:
    """One system's answer to one item."""

    heading: str
    notes: Sequence[str]
    picture: Picture | None = None
    links: Sequence[LinkView] = ()


@dataclass(frozen=True)
class ShownItem:
    id: str
    views: Sequence[View]

    @property
    def is_narrow(self) -> bool:
        return all(view.picture is None or view.picture.width <= _HALF_PAGE for view in self.views)


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    remark: str = ""
    plots: Sequence[IntervalPlot] = ()
    tables: Sequence[Table] = ()
    graphs: Sequence[ShownItem] = ()
    chains: Sequence[ShownItem] = ()


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def _plot(caption: str, columns: Mapping[str, Sequence[str]], records: Sequence[Record], names: int) -> IntervalPlot:
    return interval_plot(from_columns(caption, columns, names), records)


def scores_plot(systems: Sequence[System], key: str, title: str, more: Mapping[str, str]) -> IntervalPlot:
    """The headline score of each system, then the results of the ``more`` keys, and any faults."""
    records = [{"score": one.result[key], "interval": one.result[f"{key}_interval"]} for one in systems]
    columns = {"system": [one.name for one in systems], title: list(map(estimate, records))}
    columns |= {name: [percent(one.result.get(other)) for one in systems] for other, name in more.items()}
    columns |= {name: [f"{count:,}" if (count := one.result.get(name)) else "" for one in systems] for name in _FAULTS}
    return _plot(f"{title} in percent, with its 95% bootstrap interval", columns, records, 1)


def paired_tests(systems: Sequence[System], title: str, test_of: Callable[[Record], Record]) -> list[Section]:
    first, *others = systems
    if not others:
        return []
    tests = [{**(test := test_of(one.result)), "interval": test["difference_interval"]} for one in others]
    verdicts = [verdict_of(test["difference"], test["p_holm"]) for test in tests]
    columns = {
        "against": [one.name for one in others],
        "verdict": [verdict if verdict == NO_DIFFERENCE else f"{first.name} is {verdict}" for verdict in verdicts],
        "difference": [estimate(test, "difference") for test in tests],
        "p": [p_value(test["p_value"]) for test in tests],
        "p (Holm)": [p_value(test["p_holm"]) if len(tests) > 1 else "" for test in tests],
    }
    table = from_columns(f"{title} of {first.name}, less that of each other system", columns, 2)
    plot = interval_plot(table, tests, "difference", [verdict == NO_DIFFERENCE for verdict in verdicts])
    remark = "In points, on the same items, by a paired permutation test. A hollow dot is no detectable difference."
    remark += " Verdicts follow Holm's correction for the number of tests; intervals do not." * (len(others) > 1)
    return [Section("differences", "Paired tests", remark, [plot])]


def banded_plots(
    systems: Sequence[System],
    counted: Callable[[Record], Iterable[tuple[int, Sequence[float]]]],
    starts: Sequence[int],
    headings: tuple[str, str, str, str],
    score: significance.Score,
) -> list[IntervalPlot]:
    """A score for each band of sizes. ``counted`` gives a system's sizes and counts.

    The ``headings`` are the caption, and the names of the size, of what is counted and of the score.
    """
    caption, size_name, unit, score_name = headings
    bands: defaultdict[tuple[int, int], list[Sequence[float]]] = defaultdict(list)
    for at, system in enumerate(systems):
        for size, counts in counted(system.result):
            bands[max(bisect.bisect_right(starts, size) - 1, 0), at].append(counts)
    rows, records = [], []
    for (band, at), own in sorted(bands.items()):
        low, high = starts[band], starts[band + 1] - 1 if band + 1 < len(starts) else None
        value = float(score(np.sum(own, axis=0, keepdims=True, dtype=float))[0])
        is_few = len(own) < _FEWEST_RESAMPLED
        interval = (value, value) if is_few else significance.bootstrap_interval(own, score)
        records.append({"score": value, "interval": interval})
        figure = f"{percent(value)} [too few]" if is_few else estimate(records[-1])
        name = f"{low}+" if high is None else f"{low}" if low == high else f"{low}–{high}"
        name *= (band, at) == min(key for key in bands if key[0] == band)
        rows.append((name, systems[at].name * (len(systems) > 1), f"{len(own):,}", figure))
    columns = dict(zip((size_name, "system", unit, score_name), zip(*rows, strict=True), strict=False))
    return [_plot(caption, columns, records, 2)] if rows else []


def worst_items(scores: Sequence[tuple[float, ...]], is_unanswered: Sequence[bool]) -> list[int]:
    """The positions of the lowest ``scores`` below 1, and then of a few items without an answer."""
    ranked = sorted((at for at, score in enumerate(scores) if score[0] < 1), key=scores.__getitem__)
    unanswered = [at for at in ranked if is_unanswered[at]][:_MOST_UNANSWERED]
    return [at for at in ranked if not is_unanswered[at]][: _WORST - len(unanswered)] + unanswered


def differing_items(
    systems: Sequence[System], score: Callable[[Any], float], view: Callable[[System, int], View]
) -> list[ShownItem]:
    """For each other system, the items on which it falls furthest below the first, and rises furthest above it."""
    first, *others = systems
    items = []
    for other in others:
        pairs = zip(first.result["pairs"], other.result["pairs"], strict=True)
        gaps = [score(ours) - score(theirs) for ours, theirs in pairs]
        ranked = sorted(range(len(gaps)), key=lambda at: -abs(gaps[at]))
        for sign in (1, -1):
            for at in [at for at in ranked if sign * gaps[at] > 0][:_DIFFERING]:
                views = [view(system, at) for system in (first, other)]
                items.append(ShownItem(first.result["pairs"][at].id, views))
    return items
