"""Where the marks of a plot go. A place is a percentage of its axis, and the templates draw it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from srllm.runs.report.tables import Record, Table

_MOST_POINTS = 300
_LOSSES = {"loss": "training", "eval_loss": "validation"}


@dataclass(frozen=True)
class PlotAxis:
    """Its first and last ticks are its ends."""

    ticks: Sequence[float]

    @classmethod
    def over(cls, values: Iterable[float], finest: float) -> "PlotAxis":
        """At most five steps of a round size, which is no less than ``finest``."""
        low, *_, high = sorted([*values] * 2)
        rough = max((high - low) / 4, finest)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
        first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
        if first == last:  # a full score must not get an axis that runs past it
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        return cls([at * step for at in range(first, last + 1)])

    def place(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)

    @property
    def labels(self) -> list[tuple[float, str]]:
        return [(self.place(tick), f"{tick:z,.10g}") for tick in self.ticks]


@dataclass(frozen=True)
class Bar:
    value: float
    low: float
    high: float
    is_hollow: bool


@dataclass(frozen=True)
class IntervalPlot:
    """A table with a bar beside each row."""

    table: Table
    axis: PlotAxis
    bars: Sequence[Bar]
    zero: float | None


def interval_plot(
    table: Table, records: Sequence[Record], key: str = "score", hollow: Sequence[bool] | None = None
) -> IntervalPlot:
    """``key`` is ``score`` or ``difference``. An axis of differences always shows zero."""
    spans = [[(1 if one.get("ratio") else 100) * value for value in (one[key], *one["interval"])] for one in records]
    has_zero = key == "difference"
    values = [value for span in spans for value in span] + [0.0] * has_zero
    axis = PlotAxis.over(values, finest=0.01 if records[0].get("ratio") else 0.1)
    bars = [
        Bar(axis.place(value), axis.place(low), axis.place(high), bool(hollow and hollow[at]))
        for at, (value, low, high) in enumerate(spans)
    ]
    return IntervalPlot(table, axis, bars, axis.place(0) if has_zero else None)


@dataclass(frozen=True)
class Curve:
    name: str
    #: From the left, and from the top.
    points: Sequence[tuple[float, float]]
    last: str


@dataclass(frozen=True)
class LossPlot:
    steps: PlotAxis
    loss: PlotAxis
    curves: Sequence[Curve]
    kept: float | None
    notes: Sequence[str]


def loss_plot(summary: Record) -> LossPlot | None:
    """``None`` if no finite loss was logged."""
    logged = {
        name: [(entry["step"], entry[key]) for entry in summary["history"] if key in entry]
        for key, name in _LOSSES.items()
    }
    finite = {name: [point for point in points if math.isfinite(point[1])] for name, points in logged.items()}
    drawn = {name: _thinned(points) for name, points in finite.items() if points}
    if not drawn:
        return None
    steps = PlotAxis.over([0, summary["steps"]], finest=1)
    loss = PlotAxis.over([0, *(value for points in drawn.values() for _, value in points)], finest=1e-6)
    curves, notes = [], []
    for name, points in drawn.items():
        step, value = finite[name][-1]
        places = [(steps.place(x), round(100 - loss.place(y), 2)) for x, y in points]
        curves.append(Curve(name, places, f"{value:.4f} at step {step:,}"))
        if len(points) < len(finite[name]):
            notes.append(f"The {len(finite[name]):,} {name} losses are drawn as {len(points):,} means of neighbours.")
    if lost := sum(len(logged[name]) - len(finite[name]) for name in logged):
        notes.append(f"{lost:,} loss(es) were not finite, and are not drawn.")
    return LossPlot(steps, loss, curves, summary["best_step"] and steps.place(summary["best_step"]), notes)


def _thinned(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    size = math.ceil(len(points) / _MOST_POINTS)
    groups = (points[start : start + size] for start in range(0, len(points), size))
    return [(fmean(step for step, _ in group), fmean(value for _, value in group)) for group in groups]
