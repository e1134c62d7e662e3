"""English AMR as a structure that can be parsed, described and put into a prompt."""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import penman

from srllm.core.errors import InputError, option
from srllm.structures.amr.codec import as_penman, plain, read_amr, read_graph, write_graph
from srllm.structures.amr.describe import describe_graph
from srllm.structures.amr.frames import Frames, load_frames
from srllm.structures.base import Entry, Facts, Structure, refuse_placeholder
from srllm.structures.brackets import Node
from srllm.structures.graph_files import read_items
from srllm.structures.model_output import BRACKET_OR_STRING, answer_part, bracketed

COLUMNS = ("amr", "graph", "penman", "prediction")
_COMMENT = re.compile(r"^[ \t]*#.*\n?", re.MULTILINE)
# Prose has "(and/or)" and "(s/he)" too, so a root has a short variable and a spaced slash, or else a role.
_ROOT = re.compile(r'\(\s*+(?:[a-z]{1,2}\d*\s++/\s*+[^\s()]++\s*+\)|[^\s"()/]++\s*+(?:/[^():]*+)?:[A-Za-z])')


def normalise(text: str) -> str:
    return "\n".join(_written(tree.node) for tree in _graphs(text))


def extract(reply: str) -> str:
    graphs: list[str] = []
    text = _COMMENT.sub("", answer_part(reply, _ROOT))
    for stretch in bracketed(text, _ROOT, strings=True):
        # An explanation quotes parts of the graph before it.
        if not any(" ".join(stretch.split()) in earlier for earlier in graphs):
            graphs.append(normalise(stretch))
    if not graphs:
        raise InputError("the reply holds no graph. Write one in PENMAN, as in (h / hunt-01 :ARG0 (o / owl)).")
    return "\n".join(dict.fromkeys(graphs))


def describe(text: str, frames: Frames | None = None) -> str:
    return "\n".join(describe_graph(tree, frames)[0] for tree in _graphs(text))


def with_frames(kind: Structure, path: str | Path | None) -> Structure:
    """The structure, with descriptions that name AMR's arguments by the PropBank frames at ``path``, if given."""
    if path is None:
        return kind
    if kind is not AMR:
        raise InputError(f"PropBank's frames describe English AMR only. Leave out {option('frames')}.")
    return replace(kind, describe=functools.partial(describe, frames=load_frames(path)))


def facts(text: str) -> Facts:
    each = [describe_graph(tree)[1] for tree in _graphs(text)]
    return Facts.of(
        (name for one in each for name in one.names),
        (number for one in each for number in one.numbers),
        sum(one.negations for one in each),
    )


def split(path: str | Path) -> Iterator[Entry]:
    return (Entry(item.line, item.metadata.get("id"), item.text) for item in read_items(path))


def _graphs(text: str) -> list[penman.Tree]:
    """The graphs of a text, without metadata, alignment marks and :wiki."""
    text = _COMMENT.sub("", text) if "#" in text else text
    refuse_placeholder(text)
    if not text.strip():
        raise InputError("there is no graph. Write one in PENMAN, as in (h / hunt-01 :ARG0 (o / owl)).")
    try:
        return [penman.Tree(plain(read_amr(piece).node)) for piece in _pieces(text.strip())]
    except InputError as error:
        # A line within a cell or a reply would be taken for a line of the file.
        raise InputError(error.problem) from None


def _pieces(text: str) -> Iterator[str]:
    """Cut the text wherever one graph has closed and another opens."""
    start = depth = 0
    if re.search(r"\)\s*\(", text):
        for bracket in BRACKET_OR_STRING.finditer(text):
            if bracket[0] == "(" and depth == 0 and text[start : bracket.start()].rstrip().endswith(")"):
                yield text[start : bracket.start()]
                start = bracket.start()
            depth += (bracket[0] == "(") - (bracket[0] == ")")
    yield text[start:]


def _written(node: Node) -> str:
    branches = [f"{role} {target if isinstance(target, str) else _written(target)}" for role, target in node[1]]
    return f"({node[0]} {' '.join(branches)})"


def _mended_graph(reply: str) -> tuple[str, bool]:
    """The graph in a reply, which may have no variables, and whether it had to be repaired."""
    if as_penman(reply) == reply:
        with contextlib.suppress(InputError):
            return extract(reply), False
    reading = read_graph(reply)
    if reading.graph is None:
        raise InputError(str(reading.problem))
    return normalise(write_graph(reading.graph, variables=True)), bool(reading.repairs)


def one_graph(graphs: str) -> str:
    """A text's graphs, one a line, as one indented graph."""
    trees = [penman.parse(line) for line in graphs.split("\n")]
    if len(trees) == 1:
        return penman.format(trees[0])
    for number, tree in enumerate(trees, 1):
        tree.reset_variables(f"s{number}{{prefix}}{{j}}")
    sentences = [(f":snt{number}", tree.node) for number, tree in enumerate(trees, 1)]
    return penman.format(penman.Tree(("m", [("/", "multi-sentence"), *sentences])))


AMR = Structure(
    name="amr",
    title="Abstract Meaning Representation (AMR)",
    normalise=normalise,
    extract=extract,
    describe=describe,
    facts=facts,
    columns=COLUMNS,
    prompts=Path(__file__).with_name("prompts.yaml"),
    split=split,
    joined=one_graph,
    has_headers=True,
    repair=_mended_graph,
)
