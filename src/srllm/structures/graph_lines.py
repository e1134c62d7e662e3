"""Cutting lines of text into items: a graph a line, a block, or a sentence's tuples. A broken one moves no other."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.core.reading import FENCE
from srllm.structures.items import NAMING_KEYS, NO_GRAPH, Item, is_tuple_header, is_tuples, read_metadata
from srllm.structures.model_output import THINKING_END, THINKING_START

Lines = Iterable[tuple[int, str]]
ROOT = re.compile(r'\(\s*+[^\s"()/:]++(?:\s++/|(?<![a-zA-Z]{2})/)|\( ?<pointer:|\( [^\s"()/:]++(?: :[a-zA-Z]|\))')
_AWAITS_TARGET = re.compile(r":[^\s():]++(?:\([^()]*+\))?+\s*+$")
_SENTENCE_KEY = re.compile(r"(?:snt|tok)-[a-z]{2,3}|sent|sentence|text", re.IGNORECASE)
#: A row of a table that has no header: an id, a sentence or both, and then the graph, which may be quoted.
_CELLS = re.compile(
    r'(?:"?(?P<id>[^\s():",;]++(?="?\t)|(?=[\w.-]*[0-9])[\w.-]++)"?[\t,;])?'
    r'(?:(?P<mark>"?)(?P<snt>[^\t(:"\s][^\t]*?)(?P=mark)\t)?'
    r'(?:"(?P<quoted>\((?:[^"]|"")*+)"[\s,;]*+|(?P<graph>\(.*|\s*+))'
)


def with_gaps(items: Iterable[Item], length: int, path: str | Path) -> Iterator[Item]:
    """Blocks of a file of ``length`` lines, with a missing graph wherever an empty one was joined in by blank lines."""
    due = 1
    for item in items:
        yield from (Item("", {}, line, path) for line in range(due, item.line - 1, 2))
        yield item
        due = item.line + item.text.count("\n") + 2
    yield from (Item("", {}, line, path) for line in range(due, length + 1, 2))


def is_continuation(line: str) -> bool:
    return line.lstrip().startswith((":", ")"))


def line_items(lines: Lines, path: str | Path) -> Iterator[Item]:
    """One graph a line. An empty line is a missing graph. An id and a sentence may stand before it."""
    comments = ""
    for number, line in lines:
        if line.startswith("#"):
            comments += line + "\n"
        else:
            graph, metadata = split_cells(line)
            yield Item(graph, metadata, number, path, comments)
            comments = ""


def split_cells(line: str) -> tuple[str, dict[str, str]]:
    """A line's graph, and the id and sentence that cells before it hold."""
    if line.startswith("(") or not (cells := _CELLS.fullmatch(line)):
        return line.strip(), {}
    graph = cells["quoted"].replace('""', '"') if cells["quoted"] else cells["graph"].strip()
    return graph, {key: cells[key] for key in ("id", "snt") if cells[key]}


