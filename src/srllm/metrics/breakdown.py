"""The parts of Smatch that papers report (Damonte, Cohen and Satta 2017), each as what it keeps of a graph.

They follow the authors' scripts as amrlib has them. Each part is given the graph with ``:mod`` as it was written, since
most of them do not read it as the inverse of ``:domain``.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from srllm.matching.graph import INSTANCE, TOP, Edge, LabelledGraph, Triples, amr_triples, labelled

_SENSE = re.compile(r"(?<=.)-[0-9]+\Z")
_FRAME = re.compile(r"(.+)-[0-9]{2}")
#: The name that papers give each part.
TITLES = {
    "unlabelled": "Unlabeled",
    "no_senses": "No WSD",
    "concepts": "Concepts",
    "named_entities": "Named Ent.",
    "negation": "Negations",
    "wikification": "Wikification",
    "reentrancies": "Reentrancies",
    "roles": "SRL",
    "frames": "Frames",
    "non_sense_frames": "Non-sense frames",
    "ignore_variables": "IgnoreVars",
}


def as_written(triples: Triples) -> LabelledGraph:
    """The graph in which every role that ends in ``-of`` is turned round, and no other."""
    return triples.graph if triples.tree is None else amr_triples(triples.tree, _written_role).graph


def _written_role(written: str) -> tuple[str, bool]:
    role = written.partition("~")[0][1:].lower()
    return role.removesuffix("-of"), role.endswith("-of")


def _smatch_edges(graph: LabelledGraph) -> Iterator[Edge]:
    return ((b, "domain", a) if role == "mod" else (a, role, b) for a, role, b in graph.edges)


def _unlabelled(graph: LabelledGraph) -> LabelledGraph:
    """Two roles between the same ends become a repeated triple, which published scores count twice."""
    labels = ((node, (role if role in (INSTANCE, TOP) else "", value)) for node, (role, value) in graph.labels)
    return LabelledGraph(graph.size, tuple(labels), tuple((source, "", target) for source, _, target in graph.edges))


def _no_senses(graph: LabelledGraph) -> LabelledGraph:
    """Every sense becomes the first, so a frame still differs from the plain concept of its name."""
    labels = (
        (node, (role, _SENSE.sub("-01", value) if role == INSTANCE else value)) for node, (role, value) in graph.labels
    )
    return labelled(graph.size, labels, _smatch_edges(graph))


def _concepts(graph: LabelledGraph) -> dict[int, str]:
    return {node: value for node, (role, value) in graph.labels if role == INSTANCE}


def _set_of(values: Iterable[Hashable]) -> LabelledGraph:
    """A part that needs no mapping. A set may be larger than ``labelled`` allows a graph to be."""
    return LabelledGraph(1, tuple((0, value) for value in dict.fromkeys(values)), ())


def _concepts_with(graph: LabelledGraph, wanted: str) -> LabelledGraph:
    nodes = [node for node, (role, _) in graph.labels if role == wanted]
    nodes += [source for source, role, _ in graph.edges if role == wanted]
    return _set_of(map(_concepts(graph).__getitem__, nodes))


def _frames(graph: LabelledGraph) -> Iterator[re.Match[str]]:
    return filter(None, map(_FRAME.fullmatch, _concepts(graph).values()))


def _ignore_variables(graph: LabelledGraph) -> LabelledGraph:
    concepts = _concepts(graph)
    attributes = ((concepts[node], role, value) for node, (role, value) in graph.labels if role != INSTANCE)
    relations = ((concepts[source], role, concepts[target]) for source, role, target in _smatch_edges(graph))
    return _set_of([*attributes, *relations])


def _reentrancies(graph: LabelledGraph) -> LabelledGraph:
    edges = _one_for_each_pair(graph)
    parents = Counter(target for _, _, target in edges)
    return _subgraph(graph, [edge for edge in edges if parents[edge[2]] > 1])


def _roles(graph: LabelledGraph) -> LabelledGraph:
    return _subgraph(graph, [edge for edge in _one_for_each_pair(graph) if edge[1].startswith("arg")])


def _one_for_each_pair(graph: LabelledGraph) -> list[Edge]:
    """A node that fills two roles of one parent has one parent. The role that counts is the last by name."""
    return list({(edge[0], edge[2]): edge for edge in sorted(graph.edges)}.values())


def _subgraph(graph: LabelledGraph, edges: Sequence[Edge]) -> LabelledGraph:
    """The relations and their ends' concepts. Each relation counts again, as its role and its target's concept."""
    concepts = _concepts(graph)
    labels = [(node, (INSTANCE, concepts[node])) for source, _, target in edges for node in (source, target)]
    labels += [(source, (role, concepts[target])) for source, role, target in edges]
    return labelled(graph.size, labels, edges)


PARTS: dict[str, Callable[[LabelledGraph], LabelledGraph]] = {
    "unlabelled": _unlabelled,
    "no_senses": _no_senses,
    "concepts": lambda graph: _set_of(_concepts(graph).values()),
    "named_entities": lambda graph: _concepts_with(graph, "name"),
    "negation": lambda graph: _concepts_with(graph, "polarity"),
    "wikification": lambda graph: _set_of(value for _, (role, value) in graph.labels if role == "wiki"),
    "reentrancies": _reentrancies,
    "roles": _roles,
    "frames": lambda graph: _set_of(frame[0] for frame in _frames(graph)),
    "non_sense_frames": lambda graph: _set_of(frame[1] for frame in _frames(graph)),
    "ignore_variables": _ignore_variables,
}
