"""One graph's text with its header, before it is parsed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from srllm.structures.sentences import read_tokens, without_zero_width

#: PENMAN's empty graph. It holds a missing graph's place where blank lines or a header could not.
NO_GRAPH = "()"

_KEY = re.compile(r"(?<![^\s#])::(?=[^\s:])")
#: The keys that say which sentence a graph is of. They are read in any letter case.
NAMING_KEYS = frozenset({"id", "snt", "tok", "wid"})
_CORPUS_PREFIX = re.compile(r"\A(?:export|test)_amr\.(?=.)")
_COMMENT = re.compile(r"\s*+(#[^\n]*+)")


@dataclass(frozen=True, slots=True)
class Item:
    """``text`` is the graph alone, in any format, and is empty if there is none. It starts at ``line`` of ``path``.

    ``header`` (the comment lines above it) and ``row`` (its JSON object) are kept so that it can be written back.
    """

    text: str
    metadata: Mapping[str, str] = field(default_factory=dict)
    line: int = 1
    path: str | Path | None = None
    header: str = ""
    row: Mapping[str, Any] | None = None

    @property
    def id(self) -> str | None:
        """The id by which items pair: ``export_amr.289`` and ``289`` both give ``289``."""
        return plain_id(self.metadata.get("id", "")) or None

    @property
    def tokens(self) -> tuple[str, ...]:
        """The sentence, from ``::wid``, ``::tok`` or ``::snt``. Empty if the item has none."""
        return read_tokens(self.metadata.get("wid") or self.metadata.get("tok") or self.metadata.get("snt") or "")


def plain_id(written: str) -> str:
    return _CORPUS_PREFIX.sub("", without_zero_width(written).strip())


def as_item(source: Item | str) -> Item:
    """Take one graph a string, in any format, with or without its ``# ::`` header."""
    if isinstance(source, Item):
        return source
    if source.startswith("("):
        return Item(source)
    text = source.lstrip("\ufeff")
    metadata: dict[str, str] = {}
    end = 0
    while comment := _COMMENT.match(text, end):
        metadata |= read_metadata(comment[1])
        end = comment.end()
    body = text[end:].lstrip()
    line = 1 + text.count("\n", 0, len(text) - len(body))
    if is_tuples(body):
        ids = (row.partition("\t")[0].strip() for row in body.split("\n") if not is_tuple_header(row))
        metadata.setdefault("id", next(filter(None, ids), ""))
    return Item(body, metadata, line, header=text[:end].strip() + "\n" if end else "")


def read_metadata(comment: str) -> dict[str, str]:
    """The ``::key value`` pairs of one comment line."""
    entries = (entry.rstrip().split(maxsplit=1) for entry in _KEY.split(comment)[1:])
    return {key.lower() if key.lower() in NAMING_KEYS else key: "".join(value) for key, *value in entries}


def write_metadata(metadata: Mapping[str, str]) -> str:
    """A comment line for each key, each ended by a newline."""
    return "".join(" ".join(["#", f"::{key}", *value.splitlines()]) + "\n" for key, value in metadata.items())


def is_tuple_header(line: str) -> bool:
    return line.lstrip()[:5].lower().startswith(("句子编号\t", "sid\t"))


def is_tuples(text: str) -> bool:
    """Whether text opens with a row of CAMR tuples, even one that has lost a few columns."""
    first = text.lstrip().partition("\n")[0]
    return first.count("\t") >= 6 and (is_tuple_header(first) or bool(re.match(r"[^\t(]*\t *x[0-9]", first)))
