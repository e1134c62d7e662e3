"""One graph's text with its header and its sentence, before it is parsed; and the largest that is read."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError

_NUMBERED = re.compile(r"(?:^|\s)x([1-9][0-9]{0,3})_")
#: PENMAN's empty graph. It holds a missing graph's place where blank lines or a header could not.
NO_GRAPH = "()"
#: How an item's ``error`` opens where the fault is a server's, and not the model's.
UNANSWERED = "the server gave no answer: "
#: A format without headers has that error in the missing graph's place: as its line, or in a spare cell of its row.
_UNANSWERED_IN_PLACE = re.compile(rf"(?:[^\t\n]*+\tx0\troot\t-\t:top\t-\t)?{UNANSWERED}([^\t\n]*+)")
_KEY = re.compile(r"(?<![^\s#])::(?=[^\s:])")
#: The keys that say which sentence a graph is of. They are read in any letter case.
NAMING_KEYS = frozenset({"id", "snt", "tok", "wid"})
#: Under these keys, aligners name nodes by their paths from the root. They are wrong for a graph of another shape.
PATH_KEYS = frozenset({"alignments", "node", "edge", "root"})
_CORPUS_PREFIX = re.compile(r"\A(?:export|test)_amr\.(?=.)")
_COMMENT = re.compile(r"\s*+(#[^\n]*+)")
_ESCAPED_BREAK = re.compile(r"\\n(?: |\\t)*+(?:[:()]|\Z)")
_STRING_OR_ESCAPE = re.compile(r'("(?:[^"\\\n]|\\.){0,1000}+")|\\[nrt]')
#: How nearly all tuples open. ``as_item`` knows these at a glance.
_NUMBERED_ROW = re.compile(r"([0-9]++)\tx0\troot\t-\t:top\t-\t")
_TUPLE_ROW = re.compile(r"[^\t(]*+\t *+(?:x[0-9]|(?:[^\t]*+\t){3}:[a-zA-Z])")
MAX_CHARACTERS = 500_000
MAX_NODES = 2_000
MAX_EDGES = 10_000
MAX_DEPTH = 200  # penman recurses a few frames for each level, and Python allows 1,000


def without_zero_width(text: str) -> str:
    """Corpora carry byte-order marks and zero-width spaces inside their lines."""
    return text.replace("\ufeff", "").replace("\u200b", "")


def read_tokens(sentence: str) -> tuple[str, ...]:
    """Split a sentence in either spelling. A number that is skipped gives an empty token, so the rest keep theirs."""
    sentence = without_zero_width(sentence).strip()
    if not sentence.startswith("x1_"):
        return tuple(sentence.split())
    parts = _NUMBERED.split(sentence)
    words = {int(number): word.strip() for number, word in zip(parts[1::2], parts[2::2], strict=True)}
    return tuple(words.get(number, "") for number in range(1, max(words) + 1))


def write_tokens(tokens: Sequence[str]) -> str:
    """The numbered spelling, which prompts and ``# ::wid`` lines use."""
    return " ".join(f"x{number}_{token}" for number, token in enumerate(tokens, 1))


@dataclass(frozen=True, slots=True)
class Item:
    """``text`` is the graph alone, in any format, and is empty if there is none. It starts at ``line`` of ``path``.

    ``header`` (the comment lines above it) and ``row`` (its JSON object) are kept so that it can be written back.
    A ``problem`` says why the item, though it has its place, has no text that can be read.
    """

    text: str
    metadata: Mapping[str, str] = field(default_factory=dict)
    line: int = 1
    path: str | Path | None = None
    header: str = ""
    row: Mapping[str, Any] | None = None
    problem: str | None = None
    #: The key of the field of ``row`` that holds the graph.
    column: str | None = None

    @property
    def id(self) -> str | None:
        """The id by which items pair: ``export_amr.289`` and ``289`` both give ``289``."""
        return plain_id(self.metadata.get("id", "")) or None

    @property
    def unanswered(self) -> str | None:
        """The server's message, if the item has no graph because its request failed."""
        if found := _UNANSWERED_IN_PLACE.match(self.text):
            return found[1]
        return server_message(self.metadata) or server_message(self.row or {})

    @property
    def tokens(self) -> tuple[str, ...]:
        """The sentence, from ``::wid``, ``::tok`` or ``::snt``. Empty if the item has none."""
        return read_tokens(self.metadata.get("wid") or self.metadata.get("tok") or self.metadata.get("snt") or "")


