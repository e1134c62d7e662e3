"""Aligning the pairs that the greedy search cannot prove: a Lagrangian relaxation, then an integer program.

Each link's one point is shared between the cells at its two ends, and a cell collects its shares whether or not the
other end is chosen. However the points are shared, the best assignment is worth at least as much as the best alignment,
and is itself an alignment. Each round moves shares away from the ends that collected them alone, lowering the bound.
"""

import time
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp
from scipy.sparse import coo_array

from srllm.matching.graph import UNMAPPED, Alignment, LabelledGraph

Integers: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]
_ROUNDS = 100
_PATIENCE = 15
_MOMENTUM = 0.5
# Far above the rounding error of a sum of shares, so that a bound is never rounded down past the truth.
_TOLERANCE = 1e-6
_BOUND_TOLERANCE = 1e-4


@dataclass(frozen=True, slots=True)
class AlignmentProblem:
    """A *cell* is a pair of nodes, numbered ``first * columns + second``. A *link* is a pair of edges with one label.

    A link is matched when the cells at both its ends are chosen. The arrays about links have the shape (2, links): a
    row for the source ends and a row for the target ends.
    """

    rows: int
    columns: int
    #: For each cell, the labels and loops that its nodes share.
    gains: Floats
    #: The cell at each end of each link.
    cells: Integers
    #: Ends with one number have the same cell and the same edge of the first graph, so at most one of them matches.
    first_rivals: Integers
    #: The same for an edge of the second graph.
    second_rivals: Integers
    #: Whether there are at least as many ends in ``first_rivals`` as in ``second_rivals``.
    first_is_tighter: NDArray[np.bool_]

    def matched(self, chosen: NDArray[np.bool_]) -> int:
        """The triples matched by a choice of cells."""
        ends = chosen[self.cells]
        return int(self.gains @ chosen) + int(np.count_nonzero(ends[0] & ends[1]))

    def mapping(self, chosen: NDArray[np.bool_]) -> tuple[int, ...]:
        mapping = [UNMAPPED] * self.rows
        for cell in chosen.nonzero()[0].tolist():
            mapping[cell // self.columns] = cell % self.columns
        return tuple(mapping)


def pose(first: LabelledGraph, second: LabelledGraph) -> AlignmentProblem:
    rows, columns = first.size, second.size
    numbers: dict[Hashable, int] = {}
    (labels, edges), (other_labels, other_edges) = _arrays(first, numbers), _arrays(second, numbers)
    label, other_label = (labels[1][:, None] == other_labels[1]).nonzero()
    gains = np.bincount(labels[0][label] * columns + other_labels[0][other_label], minlength=rows * columns)

    edge, other_edge = (edges[2][:, None] == other_edges[2]).nonzero()
    ends, other_ends = edges[:2].take(edge, axis=1), other_edges[:2].take(other_edge, axis=1)
    end = np.array([[0], [1]])
    first_rivals = (edge * columns + other_ends) * 2 + end
    second_rivals = (other_edge * rows + ends) * 2 + end
    tighter = np.bincount(first_rivals.ravel())[first_rivals] >= np.bincount(second_rivals.ravel())[second_rivals]
    cells = ends * columns + other_ends
    return AlignmentProblem(rows, columns, gains.astype(float), cells, first_rivals, second_rivals, tighter)


def _arrays(graph: LabelledGraph, numbers: dict[Hashable, int]) -> tuple[Integers, Integers]:
    """The rows (node, label) and (source, target, label). A loop can match only a loop, so it becomes a label."""
    labels: list[int] = []
    edges: list[int] = []
    for node, label in graph.labels:
        labels += node, 2 * numbers.setdefault(label, len(numbers))
    for source, label, target in graph.edges:
        number = numbers.setdefault(label, len(numbers))
        if source == target:
            labels += source, 2 * number + 1
        else:
            edges += source, target, number
    return np.array(labels, np.intp).reshape(-1, 2).T, np.array(edges, np.intp).reshape(-1, 3).T


def relax(problem: AlignmentProblem, best: Alignment, deadline: float) -> Alignment:
    """Improve a mapping and its bound until they meet, the rounds end, or ``time.monotonic`` passes the deadline."""
    assign = linear_sum_assignment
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


def _rival_groups(problem: AlignmentProblem) -> Integers:
    """The group of each link end. A cell collects only the largest share in a group."""
    keys = np.where(problem.first_is_tighter, 2 * problem.first_rivals, 2 * problem.second_rivals + 1)
    ends = np.arange(keys.size).reshape(keys.shape)
    # A group takes the number of any one of its ends, which spares sorting them.
    leader = np.empty(keys.max(initial=0) + 1, np.intp)
    leader[keys] = ends
    return leader[keys]


def solve(problem: AlignmentProblem, best: Alignment, deadline: float) -> Alignment:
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
        chosen[cells[result.x[: len(cells)] > 0.5 + _BOUND_TOLERANCE]] = True
        best = replace(
            best, bound=int(min(best.bound, _BOUND_TOLERANCE - (result.mip_dual_bound if whole else result.fun)))
        )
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
