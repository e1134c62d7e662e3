"""Checking each graph of a file by rule, and writing it back mended in the file's own format."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from srllm.core.errors import InputError
from srllm.structures.amr.checks import check_amr
from srllm.structures.amr.text import repair_amr, write_amr
from srllm.structures.camr.checks import check_camr
from srllm.structures.camr.lexicon import Lexicon
from srllm.structures.camr.reader import repair_camr
from srllm.structures.camr.sentences import read_sentences
from srllm.structures.camr.tuples import HEADER, write_tuples
from srllm.structures.camr.writer import write_linear, write_text
from srllm.structures.findings import Finding, from_repairs
from srllm.structures.graph_files import Format, recognise
from srllm.structures.graph_rows import with_graph
from srllm.structures.items import NO_GRAPH, Item
from srllm.structures.pairing import items_with_sentences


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


def _camr(item: Item, form: Format, lexicon: Lexicon | None, one_line: bool) -> tuple[tuple[Finding, ...], str]:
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


def _in_place(graph: str, item: Item, form: Format, position: int) -> str:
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
