"""Files of graphs in any format, recognised from their content and streamed an item at a time."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from srllm.core.errors import InputError
from srllm.core.files import first_lines, is_parquet, read_lines
from srllm.core.tables import has_header, holds_records, is_jsonl
from srllm.structures.blocks import ROOT, THOUGHT, Lines, block_items, is_continuation, line_items, with_gaps
from srllm.structures.graph_rows import GRAPH_FIELDS, jsonl_items, table_items
from srllm.structures.items import Item, is_tuple_header, is_tuples

Notation = Literal["penman", "camr", "linear", "tuples"]
Layout = Literal["blocks", "lines", "rows", "jsonl"]
_Cutting = tuple[Layout, Callable[[], Iterator[Item]]]

_LINES_SAMPLED = 50
_LINES_ABOVE_TUPLES = 10
_ITEMS_SAMPLED = 200
_UMR_GRAPH = "# sentence level graph:"


@dataclass(frozen=True, slots=True)
class Format:
    """How the graphs are spelt, and how the file holds them. Every notation but ``penman`` is CAMR."""

    notation: Notation
    layout: Layout

    @property
    def is_camr(self) -> bool:
        return self.notation != "penman"


def read_items(path: str | Path, expected: int | None = None, *, blank_end: bool = False) -> Iterator[Item]:
    """Stream a file's items unparsed, for ``read_amr``, ``repair_amr``, ``read_camr`` or ``repair_camr``.

    Without ids, an empty line may be a missing graph or a separator, and a paragraph may be a refusal or chatter. Give
    the ``expected`` number of items, if it is known, and the reading that has that many is taken. Failing that,
    the empty lines that end a file of one graph a line are missing graphs only if ``blank_end``.
    """
    return _chosen(path, expected, blank_end)[1]()


def recognise(path: str | Path, expected: int | None = None) -> Format:
    layout, reader = _chosen(path, expected)
    return Format(notation_of(itertools.islice(reader(), _ITEMS_SAMPLED)), layout)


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
    head = [] if is_parquet(path) else first_lines(path, _LINES_SAMPLED)
    if re.match(r'\[\s*"', "".join(head[:2])):
        raise InputError('is an array of strings. Write each graph as an object: {"graph": "..."}.', path)
    if holds_records(path) or has_header(path, GRAPH_FIELDS):
        return [("jsonl", lambda: jsonl_items(path) if is_jsonl(path) else table_items(path))]
    if any(map(is_tuples, head[:_LINES_ABOVE_TUPLES])):
        return [("rows", lambda: _tuple_items(_below_title(path, head), path))]
    if any(re.match(r"(?i)\W*(句子编号\W+节点编号1|sid\W+nid1)", line) for line in head[:_LINES_ABOVE_TUPLES]):
        raise InputError("holds CAMR tuples in another spelling. Save them with tabs and without quotes.", path)
    if _UMR_GRAPH in map(str.lower, head):
        return [("blocks", lambda: _umr_items(read_lines(path), path))]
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
    blocks.append(("blocks", lambda: with_gaps(blocks[0][1](), survey.length, path)))
    if survey.indented or survey.fences or survey.continuations > survey.neighbours or not survey.neighbours:
        return blocks + lines
    return lines + blocks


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
        survey.thoughts |= text == THOUGHT
        if is_continuation(text):
            survey.continuations += 1
            survey.indented |= line[0].isspace()
        elif text.startswith("```") and not ROOT.search(text):
            survey.fences = True
        elif text and previous and not previous.endswith((":", "：")):
            survey.neighbours += 1
        previous, survey.end = text, number if text else survey.end
    return survey


def _without_title(path: str | Path, head: list[str]) -> Lines:
    """Where graphs have headers, prose above the first header is a title and no item."""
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
    return ((number, "" if line.startswith(("#", "```")) else line) for number, line in lines)


def _tuple_items(lines: Lines, path: str | Path) -> Iterator[Item]:
    """A sentence ends where the id changes, or where a second ``:top`` row follows a blank line."""
    rows: list[str] = []
    sid, start = "", 0
    for number, line in lines:
        if not line.strip() or is_tuple_header(line):
            rows.extend([""] if rows else [])
            continue
        row_id = line.partition("\t")[0].strip() if is_tuples(line) else sid
        if rows and (row_id != sid or (not rows[-1] and "\troot\t-\t:top\t" in line.lower())):
            yield Item("\n".join(rows).rstrip(), {"id": sid}, start, path)
            rows = []
        if not rows:
            sid, start = row_id, number
        rows.append(line)
    if rows:
        yield Item("\n".join(rows).rstrip(), {"id": sid}, start, path)


def _umr_items(lines: Lines, path: str | Path) -> Iterator[Item]:
    """The sentence graphs of a UMR document, without its alignments and document-level graphs."""
    words, rest = "", iter(lines)
    for number, line in rest:
        if line.lower().startswith("words:"):
            words = " ".join(line.split()[1:])
        elif line.strip().lower() == _UMR_GRAPH:
            graph = [text for _, text in itertools.takewhile(lambda pair: not pair[1].startswith("#"), rest)]
            yield Item("\n".join(graph).rstrip(), {"snt": words}, number + 1, path, f"# ::snt {words}\n")
