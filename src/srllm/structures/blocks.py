"""Cutting a file of bracketed graphs into items, without parsing them: a broken graph must not move the others."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from srllm.structures.items import NAMING_KEYS, NO_GRAPH, Item, read_metadata

Lines = Iterable[tuple[int, str]]

ROOT = re.compile(r'\(\s*+[^\s"()/:]++(?:\s++/|(?<![a-zA-Z]{2})/)')
_AWAITS_TARGET = re.compile(r":[^\s():]++(?:\([^()]*+\))?+\s*+$")
_FENCE = "```"
THOUGHT = "<think>"
_THOUGHT_END = "</think>"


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
    """One graph a line. An empty line is a missing graph."""
    comments = ""
    for number, line in lines:
        if line.startswith("#"):
            comments += line + "\n"
        else:
            yield Item(line.strip(), {}, number, path, comments)
            comments = ""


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
        if self.in_thought or line.strip() == THOUGHT:
            self.has_prose, self.in_thought = True, _THOUGHT_END not in line
            line = line.partition(_THOUGHT_END)[2]
        if line.count(_FENCE) % 2:
            self.in_fence = not self.in_fence
        if self.indent is None and (ROOT.search(line) or line == NO_GRAPH):
            self.indent = len(line) - len(line.lstrip())
        self.has_prose |= not line.lstrip().startswith(("(", ":", ")"))

    def ends_before(self, line: str, *, prose_is_item: bool) -> bool:
        """Whether a line that is neither blank nor a comment belongs to the next item."""
        if not self.lines or is_continuation(line) or (self.has_prose and "id" in self.metadata):
            return False
        after_gap, text = not self.lines[-1], line.lstrip()
        if self.in_thought or text.rstrip() == THOUGHT:
            return text.rstrip() == THOUGHT and "id" not in self.metadata
        if (ROOT.match(text) or line == NO_GRAPH) and self.indent is not None:
            return len(line) - len(text) <= self.indent and (after_gap or not _AWAITS_TARGET.search(self.last))
        if self.in_fence or "id" in self.metadata:
            return False
        if self.indent is None:
            return after_gap and prose_is_item and not self.last.rstrip().endswith((":", "：", _THOUGHT_END))
        if text.startswith(_FENCE) or text.rstrip().endswith((":", "：")):
            return after_gap or self.last.rstrip().endswith(_FENCE)
        return after_gap and (prose_is_item or text.startswith("(") or bool(ROOT.search(text)))

    def item(self, path: str | Path) -> Item:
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
