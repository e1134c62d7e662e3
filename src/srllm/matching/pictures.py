"""From the text of a graph or a tree, and perhaps a gold one, to its picture."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from srllm.core.errors import InputError, worded
from srllm.core.reading import first_lines, is_parquet
from srllm.matching.graph import Triples
from srllm.matching.marking import Sketch, amr_sketch, camr_sketch, comparison_picture, graph_picture
from srllm.matching.solver import align
from srllm.structures.amr.codec import repair_amr
from srllm.structures.camr.reader import repair_camr
from srllm.structures.columns import Contents, Role, choose_column
from srllm.structures.drawing.svg import Picture
from srllm.structures.drawing.trees import tree_picture
from srllm.structures.graph_files import notation_of, read_items, table_rows
from srllm.structures.items import Item
from srllm.structures.pairing import graph_column, items_with_sentences, pair_file, read_index
from srllm.structures.pst.codec import Tree, read_trees
from srllm.structures.registry import STRUCTURES
from srllm.structures.repairs import Reading

Drawable: TypeAlias = Literal["amr", "camr", "pst"]
# A graph has a slash after its first variable, or a role. A tree opens with a label and a bracket, or is one word.
_TREE = re.compile(r"\(\s*+[^\s()/]*+\s*+\(|\(\s*+[^\s()/]++\s++[^\s()/:]++\s*+\)\s*+\Z")
_TREES = Contents("trees", ("pst", "tree", "parse"), lambda cell: bool(_TREE.match(cell)))
_ITEMS_SAMPLED = 200


class Pair(NamedTuple):
    id: str
    item: Item
    gold: Item | None


class Drawn(NamedTuple):
    picture: Picture
    #: How the graphs had to be mended, or why the one that is compared could not be read.
    notes: Sequence[str] = ()


def structure_of(items: Sequence[Item]) -> Drawable:
    """What most of the items are."""
    texts = [item.text for item in items if item.text]
    if 2 * sum(bool(_TREE.match(text)) for text in texts) > len(texts):
        return "pst"
    return "amr" if notation_of(items) == "penman" else "camr"


def read_pairs(
    path: str | Path,
    gold_path: str | Path | None,
    structure: Drawable | None,
    sentences: str | Path | None,
    *,
    prediction_column: str | None = None,
    reference_column: str | None = None,
) -> tuple[Drawable, list[Pair]]:
    """A file's items, or those of the gold file with their partners. Columns and pairs are found as for scoring."""
    column = _column(path, "prediction", prediction_column)
    first, its_column = (gold_path, _column(gold_path, "reference", reference_column)) if gold_path else (path, column)
    structure = structure or ("camr" if sentences else _file_structure(first, its_column))
    is_tree = structure == "pst"
    leading = _trees(first, its_column) if is_tree else list(items_with_sentences(first, sentences, column=its_column))
    ids = [item.id or str(number) for number, item in enumerate(leading, 1)]
    if gold_path is None:
        return structure, [Pair(name, item, None) for name, item in zip(ids, leading, strict=True)]
    partners: Sequence[Item | None]
    if is_tree:
        partners = _trees(path, column)
    else:
        partners = pair_file(path, read_index(gold_path, column=its_column), column=column).partners
    if len(partners) != len(leading):
        raise InputError(f"has {len(partners):,} trees, and {gold_path} has {len(leading):,}. Give one for each.", path)
    triples = zip(ids, partners, leading, strict=True)
    return structure, [Pair(name, item or Item("", line=0), gold) for name, item, gold in triples]


def _column(path: str | Path, role: Role, named: str | None) -> str | None:
    """That of a table's graphs or, if it has none, of its trees."""
    rows = table_rows(path, _TREES.names(role))
    return graph_column(path, role, named) or choose_column(rows, _TREES, role, None, path)


def _file_structure(path: str | Path, column: str | None) -> Drawable:
    head = [] if is_parquet(path) else [line for line in first_lines(path) if not line.startswith("#")]
    if _TREE.match(" ".join(head)):
        return "pst"
    return structure_of([*islice(read_items(path, column=column), _ITEMS_SAMPLED)])


def _trees(path: str | Path, column: str | None) -> list[Item]:
    entries = STRUCTURES["pst"].read(path, column)
    if not (trees := [Item(text, {"id": name} if name else {}, line, path) for line, name, text in entries]):
        raise InputError("holds no tree. Check the path.", path)
    return trees


def read_sketch(
    item: Item, structure: Drawable, tokens: Sequence[str] = (), scored: Triples | None = None
) -> Reading[Sketch]:
    """Read a graph as a scorer reads a prediction. CAMR needs the gold's ``tokens``, or its triples as ``scored``."""
    if structure == "camr":
        camr = repair_camr(item, tuple(tokens) or item.tokens)
        return Reading(camr_sketch(camr.graph, scored) if camr.graph else None, camr.repairs, camr.problem)
    amr = repair_amr(item, keep_undefined=True)
    return Reading(None if amr.graph is None else amr_sketch(amr.graph), amr.repairs, amr.problem)


def drawn(item: Item, gold: Item | None, structure: Drawable) -> Drawn:
    """A graph that cannot be read raises :class:`InputError`, unless it is compared: then all the gold is missed."""
    if structure == "pst":
        return Drawn(tree_picture(_tree(item), _tree(gold) if gold else None))
    tokens = (gold.tokens if gold else ()) or item.tokens
    own = read_sketch(item, structure, tokens)
    notes = [f"mended: {repair}" for repair in own.repairs]
    if gold is None:
        if own.graph is None:
            raise InputError(own.problem or "")
        return Drawn(graph_picture(own.graph), notes)
    if structure == "camr" and not tokens:
        fix = worded(shell="Add --sentences FILE, or a `# ::wid` line.", python="Add a `# ::snt` line above the graph.")
        raise InputError(f"CAMR graphs can be compared only with their sentence, which tells an anchor. {fix}")
    theirs = read_sketch(gold, structure, tokens)
    if theirs.graph is None:
        raise InputError(f"the gold graph cannot be read: {theirs.problem}")
    notes += [f"mended in the gold: {repair}" for repair in theirs.repairs]
    if own.graph is None:
        return Drawn(comparison_picture(None, theirs.graph, ()), [f"unreadable: {own.problem}", *notes])
    mapping = align(own.graph.triples.graph, theirs.graph.triples.graph).mapping
    return Drawn(comparison_picture(own.graph, theirs.graph, mapping), notes)


def _tree(item: Item) -> Tree:
    """Several trees, as for a text of several sentences, stand under one node."""
    trees = read_trees(item.text)
    return trees[0] if len(trees) == 1 else Tree("TEXT", tuple(trees))
