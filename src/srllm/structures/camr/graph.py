"""The CAMR graph that every format reads into and writes from, and the anchors of its nodes.

A variable is its alignment: ``x7`` a token, ``x4_x5`` two, ``x9_2`` a character, ``x3_2_x6`` a mix.
"""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from srllm.structures.repairs import Faults

_ANCHOR = re.compile(r"x[0-9]{1,6}(?:_x?[0-9]{1,6})*")
_PAST_ANY_SENTENCE = 1000


@dataclass(frozen=True, slots=True)
class CamrNode:
    """``id`` is unique in its graph. It is the anchor, ``x6``; a second concept on the same anchor is ``x6#2``.

    ``coref`` is the id of the antecedent. ``name_parts`` are the (anchor, word) pairs of a ``name :op1`` node, whose
    words together are its concept.
    """

    id: str
    concept: str
    coref: str | None = None
    name_parts: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)

    @property
    def anchor(self) -> str:
        return self.id.partition("#")[0]


@dataclass(frozen=True, slots=True)
class CamrEdge:
    """A relation between node ids. ``role`` has no colon, and an inverse role stays as written.

    ``word_anchor`` and ``word`` are its function words, ``x11_x27`` and ``在中``. Both are empty if it has none; the
    word alone is empty if the text gave only the anchor and the sentence is unknown.
    """

    source: str
    role: str
    target: str
    word_anchor: str = ""
    word: str = ""


@dataclass(frozen=True, slots=True)
class CamrGraph:
    """Nodes and edges are in the order of the text, root first. ``tokens`` is empty if the sentence is unknown.

    Every edge and coreference points at a node. Only tuples can give a graph that is not connected.
    """

    root: str
    nodes: tuple[CamrNode, ...]
    edges: tuple[CamrEdge, ...]
    tokens: tuple[str, ...] = ()
    id: str | None = None


def inverse_role(role: str) -> str:
    return role[:-3] if role.endswith("-of") and role != "consist-of" else f"{role}-of"


def with_ids(graph: CamrGraph, anchors: Mapping[str, str]) -> CamrGraph:
    """Give new ``anchors`` to some node ids, and make one node of any that now have the same anchor and concept."""
    draft = GraphDraft()
    ids = {node.id: draft.mention(anchors.get(node.id, node.anchor), node.concept) for node in graph.nodes}
    for node in reversed(graph.nodes):
        coref = ids[node.coref] if node.coref else draft.nodes[ids[node.id]].coref
        draft.nodes[ids[node.id]] = replace(node, id=ids[node.id], coref=coref)
    edges = tuple(replace(edge, source=ids[edge.source], target=ids[edge.target]) for edge in graph.edges)
    return replace(graph, root=ids[graph.root], nodes=tuple(draft.nodes.values()), edges=edges)


class GraphDraft:
    """Gathers the mentions of nodes into a graph. Mentions with the same anchor and concept are one node."""

    def __init__(self) -> None:
        self.nodes: dict[str, CamrNode] = {}
        self.edges: list[CamrEdge] = []
        self._ids: dict[str, dict[str, str]] = {}

    def mention(self, anchor: str, concept: str, coref: str | None = None) -> str:
        """Give the node's id, adding the node if it is new."""
        ids = self._ids.setdefault(anchor, {})
        node_id = ids.get(concept)
        if node_id is None:
            node_id = ids[concept] = f"{anchor}#{len(ids) + 1}" if ids else anchor
            self.nodes[node_id] = CamrNode(node_id, concept, coref)
        elif coref and not self.nodes[node_id].coref:
            self.nodes[node_id] = replace(self.nodes[node_id], coref=coref)
        return node_id

    def finish(self, root: str, tokens: Sequence[str], faults: Faults) -> CamrGraph:
        nodes = [self.nodes[root], *(node for node in self.nodes.values() if node.id != root)]
        for at, node in enumerate(nodes):
            if node.coref and node.coref not in self.nodes:
                problem = f"{node.anchor} corefers with {node.coref}, which the graph lacks"
                faults.add("dangling-coref", problem, "left the coreference out", faults.last(node.coref))
                nodes[at] = replace(node, coref=None)
        return CamrGraph(root, tuple(nodes), tuple(self.edges), tuple(tokens), faults.item.id)


def is_anchor(text: str) -> bool:
    return _ANCHOR.fullmatch(text) is not None


@functools.lru_cache(maxsize=4096)
def anchor_parts(anchor: str) -> tuple[tuple[int, tuple[int, ...]], ...]:
    """Each token's number, with the numbers of the characters meant (none for all). Both count from 1."""
    parts = ([int(number) for number in part.split("_")] for part in anchor[1:].split("_x"))
    return tuple((token, tuple(characters)) for token, *characters in parts)


def is_aligned(anchor: str, length: int) -> bool:
    """Whether a node claims words of a sentence of ``length`` tokens, as Align-smatch has it, or is abstract."""
    return "_" in anchor or 0 < int(anchor[1:]) <= length


def anchor_text(anchor: str, tokens: Sequence[str]) -> str | None:
    """The text that an anchor points at, or None if any part of it lies outside the sentence."""
    pieces = []
    for number, characters in anchor_parts(anchor):
        token = tokens[number - 1] if 0 < number <= len(tokens) else ""
        if not token or not all(0 < character <= len(token) for character in characters):
            return None
        pieces.append("".join(token[character - 1] for character in characters) or token)
    return "".join(pieces)


def fresh_anchors(taken: Iterable[str], tokens: Sequence[str]) -> Iterator[str]:
    """Anchors for new abstract nodes: past the sentence, whose length may be unknown, and not ``taken``."""
    used = set(taken)
    return (f"x{number}" for number in count((len(tokens) or _PAST_ANY_SENTENCE) + 1) if f"x{number}" not in used)
