"""Cutting a file of graphs into items. The format is told from the content, and a broken graph moves no other."""

import itertools
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from srllm.core.errors import InputError, option
from srllm.core.reading import FENCE, first_lines, is_parquet, read_lines, read_text, unfenced_lines, well_formed
from srllm.core.tables import ROUND_JSON, column_key, has_header, holds_records, is_jsonl, read_table
from srllm.structures import mrp
from srllm.structures.base import cell_as_text
from srllm.structures.columns import SCORED_COLUMNS
from srllm.structures.graph_lines import (
    ROOT,
    Lines,
    block_items,
    is_continuation,
    line_items,
    split_cells,
    tuple_items,
    with_gaps,
)
from srllm.structures.items import (
    NAMING_KEYS,
    Item,
    as_item,
    is_tuple_header,
    is_tuples,
    write_tokens,
)
from srllm.structures.model_output import THINKING_START
from srllm.structures.other_files import refuse_other_kinds
from srllm.structures.umr import is_umr, umr_items

GRAPH_FIELDS = ("graph", "prediction", "amr", "camr", "linear", "penman", "tuples", "completion", "output")
_SENTENCE_FIELDS = ("sent", "snt", "sentence", "tokens")
Notation = Literal["penman", "camr", "linear", "tuples"]
FileLayout = Literal["blocks", "lines", "rows", "jsonl", "umr"]
_Cutting = tuple[FileLayout, Callable[[], Iterator[Item]]]
_LINES_SAMPLED = 50
_LINES_ABOVE_TUPLES = 10
_NAMES_TUPLE_COLUMNS = re.compile(r"(?i)^\W*(句子编号\W+节点编号1|sid\W+nid1)|\tnid1\t")
_ITEMS_SAMPLED = 200


def jsonl_items(path: str | Path) -> Iterator[Item]:
    return _with_graph_field(lambda: _line_items(path))


def table_items(path: str | Path) -> Iterator[Item]:
    return _with_graph_field(
        lambda: (_row_item(row.values, row.line, path) for row in read_table(path, (*GRAPH_FIELDS, *SCORED_COLUMNS)))
    )


def table_rows(path: str | Path, names: Collection[str]) -> Iterator[Mapping[str, Any]]:
    """The rows by ``column_key``, if the file holds records or has a header with one of ``names``; otherwise none."""
    if holds_records(path) and is_jsonl(path):
        rows = (item.row for item in _line_items(path, ()) if item.row is not None)
        return ({column_key(key): value for key, value in row.items()} for row in rows)
    if _is_array_of_strings(path) or not (holds_records(path) or has_header(path, names)):
        return iter(())
    return (_with_mrp_graph(row.values, row.line, path)[0] for row in read_table(path, names))


def _with_graph_field(read: Callable[[], Iterator[Item]]) -> Iterator[Item]:
    """The items of ``read``. Raises if no row has a graph field; a single row without one is a missing graph."""
    first = next((item for item in read() if item.row is not None), None)
    if first and not any(item.row and _graph_field(item.row) for item in read()):
        found = ", ".join(first.row or ()) or "none"
        if _graph_field(first.row or {}, SCORED_COLUMNS):
            problem = f"nothing says which column to read: found {found}. Name it with {option('column')}."
            raise InputError(problem, first.path, first.line)
        raise InputError(f'no field holds a graph: found {found}. Call it "graph".', first.path, first.line)
    yield from read()


def _line_items(path: str | Path, fields: Sequence[str] = GRAPH_FIELDS) -> Iterator[Item]:
    for number, line in read_lines(path):
        if not line.strip() or line.lstrip().startswith(ROUND_JSON):
            continue
        try:
            row = json.loads(line.rstrip().removesuffix(","))
            if "\\ud" in line.lower():
                row = json.loads(well_formed(json.dumps(row, ensure_ascii=False)))
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict):
            yield _row_item(row, number, path, fields)
        else:
            # A row that was cut off keeps its place: a strict reader refuses it, and a tolerant one saves what it can.
            found = re.search(r'"id":\s*"?([^",}]+)', line)
            problem = None if "(" in line and '"nodes"' not in line else "the row is not valid JSON. Mend it."
            yield Item(line.strip(), {"id": found[1]} if found else {}, number, path, problem=problem)


