"""Pictures of phrase structure trees. The words stand in one row, so a second tree can hang below the same words."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from srllm.core.errors import InputError
from srllm.structures.drawing.svg import Box, Curve, Kind, Mark, Picture, Point, Scene, Status, key_to, picture
from srllm.structures.pst.codec import ROOTS, Tree

MAX_WORDS = 300
_LEVEL, _GAP, _HALF_LINE = 40, 10, 10


@dataclass
class _Bracket:
    """A subtree over the words from ``start`` up to ``end``. A child is a bracket or a word's place."""

    tree: Tree
    depth: int
    start: int
    end: int = 0
    children: list["_Bracket | int"] = field(default_factory=list)
    status: Status = "plain"

    @property
    def span(self) -> tuple[str, int, int]:
        return self.tree.category, self.start, self.end

    @property
    def box(self) -> Box:
        kind: Kind = "detail" if self.tree.is_word else "concept"
        return Box([Mark(self.tree.label, self.status, kind)], is_outlined=self.status in ("missed", "extra"))


def tree_picture(tree: Tree, gold: Tree | None = None) -> Picture:
    """With ``gold``, that tree stands above the words and ``tree`` below them. Traces are left out."""
    words = tree.words()
    if not 0 < len(words) <= MAX_WORDS:
        raise InputError(f"the tree has {len(words):,} words, and a picture takes from 1 to {MAX_WORDS}.")
    if gold is None:
        return picture(_scene(words, _brackets(tree), []))
    for number, (ours, theirs) in enumerate(itertools.zip_longest(words, gold.words(), fillvalue=""), 1):
        if ours != theirs:
            raise InputError(
                f"word {number} is {ours!r}, and in the gold tree {theirs!r}. Give trees of the same words."
            )
    above, below = _brackets(gold), _brackets(tree)
    missed, extra = _mark(above, below, "missed"), _mark(below, above, "extra")
    return picture(_scene(words, above, below), key=key_to(len(above) - missed, missed, extra, "brackets"))


def _brackets(root: Tree) -> list[_Bracket]:
    """Children come before their parent. A treebank's ROOT over one tree says nothing, and is left out."""
    while root.label in ROOTS and len(root.children) == 1 and isinstance(root.children[0], Tree):
        root = root.children[0]
    found: list[_Bracket] = []

    def visit(tree: Tree, depth: int, start: int) -> _Bracket:
        bracket = _Bracket(tree, depth, start, start)
        for child in tree.children:
            if isinstance(child, str):
                bracket.children.append(bracket.end)
                bracket.end += 1
            elif child.words():
                bracket.children.append(below := visit(child, depth + 1, bracket.end))
                bracket.end = below.end
        found.append(bracket)
        return bracket

    visit(root, 0, 0)
    return found


def _mark(own: Sequence[_Bracket], other: Sequence[_Bracket], unmatched: Status) -> int:
    """Set the statuses, and count the brackets that are not matched."""
    left = Counter(bracket.span for bracket in other)
    for bracket in own:
        bracket.status = "matched" if left[bracket.span] > 0 else unmatched
        left[bracket.span] -= 1
    return sum(bracket.status == unmatched for bracket in own)


def _scene(words: Sequence[str], above: Sequence[_Bracket], below: Sequence[_Bracket]) -> Scene:
    leaves = [Box([Mark(word, kind="word")]) for word in words]
    widths = [leaf.width for leaf in leaves]
    for bracket in (*above, *below):
        share = bracket.box.width / (bracket.end - bracket.start)
        widths[bracket.start : bracket.end] = [max(width, share) for width in widths[bracket.start : bracket.end]]
    ends = list(itertools.accumulate(width + _GAP for width in widths))
    columns = [end - (width + _GAP) / 2 for end, width in zip(ends, widths, strict=True)]
    levels = [max((bracket.depth + 1 for bracket in side), default=0) * _LEVEL for side in (above, below)]
    row = levels[0] + _HALF_LINE + 4
    boxes: list[tuple[Box, Point]] = [(leaf, (x, row)) for leaf, x in zip(leaves, columns, strict=True)]
    curves = []
    for side, root, down in ((above, row - levels[0], 1), (below, row + levels[1], -1)):
        places: dict[int, Point] = {}
        for bracket in side:
            feet = [(columns[one], row) if isinstance(one, int) else places[id(one)] for one in bracket.children]
            x, y = places[id(bracket)] = (feet[0][0] + feet[-1][0]) / 2, root + down * bracket.depth * _LEVEL
            boxes.append((bracket.box, (x, y)))
            for child, foot in zip(bracket.children, feet, strict=True):
                reach = _HALF_LINE if isinstance(child, int) else child.box.height / 2
                line = [(x, y + down * bracket.box.height / 2), (foot[0], foot[1] - down * reach)]
                curves.append(Curve(line, is_guide=isinstance(child, int)))
    return Scene(ends[-1], row + levels[1] + _HALF_LINE + 4, boxes, curves)