@dataclass
class _Block:
    start: int = 0
    metadata: dict[str, str] = field(default_factory=dict)
    header: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    last: str = ""  # the last line that is not blank
    indent: int | None = None  # of the line on which the graph opens
    has_prose: bool = False
    in_fence: bool = False
    in_thought: bool = False

    def add(self, number: int, line: str) -> None:
        if not self.lines:
            self.start = number
        self.lines.append(line)
        self.last = line
        if self.in_thought or line.strip() == THINKING_START:
            self.has_prose, self.in_thought = True, THINKING_END not in line
            line = line.partition(THINKING_END)[2]
        if line.count(FENCE) % 2:
            self.in_fence = not self.in_fence
        if self.indent is None and (ROOT.search(line) or line == NO_GRAPH):
            self.indent = len(line) - len(line.lstrip())
        self.has_prose |= not line.lstrip().startswith(("(", ":", ")"))

    def ends_before(self, line: str, *, prose_is_item: bool) -> bool:
        """Whether a line that is neither blank nor a comment belongs to the next item."""
        if not self.lines or is_continuation(line) or (self.has_prose and "id" in self.metadata):
            return False
        after_gap, text = not self.lines[-1], line.lstrip()
        if self.in_thought or text.rstrip() == THINKING_START:
            return text.rstrip() == THINKING_START and "id" not in self.metadata
        if (ROOT.match(text) or line == NO_GRAPH) and self.indent is not None:
            return len(line) - len(text) <= self.indent and (after_gap or not _AWAITS_TARGET.search(self.last))
        if self.in_fence or "id" in self.metadata:
            return False
        if self.indent is None:
            return after_gap and prose_is_item and not self.last.rstrip().endswith((":", "：", THINKING_END))
        if text.startswith(FENCE) or text.rstrip().endswith((":", "：")):
            return after_gap or self.last.rstrip().endswith(FENCE)
        return after_gap and (prose_is_item or text.startswith("(") or bool(ROOT.search(text)))

    def _find_sentence(self, path: str | Path) -> None:
        """Set ``snt`` from a key such as ``::tok-pt``, or warn if there are keys for several languages."""
        keys = sorted(key for key, value in self.metadata.items() if value and _SENTENCE_KEY.fullmatch(key))
        if len({key.partition("-")[2] for key in keys}) == 1:
            self.metadata["snt"] = self.metadata[keys[0]]
        elif keys:
            problem = f"the sentence may be ::{keys[0]} or ::{keys[-1]}, so neither is taken. Rename one to ::snt."
            warn(str(InputError(problem, path)), once=True)

    def item(self, path: str | Path) -> Item:
        if not (self.metadata.get("snt") or self.metadata.get("tok") or self.metadata.get("wid")):
            self._find_sentence(path)
        return Item("\n".join(self.lines).rstrip(), self.metadata, self.start, path, "".join(self.header))


def block_items(lines: Lines, path: str | Path, *, prose_is_item: bool) -> Iterator[Item]:
    """Graphs of any number of lines, each with or without a ``# ::`` header.

    A paragraph that has no graph and no id is an item of its own (a refusal, say) if ``prose_is_item``; otherwise it is
    chatter round the graph next to it.
    """
    block, after_gap = _Block(), False
    for number, line in lines:
        text = line.strip()
        metadata = read_metadata(text) if text.startswith("#") else {}
        if metadata:
            names_an_item = not NAMING_KEYS.isdisjoint(block.metadata)
            if block.lines or (names_an_item and (after_gap or "id" in metadata.keys() & block.metadata.keys())):
                yield block.item(path)
                block = _Block()
            block.start = block.start or number
            block.metadata |= metadata
            block.header.append(line + "\n")
        elif text and not text.startswith("#"):
            if block.ends_before(line, prose_is_item=prose_is_item):
                yield block.item(path)
                block = _Block()
            block.add(number, line)
        elif block.lines:
            block.lines.append("")
        elif text or block.header:
            block.header.append(line + "\n")
        after_gap = not text
    if block.lines or not NAMING_KEYS.isdisjoint(block.metadata):
        yield block.item(path)


def tuple_items(lines: Lines, path: str | Path) -> Iterator[Item]:
    """A sentence ends where the id changes, or where a second ``:top`` row follows a blank line."""
    rows: list[str] = []
    sid, start = "", 0
    for number, line, row_id in _with_sentence_ids(lines):
        if not line:
            rows.extend([""] if rows else [])
            continue
        if rows and (row_id not in (None, sid) or (not rows[-1] and "\troot\t-\t:top\t" in line.lower())):
            yield Item("\n".join(rows).rstrip(), {"id": sid}, start, path)
            rows = []
        if not rows:
            sid, start = sid if row_id is None else row_id, number
        rows.append(line)
    if rows:
        yield Item("\n".join(rows).rstrip(), {"id": sid}, start, path)


def _with_sentence_ids(lines: Lines) -> Iterator[tuple[int, str, str | None]]:
    """Each line with its number and its sentence's id.

    Rows between blank lines that open and close with one id are that sentence's, whatever the ids between.
    """
    for is_blank, group in itertools.groupby(lines, lambda pair: not pair[1].strip() or is_tuple_header(pair[1])):
        block = list(group)
        ids = [line.lstrip().partition("\t")[0].strip() if is_tuples(line) else None for _, line in block]
        for (number, line), row_id in zip(block, ids, strict=True):
            yield number, "" if is_blank else line, ids[0] if ids[0] and ids[0] == ids[-1] else row_id
