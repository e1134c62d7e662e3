"""One graph from several systems' graphs of a sentence."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import penman

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.matching.graph import LabelledGraph, amr_role, amr_subtrees, amr_triples, amr_value, camr_role, camr_triples
from srllm.matching.solver import align
from srllm.matching.voting import Ballot, Choice, Relation, Vertex, amend
from srllm.structures.amr.codec import without_mark
from srllm.structures.brackets import Node, without_sense
from srllm.structures.camr.checks import check_camr
from srllm.structures.camr.graph import CamrEdge, CamrGraph, GraphDraft, is_aligned
from srllm.structures.camr.writer import oriented_edges

Graph = TypeVar("Graph")
_ANY_LENGTH = 100_000


def ensemble_amr(trees: Sequence[penman.Tree]) -> penman.Tree:
    """Vote on one or more readable graphs.

    The result is one of them if it has the same triples. Otherwise it has new variables, and no metadata or marks.
    """
    ballots = [_amr_ballot(tree) for tree in trees]
    return _winner(trees, ballots, _amr_tree, lambda tree: amr_triples(tree).graph)


def ensemble_camr(graphs: Sequence[CamrGraph], length: int | None = None, *, connected: bool = True) -> CamrGraph:
    """Vote on one or more readable graphs. Give the sentence's ``length`` if they carry no tokens.

    Where it is unknown, the number of an abstract node is taken for an anchor. A part that no graph joins to the root
    is joined as a check joins it, unless the result need not be ``connected``.
    """
    tokens = next((graph.tokens for graph in graphs if graph.tokens), ())
    limit = length or len(tokens) or _ANY_LENGTH
    ballots = [_camr_ballot(graph, limit) for graph in graphs]
    winner = _winner(
        graphs, ballots, lambda ballot: _camr_graph(ballot, limit), lambda graph: camr_triples(graph, limit).graph
    )
    if connected and len(oriented_edges(winner)[1]) < len(winner.nodes):
        warn("a part that no system joins to the root is made a :mod of the root.", once=True)
        winner = check_camr(replace(winner, tokens=())).graph
    return replace(winner, tokens=tokens, id=next((graph.id for graph in graphs if graph.id), None))


def _winner(
    graphs: Sequence[Graph],
    ballots: list[Ballot],
    build: Callable[[Ballot], Graph],
    triples: Callable[[Graph], LabelledGraph],
) -> Graph:
    """Amend each graph in turn, and take the one with the highest mean F1 against the inputs; the first, in a tie."""
    if not graphs:
        raise InputError("there are no graphs to vote on. Give at least one.")
    inputs: dict[int, LabelledGraph] = {}
    for at, graph in enumerate(graphs):
        try:
            inputs[at] = triples(graph)
        except InputError as error:
            if not inputs and at == len(graphs) - 1:
                raise
            warn(f"a graph is left out of the vote: {error.problem}")

    def amended(pivot: int) -> tuple[Graph, LabelledGraph]:
        try:
            graph = build(amend(ballots[pivot], [ballots[at] for at in inputs if at != pivot]))
            return graph, triples(graph)
        except InputError:
            warn("some graphs are together too large to vote on, so the most typical one is taken.", once=True)
            return build(amend(ballots[pivot], [])), inputs[pivot]

    def rated(pivot: int) -> tuple[float, Graph]:
        graph, own = amended(pivot)
        scores = {at: 2 * align(own, other).matched / (own.triples + other.triples) for at, other in inputs.items()}
        return round(sum(scores.values()), 9), next((graphs[at] for at, score in scores.items() if score == 1), graph)

    return max(map(rated, inputs), key=lambda pair: pair[0])[1]


def _amr_ballot(tree: penman.Tree) -> Ballot:
    subtrees = amr_subtrees(tree)
    numbers = {variable: node for node, (variable, _) in enumerate(subtrees)}
    nodes, relations = {}, []
    for node, (_, ((_, concept), *branches)) in enumerate(subtrees):
        attributes = []
        for marked, target in branches:
            written = without_mark(marked)
            other = numbers.get(without_mark(target) if isinstance(target, str) else target[0])
            if other is None:
                attributes.append((Choice(written.lower(), written), Choice(amr_value(target), without_mark(target))))
            else:
                role, is_reversed = amr_role(written)
                source, end = (other, node) if is_reversed else (node, other)
                relations.append(Relation(source, Choice(role, written), end, is_reversed))
        key = amr_value(concept)
        nodes[node] = Vertex(Choice(key, without_mark(concept)), without_sense(key), attributes=attributes)
    return Ballot(0, nodes, relations)


def _amr_tree(ballot: Ballot) -> penman.Tree:
    """The ballot as a tree, with each node as near the root as it can be, and roles inverted only where needed."""
    initials: Counter[str] = Counter()
    subtrees: dict[int, Node] = {}
    for node, vertex in ballot.nodes.items():
        # Not x: a file whose variables are x2, x3 and so on is taken for CAMR.
        initial = vertex.stem[0] if re.match("[a-wyz]", vertex.stem) else "z"
        initials[initial] += 1
        branches = [
            ("/", vertex.concept.written),
            *((role.written, value.written) for role, value in vertex.attributes),
        ]
        subtrees[node] = (f"{initial}{initials[initial]}" if initials[initial] > 1 else initial, branches)

    defined, waiting = {ballot.root}, [(*each.written_ends, each.role.written) for each in ballot.relations]
    while any(parent in defined or child in defined for parent, child, _ in waiting):
        ready = [link for link in waiting if link[0] in defined]
        waiting = [link for link in waiting if link[0] not in defined]
        if not ready:
            child, parent, role = waiting.pop(next(at for at, link in enumerate(waiting) if link[1] in defined))
            ready = [(parent, child, _inverse(role))]
        for parent, child, role in ready:
            subtrees[parent][1].append((role, subtrees[child][0] if child in defined else subtrees[child]))
            defined.add(child)
    for _, branches in subtrees.values():
        _number_order(branches)
    return penman.Tree(subtrees[ballot.root])


def _inverse(role: str) -> str:
    """The role in the other direction. ``:consist-of`` is no inverse, so its own is ``:consist-of-of``."""
    name, is_reversed = amr_role(role)
    return role[:-3] if role.endswith("-of") and amr_role(role[:-3]) == (name, not is_reversed) else f"{role}-of"


def _number_order(branches: list[tuple[str, object]]) -> None:
    """Put ``:op1``, ``:op2`` and the like in order among themselves, since a name is read from left to right."""
    places = [at for at, (role, _) in enumerate(branches) if re.fullmatch(":(op|snt)[0-9]+", role)]
    ordered = sorted((branches[at] for at in places), key=lambda branch: (len(branch[0]), branch[0]))
    for at, branch in zip(places, ordered, strict=True):
        branches[at] = branch


def _camr_ballot(graph: CamrGraph, length: int) -> Ballot:
    numbers = {node.id: number for number, node in enumerate(graph.nodes)}
    nodes = {
        number: Vertex(
            Choice(node.concept.lower(), node.concept),
            without_sense(node.concept.lower()),
            Choice(node.anchor if is_aligned(node.anchor, length) else None, node),
            antecedent=numbers.get(node.coref or ""),
        )
        for number, node in enumerate(graph.nodes)
    }
    relations = []
    for edge in graph.edges:
        role, is_reversed = camr_role(edge.role)
        source, target = (edge.target, edge.source) if is_reversed else (edge.source, edge.target)
        word = Choice((edge.word_anchor, edge.word) if edge.word_anchor else None, (edge.word_anchor, edge.word))
        relations.append(Relation(numbers[source], Choice(role, edge.role), numbers[target], is_reversed, word))
    return Ballot(numbers[graph.root], nodes, relations)


def _camr_graph(ballot: Ballot, length: int) -> CamrGraph:
    anchors = {node: vertex.anchor.written.anchor for node, vertex in ballot.nodes.items()}
    fresh = (f"x{number}" for number in itertools.count(length + 1) if f"x{number}" not in anchors.values())
    draft, ids, taken = GraphDraft(), {}, set()
    for node in dict.fromkeys([ballot.root, *ballot.nodes]):
        vertex = ballot.nodes[node]
        # Two systems may have given one number to different abstract nodes.
        anchor = next(fresh) if vertex.anchor.key is None and anchors[node] in taken else anchors[node]
        taken.add(anchor)
        ids[node] = draft.mention(anchor, vertex.concept.written)

    def is_kept(source: int, target: int) -> bool:
        """Whether a relation stays: not if it is a loop only because its two nodes have become one."""
        return source == target or ids[source] != ids[target]

    for node, vertex in ballot.nodes.items():
        coref = ids[vertex.antecedent] if vertex.antecedent is not None and is_kept(node, vertex.antecedent) else None
        draft.nodes[ids[node]] = replace(
            draft.nodes[ids[node]], coref=coref, name_parts=vertex.anchor.written.name_parts
        )
    edges = (
        CamrEdge(ids[each.written_ends[0]], each.role.written, ids[each.written_ends[1]], *each.word.written)
        for each in ballot.relations
        if is_kept(each.source, each.target)
    )
    return CamrGraph(ids[ballot.root], tuple(draft.nodes.values()), tuple(dict.fromkeys(edges)))
