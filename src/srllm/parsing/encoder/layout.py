"""A graph laid over its sentence, as the decisions that the encoder parser learns and makes.

Words may be cut into pieces, and pieces joined into units. A unit spells at most one node. Every other node is an
extra, which stands at the piece of its first child. The pieces and the extras, in order, are the layout's slots, and
relations hold between slots.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from srllm.core.registry import Registry
from srllm.matching.graph import LabelledGraph

#: These roles are learnt without their numbers, which follow the order of the words. The :op2 that stands alone in a
#: sentence that opens with "and" keeps its number.
_NUMBERED = ("op", "snt")
#: The id of a dataset's row starts with this if a parser made its graph.
SILVER = "silver-"


class Piece(NamedTuple):
    """The characters of one word from ``start`` to just before ``end``. All count from 0."""

    word: int
    start: int
    end: int


Anchor = tuple[Piece, ...]
#: For a piece, the chance that each extra stands at it.
Chances = Callable[[int], Mapping[str, float]]


class Relation(NamedTuple):
    """From a parent to a child, with the role as it is written. ``marker`` is the function words that signal it."""

    parent: int
    role: str
    child: int
    marker: Anchor = ()


@dataclass(frozen=True)
class AnchoredGraph:
    """What AMR and CAMR have in common. Nodes are numbered, and one that is abstract has an empty anchor."""

    words: Sequence[str]
    concepts: Sequence[str]
    anchors: Sequence[Anchor]
    root: int
    relations: Sequence[Relation]
    #: By node, its antecedent.
    corefs: Mapping[int, int] = field(default_factory=dict)
    #: In a parser's output, the word at which each node was found, even an abstract one.
    places: Sequence[int] = ()


def joined(graphs: Sequence[AnchoredGraph]) -> AnchoredGraph:
    """The parsed graphs of a text's sentences as one, under ``multi-sentence``. They have no function words."""
    if len(graphs) == 1:
        return graphs[0]
    words, concepts, places = list[str](), ["multi-sentence"], [len(graphs[0].words) - 1]
    anchors: list[Anchor] = [()]
    relations, corefs = list[Relation](), dict[int, int]()
    for number, graph in enumerate(graphs, 1):
        nodes, start = len(concepts), len(words)
        relations.append(Relation(0, f"snt{number}", graph.root + nodes))
        relations += [Relation(parent + nodes, role, child + nodes) for parent, role, child, _ in graph.relations]
        corefs |= {node + nodes: antecedent + nodes for node, antecedent in graph.corefs.items()}
        anchors += [tuple(piece._replace(word=piece.word + start) for piece in anchor) for anchor in graph.anchors]
        places += [place + start for place in graph.places]
        words += graph.words
        concepts += graph.concepts
    return AnchoredGraph(words, concepts, anchors, 0, relations, corefs, places)


@dataclass(frozen=True)
class Notation:
    """What the parser needs to know of a kind of graph."""

    #: The words of a row's user message.
    words: Callable[[str], Sequence[str]]
    #: Given user messages and their completions, the graphs to learn from.
    read: Callable[[Sequence[str], Sequence[str]], list[AnchoredGraph]]
    #: A graph as the reply that a language model would be taught to give.
    write: Callable[[AnchoredGraph], str]
    #: The triples that the notation's metric counts.
    triples: Callable[[AnchoredGraph], LabelledGraph]
    #: By name, the spellings from which a unit's concept may be made, the likeliest first.
    stems: Callable[[str], Mapping[str, str]]
    #: Whether a concept may stand for a text with which it was never seen. An extra's text is empty.
    allows: Callable[[str, str], bool]
    #: The root of a sentence in which no node is found.
    empty: str
    is_constant: Callable[[str], bool] = lambda concept: False
    #: Whether a sentence's words leave room for a concept.
    fits: Callable[[str, Sequence[str]], bool] = lambda concept, words: True
    #: A user message as the sentences that are parsed apart.
    sentences: Callable[[str], Sequence[str]] = lambda text: [text]
    #: The share of the tokens that are masked in training.
    masked: float = 0.0
    #: Makes a sentence's predicted slots agree with each other.
    settle: Callable[["Units", list["Slot"], Chances], list["Slot"]] = lambda units, slots, chances: slots
    #: By slot, the parent of each :op that the slots leave no doubt about.
    sure_parents: Callable[[Sequence["Slot"]], Mapping[int, int]] = lambda slots: {}


