"""A document as a model is shown it, and the grammar of the chains that it can have."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.structures.brackets import (
    Dialect,
    Node,
    concept_of,
    parse,
    unquote,
    walk,
    without_empty_nodes,
    without_sense,
)
from srllm.structures.camr.grammar import choice
from srllm.structures.camr.graph import anchor_text, is_anchor
from srllm.structures.camr.reader import split_role
from srllm.structures.coref.chains import ENTITY, EVENT, NO_CHAINS, ROOT, Chain, Mention, Place, linear_mention
from srllm.structures.items import NO_GRAPH, Item, read_tokens
from srllm.structures.repairs import Faults, strictly, tolerantly

#: A function word is no node, though the linear form of a sentence writes it as one.
_FUNCTION_WORD = "ralign"
_SYNTAX = rf"""
start: "{NO_CHAINS}" | chain ("\n" chain)*
chain: HEADER MENTION (LABEL MENTION)+
HEADER: /({ENTITY}|{EVENT})_[1-9][0-9]{{0,3}}/ " :{ROOT}("
"""


@dataclass(frozen=True, slots=True)
class DocumentNode:
    sentence: int
    variable: str
    concept: str
    role: str
    #: Its own words if it is a ``name`` node, or those of the ``name`` node below it.
    name: str
    #: What it says: its name, its word if it refers back, or its concept without the sense. "" if it is abstract.
    wording: str
    #: The variable in the same sentence that it refers back to.
    antecedent: str | None

    @property
    def place(self) -> Place:
        return self.sentence, self.variable

    def mention(self, label: str = ROOT) -> Mention:
        return Mention(label, self.sentence, self.variable, self.concept, self.role)


@dataclass(frozen=True, slots=True)
class DocumentSentence:
    number: int
    #: Numbered as ``x1_猫`` where the variables are anchors.
    words: str
    graph: str
    #: By variable, in the order of the graph.
    nodes: Mapping[str, DocumentNode]
    line: int = 1

    @property
    def is_anchored(self) -> bool:
        """Whether its variables are the numbers of its words, as CAMR's are and UMR's are not."""
        return self.words.startswith("x1_")


@dataclass(frozen=True)
class Document:
    id: str
    sentences: tuple[DocumentSentence, ...]
    path: str | Path | None = None
    #: ``None`` where the file does not annotate coreference.
    chains: tuple[Chain, ...] | None = None
    #: The pairs that were annotated, in a corpus that annotates pairs, and how many more name a node that is not there.
    links: tuple[tuple[Place, Place], ...] = ()
    dangling: int = 0

    @functools.cached_property
    def nodes(self) -> dict[Place, DocumentNode]:
        return {node.place: node for sentence in self.sentences for node in sentence.nodes.values()}

    @functools.cached_property
    def order(self) -> dict[Place, int]:
        return {place: position for position, place in enumerate(self.nodes)}

    def in_order(self, groups: Iterable[Iterable[Place]]) -> list[list[Place]]:
        """Each group in the order of the document, and the groups in that of their first members."""
        ordered = (sorted(group, key=self.order.__getitem__) for group in groups)
        return sorted(ordered, key=lambda group: self.order[group[0]])


def write_sentences(sentences: Iterable[DocumentSentence]) -> str:
    return "\n".join(f"sentence#{one.number} {one.words}\nCAMR#{one.number} {one.graph}" for one in sentences)


def read_graph(item: Item, dialect: Dialect, skip_broken: bool, *, mend: bool = False) -> Node | None:
    """A sentence's graph. None if a parser failed on it, or if it is broken and ``skip_broken``.

    With ``mend``, a fault that can be repaired is only a warning.
    """
    if item.text.strip() in ("", NO_GRAPH):
        if item.path is not None:
            warn(f"{item.path}:{item.line}: the sentence has no graph, so nothing in it can be a mention.", once=True)
        return None

    def read(faults: Faults) -> Node:
        subtrees = parse(faults, dialect).subtrees
        if not all(variable for variable, _ in subtrees):
            raise InputError("a node has no variable. Write it as (variable / concept).")
        return without_empty_nodes(_with_repeated_concepts(subtrees), faults)

    if mend and (reading := tolerantly(read, item)).graph:
        for repair in reading.repairs:
            warn(str(InputError(f"{repair}.", item.path, repair.line)), once=True)
        return reading.graph
    try:
        return strictly(read, item)
    except InputError as error:
        if not skip_broken:
            raise
        warn(f"{error} The sentence is read without its graph.")
        return None


def _with_repeated_concepts(subtrees: Sequence[Node]) -> Node:
    """The root, after each re-entrancy that CAMR writes as ``(x4)`` has been given its concept."""
    concepts = {subtree[0]: concept for subtree in reversed(subtrees) if (concept := concept_of(subtree))}
    for subtree in subtrees:
        if not concept_of(subtree) and subtree[0] in concepts:
            subtree[1].insert(0, ("/", concepts[subtree[0]]))
    return subtrees[0]


def make_sentence(number: int, words: str, root: Node | None, line: int) -> DocumentSentence:
    if root is None:
        return DocumentSentence(number, words, NO_GRAPH, {}, line)
    root = _without_function_words(root)
    roles = {id(target): role[1:] for _, branches in walk(root) for role, target in branches}
    variables = {variable for variable, _ in walk(root)}
    tokens = read_tokens(words) if words.startswith("x1_") else ()
    nodes: dict[str, DocumentNode] = {}
    for subtree in walk(root):
        variable, ((_, concept), *branches) = subtree
        if variable in nodes:
            continue
        pointers = [concept, *(target for role, target in branches if role == ":coref" and isinstance(target, str))]
        antecedent = next((other for other in pointers if other in variables and other != variable), None)
        name, word = _name(subtree), unquote(without_sense(concept))
        if concept == antecedent:
            word = (is_anchor(variable) and anchor_text(variable, tokens)) or ""
        wording = name or ("" if word.isascii() else word)
        nodes[variable] = DocumentNode(number, variable, concept, roles.get(id(subtree), ""), name, wording, antecedent)
    return DocumentSentence(number, words, _written(root), nodes, line)


def _without_function_words(subtree: Node) -> Node:
    variable, (concept, *branches) = subtree
    kept = [
        (f":{role}", target if isinstance(target, str) else _without_function_words(target))
        for written, target in branches
        if (role := split_role(written)[0]) != _FUNCTION_WORD
    ]
    return variable, [concept, *kept]


def _name(subtree: Node) -> str:
    if concept_of(subtree) == "name":
        parts = (target for role, target in subtree[1] if role.startswith(":op") and isinstance(target, str))
        return "".join(unquote(_name_part(part)[1]) for part in parts)
    names = (target for role, target in subtree[1] if role == ":name" and not isinstance(target, str))
    # The linear form of a sentence has the name in place of the concept `name`.
    return next((_name(name) or unquote(name[1][0][1]) for name in names), "")


def _name_part(atom: str) -> tuple[str, str]:
    """``x2/北京`` as its anchor and its word. Any other constant has no anchor."""
    anchor, slash, word = atom.partition("/")
    return (anchor, word) if slash and is_anchor(anchor) else ("", atom)


def _written(subtree: Node) -> str:
    variable, ((_, concept), *branches) = subtree
    relations = (
        f" {role} {' / '.join(filter(None, _name_part(target)))}"
        if isinstance(target, str)
        else f" {role}{_written(target)}"
        for role, target in branches
    )
    return f"({variable} / {concept}{''.join(relations)})"


def chain_grammar(nodes: Iterable[DocumentNode], labels: Iterable[str]) -> str:
    """A grammar of the chains over these nodes. ``labels`` are those of the mentions after a chain's root."""
    mentions = [f"{linear_mention(node.mention())})" for node in nodes]
    if len(mentions) < 2:
        return f'start: "{NO_CHAINS}"\n'
    return f"{_SYNTAX}LABEL: {choice(f' :{label}(' for label in labels)}\nMENTION: {choice(mentions)}\n"
