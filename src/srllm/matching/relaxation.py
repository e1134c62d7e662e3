"""Aligning many pairs of graphs at once, by a Lagrangian relaxation that bounds each and usually proves it.

Each link's one point is shared between the cells at its two ends, and a cell collects its shares whether or not the
other end is chosen. However the points are shared, the best assignment is worth at least as much as the best alignment,
and is itself an alignment. Each round moves shares away from the ends that collected them alone, lowering the bound.

A sentence's arrays are so short that NumPy spends its time on the calls, so all the pairs share one set of arrays.
No pair's result depends on the others.
"""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from srllm.matching.assignment import assigner
from srllm.matching.graph import UNMAPPED, Alignment, LabelledGraph, Pair

Integers: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
_ROUNDS = 100
_PATIENCE = 15
_MOMENTUM = 0.5
_LEAN = 0.4
#: What a round costs for each cell and each link, in the nominal seconds of a time limit.
_SECONDS_EACH = 1e-7
# Far above the rounding error of a sum of shares, so that a bound is never rounded down past the truth.
_TOLERANCE = 1e-6


@dataclass(frozen=True, slots=True)
class Problems:
    """A *cell* is a pair of nodes, one of each graph. A *link* is a pair of edges with one label.

    A link is matched when the cells at both its ends are chosen. Each pair of graphs has a table of cells, and the
    tables are numbered row by row, one after another. The arrays of shape (2, links) have a row for the links' source
    ends and a row for their target ends.
    """

    #: The size of each pair's table.
    rows: Integers
    columns: Integers
    #: For each cell, the labels and loops that its nodes share.
    gains: Floats
    #: The pair that each link belongs to.
    owners: Integers
    #: The cell at each end of each link.
    cells: Integers
    #: Ends with one number have the same cell and the same edge of the first graph, so at most one of them matches.
    first_rivals: Integers
    #: The same for an edge of the second graph.
    second_rivals: Integers


def pose(pairs: Sequence[Pair]) -> Problems:
    numbers: dict[Hashable, int] = defaultdict(itertools.count().__next__)
    rows, labels, edges = _arrays([first for first, _ in pairs], numbers)
    columns, other_labels, other_edges = _arrays([second for _, second in pairs], numbers)
    starts = _starts(rows * columns)

    label, other_label = _alike(labels, other_labels, 2 * len(numbers))
    owners = labels[0, label]
    shared = starts[owners] + labels[2, label] * columns[owners] + other_labels[2, other_label]
    gains = np.bincount(shared, minlength=rows @ columns).astype(float)

    edge, other_edge = _alike(edges, other_edges, 2 * len(numbers))
    owners = edges[0, edge]
    ends, other_ends = edges[2:].take(edge, axis=1), other_edges[2:].take(other_edge, axis=1)
    cells = starts[owners] + ends * columns[owners] + other_ends
    end = np.array([[0], [1]])
    first_rivals = (_starts(columns[edges[0]])[edge] + other_ends) * 2 + end
    second_rivals = (_starts(rows[other_edges[0]])[other_edge] + ends) * 2 + end
    return Problems(rows, columns, gains, owners, cells, first_rivals, second_rivals)


def _arrays(graphs: Sequence[LabelledGraph], numbers: dict[Hashable, int]) -> tuple[Integers, Integers, Integers]:
    """The graphs' sizes, and the rows (graph, label, node) and (graph, label, source, target)."""

    def table(triples: list[tuple[Any, ...]], nodes: Iterable[int]) -> Integers:
        flat = list(itertools.chain.from_iterable(triples))
        fields = [map(numbers.__getitem__, map(itemgetter(1), flat)), *(map(itemgetter(at), flat) for at in nodes)]
        owners = np.arange(len(graphs)).repeat(list(map(len, triples)))
        return np.array([owners, *(np.fromiter(field, np.intp, len(flat)) for field in fields)])

    labels, edges = table([graph.labels for graph in graphs], [0]), table([graph.edges for graph in graphs], [0, 2])
    # A loop can match only a loop, so it becomes a label, with an odd number.
    is_loop = edges[2] == edges[3]
    labels[1] *= 2
    edges[1] += edges[1] + is_loop
    return np.array([graph.size for graph in graphs]), np.hstack([labels, edges[:3, is_loop]]), edges[:, ~is_loop]


def _starts(sizes: Integers) -> Integers:
    return sizes.cumsum() - sizes


def _alike(first: Integers, second: Integers, labels: int) -> tuple[Integers, Integers]:
    """The positions in each table of every two triples that have the same pair of graphs and the same label."""
    keys, other_keys = first[0] * labels + first[1], second[0] * labels + second[1]
    order = other_keys.argsort(kind="stable")
    ordered = other_keys[order]
    low = ordered.searchsorted(keys)
    counts = ordered.searchsorted(keys, "right") - low
    ours = np.arange(len(keys)).repeat(counts)
    return ours, order[np.arange(len(ours)) + (low - _starts(counts))[ours]]


def relax(problems: Problems, time_limit: float) -> list[Alignment]:
    """Improve each pair's mapping and its bound until they meet, or its rounds are spent."""
    search = _Search(problems, time_limit)
    while search.is_open.any():
        if 2 * np.count_nonzero(search.is_open) <= len(search.is_open):
            search.drop_closed()
        search.run_round()
    return search.alignments()


