"""Smatch (Cai and Knight 2013), with the breakdown of Damonte, Cohen and Satta (2017)."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from srllm.core.errors import InputError
from srllm.matching.graph import INSTANCE, TOP, Edge, LabelledGraph, Triples, amr_triples, labelled
from srllm.metrics.graph import GraphMetric, Reference
from srllm.structures.amr.codec import read_amr, repair_amr
from srllm.structures.brackets import without_sense
from srllm.structures.graph_files import notation_of
from srllm.structures.items import Item
from srllm.structures.repairs import Reading

_CORE_ROLE = re.compile(r"arg[0-9]+")


def _read_reference(reference: Reference) -> Triples:
    try:
        return amr_triples(read_amr(reference.item))
    except InputError:
        if notation_of([reference.item]) == "camr":
            raise InputError("this is CAMR graph text, not PENMAN. Use align_smatch.") from None
        raise


def _read_prediction(item: Item, _: Reference) -> Reading[Triples]:
    reading = repair_amr(item, keep_undefined=True)
    return Reading(None if reading.graph is None else amr_triples(reading.graph), reading.repairs, reading.problem)


def _unlabelled(graph: LabelledGraph) -> LabelledGraph:
    # Triples that differ only in their role are numbered, or they would become one.
    kept = [(node, (role, value)) for node, (role, value) in graph.labels if role in (INSTANCE, TOP)]
    values = [(node, value) for node, (role, value) in graph.labels if role not in (INSTANCE, TOP)]
    ends = [(source, target) for source, _, target in graph.edges]
    labels = [(node, (nth, value)) for (node, value), nth in zip(values, _occurrences(values), strict=True)]
    edges = [(source, nth, target) for (source, target), nth in zip(ends, _occurrences(ends), strict=True)]
    return labelled(graph.size, kept + labels, edges)


def _occurrences(values: Iterable[Hashable]) -> Iterator[int]:
    seen: Counter[Hashable] = Counter()
    for value in values:
        seen[value] += 1
        yield seen[value]


def _no_senses(graph: LabelledGraph) -> LabelledGraph:
    labels = (
        (node, (role, without_sense(value) if role == INSTANCE else value)) for node, (role, value) in graph.labels
    )
    return labelled(graph.size, labels, graph.edges)


def _concepts_with(graph: LabelledGraph, wanted: str) -> LabelledGraph:
    """The set of the concepts that have a role, as the labels of one node."""
    nodes = {node for node, (role, _) in graph.labels if role == wanted}
    nodes.update(source for source, role, _ in graph.edges if role == wanted)
    return labelled(1, ((0, value) for node, (role, value) in graph.labels if role == INSTANCE and node in nodes), ())


def _reentrancies(graph: LabelledGraph) -> LabelledGraph:
    parents = Counter(target for _, _, target in graph.edges)
    return _with_ends(graph, [edge for edge in graph.edges if parents[edge[2]] > 1])


def _roles(graph: LabelledGraph) -> LabelledGraph:
    return _with_ends(graph, [edge for edge in graph.edges if _CORE_ROLE.fullmatch(edge[1])])


def _with_ends(graph: LabelledGraph, edges: Sequence[Edge]) -> LabelledGraph:
    ends = {node for source, _, target in edges for node in (source, target)}
    labels = ((node, label) for node, label in graph.labels if label[0] == INSTANCE and node in ends)
    return labelled(graph.size, labels, edges)


METRIC = GraphMetric(
    "smatch",
    _read_reference,
    _read_prediction,
    parts={
        "unlabelled": _unlabelled,
        "no_senses": _no_senses,
        "concepts": lambda graph: _concepts_with(graph, INSTANCE),
        "named_entities": lambda graph: _concepts_with(graph, "name"),
        "negation": lambda graph: _concepts_with(graph, "polarity"),
        "reentrancies": _reentrancies,
        "roles": _roles,
    },
)
