"""Checking and mending a CAMR graph by rule: its shape, and whether it is grounded in its sentence.

Gold concepts often differ from their text (说-01 for 说下去, 1 for 一), so equality is too much to ask.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError
from srllm.core.reading import first_lines
from srllm.core.writing import read_record, write_record
from srllm.structures.brackets import without_sense
from srllm.structures.camr.graph import (
    CamrEdge,
    CamrGraph,
    CamrNode,
    anchor_parts,
    anchor_text,
    is_aligned,
    is_anchor,
    with_ids,
)
from srllm.structures.camr.reader import read_camr
from srllm.structures.camr.writer import oriented_edges
from srllm.structures.graph_files import read_items
from srllm.structures.repairs import Checked, Finding

#: The lexicon's name in a model folder.
LEXICON_FILE = "lexicon.json"
_SAVED = re.compile(r'\{\s*(?:"(?:format|concepts|words)"|$)')
Entries = Mapping[str, tuple[str, ...]]
_CHINESE = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")


@dataclass(frozen=True)
class Lexicon:
    """For each anchor's text in the corpus, its ``concepts`` (with senses) or function ``words``, commonest first."""

    concepts: Entries = field(default_factory=dict)
    words: Entries = field(default_factory=dict)


def learn_lexicon(graphs: Iterable[CamrGraph]) -> Lexicon:
    """Graphs without tokens teach nothing."""
    concepts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    words: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for graph in graphs:
        for node in graph.nodes:
            if text := anchor_text(node.anchor, graph.tokens):
                concepts[text][node.concept] += 1
        for edge in graph.edges:
            if edge.word and (text := anchor_text(edge.word_anchor, graph.tokens)):
                words[text][edge.word] += 1
    return Lexicon(_ranked(concepts), _ranked(words))


def _ranked(counts: Mapping[str, Counter[str]]) -> Entries:
    """Ties go by spelling, so the order of the corpus does not matter."""
    return {
        text: tuple(value for value, _ in sorted(counts[text].items(), key=lambda pair: (-pair[1], pair[0])))
        for text in sorted(counts)
    }


def save_lexicon(lexicon: Lexicon, path: str | Path) -> None:
    write_record(Path(path), {"concepts": dict(lexicon.concepts), "words": dict(lexicon.words)})


def load_lexicon(path: str | Path) -> Lexicon:
    """Load a saved lexicon or a model folder's, or learn one from a corpus of CAMR graphs with their sentences."""
    if Path(path).is_dir():
        if not (Path(path) / LEXICON_FILE).is_file():
            raise InputError(f"has no {LEXICON_FILE}. Name a CAMR model's folder, or its training corpus.", path)
        return _saved(Path(path) / LEXICON_FILE)
    if _SAVED.match("".join(first_lines(path, 1))):
        return _saved(Path(path))
    lexicon = learn_lexicon(read_camr(item) for item in read_items(path))
    if not lexicon.concepts:
        raise InputError("has no graphs with sentences to learn from. Name a corpus with ::wid or ::snt lines.", path)
    return lexicon


def _saved(path: Path) -> Lexicon:
    record = read_record(path)
    return Lexicon(_entries(record.get("concepts"), path), _entries(record.get("words", {}), path))


def _entries(saved: Any, path: Path) -> Entries:
    if not isinstance(saved, dict) or not all(
        isinstance(values, list) and values and all(isinstance(value, str) and value for value in values)
        for values in saved.values()
    ):
        raise InputError('is not a lexicon: "concepts" and "words" must map each text to a list of strings.', path)
    return {text: tuple(values) for text, values in saved.items()}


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

    def node(self, node: CamrNode) -> CamrNode:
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
        elif self._splices_a_number(node):
            problem = f"{node.anchor} / {node.concept} joins a number to a word that does not follow it"
            self.findings.append(Finding("ungrounded", problem))
        return node

    def _splices_a_number(self, node: CamrNode) -> bool:
        """A verb may be split, as in 抬 起 头, but 5日 is not in 5 月 1 日."""
        for (first, _), (second, _) in itertools.pairwise(anchor_parts(node.anchor)):
            number, between, word = self.tokens[first - 1], self.tokens[first : second - 1], self.tokens[second - 1]
            # 一 also opens pairs such as 一 ... 就, so a number in characters counts only if another is passed over.
            is_number = number.isdecimal() or (number.isnumeric() and any(map(str.isnumeric, between)))
            if between and is_number and is_chinese(word) and number + word in node.concept:
                return True
        return False

    def is_copy(self, node: CamrNode) -> bool:
        """An abstract node that repeats its antecedent's concept stands or falls with the antecedent."""
        repeats = node.coref != node.id and node.concept == self.concepts.get(node.coref or "")
        return repeats and not is_aligned(node.anchor, len(self.tokens))

    def _free_tokens(self, concept: str) -> list[int]:
        word = without_sense(concept)
        return [at for at, token in enumerate(self.tokens, 1) if token == word and at not in self.claimed]

    def _move(self, node: CamrNode, rule: str, problem: str) -> None:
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

    def edge(self, edge: CamrEdge) -> CamrEdge:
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


def check_camr(graph: CamrGraph, lexicon: Lexicon | None = None) -> Checked[CamrGraph]:
    """Find what is invalid or ungrounded, and mend what a rule can settle. The mended graph is connected."""
    grounded = ground(graph, lexicon)
    findings = list(grounded.findings)
    graph = grounded.graph
    graph = replace(graph, nodes=tuple(_node(node, graph, lexicon, findings) for node in graph.nodes))
    graph = _connected(replace(graph, edges=_edges(graph, findings)), findings)
    return Checked(graph, tuple(findings))


def _node(node: CamrNode, graph: CamrGraph, lexicon: Lexicon | None, findings: list[Finding]) -> CamrNode:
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


def _edges(graph: CamrGraph, findings: list[Finding]) -> tuple[CamrEdge, ...]:
    kept: dict[CamrEdge, None] = {}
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
            links.append(CamrEdge(graph.root, "mod", node.id))
            reached |= oriented_edges(replace(graph, root=node.id))[1]
    return replace(graph, edges=(*graph.edges, *links))
