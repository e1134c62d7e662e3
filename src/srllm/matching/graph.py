"""AMR and CAMR graphs as the labelled triples that Smatch counts and the solver aligns."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import penman

from srllm.core.errors import InputError
from srllm.structures.amr.codec import without_mark
from srllm.structures.brackets import Node
from srllm.structures.camr.graph import CamrGraph, anchor_parts, is_aligned

#: A node and one of its labels, of which it may have any number. A label is any hashable value.
Label: TypeAlias = tuple[int, Any]
#: A source node, a label and a target node.
Edge: TypeAlias = tuple[int, Any, int]
UNMAPPED = -1
# The solver's memory grows with the product of the two graphs' sizes. These keep it under 1 GB.
MAX_NODES = 1000
MAX_EDGES = 1500
MAX_LABELS = 4000
# No role can be spelt with a slash, so these cannot clash with one.
INSTANCE = "/instance"
TOP = "/top"
ANCHOR = "/anchor"
_NOT_INVERSE = frozenset({"consist-of", "prep-on-behalf-of", "prep-out-of"})


@dataclass(frozen=True, slots=True)
class LabelledGraph:
    """Nodes are the numbers below ``size``. Each label and each edge is one triple. Build it with :func:`labelled`."""

    size: int
    labels: tuple[Label, ...]
    edges: tuple[Edge, ...]

    @property
    def triples(self) -> int:
        return len(self.labels) + len(self.edges)


Pair: TypeAlias = tuple[LabelledGraph, LabelledGraph]


@dataclass(frozen=True, slots=True)
class Alignment:
    """``mapping[node]`` is a node of the second graph, or ``UNMAPPED``. No mapping matches more than ``bound``."""

    mapping: tuple[int, ...]
    matched: int
    bound: int

    @property
    def proven(self) -> bool:
        return self.matched == self.bound

    def improved_by(self, other: "Alignment") -> "Alignment":
        """The better mapping of the two, or this one if they tie, with the lower of their bounds."""
        best = other if other.matched > self.matched else self
        return Alignment(best.mapping, best.matched, min(self.bound, other.bound))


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


def with_repeats_crossed(first: LabelledGraph, second: LabelledGraph) -> Pair:
    """Graphs without repeats, in which a triple that stood twice matches once for each time that it did on each side.

    That is how the ``smatch`` package counts a repeat. Graphs that have none come back as they are.
    """
    counted = [(Counter(graph.labels), Counter(graph.edges)) for graph in (first, second)]
    if sum(len(triples) for both in counted for triples in both) == first.triples + second.triples:
        return first, second

    def crossed(triples: Counter[Any], side: int) -> tuple[Any, ...]:
        copies = list(itertools.product((0, 1), repeat=2))
        return tuple(
            (node, (copy, label), *target)
            for (node, label, *target), count in triples.items()
            for copy in copies
            if copy[side] < count
        )

    ours, theirs = ([crossed(triples, side) for triples in both] for side, both in enumerate(counted))
    return LabelledGraph(first.size, *ours), LabelledGraph(second.size, *theirs)


def supported(first: LabelledGraph, second: LabelledGraph, mapping: Sequence[int]) -> tuple[int, ...]:
    """The mapping less the nodes that match no triple under it, whose partners are arbitrary."""
    labels, edges = set(second.labels), set(second.edges)
    nodes = {node for node, label in first.labels if (mapping[node], label) in labels}
    nodes.update(end for a, label, b in first.edges if (mapping[a], label, mapping[b]) in edges for end in (a, b))
    return tuple(partner if node in nodes else UNMAPPED for node, partner in enumerate(mapping))


def count_matched(first: LabelledGraph, second: LabelledGraph, mapping: Sequence[int]) -> int:
    """How many of the first graph's triples the mapping turns into triples of the second."""
    labels = {(mapping[node], label) for node, label in first.labels}
    edges = {(mapping[source], label, mapping[target]) for source, label, target in first.edges}
    return len(labels.intersection(second.labels)) + len(edges.intersection(second.edges))


@dataclass(frozen=True, slots=True)
class Triples:
    """A graph ready to align, and the variable of each node. Each node label is a pair, ``(role, value)``."""

    graph: LabelledGraph
    variables: tuple[str, ...]
    #: The AMR that they were taken from, if it was one.
    tree: penman.Tree | None = field(default=None, compare=False, repr=False)
    #: How many relations of a CAMR graph said again what another had said.
    repeats: int = field(default=0, compare=False)


