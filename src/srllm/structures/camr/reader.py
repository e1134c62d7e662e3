"""Reading one CAMR graph: bracketed text of 2022 or 2016, the linear form, or the shared task's tuples."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from srllm.core.errors import InputError
from srllm.structures.brackets import CAMR, Branch, Node, concept_of, parse, quote, unquote, walk, without_empty_nodes
from srllm.structures.camr.graph import (
    CamrEdge,
    CamrGraph,
    GraphDraft,
    anchor_text,
    fresh_anchors,
    is_aligned,
    is_anchor,
    with_ids,
)
from srllm.structures.camr.tuples import HEADER, read_tuples, write_tuples
from srllm.structures.items import (
    Item,
    as_item,
    is_tuples,
    unescaped,
    without_zero_width,
)
from srllm.structures.repairs import Faults, Reading, quoted, strictly, tolerantly

__all__ = ["HEADER", "read_camr", "repair_camr", "repair_reply", "split_role", "write_tuples"]


def read_text(faults: Faults, tokens: Sequence[str]) -> CamrGraph:
    parsed = parse(faults, CAMR)
    if not any(is_anchor(variable) for variable, _ in parsed.subtrees):
        advice = "For English AMR, score with smatch, and ask for no CAMR format, sentences or lexicon."
        raise InputError(f"no variable is an anchor such as x1, so this is not CAMR. {advice}")
    taken = [*(variable for variable, _ in parsed.subtrees), *parsed.atoms]
    fresh = fresh_anchors(taken, tokens)
    root = parsed.subtrees[0]
    if not all(is_anchor(subtree[0]) and concept_of(subtree) not in (None, '""') for subtree in parsed.subtrees):
        root = without_empty_nodes(_Completion(root, tokens, fresh, faults).completed(root), faults)
    return _Reader(root, tokens, fresh, faults).graph()


@functools.lru_cache(maxsize=4096)
def split_role(written: str) -> tuple[str, str, str]:
    """``:arg0(x4/对)`` as its role, its function word's anchor and the word."""
    role, _, label = written[1:].partition("(")
    anchor, _, word = label[:-1].partition("/")
    return role.strip(), anchor.strip(), _value(word.strip())


def _value(written: str) -> str:
    """Tuples are cut at tabs and line ends, so no value may hold one."""
    return " ".join(unquote(written).split()) if written.startswith('"') and written.count('"') > 1 else written


def _definitions(root: Node) -> dict[str, str]:
    """The first concept written for each variable. A function word defines none."""
    concepts: dict[str, str] = {}
    labels: set[int] = set()
    for subtree in walk(root):
        if id(subtree) not in labels and (concept := concept_of(subtree)):
            concepts.setdefault(subtree[0], concept)
        labels.update(id(target) for role, target in subtree[1] if role == ":ralign")
    return concepts


class _Completion:
    """Supplies the half of ``anchor / concept`` that the text or the sentence settles."""

    def __init__(self, root: Node, tokens: Sequence[str], fresh: Iterator[str], faults: Faults) -> None:
        self.tokens, self.fresh, self.faults = tokens, fresh, faults
        self.concepts = {variable: concept for variable, concept in _definitions(root).items() if concept != '""'}
        self.renamed = {variable: next(fresh) for variable in self.concepts if variable and not is_anchor(variable)}

    def completed(self, subtree: Node) -> Node:
        variable, concept = subtree[0], concept_of(subtree)
        branches = subtree[1][1:] if concept else subtree[1]
        if concept in (None, '""'):
            variable, concept = self._supplied(variable)
        if concept and not is_anchor(variable):
            name = variable or concept
            problem = f"{quoted(name)} has no anchor such as x1"
            self.faults.add("bad-variable", problem, "made it an abstract node", self.faults.last(name))
            variable = self.renamed.get(variable) or next(self.fresh)
        branches = [
            (role, self.renamed.get(target, target) if isinstance(target, str) else self.completed(target))
            for role, target in branches
        ]
        return variable, [("/", concept), *branches] if concept else branches

    def _supplied(self, variable: str) -> tuple[str, str | None]:
        if variable and not is_anchor(variable) and variable not in self.concepts:
            return "", variable
        word = anchor_text(variable, self.tokens) if is_anchor(variable) else None
        concept = (variable and self.concepts.get(variable)) or (word and quote(word))
        if concept:
            action = f"read {quoted(unquote(concept))}"
            self.faults.add("missing-concept", f"{variable} has no concept", action, self.faults.last(variable))
        return variable, concept or None