def server_message(fields: Mapping[str, Any]) -> str | None:
    """Why a server left a row unanswered, if a header's or a row's ``fields`` say so. A run's rows have a ``fault``."""
    error = str(fields.get("error") or fields.get("problem") or "")
    if UNANSWERED in error or fields.get("fault") == "failed":
        return error.rpartition(UNANSWERED)[2] or "no reason was saved."
    return None


def withheld(message: str, path: str | Path | None, line: int | None, result: str = "score") -> InputError:
    """The refusal to make a ``result`` from a row for which a server gave only that ``message``."""
    problem = f"a server did not answer for this row, so the {result} is withheld: {message.rstrip('.')}."
    fix = "Make the file again, which asks only for such rows, or delete the row's error to count it as wrong."
    return InputError(f"{problem} {fix}", path, line)


def plain_id(written: str) -> str:
    if written.isdecimal():
        return written
    return _CORPUS_PREFIX.sub("", unicodedata.normalize("NFC", without_zero_width(written)).strip())


def as_item(source: Item | str) -> Item:
    """Take one graph a string, in any format, with or without its ``# ::`` header."""
    if isinstance(source, Item):
        return source
    if source.startswith("("):
        return Item(source)
    if numbered := _NUMBERED_ROW.match(source):
        return Item(source, {"id": numbered[1]})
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


def unescaped(text: str) -> str:
    """A graph that was printed as a string has ``\\n`` for its line ends. They become spaces."""
    if "\\n" not in text or not _ESCAPED_BREAK.search(text):
        return text
    if not re.search(r'(?<!\\)"', text):
        text = text.replace('\\"', '"')
    return _STRING_OR_ESCAPE.sub(lambda found: found[1] or " ", text)


def read_metadata(comment: str) -> dict[str, str]:
    """The ``::key value`` pairs of one comment line."""
    entries = (entry.rstrip().split(maxsplit=1) for entry in _KEY.split(comment)[1:])
    return {key.lower() if key.lower() in NAMING_KEYS else key: "".join(value) for key, *value in entries}


def without_paths(item: Item) -> Item:
    """The item less its ``PATH_KEYS``, in its header, its metadata and its row."""

    def kept(fields: Mapping[str, Any]) -> dict[str, Any]:
        return {
            key: kept(value) if key == "metadata" and isinstance(value, dict) else value
            for key, value in fields.items()
            if key not in PATH_KEYS
        }

    header = "".join(map(line_without_paths, item.header.splitlines(keepends=True)))
    return replace(item, metadata=kept(item.metadata), header=header, row=item.row and kept(item.row))


def line_without_paths(line: str) -> str:
    """A header's line less any of the ``PATH_KEYS``. It is empty if it had no other key."""
    opening, *entries = _KEY.split(line)
    kept = [entry for entry in entries if entry.split()[0] not in PATH_KEYS]
    if kept == entries:
        return line
    return "::".join([opening, *kept]).rstrip() + "\n" if kept else ""


def write_metadata(metadata: Mapping[str, str]) -> str:
    """A comment line for each key, each ended by a newline."""
    return "".join(" ".join(["#", f"::{key}", *value.splitlines()]) + "\n" for key, value in metadata.items())


def is_tuple_header(line: str) -> bool:
    return line.lstrip()[:5].lower().startswith(("句子编号\t", "sid\t"))


def is_tuples(text: str) -> bool:
    """Whether text opens with a row of CAMR tuples, even one that has lost a few columns."""
    first = text.lstrip().partition("\n")[0]
    return first.count("\t") >= 6 and (is_tuple_header(first) or bool(_TUPLE_ROW.match(first)))


def too_large(limit: int, unit: str) -> InputError:
    return InputError(f"the graph is past the limit of {limit:,} {unit}. Split it, or leave it out.")
