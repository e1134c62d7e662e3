"""Whether the concepts and function words of a CAMR graph come from its sentence, and what to do if they do not.

Gold concepts often differ from their text (说-01 for 说下去, 1 for 一), so equality is too much to ask.
"""

import re
from dataclasses import replace

from srllm.structures.camr.anchors import anchor_parts, anchor_text, is_aligned
from srllm.structures.camr.graph import CamrGraph, Edge, Node, with_ids
from srllm.structures.camr.lexicon import Lexicon
from srllm.structures.findings import Checked, Finding

_CHINESE = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_SENSE = re.compile(r"(?<=.)-[0-9]+$")


def without_sense(concept: str) -> str:
    return _SENSE.sub("", concept)


def is_chinese(concept: str) -> bool:
    return _CHINESE.search(concept) is not None


def is_grounded(concept: str, text: str, lexicon: Lexicon | None = None) -> bool:
    """Whether ``concept`` may stand for ``text``: it is not Chinese, is spelt within it, or is known for it."""
    word, characters = without_sense(concept), iter(text)
    if not is_chinese(word) or all(character in characters for character in word):
        return True
    return lexicon is not None and word in map(without_sense, lexicon.concepts.get(text, ()))


def ungrounded(graph: CamrGraph, lexicon: Lexicon | None = None) -> list[Finding]:
    """A finding for each node and function word that the sentence does not account for."""
    return list(ground(graph, lexicon).findings)


def ground(graph: CamrGraph, lexicon: Lexicon | None = None) -> Checked[CamrGraph]:
    """Find and mend what is ungrounded. A graph without tokens cannot be judged, and has no findings."""
    if not graph.tokens:
        return Checked(graph, ())
    grounder = _Grounder(graph, lexicon or Lexicon())
    mended = {node.id: grounder.node(node) for node in graph.nodes}
    nodes = tuple(
        replace(node, concept=mended[node.coref].concept) if node.coref and grounder.is_copy(node) else mended[node.id]
        for node in graph.nodes
    )
    edges = tuple(grounder.edge(edge) for edge in graph.edges)
    if not grounder.findings:
        return Checked(graph, ())
    return Checked(with_ids(replace(graph, nodes=nodes, edges=edges), grounder.moved), tuple(grounder.findings))


class _Grounder:
    def __init__(self, graph: CamrGraph, lexicon: Lexicon) -> None:
        self.tokens, self.lexicon = graph.tokens, lexicon
        self.concepts = {node.id: node.concept for node in graph.nodes}
        placed = [node.anchor for node in graph.nodes if anchor_text(node.anchor, graph.tokens)]
        self.claimed = {number for anchor in placed for number, _ in anchor_parts(anchor)}
        self.moved: dict[str, str] = {}
        self.findings: list[Finding] = []

    def node(self, node: Node) -> Node:
        text = anchor_text(node.anchor, self.tokens)
        if text is None and is_aligned(node.anchor, len(self.tokens)):
            self._move(node, "bad-anchor", f"{node.anchor} / {node.concept} points outside the sentence")
        elif text is None:
            if not self.is_copy(node) and not is_grounded(node.concept, "".join(self.tokens)):
                self.findings.append(Finding("ungrounded", f"{node.anchor} / {node.concept} is not in the sentence"))
        elif not is_grounded(node.concept, text, self.lexicon):
            problem = f"{node.anchor} is {text}, not {node.concept}"
            # A word of the sentence that no other node has is a right concept with a wrong number.
            if self._free_tokens(node.concept):
                self._move(node, "wrong-anchor", problem)
            elif not any(map(str.isalnum, text)):
                self.findings.append(Finding("ungrounded", problem))
            else:
                concept = self._concept_for(text, node.concept)
                self.findings.append(Finding("ungrounded", problem, f"wrote {concept}"))
                return replace(node, concept=concept, name_parts=())
        return node

    def is_copy(self, node: Node) -> bool:
        """An abstract node that repeats its antecedent's concept stands or falls with the antecedent."""
        repeats = node.coref != node.id and node.concept == self.concepts.get(node.coref or "")
        return repeats and not is_aligned(node.anchor, len(self.tokens))

    def _free_tokens(self, concept: str) -> list[int]:
        word = without_sense(concept)
        return [at for at, token in enumerate(self.tokens, 1) if token == word and at not in self.claimed]

    def _move(self, node: Node, rule: str, problem: str) -> None:
        free = self._free_tokens(node.concept)
        if len(free) == 1:
            self.claimed.add(free[0])
            self.moved[node.id] = f"x{free[0]}"
        self.findings.append(Finding(rule, problem, f"moved it to x{free[0]}" if len(free) == 1 else None))

    def _concept_for(self, text: str, wrong: str) -> str:
        """The sense number of a wrong word says only that the node is a predicate."""
        is_predicate = without_sense(wrong) != wrong
        known = self.lexicon.concepts.get(text, ())
        alike = (concept for concept in known if (without_sense(concept) != concept) == is_predicate)
        return next(alike, known[0] if known else f"{text}-01" if is_predicate else text)

    def edge(self, edge: Edge) -> Edge:
        if not edge.word_anchor:
            return edge
        text = anchor_text(edge.word_anchor, self.tokens)
        if text is not None and (edge.word == text or edge.word in self.lexicon.words.get(text, ())):
            return edge
        if text is None:
            problem = f"the function word {edge.word_anchor} points outside the sentence"
        else:
            problem = f"the function word {edge.word_anchor} is {text}, not {edge.word}"
        if len(free := self._free_tokens(edge.word)) == 1 and edge.word:
            mended, fix = replace(edge, word_anchor=f"x{free[0]}"), f"moved it to x{free[0]}"
        elif text is not None:
            mended, fix = replace(edge, word=text), f"wrote {text}"
        else:
            mended, fix = replace(edge, word_anchor="", word=""), "left it out"
        self.findings.append(Finding("ungrounded-word", problem, fix))
        return mended
