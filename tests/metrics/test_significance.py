import numpy as np
import pytest
from scipy import stats

from srllm.metrics.significance import bootstrap_interval, paired_test


def mean(totals):
    return totals[:, 0] / totals[:, 1]


def counts(right):
    return np.column_stack([right, np.ones(len(right))])


def test_the_interval_of_a_share_is_the_binomial_one():
    expected = np.array(stats.binom.interval(0.95, 400, 0.7)) / 400
    assert bootstrap_interval(counts([1] * 280 + [0] * 120), mean) == pytest.approx(expected, abs=0.006)


def test_the_paired_test_agrees_with_the_exact_sign_test():
    outcome = paired_test(counts([1] * 15 + [0] * 6 + [1] * 79), counts([0] * 15 + [1] * 6 + [1] * 79), mean)
    assert outcome.difference == pytest.approx(0.09)
    assert outcome.p_value == pytest.approx(stats.binomtest(15, 21).pvalue, abs=0.02)
    assert outcome.interval[0] < 0.09 < outcome.interval[1]


def test_equal_systems_are_seldom_called_different():
    random = np.random.default_rng(0)
    studies = [paired_test(*(counts(random.random(100) < 0.7) for _ in range(2)), mean) for _ in range(200)]
    assert np.mean([study.p_value < 0.05 for study in studies]) <= 0.06
