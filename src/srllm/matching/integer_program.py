"""The alignment as an integer program, for the few pairs that the relaxation leaves open."""

import time
from dataclasses import replace

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from srllm.matching.graph import Alignment
from srllm.matching.problem import Integers, Problem

_TOLERANCE = 1e-4


def solve(problem: Problem, best: Alignment, deadline: float) -> Alignment:
    """Improve a mapping and its bound until they meet or ``time.monotonic`` passes the deadline."""
    # There is a variable for each cell that can gain anything, and after those one for each link.
    cells = np.union1d(problem.gains.nonzero()[0], problem.cells)
    gains = np.concatenate([problem.gains[cells], np.ones(problem.cells.shape[1])])
    constraints = [_one_to_one(nodes, len(gains)) for nodes in np.divmod(cells, problem.columns)]
    constraints += [
        _both_ends_chosen(rivals, np.searchsorted(cells, problem.cells), len(gains))
        for rivals in (problem.first_rivals, problem.second_rivals)
    ]
    # Without whole numbers the program is ten times quicker to solve, and its answer is often whole all the same.
    for whole in (False, True):
        result = milp(
            -gains,
            constraints=constraints,
            integrality=np.full(len(gains), whole),
            bounds=Bounds(0, 1),
            options={"time_limit": max(0.0, deadline - time.monotonic()), "mip_rel_gap": 0, "presolve": False},
        )
        if result.x is None or not (whole or result.success):
            break
        chosen = np.zeros(len(problem.gains), bool)
        chosen[cells[result.x[: len(cells)] > 0.5 + _TOLERANCE]] = True
        best = replace(best, bound=int(min(best.bound, _TOLERANCE - (result.mip_dual_bound if whole else result.fun))))
        if (found := problem.matched(chosen)) > best.matched:
            best = replace(best, mapping=problem.mapping(chosen), matched=found)
        if best.proven:
            break
    return best


def _one_to_one(nodes: Integers, variables: int) -> LinearConstraint:
    entries = np.ones(len(nodes)), (nodes, np.arange(len(nodes)))
    return LinearConstraint(coo_array(entries, shape=(nodes.max() + 1, variables)), ub=1)


def _both_ends_chosen(rivals: Integers, cell_variables: Integers, variables: int) -> LinearConstraint:
    """The links of a group of rivals add up to no more than their cell."""
    _, leaders, groups = np.unique(rivals.ravel(), return_index=True, return_inverse=True)
    link_variables = np.tile(np.arange(variables - rivals.shape[1], variables), 2)
    values = np.concatenate([np.ones(len(groups)), -np.ones(len(leaders))])
    rows = np.concatenate([groups, np.arange(len(leaders))])
    columns = np.concatenate([link_variables, cell_variables.ravel()[leaders]])
    return LinearConstraint(coo_array((values, (rows, columns)), shape=(len(leaders), variables)), ub=0)
