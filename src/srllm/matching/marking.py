"""A graph's triples as they were written, marked against a gold graph's, and drawn as one picture."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import penman

from srllm.matching.graph import ANCHOR, UNMAPPED, Triples, amr_role, amr_triples, amr_value, camr_role, camr_triples
from srllm.structures.amr.codec import plain
from srllm.structures.brackets import Node, without_sense
from srllm.structures.camr.graph import CamrGraph, anchor_text
from srllm.structures.drawing.layout import Link, laid_out
from srllm.structures.drawing.svg import Box, Kind, Mark, Picture, Status, key_to, picture
from srllm.structures.items import read_tokens

_KINDS: dict[str, Kind] = {"concept": "concept", "relation": "role"}
#: The order of the lines of a node or an edge.
_LINES = ("top", "concept", "anchor", "constant", "relation", "function word")
_OPERAND = re.compile(r"(op|snt)[0-9]+")


class Written(NamedTuple):
    """One triple of a graph. ``nodes`` has a node's variable, or an edge's two in the order of the text."""

    kind: Literal["top", "concept", "anchor", "constant", "relation", "function word"]
    nodes: tuple[str, ...]
    text: str
    #: What another graph's triple must have, besides the same nodes, to match.
    value: Hashable
    #: Whether it counts as running from the second node to the first.
    is_reversed: bool = False

    @property
    def triple(self) -> Hashable:
        return self.kind, self.value, self.nodes[::-1] if self.is_reversed else self.nodes


@dataclass(frozen=True)
class Sketch:
    """A graph as it was written, beside the same graph as it is scored."""

    written: Sequence[Written]
    triples: Triples
    words: Sequence[str] = ()
    #: Whether the graph points at the words by their numbers.
    is_anchored: bool = False


def amr_sketch(tree: penman.Tree) -> Sketch:
    triples = amr_triples(tree)
    variables = set(triples.variables)

    def written(subtree: Node) -> Iterator[Written]:
        variable = subtree[0]
        for role, target in subtree[1]:
            name = target if isinstance(target, str) else target[0]
            if role == "/":
                yield Written("concept", (variable,), name, amr_value(name))
            elif name in variables:
                yield Written("relation", (variable, name), role[1:], *amr_role(role))
            else:
                yield Written("constant", (variable,), f"{role} {name}", (role.lower(), amr_value(name)))
            if not isinstance(target, str):
                yield from written(target)

    top = Written("top", (tree.node[0],), "top", None)
    words = read_tokens(tree.metadata.get("snt") or tree.metadata.get("tok") or "")
    return Sketch([top, *written(plain(tree.node, wiki=True))], triples, words)


def camr_sketch(graph: CamrGraph, triples: Triples | None = None) -> Sketch:
    """Give the scored ``triples`` if the sentence's length was known apart. Without one, no node is abstract."""
    triples = triples or camr_triples(graph, len(graph.tokens) or 10**6)
    anchors = {triples.variables[node]: value for node, (role, value) in triples.graph.labels if role == ANCHOR}
    concepts = {node.id: node.concept for node in graph.nodes}

    def link(kind: Literal["relation", "function word"], ends: tuple[str, str], text: str, role: str) -> Written:
        """A relation matches only between like concepts."""
        counted, is_reversed = camr_role(role)
        stems = [without_sense(concepts[end].lower()) for end in (ends[::-1] if is_reversed else ends)]
        return Written(kind, ends, text, (counted if kind == "relation" else text.lower(), *stems), is_reversed)

    written = [Written("top", (graph.root,), "top", concepts[graph.root].lower())]
    for node in graph.nodes:
        written.append(Written("concept", (node.id,), node.concept, node.concept.lower()))
        if node.id in anchors:
            words = anchor_text(node.anchor, graph.tokens) or ""
            text = node.anchor if words == without_sense(node.concept) else f"{node.anchor} {words}".strip()
            written.append(Written("anchor", (node.id,), text, anchors[node.id]))
    for edge in graph.edges:
        written.append(link("relation", (edge.source, edge.target), edge.role, edge.role))
        if edge.word:
            written.append(
                link("function word", (edge.source, edge.target), f"{edge.word_anchor} {edge.word}", edge.role)
            )
    written += [link("relation", (node.id, node.coref), "coref", "coref") for node in graph.nodes if node.coref]
    return Sketch(written, triples, graph.tokens, is_anchored=True)


def marked(predicted: Sketch | None, gold: Sketch, mapping: Sequence[int]) -> list[tuple[Written, Status]]:
    """The gold triples, and then the extra ones. Nodes go by their gold variables; one that has none gets a ``+``."""
    theirs = _distinct(gold.written)
    if predicted is None:
        return [(one, "missed") for one in theirs.values()]
    pairs = zip(predicted.triples.variables, mapping, strict=True)
    partners = {ours: gold.triples.variables[node] for ours, node in pairs if node != UNMAPPED}
    # The solver may pair two nodes that have nothing in common, since that costs it nothing.
    held = {node for triple, one in _renamed(predicted, partners).items() if triple in theirs for node in one.nodes}
    ours = _renamed(predicted, {node: partner for node, partner in partners.items() if partner in held})
    found: list[tuple[Written, Status]] = [(one, "matched" if key in ours else "missed") for key, one in theirs.items()]
    return found + [(one, "extra") for key, one in ours.items() if key not in theirs]


def _distinct(written: Iterable[Written]) -> dict[Hashable, Written]:
    found: dict[Hashable, Written] = {}
    for one in written:
        found.setdefault(one.triple, one)
    return found


def _renamed(sketch: Sketch, partners: Mapping[str, str]) -> dict[Hashable, Written]:
    return _distinct(
        one._replace(nodes=tuple(partners.get(node, f"+ {node}") for node in one.nodes)) for one in sketch.written
    )


def graph_picture(sketch: Sketch) -> Picture:
    return _picture([(one, "plain") for one in _distinct(sketch.written).values()], sketch, [])


def comparison_picture(predicted: Sketch | None, gold: Sketch, mapping: Sequence[int]) -> Picture:
    """Both graphs as one, in which the nodes that ``mapping`` pairs coincide. Each line of text is one triple."""
    marks = marked(predicted, gold, mapping)
    counts = Counter(status for _, status in marks)
    worded = gold if gold.words or predicted is None else predicted
    return _picture(marks, worded, key_to(counts["matched"], counts["missed"], counts["extra"], "triples"))


def _picture(marks: Sequence[tuple[Written, Status]], worded: Sketch, key: Sequence[Mark]) -> Picture:
    by_place: defaultdict[tuple[str, ...], list[tuple[Written, Status]]] = defaultdict(list)
    for one, status in marks:
        by_place[one.nodes].append((one, status))
    nodes, links = {}, []
    for (node, *other), own in by_place.items():
        if other:
            links.append(Link(node, Box(_lines(own)), other[0], bool(_OPERAND.fullmatch(own[0][0].text))))
            continue
        is_top = any(one.kind == "top" and status != "extra" for one, status in own)
        shown = [(one, status) for one, status in own if one.kind != "top" or status in ("missed", "extra")]
        nodes[node] = Box(_lines(shown), is_outlined=True, is_top=is_top, tooltip=node.removeprefix("+ "))
    return picture(laid_out(nodes, links), worded.words, numbered=worded.is_anchored, key=key)


def _lines(marks: Iterable[tuple[Written, Status]]) -> list[Mark]:
    ordered = sorted(marks, key=lambda pair: _LINES.index(pair[0].kind))
    return [Mark(one.text, status, _KINDS.get(one.kind, "detail")) for one, status in ordered]
