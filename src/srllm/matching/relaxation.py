"""Lagrangian relaxation of an alignment to a series of linear assignments.

Each link's one point is shared between the cells at its two ends, and a cell collects its shares whether or not the
other end is chosen. However the points are shared, the best assignment is worth at least as much as the best alignment,
and is itself an alignment. Each round moves shares away from the ends that collected them alone, lowering the bound.
"""

import time

import numpy as np

from srllm.matching.assignment import assignment_solver
from srllm.matching.graph import Alignment
from srllm.matching.problem import Integers, Problem

_ROUNDS = 100
_PATIENCE = 15
_MOMENTUM = 0.5
# Far above the rounding error of a sum of shares, so that a bound is never rounded down past the truth.
_TOLERANCE = 1e-6


def relax(problem: Problem, best: Alignment, deadline: float) -> Alignment:
    """Improve a mapping and its bound until they meet, the rounds end, or ``time.monotonic`` passes the deadline."""
    assign = assignment_solver()
    cells, size = problem.cells, len(problem.gains)
    groups = _rival_groups(problem)
    shares = np.full(cells.shape, 0.5)
    direction = np.zeros(cells.shape[1])
    mapping, matched, bound = best.mapping, best.matched, best.bound
    lowest, stalled, pace = np.inf, 0, 1.0
    for _ in range(_ROUNDS):
        largest = np.zeros(cells.size)
        np.maximum.at(largest, groups.ravel(), shares.ravel())
        profits = problem.gains + np.bincount(cells.ravel(), largest, size)
        rows, columns = assign(profits.reshape(problem.rows, problem.columns), True)
        picked = rows * problem.columns + columns
        chosen = np.zeros(size, bool)
        chosen[picked] = True

        worth = float(profits @ chosen)
        bound = min(bound, int(worth + _TOLERANCE))
        if (found := problem.matched(chosen)) > matched:
            mapping, matched = problem.mapping(chosen), found
        if matched == bound or time.monotonic() > deadline:
            break

        lowest, stalled = (worth, 0) if worth < lowest else (lowest, stalled + 1)
        if stalled == _PATIENCE:
            pace, stalled = pace / 2, 0
        collected = chosen[cells] & (shares == largest[groups])
        direction = _MOMENTUM * direction + collected[0] - collected[1]
        length = float(direction @ direction)
        if length < _TOLERANCE:
            break
        # Polyak's step: as far as would bring the bound down to the best mapping, were it linear.
        moved = shares[0] - pace * (worth - matched) / length * direction
        np.minimum(np.maximum(moved, 0), 1, out=shares[0])
        np.subtract(1, shares[0], out=shares[1])
    return Alignment(mapping, matched, bound)


def _rival_groups(problem: Problem) -> Integers:
    """The group of each link end. A cell collects only the largest share in a group."""
    keys = np.where(problem.first_is_tighter, 2 * problem.first_rivals, 2 * problem.second_rivals + 1)
    ends = np.arange(keys.size).reshape(keys.shape)
    # A group takes the number of any one of its ends, which spares sorting them.
    leader = np.empty(keys.max(initial=0) + 1, np.intp)
    leader[keys] = ends
    return leader[keys]