class _Search:
    """The state of the pairs in play. ``places`` says which of all the pairs they are."""

    def __init__(self, problems: Problems, time_limit: float) -> None:
        count = len(problems.rows)
        self.assign = assigner(len(problems.gains))
        self.sizes = problems.rows.tolist()
        self.assignments: list[tuple[Integers, Integers] | None] = [None] * count
        self.matched, self.bounds = np.zeros(count, np.intp), np.zeros(count, np.intp)

        self.places, self.rows, self.columns = np.arange(count), problems.rows, problems.columns
        work = self.rows * self.columns + np.bincount(problems.owners, minlength=count) + 1
        self.rounds_left = np.minimum(time_limit / (_SECONDS_EACH * work), _ROUNDS)
        self.lowest, self.stalled, self.pace = np.full(count, np.inf), np.zeros(count, np.intp), np.ones(count)
        self.is_open = np.ones(count, bool)

        self.gains, self.owners, self.cells = problems.gains, problems.owners, problems.cells
        self.leaders = _leaders(problems)
        # A cell whose nodes share a label is likely to be chosen anyway, so the link's other end starts with more.
        labelled = np.minimum(self.gains[self.cells], 1)
        self.source_shares = 0.5 + _LEAN * (labelled[1] - labelled[0])
        self.direction = np.zeros(len(self.owners))

    def drop_closed(self) -> None:
        kept, links, sizes = self.is_open, self.is_open[self.owners], self.rows * self.columns
        self.gains = self.gains[kept.repeat(sizes)]
        self.cells = self.cells[:, links] - (sizes * ~kept).cumsum()[self.owners[links]]
        self.leaders = (links.cumsum() - 1)[self.leaders[:, links]]
        self.owners = (kept.cumsum() - 1)[self.owners[links]]
        self.source_shares, self.direction = self.source_shares[links], self.direction[links]
        self.places, self.rows, self.columns = self.places[kept], self.rows[kept], self.columns[kept]
        self.lowest, self.stalled, self.pace = self.lowest[kept], self.stalled[kept], self.pace[kept]
        self.rounds_left, self.is_open = self.rounds_left[kept], kept[kept]

    def run_round(self) -> None:
        count, links = len(self.places), len(self.owners)
        shares = np.array([self.source_shares, 1 - self.source_shares])
        groups = self.leaders + np.array([[0], [links]])
        largest = np.zeros(2 * links)
        np.maximum.at(largest, groups.ravel(), shares.ravel())
        profits = self.gains + np.bincount(self.cells.ravel(), largest, len(self.gains))

        assignments, owners, picked = self._choose(profits)
        chosen = np.zeros(len(profits), bool)
        chosen[picked] = True
        ends = chosen[self.cells]
        worth = np.bincount(owners, profits[picked], count)
        found = np.bincount(owners, self.gains[picked], count) + np.bincount(self.owners, ends[0] & ends[1], count)
        better = (found > self.matched[self.places]).nonzero()[0]
        for at, place in zip(better.tolist(), self.places[better].tolist(), strict=True):
            self.assignments[place] = assignments[at]
        self.matched[self.places] = matched = np.maximum(self.matched[self.places], found)
        is_lower = self.is_open & (worth < self.lowest)
        self.lowest[is_lower] = worth[is_lower]
        self.bounds[self.places] = bounds = np.floor(self.lowest + _TOLERANCE)

        self.stalled = np.where(is_lower, 0, self.stalled + 1)
        self.pace[self.stalled % _PATIENCE == _PATIENCE - 1] /= 2
        collected = ends & (shares == largest[groups])
        self.direction = _MOMENTUM * self.direction + collected[0] - collected[1]
        length = np.bincount(self.owners, self.direction**2, count)
        self.rounds_left -= 1
        self.is_open &= (matched < bounds) & (self.rounds_left >= 1) & (length > _TOLERANCE)
        # Polyak's step: as far as would bring the bound down to the best mapping, were it linear.
        step = self.pace * (worth - matched) / np.maximum(length, _TOLERANCE)
        self.source_shares = np.minimum(np.maximum(self.source_shares - step[self.owners] * self.direction, 0), 1)

    def _choose(self, profits: Floats) -> tuple[dict[int, tuple[Integers, Integers]], Integers, Integers]:
        """The best assignment of each open pair; and the pair and the number of every cell that they choose."""
        pairs, starts = self.is_open.nonzero()[0], _starts(self.rows * self.columns)
        costs = -profits
        tables = zip(starts[pairs].tolist(), self.rows[pairs].tolist(), self.columns[pairs].tolist(), strict=True)
        found = [
            self.assign(costs[start : start + rows * columns].reshape(rows, columns)) for start, rows, columns in tables
        ]
        row, column = map(np.concatenate, zip(*found, strict=True))
        owners = pairs.repeat(np.minimum(self.rows, self.columns)[pairs])
        picked = starts[owners] + row * self.columns[owners] + column
        return dict(zip(pairs.tolist(), found, strict=True)), owners, picked

    def alignments(self) -> list[Alignment]:
        mappings = map(_mapping, self.sizes, self.assignments)
        return list(map(Alignment, mappings, self.matched.tolist(), self.bounds.tolist()))


def _mapping(size: int, assignment: tuple[Integers, Integers] | None) -> tuple[int, ...]:
    if assignment is None:
        return (UNMAPPED,) * size
    mapping = assignment[1].tolist()
    if len(mapping) < size:
        partners = dict(zip(assignment[0].tolist(), mapping, strict=True))
        mapping = [partners.get(node, UNMAPPED) for node in range(size)]
    return tuple(mapping)


def _leaders(problems: Problems) -> Integers:
    """For each end of each link, one link that stands for its group of rivals. A cell collects once from a group."""
    first, second = problems.first_rivals, problems.second_rivals
    first_is_larger = np.bincount(first.ravel())[first] >= np.bincount(second.ravel())[second]
    keys = np.where(first_is_larger, 2 * first, 2 * second + 1)
    # Any one of a group's links will do, which spares sorting them.
    leaders = np.empty(keys.max(initial=0) + 1, np.intp)
    leaders[keys] = np.arange(keys.shape[1])
    return leaders[keys]