def _row_item(row: Mapping[str, Any], line: int, path: str | Path, fields: Sequence[str] = GRAPH_FIELDS) -> Item:
    row, problem = _with_mrp_graph(row, line, path)
    name = _graph_field(row, fields)
    item = as_item(_graph_text(row[name]) if name else "")
    values = {column_key(key): value for key, value in row.items()}
    metadata = dict(item.metadata)
    if isinstance(values.get("metadata"), dict):
        metadata |= {key: str(value) for key, value in values["metadata"].items()}
    if row_id := cell_as_text(values.get("id", values.get("sid"))):
        metadata["id"] = row_id
    sentences = list(filter(None, map(values.get, _SENTENCE_FIELDS)))
    if not sentences and NAMING_KEYS.isdisjoint(metadata.keys() - {"id"}) and values.get("text") and name != "text":
        sentences = [values["text"]]
    # MRP and a run's predictions have their sentence there. In other tables it may be a whole prompt.
    if not sentences and (given := values.get("input")) and (mrp.is_mrp(row) or str(given).startswith("x1_")):
        sentences = [" ".join(map(str, given)) if isinstance(given, list) else given]
    for value in sentences:
        if isinstance(value, list):
            metadata["wid"] = write_tokens([cell_as_text(token) for token in value])
        else:
            metadata["wid" if str(value).startswith("x1_") else "snt"] = cell_as_text(value)
    return replace(
        item, metadata=metadata, line=line, path=path, row=row, problem=problem, column=name and column_key(name)
    )


def _with_mrp_graph(row: Mapping[str, Any], line: int, path: str | Path) -> tuple[Mapping[str, Any], str | None]:
    """The row, with the field ``graph`` added if it is MRP JSON; and the reason, if that field is empty."""
    if not mrp.is_mrp(row) or _graph_field(row):
        return row, None
    if (framework := str(row.get("framework", "amr")).strip().lower()) != "amr":
        advice = "Keep only the AMR graphs, as `mtool --framework amr` does."
        raise InputError(f"holds MRP graphs of the framework {framework!r}, which is not AMR. {advice}", path, line)
    try:
        return {**row, "graph": mrp.mrp_text(row)}, None
    except InputError as error:
        return {**row, "graph": ""}, error.problem


def other_fields(item: Item) -> dict[str, Any]:
    """The fields of the item's row that are not its graph, its id, its sentence or its metadata."""
    row = item.row or {}
    read = {"id", "sid", *_SENTENCE_FIELDS, *(mrp.FIELDS if mrp.is_mrp(row) else ())}
    graph = _graph_field(row, (item.column,) if item.column else GRAPH_FIELDS)
    return {
        key: value
        for key, value in row.items()
        if key and key != graph and column_key(key) not in read and not (key == "metadata" and isinstance(value, dict))
    }


def _is_array_of_strings(path: str | Path) -> bool:
    return (
        holds_records(path)
        and not is_parquet(path)
        and bool(re.match(r'\[\s*(?:"|null)', "".join(first_lines(path, 2))))
    )


def _string_items(path: str | Path) -> Iterator[Item]:
    """A JSON array of graphs, as a parser's list of results is saved."""
    try:
        graphs = json.loads(read_text(path))
    except (ValueError, RecursionError):
        raise InputError("is not valid JSON. Write one array of strings, or one object a line.", path) from None
    return (_row_item({"graph": graph}, position, path) for position, graph in enumerate(graphs, 1))


def with_graph(item: Item, graph: str) -> dict[str, Any]:
    """The item's row with another graph in it, and every other field as it was."""
    if item.row is None:
        return ({"id": item.metadata["id"]} if item.id else {}) | {"graph": graph}
    name = _graph_field(item.row, (item.column,) if item.column else GRAPH_FIELDS) or "graph"
    old, text = item.row[name], item.header + graph
    if _is_chat(old):
        return {**item.row, name: [*old[:-1], {**old[-1], "content": text}]}
    if isinstance(old, list) and old:
        rows = graph.split("\n")
        return {**item.row, name: [row.split("\t") for row in rows] if isinstance(old[0], list) else rows}
    return {**item.row, name: text}


def _graph_field(row: Mapping[str, Any], fields: Sequence[str] = GRAPH_FIELDS) -> str | None:
    names = {column_key(key): key for key in row}
    return next((names[name] for name in fields if name in names), None)


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[-1], dict)


def _graph_text(value: Any) -> str:
    """The text of a graph field, which is text, rows of tuples, or chat messages of which the last is the answer."""
    if _is_chat(value):
        value = value[-1].get("content")
    if isinstance(value, list):
        return "\n".join("\t".join(map(str, row)) if isinstance(row, list) else str(row) for row in value)
    return cell_as_text(value)


