"""Laying a graph out in layers with Graphviz's dot, which pygraphviz's wheels carry. It is given sizes, and no text."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from srllm.core.errors import InputError
from srllm.structures.drawing.svg import Box, Curve, Point, Scene, status_of

#: dot's time grows quickly with the edges that a tree would not have. Real sentences have under twenty.
MAX_NODES, MAX_REENTRANCIES = 300, 40
#: A wider picture is turned to run from left to right, if that saves a fifth of its width.
_PAGE = 1000
_POINTS_AN_INCH = 72
_UPRIGHT, _SIDEWAYS = "rankdir=TB; ranksep=0.22;", "rankdir=LR; ranksep=0.32;"
# The limits on dot's search count steps, so a picture is the same on a busy machine.
_SETTINGS = """nodesep=0.16; nslimit=8; nslimit1=8;
node [shape=box, fixedsize=true, label=""]; edge [arrowsize=0.55];"""


class Link(NamedTuple):
    source: str
    label: Box
    target: str
    #: Whether its source's links must keep their order, though edges then cross.
    is_ordered: bool = False


def laid_out(nodes: Mapping[str, Box], links: Sequence[Link]) -> Scene:
    """The first link to each node is kept short and straight, so give the links in the order of the text."""
    reentrancies = max(len(links) - len(nodes) + 1, 0)
    if len(nodes) > MAX_NODES or reentrancies > MAX_REENTRANCIES:
        raise InputError(
            f"the picture would have {len(nodes):,} nodes and {reentrancies:,} re-entrancies, and the limits are "
            f"{MAX_NODES} and {MAX_REENTRANCIES}. Draw one sentence at a time."
        )
    upright = _scene(nodes, links, _UPRIGHT)
    if upright.width <= _PAGE:
        return upright
    sideways = _scene(nodes, links, _SIDEWAYS)
    return sideways if sideways.width < 0.8 * upright.width else upright


def _scene(nodes: Mapping[str, Box], links: Sequence[Link], direction: str) -> Scene:
    import pygraphviz

    # A label is a node between the two halves of its edge, so that it lies on the edge and nothing else crosses it.
    boxes = [*nodes.values(), *(link.label for link in links)]
    statements = [
        f"{at} [width={box.width / _POINTS_AN_INCH:.3f}, height={box.height / _POINTS_AN_INCH:.3f}];"
        for at, box in enumerate(boxes)
    ]
    statements += _edges({name: at for at, name in enumerate(nodes)}, links)
    source = f"digraph {{ {direction} {_SETTINGS} {' '.join(statements)} }}"
    layout = json.loads(pygraphviz.AGraph(string=source).draw(format="json0", prog="dot"))
    left, bottom, right, top = map(float, layout["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return x - left, top - y

    curves = []
    for edge in layout.get("edges", ()):
        steps = edge["pos"].split()
        tip = steps.pop(0) if steps[0][0] in "se" else ""
        points = [point(step) for step in (steps[::-1] if tip.startswith("s") else steps)]
        curves.append(Curve(points, status_of(links[int(edge["id"])].label.marks), point(tip) if tip else None))
    centres = [(boxes[int(node["name"])], point(node["pos"])) for node in layout["objects"]]
    return Scene(right - left, top - bottom, centres, curves)


def _edges(numbers: Mapping[str, int], links: Sequence[Link]) -> Iterator[str]:
    """An edge that would close a cycle is laid out the other way, with its arrowhead at its start."""
    below: defaultdict[int, list[int]] = defaultdict(list)
    placed = {0}
    for at, link in enumerate(links):
        source, label, target = numbers[link.source], len(numbers) + at, numbers[link.target]
        # The label stays near the source, and only the way on to a node that has its place already may be long.
        near, far = f"id={at}, weight=4", f"id={at}, weight={1 if target in placed else 4}"
        if link.is_ordered:
            yield f"{source} [ordering=out];"
        placed |= {source, target}
        if source != target and _reaches(below, target, source):
            below[target].append(source)
            yield f"{target} -> {label} [{far}, dir=back, headclip=false];"
            yield f"{label} -> {source} [{near}, dir=none, tailclip=false];"
        else:
            below[source].append(target)
            yield f"{source} -> {label} [{near}, dir=none, headclip=false];"
            yield f"{label} -> {target} [{far}, tailclip=false];"


def _reaches(below: Mapping[int, Sequence[int]], start: int, goal: int) -> bool:
    seen, waiting = {start}, [start]
    while waiting:
        found = set(below.get(waiting.pop(), ())) - seen
        seen |= found
        waiting += found
    return goal in seen
