"""Amending one system's graph by the votes of the others (Graphene, Hoang et al. 2021)."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from srllm.matching.graph import UNMAPPED, Edge, Label, LabelledGraph, labelled
from srllm.matching.solver import align

Vote = TypeVar("Vote", bound=Hashable)
# A vote needs a good mapping, not a proof.
_TIME_LIMIT = 2.0
_ANCHOR_WEIGHT = 2


@dataclass(frozen=True, slots=True)
class Choice:
    """A value that is voted on. Those with one ``key`` are the same, and ``written`` is how one voter spelt it."""

    key: Hashable
    written: Any = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Vertex:
    """A node of a ballot.

    ``stem`` is the concept less its sense. An abstract node has the anchor key None.
    """

    concept: Choice
    stem: str
    anchor: Choice = Choice(None)
    #: Each is a role and a constant.
    attributes: Sequence[tuple[Choice, Choice]] = ()
    antecedent: int | None = None


@dataclass(frozen=True, slots=True)
class Relation:
    """An edge of a ballot, in the direction in which the metric counts it.

    ``is_reversed`` if it was written the other way. ``word`` is its function word.
    """

    source: int
    role: Choice
    target: int
    is_reversed: bool = field(compare=False)
    word: Choice = Choice(None)

    @property
    def written_ends(self) -> tuple[int, int]:
        return (self.target, self.source) if self.is_reversed else (self.source, self.target)


@dataclass(frozen=True, slots=True)
class Ballot:
    """One system's graph in the form that is voted on, with its nodes by their numbers."""

    root: int
    nodes: dict[int, Vertex]
    relations: Sequence[Relation]


def amend(pivot: Ballot, others: Sequence[Ballot]) -> Ballot:
    """Keep what at least half of the ballots have. The pivot settles ties. What any ballot connects stays so."""
    ballots = _numbered_alike([pivot, *others])
    quorum = len(ballots) / 2
    voters: dict[int, list[Vertex]] = {}
    for ballot in ballots:
        for node, vertex in ballot.nodes.items():
            voters.setdefault(node, []).append(vertex)
    roots = Counter(ballot.root for ballot in ballots)
    root = max(roots, key=lambda node: (len(voters[node]) >= quorum, roots[node], len(voters[node])))
    elected = {root, *(node for node, vertices in voters.items() if len(vertices) >= quorum)}
    relations = _connected(_relation_votes(ballots), elected, root, quorum)
    kept = {*elected, *(node for relation in relations for node in (relation.source, relation.target))}
    nodes = {node: _vertex(voters[node], kept, quorum) for node in voters if node in kept}
    return Ballot(root, nodes, relations)


def _numbered_alike(ballots: Sequence[Ballot]) -> list[Ballot]:
    """Give one number to the nodes that stand for the same thing.

    Each ballot is aligned to all those before it together, so that nodes which the pivot lacks can meet.
    """
    done = [ballots[0]]
    size = len(ballots[0].nodes)
    for ballot in ballots[1:]:
        own, pool = _features([ballot], len(ballot.nodes)), _features(done, size)
        mapping = align(own, pool, _TIME_LIMIT).mapping
        grounded = _gaining_nodes(own, pool, mapping)
        numbers = []
        for node, partner in enumerate(mapping):
            is_new = partner == UNMAPPED or node not in grounded
            numbers.append(size if is_new else partner)
            size += is_new
        done.append(_renumbered(ballot, numbers))
    return done


def _features(ballots: Iterable[Ballot], size: int) -> LabelledGraph:
    """The ballots as one graph to align to.

    It has more labels than a metric counts, so that a wrong role or sense does not hide which node is meant.
    """
    labels: list[Label] = []
    edges: list[Edge] = []
    for ballot in ballots:
        labels.append((ballot.root, "root"))
        for node, vertex in ballot.nodes.items():
            labels += [(node, ("concept", vertex.concept.key)), (node, ("stem", vertex.stem))]
            labels += [(node, ("attribute", role.key, value.key)) for role, value in vertex.attributes]
            if vertex.anchor.key is not None:
                labels += [(node, ("anchor", vertex.anchor.key, copy)) for copy in range(_ANCHOR_WEIGHT)]
        edges += [(relation.source, relation.role.key, relation.target) for relation in ballot.relations]
        edges += [(relation.written_ends[0], None, relation.written_ends[1]) for relation in ballot.relations]
    return labelled(size, labels, edges)


