"""Rewriting a file of graphs: in another format, or mended in its own."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import penman

from srllm.core.errors import InputError
from srllm.structures.amr.codec import check_amr, read_amr, repair_amr, write_amr
from srllm.structures.camr.checks import Lexicon, check_camr
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.camr.reader import HEADER, read_camr, repair_camr, write_tuples
from srllm.structures.camr.sentences import read_sentences
from srllm.structures.camr.writer import write_header, write_linear, write_text
from srllm.structures.graph_files import GraphFormat, recognise, with_graph
from srllm.structures.items import NO_GRAPH, Item, write_metadata
from srllm.structures.pairing import items_with_sentences
from srllm.structures.repairs import Finding, Reading, Repair, from_repairs

Target = Literal["camr", "tuples", "linear", "penman", "jsonl"]


@dataclass(frozen=True, slots=True)
class Converted:
    """The ``text`` to write for an item. If there is a ``problem``, the text holds the item's place and no graph."""

    item: Item
    text: str
    repairs: tuple[Repair, ...]
    problem: str | None


def convert_file(
    path: str | Path, to: Target, *, sentences: str | Path | None = None, repair: bool = False
) -> Iterator[Converted]:
    """Stream the items converted, one for each. Without ``repair``, the first broken one raises."""
    is_camr = to in ("camr", "tuples") or sentences is not None or recognise(path).is_camr
    strict, tolerant, write = (read_camr, repair_camr, camr_text) if is_camr else (read_amr, repair_amr, amr_text)
    items = items_with_sentences(path, sentences, blank_end=repair, every_sentence=repair)
    for position, item in enumerate(items, 1):
        reading = tolerant(item) if repair else _strictly(strict, tolerant, item)
        try:
            text, problem = write(reading.graph, item, position, to), reading.problem
        except InputError as error:
            if not repair:
                raise InputError(error.problem, path, item.line) from None
            text, problem = write(None, item, position, to), error.problem
        yield Converted(item, HEADER + text if to == "tuples" and position == 1 else text, reading.repairs, problem)


def _strictly(strict: Callable[[Item], Any], tolerant: Callable[[Item], Reading[Any]], item: Item) -> Reading[Any]:
    try:
        return Reading(strict(item))
    except InputError as error:
        if item.text and tolerant(item).graph is None:
            raise
        raise InputError(f"{error.problem} For model output, add --repair.", error.path, error.line) from None


def camr_text(graph: CamrGraph | None, item: Item, position: int, to: Target) -> str:
    """An item's part of a file, less the header of tuples. ``position`` counts from 1, and stands in for an id."""
    graph_id = item.id or str(position)
    if to == "tuples":
        return write_tuples(graph, graph_id)
    if to == "linear":
        return (write_linear(graph) if graph else "") + "\n"
    if to == "jsonl":
        sentence = {"tokens": item.tokens} if item.tokens else {}
        return _row(item, sentence, write_linear(graph) if graph else None, ("id", "snt", "wid"))
    header = write_header(graph_id, item.tokens, item.metadata)
    if graph is None:
        return header + "\n"
    return header + (write_text(graph) if to == "camr" else write_linear(graph, indented=True)) + "\n\n"


def amr_text(tree: penman.Tree | None, item: Item, position: int, to: Target) -> str:
    """As :func:`camr_text`, for English AMR."""
    if to == "linear":
        return (write_amr(tree, one_line=True) if tree else "") + "\n"
    if to == "jsonl":
        sentence = {"sentence": item.metadata["snt"]} if "snt" in item.metadata else {}
        return _row(item, sentence, write_amr(tree, one_line=True) if tree else None, ("id", "snt"))
    # A header alone could be read as the next graph's.
    return (write_amr(tree) if tree else write_metadata(item.metadata) + NO_GRAPH) + "\n\n"


def _row(item: Item, sentence: Mapping[str, Any], graph: str | None, written: tuple[str, ...]) -> str:
    metadata = {key: value for key, value in item.metadata.items() if key not in written}
    row = ({"id": item.id} if item.id else {}) | dict(sentence) | {"graph": graph}
    return json.dumps(row | ({"metadata": metadata} if metadata else {}), ensure_ascii=False) + "\n"


@dataclass(frozen=True, slots=True)
class CheckedItem:
    """``text`` is the item's part of the mended file. A graph that no rule changes stays as it was written."""

    item: Item
    findings: tuple[Finding, ...]
    text: str
    lacks_sentence: bool


def check_file(
    path: str | Path, *, lexicon: Lexicon | None = None, sentences: str | Path | None = None, blank_end: bool = False
) -> Iterator[CheckedItem]:
    """``blank_end`` is as for ``read_items``."""
    form = recognise(path, None if sentences is None else sum(1 for _ in read_sentences(sentences)))
    is_camr = form.is_camr or lexicon is not None or sentences is not None
    for position, item in enumerate(items_with_sentences(path, sentences, blank_end=blank_end), 1):
        one_line = form.layout == "lines" or "\n" not in item.text
        try:
            findings, graph = _camr(item, form, lexicon, one_line) if is_camr else _amr(item, one_line)
        except InputError as error:
            findings, graph = (Finding("unreadable", error.problem.rstrip(".")),), item.text
        if not any(finding.settled for finding in findings):
            graph = item.text
        yield CheckedItem(item, findings, _in_place(graph, item, form, position), is_camr and not item.tokens)


def _camr(item: Item, form: GraphFormat, lexicon: Lexicon | None, one_line: bool) -> tuple[tuple[Finding, ...], str]:
    reading = repair_camr(item)
    if reading.graph is None:
        raise InputError(reading.problem or "")
    checked = check_camr(reading.graph, lexicon)
    findings = from_repairs(reading.repairs) + checked.findings
    if not findings:
        return (), item.text
    if form.notation == "tuples":
        return findings, write_tuples(checked.graph, item.metadata.get("id")).rstrip("\n")
    if form.notation == "camr":
        return findings, write_text(checked.graph, indented=not one_line)
    return findings, write_linear(checked.graph, indented=not one_line)


def _amr(item: Item, one_line: bool) -> tuple[tuple[Finding, ...], str]:
    reading = repair_amr(item)
    if reading.graph is None:
        raise InputError(reading.problem or "")
    checked = check_amr(reading.graph)
    findings = from_repairs(reading.repairs) + checked.findings
    checked.graph.metadata.clear()
    return findings, write_amr(checked.graph, one_line=one_line) if findings else item.text


def _in_place(graph: str, item: Item, form: GraphFormat, position: int) -> str:
    if form.layout == "jsonl":
        row = item.row if item.row and graph == item.text else with_graph(item, graph)
        return json.dumps(row, ensure_ascii=False) + "\n"
    if form.layout == "lines":
        return item.header + graph + "\n"
    if form.layout == "rows":
        return (HEADER if position == 1 else "") + graph + "\n\n"
    # A comment inside a graph is read as a blank line, at which other tools would end the graph.
    graph = re.sub(r"\n\n+(?=\s*[:)])", "\n", graph) or ("" if item.header else NO_GRAPH)
    return item.header + (graph + "\n" if graph else "") + "\n"
