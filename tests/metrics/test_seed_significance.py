import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq

from srllm.metrics.seed_significance import Estimate, judge, mean
from srllm.metrics.verdict import holm
from tests.support.studies import compared, is_found, share_right, simulate, simulate_labels, true_gain


def estimate(*by_seed, task="task"):
    counts = {seed: np.column_stack([values, np.ones(len(values))]) for seed, values in enumerate(by_seed)}
    return Estimate.of(task, counts, share_right)


@pytest.mark.parametrize(("rows", "tolerance"), [(900, 0.01), (5000, 0.1)])
def test_one_seed_gives_the_paired_t_interval(rows, tolerance):
    first, second = (np.random.default_rng(0).random((2, rows)) < 0.6).astype(float)
    low, high = (estimate(first) - estimate(second)).interval(-1)
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert (low + high) / 2 == pytest.approx((first - second).mean())
    assert high - low == pytest.approx(expected.high - expected.low, rel=tolerance)


def test_seeds_alone_give_the_paired_t_test_over_seeds():
    first, second = [0.61, 0.66, 0.58], [0.55, 0.57, 0.56]
    one, other = (estimate(*(np.full(20_000, score) for score in scores)) for scores in (first, second))
    assert (one - other).p_value() == pytest.approx(stats.ttest_rel(first, second).pvalue, rel=1e-3)


def test_other_seeds_are_not_paired():
    scores = [np.full(1000, score) for score in (0.5, 0.6, 0.7)]
    assert (estimate(*scores) - estimate(*scores)).interval(-1)[1] < 0.01
    assert (estimate(*scores) - estimate(*scores[:2])).interval(-1)[1] > 0.5


def test_a_mean_over_tasks_is_narrower_and_a_mean_of_copies_is_not():
    right = np.arange(1000) % 2
    alone, copies = estimate(right), mean([estimate(right)] * 4)
    tasks = mean([estimate(right, task=name) for name in "abcd"])
    assert copies.interval(0) == pytest.approx(alone.interval(0))
    assert np.ptp(tasks.interval(0)) == pytest.approx(np.ptp(alone.interval(0)) / 2, rel=0.01)


@pytest.mark.parametrize("rows", [1, 2])
def test_a_few_rows_that_all_agree_prove_nothing(rows):
    assert (estimate(np.ones(rows)) - estimate(np.zeros(rows))).p_value() > 0.05
    assert estimate(np.ones(rows)).interval(0) == (0, 1)


def test_a_small_steady_gap_in_a_graded_score_is_found_on_few_rows():
    recall = np.random.default_rng(0).uniform(0.9, 1, 20)
    assert (estimate(np.ones(20)) - estimate(recall)).p_value() == pytest.approx(stats.ttest_1samp(recall, 1).pvalue)


def test_equal_systems_do_not_differ():
    assert (estimate([1, 0, 1]) - estimate([1, 0, 1])).p_value() == 1


def test_holm_keeps_each_p_in_its_place():
    assert holm([0.04, 0.01, 0.6, 0.03]) == pytest.approx([0.09, 0.04, 0.6, 0.09])


@pytest.mark.parametrize(("seeds", "seed_spread"), [(1, 0), (2, 0.5), (3, 0.5)])
def test_at_most_about_5_percent_of_null_studies_find_a_difference(seeds, seed_spread):
    random = np.random.default_rng(seeds)
    studies = [compared(simulate(random, rows=500, seeds=seeds, seed_spread=seed_spread)) for _ in range(400)]
    assert np.mean([is_found(tests[0]) for tests in studies]) <= 0.07


def test_a_whole_table_holds_that_level_although_its_single_tests_would_not():
    random = np.random.default_rng(0)
    size = {"rows": 300, "seeds": 1, "seed_spread": 0, "structures": ("amr", "pst", "fol"), "tasks": ("a", "b")}
    studies = [compared(simulate(random, **size)) for _ in range(120)]
    assert np.mean([any(map(is_found, tests)) for tests in studies]) <= 0.07
    assert np.mean([any(test["p_value"] < 0.05 for test in tests) for tests in studies]) > 0.2


def test_macro_f1_holds_that_level_with_a_rare_label():
    random = np.random.default_rng(0)
    size = {"rows": 60, "seeds": 1, "seed_spread": 0, "shares": (0.9, 0.1)}
    assert np.mean([is_found(compared(simulate_labels(random, **size))[0]) for _ in range(500)]) <= 0.05


@pytest.mark.parametrize(("fixed", "is_better"), [(5, False), (6, True)])
def test_rows_that_all_go_one_way_count_as_in_the_sign_test(fixed, is_better):
    (finding,) = judge([estimate(np.arange(200) < 100 + fixed) - estimate(np.arange(200) < 100)])
    assert (finding.verdict == "better") == is_better == (stats.binomtest(fixed, fixed).pvalue < 0.05)


def test_an_interval_leaves_out_zero_just_where_the_corrected_verdict_does():
    random = np.random.default_rng(0)
    size = {"rows": 200, "seeds": 1, "seed_spread": 0, "structures": ("amr", "pst"), "tasks": ("a", "b"), "gain": 0.6}
    tests = [test for _ in range(40) for test in compared(simulate(random, **size))]
    assert all(is_found(test) != (test["interval"][0] <= 0 <= test["interval"][1]) for test in tests)
    assert all(is_found(test) == (test["p_holm"] < 0.05) and test["confidence"] >= 0.95 for test in tests)
    assert {is_found(test) for test in tests if test["p_value"] < 0.05} == {True, False}


def test_the_detectable_difference_is_found_about_four_times_in_five():
    random, size = np.random.default_rng(0), {"rows": 500, "seeds": 1, "seed_spread": 0}
    detectable = np.median([compared(simulate(random, **size))[0]["detectable"] for _ in range(20)])
    gain = brentq(lambda gain: true_gain(gain, 0) - detectable, 0, 3)
    assert 0.7 < np.mean([is_found(compared(simulate(random, **size, gain=gain))[0]) for _ in range(200)]) < 0.9


def test_a_planted_difference_is_found_and_measured():
    random = np.random.default_rng(0)
    tests = [compared(simulate(random, rows=1000, seeds=3, seed_spread=0.1, gain=1))[0] for _ in range(100)]
    assert np.mean([test["verdict"] == "better" for test in tests]) >= 0.8
    assert np.mean([test["interval"][0] < true_gain(1, 0.1) < test["interval"][1] for test in tests]) >= 0.93