def _gaining_nodes(own: LabelledGraph, pool: LabelledGraph, mapping: Sequence[int]) -> set[int]:
    """The nodes that share a label or a role with their partners. A place under the same parent is not enough."""
    labels, edges = set(pool.labels), set(pool.edges)
    nodes = {node for node, label in own.labels if (mapping[node], label) in labels}
    for source, label, target in own.edges:
        if label is not None and (mapping[source], label, mapping[target]) in edges:
            nodes |= {source, target}
    return nodes


def _renumbered(ballot: Ballot, numbers: Sequence[int]) -> Ballot:
    nodes = {
        numbers[node]: vertex if vertex.antecedent is None else replace(vertex, antecedent=numbers[vertex.antecedent])
        for node, vertex in ballot.nodes.items()
    }
    relations = [replace(each, source=numbers[each.source], target=numbers[each.target]) for each in ballot.relations]
    return Ballot(numbers[ballot.root], nodes, relations)


def _commonest(votes: Iterable[Vote]) -> Vote:
    """Of those with the most votes, the one that came first."""
    return Counter(votes).most_common(1)[0][0]


def _winners(votes: Sequence[Sequence[Vote]], quorum: float) -> list[Vote]:
    """Given each voter's choices for one place: the commonest, and others that more than half of all ballots have."""
    (first, _), *rest = Counter(vote for own in votes for vote in dict.fromkeys(own)).most_common()
    return [first, *(vote for vote, count in rest if count > quorum)]


def _vertex(voters: Sequence[Vertex], kept: set[int], quorum: float) -> Vertex:
    stem = _commonest(vertex.stem for vertex in voters)
    concept = _commonest(vertex.concept for vertex in voters if vertex.stem == stem)
    # Only those who chose the concept say where it is, so that no concept lands on another's word.
    anchor = _commonest(vertex.anchor for vertex in voters if vertex.stem == stem)
    antecedent = _commonest(vertex.antecedent for vertex in voters)
    attributes: list[tuple[Choice, Choice]] = []
    for role in dict.fromkeys(role for vertex in voters for role, _ in vertex.attributes):
        votes = [own for vertex in voters if (own := [pair for pair in vertex.attributes if pair[0] == role])]
        if len(votes) >= min(quorum, len(voters)):
            attributes += _winners(votes, quorum)
    return Vertex(concept, stem, anchor, attributes, antecedent if antecedent in kept else None)


def _relation_votes(ballots: Sequence[Ballot]) -> list[list[list[Relation]]]:
    """For each two nodes that any ballot relates, the relations between them of each ballot that has some."""
    votes: dict[frozenset[int], dict[int, list[Relation]]] = {}
    for voter, ballot in enumerate(ballots):
        for relation in ballot.relations:
            ends = frozenset((relation.source, relation.target))
            votes.setdefault(ends, {}).setdefault(voter, []).append(relation)
    return [list(by_voter.values()) for by_voter in votes.values()]


def _relations(votes: Sequence[Sequence[Relation]], quorum: float) -> list[Relation]:
    """The relations that win between two nodes.

    The role and the function word are voted on apart, since a system may have one of them right.
    """
    winners = _winners([[replace(relation, word=Choice(None)) for relation in own] for own in votes], quorum)
    relations = []
    for winner in winners:
        alike = [[each for each in own if each.role == winner.role and each.source == winner.source] for own in votes]
        if len(winners) == 1:
            alike = [own or list(every) for own, every in zip(alike, votes, strict=True)]
        words = _winners([[each.word for each in own] for own in alike], quorum)
        relations += [replace(winner, word=word) for word in words]
    return relations


def _connected(votes: Sequence[list[list[Relation]]], elected: set[int], root: int, quorum: float) -> list[Relation]:
    """The relations that have a quorum, and the best supported of the rest that join the elected nodes."""
    ends = [{own[0][0].source, own[0][0].target} for own in votes]
    parts = {node: {node} for pair in [{root}, *ends] for node in pair}
    chosen = set()
    for at in sorted(range(len(votes)), key=lambda at: (len(ends[at] - elected), -len(votes[at]))):
        larger, smaller = sorted((parts[votes[at][0][0].source], parts[votes[at][0][0].target]), key=len, reverse=True)
        if len(votes[at]) >= quorum or larger is not smaller:
            chosen.add(at)
            larger |= smaller
            parts.update(dict.fromkeys(smaller, larger))
    chosen = {at for at in chosen if not elected.isdisjoint(parts[votes[at][0][0].source])}
    # A node without a quorum stays only as a bridge between elected ones.
    while True:
        degrees = Counter(node for at in chosen for node in ends[at] - elected)
        dead_ends = {at for at in chosen if any(degrees[node] == 1 for node in ends[at])}
        if not dead_ends:
            return [relation for at in sorted(chosen) for relation in _relations(votes[at], quorum)]
        chosen -= dead_ends