@dataclass(frozen=True, slots=True)
class GraphFormat:
    """How the graphs are spelt, and how the file holds them. Every notation but ``penman`` is CAMR."""

    notation: Notation
    layout: FileLayout

    @property
    def is_camr(self) -> bool:
        return self.notation != "penman"

    @property
    def has_comments(self) -> bool:
        """Whether a line that opens with # is a header or a comment."""
        return self.layout not in ("jsonl", "umr")


def read_items(
    path: str | Path, expected: int | None = None, *, blank_end: bool = False, column: str | None = None
) -> Iterator[Item]:
    """Stream a file's items unparsed, for ``read_amr``, ``repair_amr``, ``read_camr`` or ``repair_camr``.

    Without ids, an empty line may be a missing graph or a separator, and a paragraph may be a refusal or chatter. Give
    the ``expected`` number of items, if it is known, and the reading that has that many is taken. Failing that,
    the empty lines that end a file of one graph a line are missing graphs only if ``blank_end``.

    With a ``column``, which is a ``column_key``, the file is a table and each row's graph is that field.
    """
    if column is not None:
        if is_jsonl(path):
            return _line_items(path, (column,))
        return (_row_item(row.values, row.line, path, (column,)) for row in read_table(path, (column, *GRAPH_FIELDS)))
    return _chosen(path, expected, blank_end)[1]()


def recognise(path: str | Path, expected: int | None = None, *, column: str | None = None) -> GraphFormat:
    """The notation and layout of a file. The arguments are as for :func:`read_items`."""
    layout, reader = _chosen(path, expected) if column is None else ("jsonl", lambda: read_items(path, column=column))
    return GraphFormat(notation_of(itertools.islice(reader(), _ITEMS_SAMPLED)), layout)


def _chosen(path: str | Path, expected: int | None, blank_end: bool = False) -> _Cutting:
    readings = _readings(path, blank_end)
    if expected is None or len(readings) == 1:
        return readings[0]
    return next((reading for reading in readings if sum(1 for _ in reading[1]()) == expected), readings[0])


def notation_of(items: Iterable[Item]) -> Notation:
    """The notation of most of the items. One small graph often fits several, so the marks of all are pooled."""
    sample = [item for item in items if item.text]
    if sum(is_tuples(item.text) for item in sample) * 2 > len(sample):
        return "tuples"
    text = "\n".join(item.text for item in sample)
    variables = re.findall(r"\(\s*+([^\s()/]++)\s*+/", text)
    if sum(bool(re.fullmatch(r"x[0-9][0-9x_]*", variable)) for variable in variables) * 2 <= len(variables):
        return "penman"
    if re.search(r":[\w-]++\((?:\)|x[0-9x_]++(?:/[^\s()]++)?\)\s*+[(x])", text):
        return "camr"
    # Chinese AMR without alignments has variables like these too, but it is indented, it has no function words, and
    # its numbers do not point at its words.
    is_flat = all("\n" not in item.text for item in sample) and re.search(r"[\u3400-\u9fff]", text)
    if is_flat or re.search(r":ralign|:coref x|\(x[0-9]++_", text) or _points_at_words(sample):
        return "linear"
    if any("wid" in item.metadata for item in sample):
        return "linear" if re.search(r"\s:\w", text) else "camr"
    return "penman"


def _points_at_words(items: Iterable[Item]) -> bool:
    """Whether half or more of the Chinese concepts begin with a character of the token that their variable numbers."""
    hits = [
        character in "".join(item.tokens[int(number) - 1 : int(number)])
        for item in items
        for number, character in re.findall(r"\(\s*+x([0-9]{1,4})\s*+/\s*+([\u3400-\u9fff])", item.text)
    ]
    return any(hits) and sum(hits) * 2 >= len(hits)


