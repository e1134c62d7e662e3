"""The rules that a CAMR graph is checked by, beyond those that reading it enforces."""

from dataclasses import replace

from srllm.structures.camr.anchors import anchor_text, is_anchor
from srllm.structures.camr.graph import CamrGraph, Edge, Node
from srllm.structures.camr.grounding import ground
from srllm.structures.camr.lexicon import Lexicon
from srllm.structures.camr.writer import oriented_edges
from srllm.structures.findings import Checked, Finding


def check_camr(graph: CamrGraph, lexicon: Lexicon | None = None) -> Checked[CamrGraph]:
    """Find what is invalid or ungrounded, and mend what a rule can settle. The mended graph is connected."""
    grounded = ground(graph, lexicon)
    findings = list(grounded.findings)
    graph = grounded.graph
    graph = replace(graph, nodes=tuple(_node(node, graph, lexicon, findings) for node in graph.nodes))
    graph = _connected(replace(graph, edges=_edges(graph, findings)), findings)
    return Checked(graph, tuple(findings))


def _node(node: Node, graph: CamrGraph, lexicon: Lexicon | None, findings: list[Finding]) -> Node:
    if node.coref == node.id:
        findings.append(Finding("self-loop", f"{node.anchor} corefers with itself", "left the coreference out"))
        node = replace(node, coref=None)
    text = anchor_text(node.anchor, graph.tokens) or ""
    if is_anchor(node.concept) and node.concept != text:
        findings.append(Finding("missing-concept", f"{node.anchor} has the variable {node.concept} for a concept"))
    known = lexicon.concepts.get(text, ()) if lexicon else ()
    if _is_another_number(node.concept, text) and node.concept not in known:
        # 98 may be the year 1998 and 7 the hour 19, so the digits are not simply copied.
        findings.append(Finding("number", f"{node.anchor} is {text}, not {node.concept}"))
    return node


def _is_another_number(concept: str, text: str) -> bool:
    return (concept + text).isascii() and concept.isdecimal() and text.isdecimal() and text.strip("0") not in concept


def _edges(graph: CamrGraph, findings: list[Finding]) -> tuple[Edge, ...]:
    kept: dict[Edge, None] = {}
    for edge in graph.edges:
        source, target = edge.source.partition("#")[0], edge.target.partition("#")[0]
        if edge.source == edge.target:
            findings.append(Finding("self-loop", f"{source} is its own :{edge.role}", "left the relation out"))
        elif edge in kept:
            findings.append(Finding("repeated-relation", f"{source} has :{edge.role} {target} twice", "kept one"))
        else:
            kept[edge] = None
    return tuple(kept)


def _connected(graph: CamrGraph, findings: list[Finding]) -> CamrGraph:
    reached = oriented_edges(graph)[1]
    if len(reached) == len(graph.nodes):
        return graph
    targets, links = {edge.target for edge in graph.edges}, []
    # The top of each loose part comes first, so that its relations keep their direction.
    for node in sorted(graph.nodes, key=lambda node: node.id in targets):
        if node.id not in reached:
            findings.append(Finding("disconnected", f"{node.anchor} is not connected", "made it a :mod of the root"))
            links.append(Edge(graph.root, "mod", node.id))
            reached |= oriented_edges(replace(graph, root=node.id))[1]
    return replace(graph, edges=(*graph.edges, *links))
