import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from srllm.runs.report.plots import Bar, PlotAxis, interval_plot, loss_plot
from srllm.runs.report.tables import Table

TABLE = Table("", [], [], 0)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e5, 1e5), min_size=1, max_size=4))
def test_an_axis_holds_its_values_in_a_few_steps(values):
    axis = PlotAxis.over(values, finest=0.01)
    assert 2 <= len({label for _, label in axis.labels}) == len(axis.ticks) <= 6
    assert all(0 <= axis.place(value) <= 100 for value in values)


@pytest.mark.parametrize(("score", "ends"), [(0, (0, 0.1)), (1, (99.9, 100))])
def test_an_axis_of_shares_stays_between_nothing_and_everything(score, ends):
    assert interval_plot(TABLE, [{"score": score, "interval": [score, score]}]).axis.ticks == pytest.approx(ends)


def test_shares_are_percentages_and_ratios_are_not():
    record = {"score": 0.5, "interval": [0.4, 0.8]}
    share, ratio = (interval_plot(TABLE, [record | {"ratio": is_ratio}]) for is_ratio in (False, True))
    assert [label for _, label in share.axis.labels] == ["40", "50", "60", "70", "80"]
    assert [label for _, label in ratio.axis.labels] == ["0.4", "0.5", "0.6", "0.7", "0.8"]
    assert share.bars == ratio.bars == [Bar(25, 0, 100, False)]


def test_differences_are_drawn_against_zero():
    plot = interval_plot(TABLE, [{"difference": -0.3, "interval": [-0.4, -0.2]}], "difference", [True])
    assert (plot.zero, plot.bars) == (100, [Bar(25, 0, 50, True)])


def test_a_long_history_is_thinned_and_what_is_not_finite_is_counted():
    history = [{"step": step, "loss": 2 - step / 30_000} for step in range(1, 30_001)]
    history += [{"step": 10_000, "eval_loss": 1.0}, {"step": 30_000, "eval_loss": float("nan")}]
    plot = loss_plot({"steps": 30_000, "best_step": 15_000, "history": history})
    training, validation = plot.curves
    assert (len(training.points), training.last) == (300, "1.0000 at step 30,000")
    assert (validation.points, plot.kept) == ([(33.33, 50)], 50)
    assert "300 means" in plot.notes[0] and "1 loss(es) were not finite" in plot.notes[1]
    assert loss_plot({"steps": 2, "best_step": None, "history": history[-1:]}) is None
