"""Writing CAMR with brackets: the corpus's graph text, and the linear form that models learn."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from srllm.core.errors import InputError, worded
from srllm.structures.brackets import quote
from srllm.structures.camr.graph import CamrEdge, CamrGraph, CamrNode, anchor_text, inverse_role, is_anchor
from srllm.structures.items import MAX_DEPTH, too_large, write_metadata, write_tokens

_BARE = re.compile(r'[^\s"()/:~#`][^\s"()/:~`]*')
_INDENT = " " * 6


def write_linear(graph: CamrGraph, *, indented: bool = False) -> str:
    """The linear form, on one line unless ``indented``. It is also valid PENMAN."""
    return _Linear(graph, indented).text()


def write_text(graph: CamrGraph, *, indented: bool = True) -> str:
    """Graph text in the 2022 dialect, without its header or a final newline."""
    return _Text(graph, indented).text()


def write_header(graph_id: str | None, tokens: tuple[str, ...], metadata: Mapping[str, str] | None = None) -> str:
    """The ``# ::`` lines that stand above graph text, each ended by a newline. Other ``metadata`` follows them."""
    rest = {key: value for key, value in (metadata or {}).items() if key not in ("id", "snt", "wid")}
    header = ""
    if graph_id:
        # The official converter finds the id only after this prefix and before another key.
        written = f"export_amr.{graph_id}" if graph_id.isdecimal() else graph_id
        header = f"# ::id {written} ::cid {rest.pop('cid', written)}\n"
    sentence = {"snt": (metadata or {}).get("snt") or " ".join(tokens), "wid": write_tokens(tokens)} if tokens else {}
    return header + write_metadata(sentence | rest)


def spell(value: str) -> str:
    """A concept or word as graph text has it: quoted if it would otherwise be read as syntax or as a variable."""
    return value if _BARE.fullmatch(value) and not is_anchor(value) else quote(value)


def oriented_edges(graph: CamrGraph) -> tuple[list[CamrEdge], set[str]]:
    """The edges, with as few as it takes inverted so that they lead from the root; and the nodes that they reach."""
    edges = list(graph.edges)
    touching: dict[str, list[int]] = {node.id: [] for node in graph.nodes}
    for at, edge in enumerate(edges):
        touching[edge.source].append(at)
        touching[edge.target].append(at)
    reached, waiting, backward = {graph.root}, [graph.root], list[int]()
    while waiting or backward:
        if waiting:
            node = waiting.pop()
            for at in touching[node]:
                if edges[at].source != node:
                    backward.append(at)
                elif edges[at].target not in reached:
                    reached.add(edges[at].target)
                    waiting.append(edges[at].target)
        elif (edge := edges[at := backward.pop()]).source not in reached:
            edges[at] = replace(edge, source=edge.target, role=inverse_role(edge.role), target=edge.source)
            reached.add(edge.source)
            waiting.append(edge.source)
    return edges, reached


class _Linear:
    """Writes the linear form. A node's relations stand at its first mention, so a variable is defined before use."""

    def __init__(self, graph: CamrGraph, indented: bool) -> None:
        self.graph, self.indented = graph, indented
        self.nodes = {node.id: node for node in graph.nodes}
        self.anchors = Counter(node.anchor for node in graph.nodes)
        edges, reached = oriented_edges(graph)
        if loose := [node.anchor for node in graph.nodes if node.id not in reached]:
            fix = worded(shell="`srllm check --fix`", python="`srllm.check(graphs, fix=True)`")
            raise InputError(f"{loose[0]} is not connected to the root, and only tuples can hold that. {fix} joins it.")
        self.unwritten: dict[str, list[CamrEdge]] = {node.id: [] for node in graph.nodes}
        for edge in edges:
            self.unwritten[edge.source].append(edge)

    def text(self) -> str:
        return self._mention(CamrEdge("", "", self.graph.root), 1)

    def _mention(self, edge: CamrEdge, depth: int) -> str:
        node, edges = self.nodes[edge.target], self.unwritten.pop(edge.target, None)
        if edges is None and self.anchors[node.anchor] == 1 and edge.role != "coref" and self._may_be_bare(edge):
            return node.anchor
        if depth >= MAX_DEPTH:
            raise too_large(MAX_DEPTH, "levels")
        gap = "\n" + _INDENT * depth if self.indented else " "
        relations = [f"{gap}{self._role(below)} {self._mention(below, depth + 1)}" for below in edges or ()]
        return f"({node.anchor} / {self._head(node, edge, is_first=edges is not None)}{''.join(relations)})"

    def _may_be_bare(self, edge: CamrEdge) -> bool:
        return not edge.word_anchor

    def _role(self, edge: CamrEdge) -> str:
        return f":{edge.role}"

    def _head(self, node: CamrNode, edge: CamrEdge, *, is_first: bool) -> str:
        head = spell(node.concept)
        if edge.word_anchor:
            head += (
                f" :ralign ({edge.word_anchor} / {spell(edge.word)})" if edge.word else f" :ralign {edge.word_anchor}"
            )
        if node.coref and is_first:
            head += f" :coref {self.nodes[node.coref].anchor}"
        return head


class _Text(_Linear):
    def _may_be_bare(self, edge: CamrEdge) -> bool:
        return False

    def _role(self, edge: CamrEdge) -> str:
        return f":{edge.role}({edge.word_anchor}{'/' + spell(edge.word) if edge.word else ''})"

    def _head(self, node: CamrNode, edge: CamrEdge, *, is_first: bool) -> str:
        if node.coref:
            antecedent, tokens = self.nodes[node.coref], self.graph.tokens
            implied = anchor_text(node.anchor, tokens) or (tokens and not antecedent.coref and antecedent.concept)
            if implied == node.concept and self.anchors[antecedent.anchor] == 1:
                return antecedent.anchor
            # "(x11 / x9)" would be read with another concept.
            return spell(node.concept) + (f" :coref() {antecedent.anchor}" if is_first else "")
        if "".join(word for _, word in node.name_parts) == node.concept:
            parts = (f" :op{at} {anchor}/{spell(word)}" for at, (anchor, word) in enumerate(node.name_parts, 1))
            return f"name{''.join(parts)} "
        return spell(node.concept)