class _Reader:
    def __init__(self, root: Node, tokens: Sequence[str], fresh: Iterator[str], faults: Faults) -> None:
        self.root, self.tokens, self.fresh, self.faults = root, tokens, fresh, faults
        self.draft = GraphDraft()

    def graph(self) -> CamrGraph:
        root, branches, words = self._node(self.root)
        if words:
            self.faults.add("function-word", "the root has a function word but no relation", "left the word out")
        self._relations(root, branches)
        draft = self.draft
        for edge in [edge for edge in draft.edges if edge.target not in draft.nodes]:
            problem = f"the variable {edge.target} is not defined"
            self.faults.add("undefined-variable", problem, f"left out its :{edge.role}", self.faults.last(edge.target))
            draft.edges.remove(edge)
        return draft.finish(root, self.tokens, self.faults)

    def _relations(self, source: str, branches: list[Branch]) -> None:
        for written, target in branches:
            role, anchor, word = split_role(written)
            words = [(anchor, word)] if anchor else []
            below: list[Branch] = []
            if not isinstance(target, str):
                target, below, more = self._node(target)
                words += more
            elif not is_anchor(target) and not (target := self._constant(target)):
                continue
            self.draft.edges.append(CamrEdge(source, role, target, *(self._function_word(words) if words else ())))
            if below:
                self._relations(target, below)

    def _node(self, subtree: Node) -> tuple[str, list[Branch], list[tuple[str, str]]]:
        """Record a mention. Give its id, its relations, and the function words of the edge that leads to it."""
        anchor, ((_, concept), *branches) = subtree
        coref = concept if is_anchor(concept) else None
        relations, words, parts = [], [], []
        for role, target in branches:  # grows while it is read
            is_atom = isinstance(target, str)
            if role.startswith(":ralign") and split_role(role)[0] == "ralign":
                words.append((target, "") if is_atom else (target[0], _value(target[1][0][1])))
                branches.extend(() if is_atom else self._under_word(target))
            elif is_atom and role in (":coref", ":coref()") and is_anchor(target):
                coref = target
            elif is_atom and concept == "name" and "/" in target and is_anchor(target.partition("/")[0]):
                parts.append((target.partition("/")[0], _value(target.partition("/")[2])))
            else:
                relations.append((role, target))
        concept = "".join(word for _, word in parts) or self._concept(anchor, concept)
        node_id = self.draft.mention(anchor, concept, coref)
        if parts:
            self.draft.nodes[node_id] = replace(self.draft.nodes[node_id], name_parts=tuple(parts))
        return node_id, relations, words

    def _under_word(self, word: Node) -> list[Branch]:
        if branches := word[1][1:]:
            problem = f"the function word {word[0]} has relations"
            self.faults.add("function-word", problem, "gave them to the node above it", self.faults.last(word[0]))
        return branches

    @functools.cached_property
    def _written(self) -> dict[str, Node]:
        words = {id(target) for _, branches in walk(self.root) for role, target in branches if role == ":ralign"}
        return {subtree[0]: subtree for subtree in reversed(list(walk(self.root))) if id(subtree) not in words}

    def _concept(self, anchor: str, written: str) -> str:
        """``(x11 / x9)`` has token 11's word for its concept; an abstract node has its antecedent's concept."""
        seen = set()
        while is_anchor(written) and anchor not in seen:
            if word := anchor_text(anchor, self.tokens):
                return word
            if written not in self._written:
                break
            seen.add(anchor)
            anchor, ((_, written), *branches) = self._written[written]
            parts = [target.partition("/")[2] for _, target in branches if isinstance(target, str)]
            if written == "name" and (name := "".join(map(_value, parts))):
                return name
        return _value(written) or "-"

    def _constant(self, atom: str) -> str:
        concept = _value(atom)
        action = "made it an abstract node" if concept else "left it out"
        self.faults.add("bad-variable", f"the constant {quoted(atom)} is not a node", action, self.faults.last(atom))
        return concept and self.draft.mention(next(self.fresh), concept)

    def _function_word(self, words: list[tuple[str, str]]) -> tuple[str, str]:
        (anchor, word), *others = words
        if others:
            problem = f"a relation has a second function word, {quoted(others[0][0])}"
            self.faults.add("function-word", problem, "kept the first", self.faults.last(others[0][0]))
        if not is_anchor(anchor):
            problem = f"the function word {quoted(anchor)} has no anchor such as x1"
            self.faults.add("function-word", problem, "left it out", self.faults.last(anchor))
            return "", ""
        return anchor, word or anchor_text(anchor, self.tokens) or ""


def read_camr(source: Item | str, tokens: Sequence[str] = (), *, as_scored: bool = False) -> CamrGraph:
    """Read a reference. Any fault raises an :class:`InputError` with its line.

    ``tokens`` is the sentence, for an item that carries none. Untidy tuples are read ``as_scored`` by the official
    scorer, if that is asked for, and its faults are then warnings.
    """
    return strictly(lambda faults: _read(faults, tokens, as_scored), _item(source))


def repair_camr(source: Item | str, tokens: Sequence[str] = (), *, as_scored: bool = False) -> Reading[CamrGraph]:
    """Read model output: any string gives a valid graph and its repairs, or the reason why it cannot.

    Give the sentence's ``tokens``: they supply missing concepts and the words of coreferent nodes.
    """
    return tolerantly(lambda faults: _read(faults, tokens, as_scored), _item(source))


def repair_reply(reply: str, tokens: Sequence[str]) -> Reading[CamrGraph]:
    """As :func:`repair_camr`, for a model that was given these tokens. A sentence that it writes itself is ignored."""
    return repair_camr(Item(as_item(reply).text), tokens)


def _item(source: Item | str) -> Item:
    item = as_item(source)
    text = unescaped(without_zero_width(item.text))
    return item if len(text) == len(item.text) else replace(item, text=text)


def _read(faults: Faults, tokens: Sequence[str], as_scored: bool) -> CamrGraph:
    tokens = faults.item.tokens or tokens
    if is_tuples(faults.item.text):
        return read_tuples(faults, tokens, as_scored)
    graph = read_text(faults, tokens)
    return graph if faults.strict or not tokens else _renumbered(graph, faults)


def _renumbered(graph: CamrGraph, faults: Faults) -> CamrGraph:
    """Two concepts may share a word, but two abstract nodes that share a number are a slip."""
    twins = [node for node in graph.nodes if "#" in node.id and not is_aligned(node.anchor, len(graph.tokens))]
    if not twins:
        return graph
    fresh = fresh_anchors((node.id for node in graph.nodes), graph.tokens)
    anchors = {node.id: next(fresh) for node in twins}
    for node in twins:
        action = f"renamed the second {anchors[node.id]}"
        faults.add("redefined-variable", f"{node.anchor} is defined twice", action, faults.last(node.anchor))
    return with_ids(graph, anchors)