@functools.lru_cache(maxsize=1024)
def amr_role(written: str) -> tuple[str, bool]:
    """The role that a relation between two nodes counts as, and whether it then runs the other way."""
    role, is_reversed = written.partition("~")[0][1:].lower(), False
    while role.endswith("-of") and role not in _NOT_INVERSE:
        role, is_reversed = role[:-3], not is_reversed
    return ("domain", not is_reversed) if role == "mod" else (role, is_reversed)


def amr_value(written: str) -> str:
    """A concept or constant as it is compared: no alignment mark, no quotes, lower case."""
    value = without_mark(written) if "~" in written else written
    return (value[1:-1] if value.startswith('"') else value).lower()


def amr_subtrees(tree: penman.Tree) -> list[Node]:
    """The nodes of a tree, in the order in which :func:`amr_triples` numbers them. The root is first."""
    subtrees = [tree.node]
    for _, branches in subtrees:
        subtrees += [target for _, target in branches if not isinstance(target, str)]
    return subtrees


def amr_triples(tree: penman.Tree, role_of: Callable[[str], tuple[str, bool]] = amr_role) -> Triples:
    subtrees = amr_subtrees(tree)
    numbers = {variable: node for node, (variable, _) in enumerate(subtrees)}
    labels: list[Label] = [(0, (TOP, ""))]
    edges: list[Edge] = []
    for node, (_, branches) in enumerate(subtrees):
        for written, target in branches:
            if written == "/":
                labels.append((node, (INSTANCE, amr_value(target))))
                continue
            other = numbers.get(target.partition("~")[0] if isinstance(target, str) else target[0])
            if other is None:
                labels.append((node, (written.partition("~")[0][1:].lower(), amr_value(target))))
            else:
                role, is_reversed = role_of(written)
                edges.append((other, role, node) if is_reversed else (node, role, other))
    return Triples(labelled(len(subtrees), labels, edges), tuple(numbers), tree)


@functools.lru_cache(maxsize=1024)
def camr_role(written: str) -> tuple[str, bool]:
    """As :func:`amr_role`, by the rules of the CAMRP scorer."""
    is_reversed = written.endswith("-of") and written != "consist-of"
    return (written[:-3] if is_reversed else written).lower(), is_reversed


def camr_stem(concept: str) -> str:
    """The concept less its sense, which for the CAMRP scorer has two digits."""
    return concept[:-3] if concept[-3:-2] == "-" and concept[-2:].isdecimal() else concept


def camr_triples(graph: CamrGraph, length: int) -> Triples:
    """``length`` is the sentence's, in tokens. Nodes are numbered in the graph's order.

    A relation matches only between like concepts, so its label is ``(role, source concept, target concept)``.
    """
    numbers = {node.id: number for number, node in enumerate(graph.nodes)}
    concepts = [node.concept.lower() for node in graph.nodes]
    stems = list(map(camr_stem, concepts))
    root = numbers[graph.root]
    labels: list[Label] = [(number, (INSTANCE, concept)) for number, concept in enumerate(concepts)]
    edges: list[Edge] = [(root, (TOP, concepts[root], concepts[root]), root)]

    def relate(source: int, role: Hashable, target: int) -> None:
        edges.append((source, (role, stems[source], stems[target]), target))

    for number, node in enumerate(graph.nodes):
        if is_aligned(anchor := node.anchor, length):
            labels.append((number, (ANCHOR, spelt_out(anchor) if "_" in anchor else anchor)))
        if node.coref:
            relate(number, "coref", numbers[node.coref])
    for edge in graph.edges:
        role, is_reversed = camr_role(edge.role)
        source, target = numbers[edge.source], numbers[edge.target]
        if is_reversed:
            source, target = target, source
        if role:
            relate(source, role, target)
        if edge.word:
            relate(source, f"{edge.word_anchor}/{edge.word.lower()}", target)
    distinct = labelled(len(numbers), labels, edges)
    return Triples(distinct, tuple(numbers), repeats=len(edges) - len(distinct.edges))


@functools.lru_cache(maxsize=1024)
def spelt_out(anchor: str) -> str:
    """``x3_1_2`` and ``x3_1_x3_2`` point at the same characters."""
    return "_".join(
        piece
        for token, characters in anchor_parts(anchor)
        for piece in [f"x{token}_{character}" for character in characters] or [f"x{token}"]
    )
