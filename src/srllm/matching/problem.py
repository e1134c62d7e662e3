"""An alignment problem as arrays: what each pair of nodes gains, and which pairs of edges could match."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from srllm.matching.graph import UNMAPPED, LabelledGraph

Integers: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Problem:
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


def pose(first: LabelledGraph, second: LabelledGraph) -> Problem:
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
    return Problem(rows, columns, gains.astype(float), cells, first_rivals, second_rivals, tighter)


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
