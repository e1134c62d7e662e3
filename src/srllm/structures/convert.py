"""Writing graphs in another format, and counting what that format has no place for."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import penman

from srllm.core.errors import InputError, option
from srllm.core.logging import warn
from srllm.core.reading import read_lines
from srllm.core.tables import column_key
from srllm.structures.amr.codec import read_amr, repair_amr, write_amr
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.camr.reader import read_camr, repair_camr
from srllm.structures.camr.tuples import HEADER, write_tuples
from srllm.structures.camr.writer import write_header, write_linear, write_text
from srllm.structures.graph_files import other_fields, recognise
from srllm.structures.items import NO_GRAPH, PATH_KEYS, UNANSWERED, Item, read_metadata, without_paths, write_metadata
from srllm.structures.mrp import has_anchors
from srllm.structures.pairing import items_with_sentences, named_column
from srllm.structures.repairs import KEEP_SHAPE, Reading, Repair

Target = Literal["camr", "tuples", "linear", "penman", "jsonl"]
COMMENTS = "comment lines"
_KINDS_NAMED = 12


@dataclass(frozen=True, slots=True)
class Converted:
    """The ``text`` to write for an item. If there is a ``problem``, the text holds the item's place and no graph."""

    item: Item
    text: str
    repairs: tuple[Repair, ...]
    problem: str | None


def convert_file(
    path: str | Path,
    to: Target,
    *,
    sentences: str | Path | None = None,
    repair: bool = False,
    column: str | None = None,
) -> Iterator[Converted]:
    """As :func:`convert_items`. ``sentences`` is a file of them, for CAMR graphs that carry none."""
    column = named_column(path, column)
    form = recognise(path, column=column)
    lost: Counter[str] = Counter({COMMENTS: count_comments(path) if form.has_comments else 0})
    items = items_with_sentences(path, sentences, blank_end=repair, every_sentence=repair, column=column)
    for converted in convert_items(items, to, sentences is not None or form.is_camr, repair, lost):
        lost[COMMENTS] -= len(header_lines(converted.item)) if form.has_comments else 0
        yield converted
    for key in ("::id", "::wid") if sentences else ():
        del lost[key]
    warn_of_losses(lost)


def convert_items(
    items: Iterable[Item], to: Target, is_camr: bool, repair: bool, lost: Counter[str]
) -> Iterator[Converted]:
    """Stream one result for each item, and add what is left out to ``lost``. Without ``repair``, a fault raises."""
    is_camr = is_camr or to in ("camr", "tuples")
    strict, tolerant, write = (read_camr, repair_camr, camr_text) if is_camr else (read_amr, repair_amr, amr_text)
    for position, item in enumerate(items, 1):
        reading = tolerant(item) if repair or not (item.path or item.text) else _strictly(strict, tolerant, item)
        written = item
        if any(one.kind not in KEEP_SHAPE for one in reading.repairs):
            lost.update(f"::{key} of repaired graphs" for key in PATH_KEYS & item.metadata.keys())
            written = without_paths(item)
        try:
            text, problem = write(reading.graph, written, position, to), reading.problem
        except InputError as error:
            if not repair:
                raise InputError(error.problem, item.path, item.line) from None
            text, problem = write(None, item, position, to), error.problem
        lost.update(left_out(written, to, is_camr))
        yield Converted(item, HEADER + text if to == "tuples" and position == 1 else text, reading.repairs, problem)


def _strictly(strict: Callable[[Item], Any], tolerant: Callable[[Item], Reading[Any]], item: Item) -> Reading[Any]:
    try:
        return Reading(strict(item))
    except InputError as error:
        if item.text and tolerant(item).graph is None:
            raise
        advice = f"For model output, add {option('repair', True)}."
        raise InputError(f"{error.problem} {advice}", error.path, error.line) from None


def camr_text(graph: CamrGraph | None, item: Item, position: int, to: Target) -> str:
    """An item's part of a file, less the header of tuples. ``position`` counts from 1, and stands in for an id."""
    graph_id, (item, mark) = item.id or str(position), _marked(item)
    if to == "tuples":
        return write_tuples(graph, graph_id, mark)
    if to == "linear":
        return (write_linear(graph) if graph else mark) + "\n"
    if to == "jsonl":
        is_tokens = item.metadata.get("snt", "").split() == list(item.tokens)
        sentence = {"tokens": item.tokens} if item.tokens else {}
        return _row(item, sentence, write_linear(graph) if graph else None, ("id", "wid", *["snt"] * is_tokens))
    comments = "".join(f"{line}\n" for line in header_lines(item) if not read_metadata(line))
    header = comments + write_header(graph_id, item.tokens, {**item.metadata, **_fields_as_keys(item)})
    if graph is None:
        return header + "\n"
    return header + (write_text(graph) if to == "camr" else write_linear(graph, indented=True)) + "\n\n"