#: By the name of the task that a dataset gives its rows.
NOTATIONS: Registry[Notation] = Registry(
    "task",
    parse_amr="srllm.parsing.encoder.english:AMR",
    parse_camr="srllm.parsing.encoder.chinese:CAMR",
)


@dataclass(frozen=True)
class Units:
    """A sentence's words, cut and joined."""

    words: Sequence[str]
    pieces: Sequence[Piece]
    #: For each piece, the first piece of its unit.
    leaders: Sequence[int]

    def anchor(self, leader: int) -> Anchor:
        return tuple(piece for piece, first in zip(self.pieces, self.leaders, strict=True) if first == leader)

    def texts(self) -> dict[int, str]:
        """Each unit's text, by its first piece. Spaces stand between its pieces."""
        texts: dict[int, list[str]] = {leader: [] for leader in self.leaders}
        for (word, start, end), leader in zip(self.pieces, self.leaders, strict=True):
            texts[leader].append(self.words[word][start:end])
        return {leader: " ".join(parts) for leader, parts in texts.items()}

    def cuts(self) -> list[tuple[int, ...]]:
        """For each word, the offsets at which it is cut."""
        by_word = itertools.groupby(self.pieces, key=lambda piece: piece.word)
        return [tuple(piece.start for piece in pieces)[1:] for _, pieces in by_word]


class Slot(NamedTuple):
    """A piece, with the concept that its unit spells if it leads one that does; or an extra node at that piece."""

    piece: int
    concept: str | None
    is_extra: bool = False


@dataclass(frozen=True)
class Layout:
    """``root``, ``relations`` and ``corefs`` number the slots. A marker is the slot that leads its unit."""

    units: Units
    slots: Sequence[Slot]
    root: int
    relations: Sequence[tuple[int, str, int, int | None]]
    corefs: Mapping[int, int]

    def graph(self) -> AnchoredGraph:
        nodes = [at for at, slot in enumerate(self.slots) if slot.concept]
        number = {at: node for node, at in enumerate(nodes)}

        def anchor(at: int | None) -> Anchor:
            return () if at is None or self.slots[at].is_extra else self.units.anchor(self.slots[at].piece)

        numbered = _numbered_roles(self.relations)
        return AnchoredGraph(
            self.units.words,
            [str(self.slots[at].concept) for at in nodes],
            [anchor(at) for at in nodes],
            number[self.root],
            [
                Relation(number[parent], numbered.get((parent, child), role), number[child], anchor(marker))
                for parent, role, child, marker in self.relations
            ],
            {number[node]: number[antecedent] for node, antecedent in self.corefs.items()},
            [self.units.pieces[self.slots[at].piece].word for at in nodes],
        )


def _numbered_roles(relations: Sequence[tuple[int, str, int, int | None]]) -> dict[tuple[int, int], str]:
    siblings: dict[tuple[int, str], dict[int, str]] = {}
    for parent, role, child, _ in relations:
        if _unnumbered(role) in _NUMBERED:
            siblings.setdefault((parent, _unnumbered(role)), {})[child] = role
    return {
        (parent, child): roles[child] if len(roles) == 1 and roles[child] != plain else f"{plain}{ordinal}"
        for (parent, plain), roles in siblings.items()
        for ordinal, child in enumerate(sorted(roles), 1)
    }


def _unnumbered(role: str) -> str:
    return role.rstrip("0123456789")


def cut_words(words: Sequence[str], cuts: Sequence[Collection[int]]) -> list[Piece]:
    return [
        Piece(at, start, end)
        for at, (word, offsets) in enumerate(zip(words, cuts, strict=True))
        for start, end in itertools.pairwise([0, *sorted(offsets), len(word)])
    ]


