"""Graphs in the rows of a table, each with its id and sentence."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError
from srllm.core.files import read_lines
from srllm.core.tables import ROUND_JSON, column_key, read_table
from srllm.structures.entries import as_text
from srllm.structures.items import Item, as_item
from srllm.structures.sentences import write_tokens

GRAPH_FIELDS = ("graph", "prediction", "amr", "camr", "linear", "penman", "tuples", "completion", "output")
_SENTENCE_FIELDS = ("snt", "sentence", "tokens")


def jsonl_items(path: str | Path) -> Iterator[Item]:
    return _with_graph_field(lambda: _line_items(path))


def table_items(path: str | Path) -> Iterator[Item]:
    return _with_graph_field(lambda: (_row_item(row.values, row.line, path) for row in read_table(path, GRAPH_FIELDS)))


def _with_graph_field(read: Callable[[], Iterator[Item]]) -> Iterator[Item]:
    """A row without the field, as a failed request leaves, is a missing graph. A file without it is an error."""
    first = next((item for item in read() if item.row is not None), None)
    if first and not any(item.row and _graph_field(item.row) for item in read()):
        found = ", ".join(first.row or ()) or "none"
        raise InputError(f'no field holds a graph: found {found}. Call it "graph".', first.path, first.line)
    yield from read()


def _line_items(path: str | Path) -> Iterator[Item]:
    for number, line in read_lines(path):
        if not line.strip() or line.lstrip().startswith(ROUND_JSON):
            continue
        try:
            row = json.loads(line)
            if "\\ud" in line.lower():  # half of a surrogate pair is valid JSON, but cannot be written out
                row = json.loads(json.dumps(row, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict):
            yield _row_item(row, number, path)
        else:
            # A row that was cut off keeps its place: a strict reader refuses it, and a tolerant one saves what it can.
            found = re.search(r'"id":\s*"?([^",}]+)', line)
            yield Item(line.strip(), {"id": found[1]} if found else {}, number, path)


def _row_item(row: Mapping[str, Any], line: int, path: str | Path) -> Item:
    name = _graph_field(row)
    item = as_item(_graph_text(row[name]) if name else "")
    values = {column_key(key): value for key, value in row.items()}
    metadata = dict(item.metadata)
    if isinstance(values.get("metadata"), dict):
        metadata |= {key: str(value) for key, value in values["metadata"].items()}
    if row_id := as_text(values.get("id", values.get("sid"))):
        metadata["id"] = row_id
    for value in filter(None, map(values.get, _SENTENCE_FIELDS)):
        if isinstance(value, list):
            metadata["wid"] = write_tokens([as_text(token) for token in value])
        else:
            metadata["wid" if str(value).startswith("x1_") else "snt"] = as_text(value)
    return replace(item, metadata=metadata, line=line, path=path, row=row)


def with_graph(item: Item, graph: str) -> dict[str, Any]:
    """The item's row with another graph in it, and every other field as it was."""
    if item.row is None:
        return ({"id": item.metadata["id"]} if item.id else {}) | {"graph": graph}
    name = _graph_field(item.row) or "graph"
    old, text = item.row[name], item.header + graph
    if _is_chat(old):
        return {**item.row, name: [*old[:-1], {**old[-1], "content": text}]}
    if isinstance(old, list) and old:
        rows = graph.split("\n")
        return {**item.row, name: [row.split("\t") for row in rows] if isinstance(old[0], list) else rows}
    return {**item.row, name: text}


def _graph_field(row: Mapping[str, Any]) -> str | None:
    names = {column_key(key): key for key in row}
    return next((names[name] for name in GRAPH_FIELDS if name in names), None)


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[-1], dict)


def _graph_text(value: Any) -> str:
    """A graph field is text, rows of tuples, or chat messages of which the last is the answer."""
    if _is_chat(value):
        value = value[-1].get("content")
    if isinstance(value, list):
        return "\n".join("\t".join(map(str, row)) if isinstance(row, list) else str(row) for row in value)
    return as_text(value)
