"""Reading one CAMR graph, whichever format it is in."""

from collections.abc import Sequence
from dataclasses import replace

from srllm.structures.camr.anchors import fresh_anchors, is_aligned
from srllm.structures.camr.graph import CamrGraph, with_ids
from srllm.structures.camr.text import read_text
from srllm.structures.camr.tuples import read_tuples
from srllm.structures.items import Item, as_item, is_tuples
from srllm.structures.repairs import Faults, Reading, strictly, tolerantly
from srllm.structures.sentences import without_zero_width


def read_camr(source: Item | str, tokens: Sequence[str] = ()) -> CamrGraph:
    """Read a reference. Any fault raises an :class:`InputError` with its line.

    ``tokens`` is the sentence, for an item that carries none.
    """
    return strictly(lambda faults: _read(faults, tokens), _item(source))


def repair_camr(source: Item | str, tokens: Sequence[str] = ()) -> Reading[CamrGraph]:
    """Read model output: any string gives a valid graph and its repairs, or the reason why it cannot.

    Give the sentence's ``tokens``: they supply missing concepts and the words of coreferent nodes.
    """
    return tolerantly(lambda faults: _read(faults, tokens), _item(source))


def repair_reply(reply: str, tokens: Sequence[str]) -> Reading[CamrGraph]:
    """As :func:`repair_camr`, for a model that was given these tokens. A sentence that it writes itself is ignored."""
    return repair_camr(Item(as_item(reply).text), tokens)


def _item(source: Item | str) -> Item:
    item = as_item(source)
    text = without_zero_width(item.text)
    return item if len(text) == len(item.text) else replace(item, text=text)


def _read(faults: Faults, tokens: Sequence[str]) -> CamrGraph:
    tokens = faults.item.tokens or tokens
    if is_tuples(faults.item.text):
        return read_tuples(faults, tokens)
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
