"""What the solver takes and gives: labelled graphs, and a one-to-one mapping between their nodes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from srllm.core.errors import InputError

#: A node and one of its labels, of which it may have any number. A label is any hashable value.
Label: TypeAlias = tuple[int, Any]
#: A source node, a label and a target node.
Edge: TypeAlias = tuple[int, Any, int]

UNMAPPED = -1
# The solver's memory grows with the product of the two graphs' sizes. These keep it under 1 GB.
MAX_NODES = 1000
MAX_EDGES = 1500
MAX_LABELS = 4000


@dataclass(frozen=True, slots=True)
class LabelledGraph:
    """Nodes are the numbers below ``size``. Each label and each edge is one triple. Build it with :func:`labelled`."""

    size: int
    labels: tuple[Label, ...]
    edges: tuple[Edge, ...]

    @property
    def triples(self) -> int:
        return len(self.labels) + len(self.edges)


@dataclass(frozen=True, slots=True)
class Alignment:
    """``mapping[node]`` is a node of the second graph, or ``UNMAPPED``. No mapping matches more than ``bound``."""

    mapping: tuple[int, ...]
    matched: int
    bound: int

    @property
    def proven(self) -> bool:
        return self.matched == self.bound


def labelled(size: int, labels: Iterable[Label], edges: Iterable[Edge]) -> LabelledGraph:
    """Make a graph in which a repeated triple counts once. Raises :class:`InputError` if it is too large to align."""
    graph = LabelledGraph(size, tuple(dict.fromkeys(labels)), tuple(dict.fromkeys(edges)))
    if size > MAX_NODES or len(graph.edges) > MAX_EDGES or len(graph.labels) > MAX_LABELS:
        raise InputError(
            f"the graph is too large to align: it has {size:,} nodes, {len(graph.edges):,} relations and "
            f"{len(graph.labels):,} concepts and attributes, and the limits are {MAX_NODES:,}, {MAX_EDGES:,} and "
            f"{MAX_LABELS:,}. Split it into sentences."
        )
    return graph


def count_matched(first: LabelledGraph, second: LabelledGraph, mapping: Sequence[int]) -> int:
    """How many of the first graph's triples the mapping turns into triples of the second."""
    labels = {(mapping[node], label) for node, label in first.labels}
    edges = {(mapping[source], label, mapping[target]) for source, label, target in first.edges}
    return len(labels.intersection(second.labels)) + len(edges.intersection(second.edges))