def amr_text(tree: penman.Tree | None, item: Item, position: int, to: Target) -> str:
    """As :func:`camr_text`, for English AMR."""
    item, mark = _marked(item)
    if to == "linear":
        return (write_amr(tree, one_line=True) if tree else mark) + "\n"
    if to == "jsonl":
        sentence = {"sentence": item.metadata["snt"]} if "snt" in item.metadata else {}
        return _row(item, sentence, write_amr(tree, one_line=True) if tree else None, ("id", "snt"))
    # A header alone could be read as the next graph's.
    return whole_header(item) + (write_amr(penman.Tree(tree.node)) if tree else NO_GRAPH) + "\n\n"


def _marked(item: Item) -> tuple[Item, str]:
    """The item and its mark of a failed request, if any. A mark that stood in the graph's place moves to the header."""
    if not item.unanswered:
        return item, ""
    mark = " ".join((UNANSWERED + item.unanswered).split())
    return replace(item, metadata={**item.metadata, "error": mark}) if UNANSWERED in item.text else item, mark


def _row(item: Item, sentence: Mapping[str, Any], graph: str | None, written: tuple[str, ...]) -> str:
    metadata = {key: value for key, value in item.metadata.items() if key not in written}
    row = ({"id": item.id} if item.id else {}) | dict(sentence) | {"graph": graph}
    row |= {"metadata": metadata} if metadata else {}
    row |= {key: value for key, value in other_fields(item).items() if key not in row}
    return json.dumps(row, ensure_ascii=False, default=str) + "\n"


def whole_header(item: Item) -> str:
    """The item's header as it was written, and then a line for each other key and each other field of its row."""
    lines = header_lines(item)
    written = {key: value for line in lines for key, value in read_metadata(line).items()}
    if any(item.metadata.get(key) != value for key, value in written.items()):
        lines, written = [line for line in lines if not read_metadata(line)], {}
    rest = {key: value for key, value in {**item.metadata, **_fields_as_keys(item)}.items() if key not in written}
    return "".join(f"{line}\n" for line in lines) + write_metadata(rest)


def header_lines(item: Item) -> list[str]:
    return [line for line in item.header.split("\n") if line.strip()]


def _fields_as_keys(item: Item) -> dict[str, str]:
    """The other fields of the item's row that a header can hold."""
    fields = {column_key(key): value for key, value in other_fields(item).items()}
    texts = {key: str(value) for key, value in fields.items() if not isinstance(value, list | dict | None)}
    return {key: text for key, text in texts.items() if key not in item.metadata and "::" not in key + text}


def left_out(item: Item, to: Target, is_camr: bool) -> Iterator[str]:
    """A name for each part of the item that a format has no place for."""
    lines = header_lines(item)
    keys = Counter(key for line in lines for key in read_metadata(line))
    fields = [key for key, value in other_fields(item).items() if value is not None]
    if item.row and has_anchors(item.row):
        yield "anchors of MRP graphs"
    if to in ("linear", "tuples"):
        keys |= Counter(item.metadata.keys())
        keys["error"] -= bool(item.unanswered)
        yield from (f"::{key}" for key in keys.elements() if (key, to) != ("id", "tuples"))
        yield from (f"the field {key}" for key in fields)
    elif to == "jsonl" or is_camr:
        yield from (f"repeats of ::{key}" for key in (keys - Counter(keys.keys())).elements())
    if to == "jsonl" and "graph" in fields:  # the graphs were read from another column
        yield "the field graph"
    if to in ("camr", "penman"):
        kept = _fields_as_keys(item)
        yield from (f"the field {key}" for key in fields if column_key(key) not in kept)
    else:
        yield from (COMMENTS for line in lines if not read_metadata(line))


def count_comments(path: str | Path) -> int:
    return sum(line.lstrip().startswith("#") for _, line in read_lines(path))


def warn_of_losses(lost: Counter[str]) -> None:
    if counts := [f"{kind} ({count:,})" for kind, count in (+lost).most_common()]:
        more = f", and {len(counts) - _KINDS_NAMED:,} more" if len(counts) > _KINDS_NAMED else ""
        warn(f"the result leaves out {', '.join(counts[:_KINDS_NAMED])}{more}.")