def _readings(path: str | Path, blank_end: bool) -> list[_Cutting]:
    """The ways in which the file can be cut into items, the likeliest first."""
    if _is_array_of_strings(path):
        return [("jsonl", lambda: _string_items(path))]
    if holds_records(path) or has_header(path, (*GRAPH_FIELDS, *SCORED_COLUMNS)) or _is_one_column(path):
        return [("jsonl", lambda: jsonl_items(path) if is_jsonl(path) else table_items(path))]
    head = first_lines(path, _LINES_SAMPLED)
    refuse_other_kinds(head, path)
    is_headed = any(map(_NAMES_TUPLE_COLUMNS.search, head[:_LINES_ABOVE_TUPLES]))
    has_ten_cells = any(line.rstrip().count("\t") == 9 for line in head)
    if any(map(is_tuples, head[:_LINES_ABOVE_TUPLES])) and (has_ten_cells or not is_headed):
        return [("rows", lambda: tuple_items(_below_title(path, head), path))]
    if is_headed:
        raise InputError(
            "holds CAMR tuples in another layout. Save the ten columns from sid to coref2, in that order, "
            "with tabs and without quotes.",
            path,
        )
    if is_umr(head):
        return [("umr", lambda: umr_items(read_lines(path), path))]
    survey = _survey(read_lines(path))
    blocks: list[_Cutting] = [
        ("blocks", lambda: block_items(_without_title(path, head), path, prose_is_item=not survey.fences)),
        ("blocks", lambda: block_items(_without_title(path, head), path, prose_is_item=survey.fences)),
    ]
    if survey.ids:
        return blocks[:1]
    lines: list[_Cutting] = [
        ("lines", lambda: line_items(read_lines(path), path)),
        ("lines", lambda: line_items(itertools.takewhile(lambda at: at[0] <= survey.end, read_lines(path)), path)),
    ]
    if not blank_end:
        lines.reverse()
    if survey.headers or survey.thoughts:
        return blocks
    if not survey.continuations and any(_has_cells(line) for line in head):
        filled: _Cutting = (
            "lines",
            lambda: (item for item in line_items(unfenced_lines(path), path) if item.text or item.id),
        )
        return [filled, *lines]
    blocks.append(("blocks", lambda: with_gaps(blocks[0][1](), survey.length, path)))
    if survey.indented or survey.fences or survey.continuations > survey.neighbours or not survey.neighbours:
        return blocks + lines
    return lines + blocks


def _has_cells(line: str) -> bool:
    graph, _ = split_cells(line)
    return graph != line and bool(ROOT.match(graph))


def _is_one_column(path: str | Path) -> bool:
    """Whether a column's name stands alone above its cells. A graph of several lines would be quoted there."""
    head = first_lines(path, _LINES_ABOVE_TUPLES)
    above = list(itertools.takewhile(lambda line: not ROOT.search(line) and not line.startswith(("# ::", '"#')), head))
    if not above or column_key(above[-1].strip('"')) not in GRAPH_FIELDS:
        return False
    cells = head[len(above) :]
    return any(line[0] == '"' for line in cells) or not any(line[0] == "#" or is_continuation(line) for line in cells)


@dataclass
class _Survey:
    ids: bool = False
    headers: bool = False
    fences: bool = False
    thoughts: bool = False  # that take several lines
    indented: bool = False
    continuations: int = 0  # lines that go on with a graph
    neighbours: int = 0  # lines that could be an item, straight after another
    end: int = 0  # the last line that is not blank
    length: int = 0


def _survey(lines: Lines) -> _Survey:
    survey, previous = _Survey(), ""
    for number, line in lines:
        text, survey.length = line.strip(), number
        if text.startswith("#"):
            if "::id" in text.lower():
                return _Survey(ids=True)
            survey.headers |= "::" in text
            continue
        survey.thoughts |= text == THINKING_START
        if is_continuation(text):
            survey.continuations += 1
            survey.indented |= line[0].isspace()
        elif text.startswith(FENCE) and not ROOT.search(text):
            survey.fences = True
        elif text and previous and not previous.endswith((":", "：")):
            survey.neighbours += 1
        previous, survey.end = text, number if text else survey.end
    return survey


def _without_title(path: str | Path, head: list[str]) -> Lines:
    """The file's lines, less any prose above the first ``# ::`` header."""
    above = list(itertools.takewhile(lambda line: not re.match(r"#\s*::", line), head))
    if len(above) == len(head) or any(line.startswith("(") or ROOT.search(line) for line in above):
        above = []
    title = [line for line in reversed(above) if not line.startswith("#")]
    for number, line in read_lines(path):
        if title and line.strip() == title[-1]:
            title.pop()
        else:
            yield number, line


def _below_title(path: str | Path, head: list[str]) -> Lines:
    """The lines of a tuple file, less comments, code fences and whatever stands above its header."""
    lines: Lines = read_lines(path)
    if is_tuple_header(next(filter(is_tuples, head))):
        lines = itertools.dropwhile(lambda pair: not is_tuple_header(pair[1]), lines)
    return ((number, "" if line.startswith(("#", FENCE)) else line) for number, line in lines)
