"""Checking AMR and CAMR graphs, and mending a file of them in place."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import penman

from srllm.core.errors import InputError, option
from srllm.core.logging import warn
from srllm.core.reading import is_parquet, read_lines
from srllm.core.tables import is_jsonl
from srllm.structures.amr.codec import amr_notation, check_amr, repair_amr, write_amr, write_graph, write_pointers
from srllm.structures.amr.frames import Frames
from srllm.structures.amr.inventory import amr_findings, camr_findings
from srllm.structures.camr.checks import Lexicon, check_camr
from srllm.structures.camr.reader import repair_camr
from srllm.structures.camr.sentences import read_sentences
from srllm.structures.camr.tuples import write_tuples
from srllm.structures.camr.writer import write_linear, write_text
from srllm.structures.graph_files import Notation, recognise, with_graph
from srllm.structures.items import Item
from srllm.structures.pairing import items_with_sentences, named_column
from srllm.structures.repairs import Finding, from_repairs
from srllm.structures.umr import is_umr_graph


@dataclass(frozen=True, slots=True)
class CheckedItem:
    """An item's findings. ``mended`` is the graph in the notation that it had, or None if no rule changes it."""

    item: Item
    findings: tuple[Finding, ...]
    mended: str | None
    lacks_sentence: bool


def check_file(
    path: str | Path,
    *,
    lexicon: Lexicon | None = None,
    frames: Frames | None = None,
    sentences: str | Path | None = None,
    column: str | None = None,
) -> Iterator[CheckedItem]:
    """As :func:`check_items`. ``sentences`` is a file of them, for CAMR graphs that carry none."""
    column = named_column(path, column)
    expected = None if sentences is None else sum(1 for _ in read_sentences(sentences))
    notation = recognise(path, expected, column=column).notation
    notation = "linear" if notation == "penman" and sentences is not None else notation
    return check_items(items_with_sentences(path, sentences, column=column), notation, lexicon, frames)


def check_items(
    items: Iterable[Item], notation: Notation, lexicon: Lexicon | None, frames: Frames | None
) -> Iterator[CheckedItem]:
    """Stream one result for each item. With a ``lexicon``, the graphs are taken for CAMR."""
    is_camr = notation != "penman" or lexicon is not None
    if is_camr and frames is not None:
        raise InputError(
            f"the graphs are Chinese AMR, and PropBank's frames are English. Leave out {option('frames')}."
        )
    for item in items:
        try:
            findings, graph = _camr(item, notation, lexicon) if is_camr else _amr(item, frames)
        except InputError as error:
            findings, graph = (Finding("unreadable", error.problem.rstrip(".")),), None
        yield CheckedItem(item, findings, graph, is_camr and not item.tokens)


def _camr(item: Item, notation: Notation, lexicon: Lexicon | None) -> tuple[tuple[Finding, ...], str | None]:
    reading = repair_camr(item)
    if reading.graph is None:
        raise InputError(reading.problem or "")
    checked = check_camr(reading.graph, lexicon)
    findings = from_repairs(reading.repairs) + checked.findings + camr_findings(checked.graph)
    if not any(finding.settled for finding in findings):
        return findings, None
    if notation == "tuples":
        return findings, write_tuples(checked.graph, item.metadata.get("id")).rstrip("\n")
    return findings, (write_text if notation == "camr" else write_linear)(checked.graph, indented="\n" in item.text)


def _amr(item: Item, frames: Frames | None) -> tuple[tuple[Finding, ...], str | None]:
    reading = repair_amr(item)
    if reading.graph is None:
        raise InputError(reading.problem or "")
    checked = check_amr(reading.graph)
    tree = penman.Tree(checked.graph.node)
    # UMR has roles and frames of its own.
    findings = (
        from_repairs(reading.repairs) + checked.findings + (() if is_umr_graph(tree) else amr_findings(tree, frames))
    )
    if not any(finding.settled for finding in findings):
        return findings, None
    if (notation := amr_notation(item.text)) == "penman":
        return findings, write_amr(tree, one_line="\n" not in item.text)
    return findings, write_pointers(tree) if notation == "pointers" else write_graph(tree, variables=False, wiki=True)


def mended_file(path: str | Path, checked: Iterable[CheckedItem], *, column: str | None = None) -> Iterator[str]:
    """The file's lines, with their endings. Only those of a mended graph differ from the file's own.

    A table in which a graph is mended becomes JSONL, as does any Parquet file.
    """
    has_rows = column is not None or recognise(path).layout == "jsonl"
    if not has_rows or is_jsonl(path):
        yield from _spliced(path, {one.item.line: one for one in checked if one.mended is not None}, has_rows)
        return
    rows = list(checked)
    if is_parquet(path) or any(one.mended is not None for one in rows):
        warn(f"{path} is a table, and its mended copy is JSONL with the same columns.")
        yield from map(_json_line, rows)
    else:
        yield from _spliced(path, {}, has_rows)


def _spliced(path: str | Path, mended: dict[int, CheckedItem], has_rows: bool) -> Iterator[str]:
    lines = read_lines(path)
    for number, line in lines:
        if (one := mended.get(number)) is None:
            yield line + "\n"
        elif has_rows:
            yield _json_line(one)
        else:
            first, *rest = one.item.text.split("\n")
            # What the reader passed over within the graph, such as a comment, goes below it.
            passed = [old for read, (_, old) in zip(rest, lines, strict=False) if old.strip() and not read.strip()]
            as_cell = _as_cell(first)
            if as_cell in line:
                graph = line.replace(as_cell, _as_cell(str(one.mended)))
            else:
                graph = line.partition(first)[0] + str(one.mended)
            yield "".join(f"{text}\n" for text in [graph, *passed])


def _as_cell(graph: str) -> str:
    return '"' + graph.replace('"', '""') + '"'


def _json_line(one: CheckedItem) -> str:
    row = one.item.row if one.mended is None else with_graph(one.item, one.mended)
    return json.dumps(row, ensure_ascii=False, default=str) + "\n"
