"""Checking AMR and CAMR graphs, and mending a file of them in place."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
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
from srllm.structures.items import PATH_KEYS, Item, line_without_paths, without_paths
from srllm.structures.pairing import items_with_sentences, named_column
from srllm.structures.repairs import KEEP_SHAPE, Finding, from_repairs
from srllm.structures.umr import is_umr_graph


@dataclass(frozen=True, slots=True)
class CheckedItem:
    """An item's findings. ``mended`` is the graph in the notation that it had, or None if no rule changes it."""

    item: Item
    findings: tuple[Finding, ...]
    mended: str | None
    lacks_sentence: bool
    #: Whether the mended graph has another shape than the one that its header's alignments were made for.
    is_stale: bool = False

    @property
    def mended_item(self) -> Item:
        """The item, with only what still holds for the mended graph."""
        return without_paths(self.item) if self.is_stale else self.item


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
    return _with_id_findings(
        check_items(items_with_sentences(path, sentences, column=column), notation, lexicon, frames)
    )


def _with_id_findings(checked: Iterable[CheckedItem]) -> Iterator[CheckedItem]:
    """Scorers pair graphs by id, so each id has one graph."""
    lines: dict[str, int] = {}
    above = None
    for one in checked:
        item, problem = one.item, None
        if item.id in lines:
            problem = f"the id is also that of the graph on line {lines[item.id]}"
        elif item.id:
            lines[item.id] = item.line
        elif above and not item.metadata:
            problem = f"this is a further graph under the id {above}"
        # In a table, or one graph a line, a graph does not stand under an id.
        above = (item.id if item.header and item.row is None else None) if item.metadata else above
        yield replace(one, findings=(*one.findings, Finding("repeated-id", problem))) if problem else one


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
        keys = [f"::{key}" for key in item.metadata if key in PATH_KEYS]
        is_stale = bool(keys) and any(one.settled and one.rule not in KEEP_SHAPE for one in findings)
        if is_stale:
            findings += (
                Finding(
                    "stale-alignments",
                    f"the paths under {', '.join(keys)} may not fit the mended graph",
                    "left them out",
                ),
            )
        yield CheckedItem(item, findings, graph, is_camr and not item.tokens, is_stale)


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
    stale = [one.item for one in mended.values() if one.is_stale and not has_rows]
    headers = {number for item in stale for number in range(item.line - item.header.count("\n"), item.line)}
    for number, line in lines:
        if (one := mended.get(number)) is None:
            yield line_without_paths(line + "\n") if number in headers else line + "\n"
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
    row = one.item.row if one.mended is None else with_graph(one.mended_item, one.mended)
    return json.dumps(row, ensure_ascii=False, default=str) + "\n"
