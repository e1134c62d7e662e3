"""Aligning a pair that the relaxation leaves open: branch and bound over linear programs.

SciPy's integer solver can be stopped only by the clock, so the branching is done here, where its steps can be counted.
"""

import heapq
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment, linprog
from scipy.sparse import coo_array, vstack

from srllm.matching.graph import UNMAPPED, Alignment, Pair, count_matched
from srllm.matching.relaxation import Floats, Integers, pose

# Past this many links the solver takes gigabytes.
_MAX_LINKS = 50_000
#: In the nominal seconds of a time limit: what a step of the simplex method costs a variable, and a program costs.
_SECONDS_A_STEP = 2e-8
_SECONDS_A_PROGRAM = 1e-2
_MOST_STEPS = 2**30
_TOLERANCE = 1e-4


class _Branch(NamedTuple):
    """The mappings that have the cells ``chosen`` and not those ``barred``. The least branch is the most promising."""

    minus_bound: float
    chosen: tuple[int, ...] = ()
    barred: tuple[int, ...] = ()

    @property
    def bound(self) -> int:
        return int(_TOLERANCE - self.minus_bound)


def solve(pair: Pair, best: Alignment, time_limit: float) -> Alignment:
    """Improve a mapping and its bound until they meet, or the steps that ``time_limit`` stands for are spent."""
    problem = pose([pair])
    if len(problem.owners) > _MAX_LINKS:
        return best
    # There is a variable for each cell that can gain anything, and after those one for each link.
    cells = np.union1d(problem.gains.nonzero()[0], problem.cells)
    gains = np.concatenate([problem.gains[cells], np.ones(len(problem.owners))])
    one_to_one = vstack([_one_to_one(nodes, len(gains)) for nodes in np.divmod(cells, pair[1].size)])
    ends = np.searchsorted(cells, problem.cells)
    rivals = (_both_ends_chosen(side, ends, len(gains)) for side in (problem.first_rivals, problem.second_rivals))
    matrix = vstack([one_to_one, *rivals])
    limits = (np.arange(matrix.shape[0]) < one_to_one.shape[0]).astype(float)

    branches, step = [_Branch(-best.bound)], _SECONDS_A_STEP * len(gains)
    while branches and branches[0].bound > best.matched and time_limit > _SECONDS_A_PROGRAM + step:
        _, chosen, barred = branches[0]
        ranges = np.tile([0, 1], (len(gains), 1))
        ranges[list(chosen), 0], ranges[list(barred), 1] = 1, 0
        options = {"maxiter": int(min(time_limit / step, _MOST_STEPS)), "presolve": bool(chosen)}
        program = linprog(-gains, matrix, limits, bounds=ranges, method="highs-ds", options=options)
        if not program.success:
            break
        time_limit -= _SECONDS_A_PROGRAM + step * program.nit
        heapq.heappop(branches)
        shares = program.x[: len(cells)]
        mapping = _rounded(pair, cells, shares)
        best = best.improved_by(Alignment(mapping, count_matched(*pair, mapping), best.bound))
        # The cell to settle is the one in doubt on which most is at stake.
        stakes = gains[: len(cells)] + np.bincount(ends.ravel(), np.tile(program.x[len(cells) :], 2), len(cells))
        doubt = np.minimum(shares, 1 - shares)
        if doubt.max() > _TOLERANCE:
            cell = int(np.where(doubt > _TOLERANCE, doubt * (1 + stakes), 0).argmax())
            heapq.heappush(branches, _Branch(program.fun, (*chosen, cell), barred))
            heapq.heappush(branches, _Branch(program.fun, chosen, (*barred, cell)))
    bound = max(best.matched, branches[0].bound if branches else 0)
    return Alignment(best.mapping, best.matched, min(bound, best.bound))


def _rounded(pair: Pair, cells: Integers, shares: Floats) -> tuple[int, ...]:
    """The mapping that agrees most with the share of each cell that a linear program chose."""
    table = np.zeros((pair[0].size, pair[1].size))
    table.flat[cells] = shares
    nodes, partners = linear_sum_assignment(table, maximize=True)
    mapping = np.full(pair[0].size, UNMAPPED)
    mapping[nodes] = partners
    return tuple(mapping.tolist())


def _one_to_one(nodes: Integers, variables: int) -> coo_array:
    """A node has at most one partner."""
    return coo_array((np.ones(len(nodes)), (nodes, np.arange(len(nodes)))), shape=(nodes.max() + 1, variables))


def _both_ends_chosen(rivals: Integers, cell_variables: Integers, variables: int) -> coo_array:
    """The links of a group of rivals add up to no more than their cell."""
    _, leaders, groups = np.unique(rivals.ravel(), return_index=True, return_inverse=True)
    link_variables = np.tile(np.arange(variables - rivals.shape[1], variables), 2)
    values = np.concatenate([np.ones(len(groups)), -np.ones(len(leaders))])
    rows = np.concatenate([groups, np.arange(len(leaders))])
    columns = np.concatenate([link_variables, cell_variables.ravel()[leaders]])
    return coo_array((values, (rows, columns)), shape=(len(leaders), variables))