def lay_out(graph: AnchoredGraph) -> Layout:
    """What a layout cannot hold is lost: the second of two anchors that overlap, or of two relations of one pair."""
    anchors = [*graph.anchors, *(relation.marker for relation in graph.relations)]
    units, firsts = _units(graph.words, anchors)
    spelt: dict[int, int] = {}
    for node in range(len(graph.concepts)):
        if firsts[node] is not None:
            spelt.setdefault(int(firsts[node] or 0), node)
    extras = _extras(graph, {node: piece for piece, node in spelt.items()}, firsts, len(units.pieces))

    slots, slot_of, piece_slots = list[Slot](), {}, []
    for piece in range(len(units.pieces)):
        piece_slots.append(len(slots))
        if piece in spelt:
            slot_of[spelt[piece]] = len(slots)
        slots.append(Slot(piece, graph.concepts[spelt[piece]] if piece in spelt else None))
        for node in sorted(extras.get(piece, ()), key=graph.concepts.__getitem__):
            slot_of[node] = len(slots)
            slots.append(Slot(piece, graph.concepts[node], is_extra=True))

    relations: dict[tuple[int, int], tuple[int, str, int, int | None]] = {}
    siblings = Counter((parent, _unnumbered(role)) for parent, role, _, _ in graph.relations)
    for (parent, role, child, _), first in zip(graph.relations, firsts[len(graph.concepts) :], strict=True):
        ends, plain = (slot_of[parent], slot_of[child]), _unnumbered(role)
        by_order = plain in _NUMBERED and (role != "op2" or siblings[parent, plain] > 1)
        if parent != child:
            marker = None if first is None else piece_slots[first]
            relations.setdefault(ends, (ends[0], plain if by_order else role, ends[1], marker))
    corefs = {slot_of[node]: slot_of[antecedent] for node, antecedent in graph.corefs.items() if node != antecedent}
    return Layout(units, slots, slot_of[graph.root], list(relations.values()), corefs)


def _units(words: Sequence[str], anchors: Sequence[Anchor]) -> tuple[Units, list[int | None]]:
    """The units that these anchors call for, and the piece that leads each anchor's."""
    cuts: list[set[int]] = [set() for _ in words]
    for word, start, end in itertools.chain.from_iterable(anchors):
        cuts[word] |= {start, end} - {0, len(words[word])}
    pieces = cut_words(words, cuts)
    leaders: dict[int, int] = {}
    firsts: list[int | None] = []
    for anchor in anchors:
        members = [
            at
            for at, piece in enumerate(pieces)
            if any(piece.word == word and start <= piece.start < end for word, start, end in anchor)
        ]
        free = [at for at in members if at not in leaders]
        leaders.update((at, free[0]) for at in free)
        firsts.append(leaders[(free or members)[0]] if members else None)
    return Units(words, pieces, [leaders.get(at, at) for at in range(len(pieces))]), firsts


def _extras(
    graph: AnchoredGraph, spelt: Mapping[int, int], firsts: Sequence[int | None], pieces: int
) -> dict[int, list[int]]:
    """By piece, the nodes that no unit spells. A piece has each concept once, so a second one moves along."""
    places = dict(spelt) | {
        node: first for node, first in enumerate(firsts[: len(graph.concepts)]) if first is not None
    }
    children: dict[int, list[int]] = {node: [] for node in range(len(graph.concepts))}
    order = [graph.root]
    for node in order:
        for parent, _, child, _ in graph.relations:
            if parent == node and child not in order:
                children[node].append(child)
                order.append(child)
    for node in reversed(order):
        if below := [places[child] for child in children[node] if child in places]:
            places.setdefault(node, min(below))
    for node in order:
        for child in children[node]:
            places.setdefault(child, places.setdefault(node, 0))

    extras: dict[int, list[int]] = {}
    for node in reversed(dict.fromkeys([*order, *children])):
        if node not in spelt:
            wanted = places.get(node, 0)
            choices = [wanted, *sorted(places[child] for child in children[node] if child in places)]
            choices += [*range(wanted, pieces), *reversed(range(wanted))]
            taken = {
                piece for piece in extras for other in extras[piece] if graph.concepts[other] == graph.concepts[node]
            }
            extras.setdefault(next((piece for piece in choices if piece not in taken), wanted), []).append(node)
    return extras
