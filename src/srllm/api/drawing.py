"""Pictures of graphs and trees."""

from typing import Literal, get_args

import penman

from srllm.core.errors import InputError, unknown
from srllm.core.logging import public, warn
from srllm.matching.pictures import Drawable, drawn, structure_of
from srllm.structures.drawing.svg import Picture
from srllm.structures.items import as_item
from srllm.structures.values import graph_text

__all__ = ["Picture", "draw"]


@public
def draw(
    graph: str | penman.Graph | penman.Tree | None,
    against: str | penman.Graph | penman.Tree | None = None,
    *,
    structure: Literal["amr", "camr", "pst"] | None = None,
) -> Picture:
    """Draw an AMR graph, a CAMR graph or a phrase structure tree. A graph with faults is mended, with a warning.

    Args:
        graph: What to draw. The sentence of a ``# ::snt`` line is shown above it.
        against: The gold graph or tree. Both are then drawn as one, with what is missed and what is extra marked.
            ``graph`` may then be ``None``, as a parse that failed is.
        structure: What is given. By default it is told from the text.

    Returns:
        A picture that shows itself in a notebook. Its ``svg`` is the document, and ``save(path)`` writes it.

    >>> gold = "(h / hunt-01 :ARG0 (o / owl) :ARG1 (v / vole))"
    >>> picture = srllm.draw("(h / hunt-01 :ARG0 (o / owl))", against=gold)
    >>> "⊖ vole" in picture.svg
    True
    """
    if structure is not None and structure not in get_args(Drawable):
        raise InputError(unknown("structure", structure, get_args(Drawable)))
    if isinstance(graph, list | tuple):
        raise InputError("`graph` takes one graph, and was given a list. Draw each of its items.")
    item = as_item(graph_text(graph, "graph"))
    gold = None if against is None else as_item(graph_text(against, "against"))
    picture, notes = drawn(item, gold, structure or structure_of([gold or item]))
    if notes:
        warn("; ".join(notes))
    return picture
