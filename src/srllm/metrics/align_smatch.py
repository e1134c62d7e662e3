"""Align-smatch (Xiao et al. 2022), the metric of the CAMRP shared task."""

from srllm.core.errors import InputError
from srllm.matching.graph import ANCHOR, INSTANCE, LabelledGraph, Triples, camr_triples, labelled
from srllm.matching.plain import plain_tuples
from srllm.metrics.graph import GraphMetric, Reference
from srllm.structures.camr.reader import read_camr, repair_camr
from srllm.structures.camr.tuples import NO_NODES, PLACEHOLDER
from srllm.structures.items import Item
from srllm.structures.repairs import Reading


def _read_reference(reference: Reference) -> Triples:
    graph = read_camr(reference.item, reference.tokens, as_scored=True)
    if graph.nodes == (PLACEHOLDER,):
        raise InputError(NO_NODES)
    return camr_triples(graph, _length(reference))


def _read_prediction(item: Item, reference: Reference) -> Reading[Triples]:
    reading = repair_camr(item, reference.tokens, as_scored=True)
    triples = None if reading.graph is None else camr_triples(reading.graph, _length(reference))
    # The official scorer counts the row that stands for a missing graph as two wrong triples.
    is_missing = reading.graph is not None and reading.graph.nodes == (PLACEHOLDER,)
    return Reading(triples, reading.repairs, NO_NODES if is_missing else reading.problem)


def _length(reference: Reference) -> int:
    return len(reference.tokens) if reference.length is None else reference.length


def _labels(graph: LabelledGraph, wanted: str) -> LabelledGraph:
    return labelled(graph.size, ((node, label) for node, label in graph.labels if label[0] == wanted), ())


METRIC = GraphMetric(
    "align_smatch",
    _read_reference,
    _read_prediction,
    lambda text, reference: plain_tuples(text, _length(reference)),
    parts={
        "instances": lambda graph: _labels(graph, INSTANCE),
        "attributes": lambda graph: _labels(graph, ANCHOR),
        "relations": lambda graph: labelled(graph.size, (), graph.edges),
    },
    needs_lengths=True,
    items_at_once=8,
)
