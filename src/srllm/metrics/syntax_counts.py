"""The nine counts and fourteen ratios of syntactic complexity (Lu 2010), on Penn Treebank trees."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from srllm.structures.pst.tree import ROOTS, TRACE, Tree

COUNTS = ("W", "S", "VP", "C", "T", "DC", "CT", "CP", "CN")
_LENGTHS = {"MLS": "W/S", "MLT": "W/T", "MLC": "W/C"}
RATIOS = (*_LENGTHS, "C/S", "VP/T", "C/T", "DC/C", "DC/T", "T/S", "CT/T", "CP/T", "CP/C", "CN/T", "CN/C")

_FINITE = ("MD", "VBZ", "VBP", "VBD")
_CLAUSES = ("S", "SINV", "SQ")
_UNITS = (*_CLAUSES, "SBARQ")
_HEADS = {
    "VP": ("TO", "VBD", "VBN", "MD", "VBZ", "VB", "VBG", "VBP", "VP", "ADJP", "NN", "NNS", "NP"),
    "S": ("TO", "IN", "VP", "S", "SBAR", "ADJP", "UCP", "NP"),
    "SINV": ("VBZ", "VBD", "VBP", "VB", "MD", "VP", "S", "SINV", "ADJP", "NP"),
    "SQ": ("VBZ", "VBD", "VBP", "VB", "MD", "VP", "SQ"),
    "SBAR": ("WHNP", "WHPP", "WHADVP", "WHADJP", "IN", "DT", "S", "SQ", "SINV", "SBAR", "FRAG"),
}
_WORD_TAG = re.compile(r"[A-Z]+\$?")
_DASH = re.compile("[-–—]")


@dataclass(eq=False, slots=True)
class _Node:
    """A phrase or a tag that knows its place. ``words`` are those directly under it."""

    label: str
    words: list[str]
    parent: "_Node | None"
    children: list["_Node"] = field(default_factory=list)
    position: int = 0

    @property
    def head(self) -> "_Node":
        wanted = (child for label in _HEADS.get(self.label, ()) for child in self.children if child.label == label)
        return next(wanted, self.children[0] if self.children else self)

    @property
    def earlier(self) -> list["_Node"]:
        return self.parent.children[: self.position] if self.parent else []

    @property
    def later(self) -> list["_Node"]:
        return self.parent.children[self.position + 1 :] if self.parent else []

    def is_under(self, *labels: str) -> bool:
        return self.parent is not None and self.parent.label in labels

    def precedes(self, label: str) -> bool:
        return any(sister.label == label for sister in self.later[:1])

    def having(self, label: str) -> list["_Node"]:
        return [child for child in self.children if child.label == label]

    def above(self) -> Iterator["_Node"]:
        node = self
        while node.parent:
            node = node.parent
            yield node

    def inside(self) -> Iterator["_Node"]:
        waiting = list(self.children)
        while waiting:
            node = waiting.pop()
            yield node
            waiting += node.children


def count_units(tree: Tree) -> Counter[str]:
    """The counts of one sentence. Its ROOT may be missing; function tags and traces are ignored."""
    root = _linked(Tree("ROOT", tree.children if tree.category in ROOTS else (tree,)), None)
    counts = Counter(S=1)
    for node in root.inside():
        if _WORD_TAG.fullmatch(node.label):
            counts["W"] += sum(not _DASH.search(word) for word in node.words)
        counts.update(name for name, applies in _TESTS.items() if applies(node))
    return counts


def with_ratios(counts: Mapping[str, int]) -> dict[str, float]:
    """All 23 values, in Lu's order. A ratio over zero is 0."""
    values: dict[str, float] = {name: counts.get(name, 0) for name in COUNTS}
    for name in RATIOS:
        above, below = _LENGTHS.get(name, name).split("/")
        values[name] = values[above] / values[below] if values[below] else 0.0
    return values


def _linked(tree: Tree, parent: _Node | None) -> _Node:
    node = _Node(tree.category, [child for child in tree.children if isinstance(child, str)], parent)
    for subtree in tree.children:
        if isinstance(subtree, Tree) and subtree.label != TRACE:
            child = _linked(subtree, node)
            if child.words or child.children:
                child.position = len(node.children)
                node.children.append(child)
    return node


def _is_verb_phrase(node: _Node) -> bool:
    if node.label in _FINITE:
        return node.is_under("SQ") and not any(sister.label == "VP" for sister in node.earlier + node.later)
    return node.label == "VP" and node.is_under(*_CLAUSES)


def _is_finite(node: _Node) -> bool:
    return node.head.label in _FINITE


def _is_clause(node: _Node) -> bool:
    if node.label not in _CLAUSES or not node.children:
        return False
    first = node.children[0]
    is_imperative = node.is_under("ROOT") and first.label == "VP" and first.head.label == "VB"
    return is_imperative or _is_finite(node) or any(map(_is_finite_verb_phrase, node.having("VP")))


def _is_finite_verb_phrase(node: _Node) -> bool:
    return _is_finite(node) or (bool(node.having("CC")) and any(map(_is_finite, node.having("VP"))))


def _is_t_unit(node: _Node) -> bool:
    if node.label not in _UNITS:
        return False
    is_conjunct = any(sister.label in _UNITS for sister in node.earlier)
    return node.is_under("ROOT") or (is_conjunct and not any(other.label in ("SBAR", "VP") for other in node.above()))


def _is_fragment(node: _Node) -> bool:
    return node.label == "FRAG" and node.is_under("ROOT")


def _is_dependent_clause(node: _Node) -> bool:
    return node.label == "SBAR" and any(map(_is_clause, node.children))


def _is_complex_nominal(node: _Node) -> bool:
    if node.label == "NP":
        return not node.is_under("NP") and any(map(_complicates_noun, node.inside()))
    if node.label == "SBAR" and node.children and (node.is_under("VP") or node.precedes("VP")):
        head = node.head
        is_complementiser = head.label == "IN" and any(word.lower() in ("that", "for") for word in head.words)
        return is_complementiser or head.label == "WHNP" or node.children[0].label == "S"
    return node.label == "S" and node.precedes("VP") and any(vp.head.label in ("VBG", "TO") for vp in node.having("VP"))


def _complicates_noun(node: _Node) -> bool:
    if node.label == "NP":  # an apposition
        return not node.precedes("CC") and any(sister.label == "NP" for sister in node.later)
    return node.label in ("JJ", "POS", "PP", "S", "VBG")


_TESTS = {
    "VP": _is_verb_phrase,
    "C": lambda node: _is_clause(node) or (_is_fragment(node) and not any(map(_is_clause, node.inside()))),
    "T": lambda node: _is_t_unit(node) or (_is_fragment(node) and not any(map(_is_t_unit, node.inside()))),
    "DC": _is_dependent_clause,
    "CT": lambda node: _is_t_unit(node) and any(map(_is_dependent_clause, node.inside())),
    "CP": lambda node: node.label in ("ADJP", "ADVP", "NP", "VP") and bool(node.having("CC")),
    "CN": _is_complex_nominal,
}
