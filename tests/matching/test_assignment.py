import numpy as np
from scipy.optimize import linear_sum_assignment

from srllm.matching.assignment import assign


def test_it_chooses_what_scipy_chooses_even_among_ties():
    random = np.random.default_rng(0)
    for _ in range(500):
        costs = random.integers(-3, 1, random.integers(0, 9, 2)) * random.choice([1.0, 0.1])
        assert np.array_equal(assign(costs), linear_sum_assignment(costs))
