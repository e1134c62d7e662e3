"""Finding the SQL query in a chat model's reply."""

import re
from collections.abc import Iterator

from srllm.core.errors import InputError
from srllm.metrics.sql_syntax import MAX_CHARACTERS, parse_query
from srllm.models.base import without_thinking

_FENCED = re.compile(r"```(.*?)(?:```|\Z)", re.DOTALL)
_START = re.compile(r"\bselect\b|\bwith\s++(?:recursive\s++)?\w++\s*+(?:\([\w\s,]*+\)\s*+)?as\s*+\(", re.IGNORECASE)
_LABEL = re.compile(r"\b(?:answer|final (?:sql )?query)(?: is)?[* ]*+:|<answer>", re.IGNORECASE)
_OPENS_LINE = re.compile(r"(?:^|[\n:`>*\"])[ \t]*\Z")
_FROM = re.compile(r"\bfrom\b", re.IGNORECASE)
# Strings, comments and quoted names are passed over, since they may hold what would otherwise end the query.
_END = re.compile(
    r"""(?<!\w)'[^'\n]*+'|(?<![\w*)])"[^"\n]*+"|--[^\n]*+|(?<=[\s.,(])`[^`\n]++`"""
    r"""|(?P<end>[;`"]|</|\*\*|\.(?=\s|\Z))"""
)
_GOES_ON = re.compile(
    r"\s*+(?:[(),=<>]|--|(?:from|where|join|inner|left|right|cross|on|and|or|having|union|intersect|except)\b"
    r"|(?:group|order)\s++by\b|limit\s++\d|(?:asc|desc)\b)",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"\s*+[A-Z][a-z]++,? [a-z]++,? [a-z]")
_ARTICLE = re.compile(r"\bthe\s", re.IGNORECASE)
_MOST_CANDIDATES = 20
_MOST_LINES = 60


def query_in(reply: str) -> str | None:
    """The query that a reply gives as its answer, or ``None`` if it holds none. A broken query comes out broken.

    What follows "Answer:" is looked at first, then code fences, then the rest. Among several queries the last is
    taken, as drafts come before the answer.
    """
    reply = without_thinking(reply)
    labelled = _LABEL.split(reply)[1:][-1:]
    for part in [*labelled, reply]:
        fenced = [query for block in _FENCED.findall(part)[-_MOST_CANDIDATES:] for query in _queries(block, True)]
        if found := fenced or list(_queries(part, False)):
            # An explanation may quote a piece of the query, such as `SELECT name`, or a subquery.
            whole = [query for query in found if not any(_is_piece(query, other) for other in found)]
            return ([query for query in whole if _FROM.search(query)] or whole)[-1]
    return None


def _is_piece(query: str, other: str) -> bool:
    """A query that only adds clauses to the end of another is its rival, not its whole."""
    piece, whole = (" ".join(text.lower().split()) for text in (query, other))
    return piece in whole[1:]


def _queries(text: str, fenced: bool) -> Iterator[str]:
    position = 0
    for _ in range(_MOST_CANDIDATES):
        if not (start := _START.search(text, position)):
            return
        position = start.end()
        line = text[text.rfind("\n", 0, start.start()) + 1 : start.start()]
        if line.lstrip().startswith("--"):
            continue
        query = _up_to_its_end(text[start.start() : start.start() + MAX_CHARACTERS + 1], fenced)
        if fenced or not _is_prose(query, line):
            position = start.start() + len(query)
            yield query


def _is_prose(query: str, before: str) -> bool:
    """English has the word "select" too, and "select the name from people" even parses."""
    if (article := _ARTICLE.search(query)) and (article.start() == len("select ") or not _parses(query)):
        return True
    stands_out = query[:4].isupper() or _OPENS_LINE.search(before[-20:])
    return not (stands_out or _is_complete(query))


def _up_to_its_end(text: str, fenced: bool) -> str:
    end = next((found.start() for found in _END.finditer(text) if found["end"]), len(text))
    lines = text[:end].rstrip().split("\n")
    # Without a semicolon, the query ends where it is complete and the next line does not carry it on.
    for count, following in enumerate([] if fenced else lines[1:_MOST_LINES], 1):
        query = "\n".join(lines[:count]).rstrip()
        goes_on = _GOES_ON.match(following) and (not _SENTENCE.match(following) or _parses(f"{query}\n{following}"))
        if following.strip() and not goes_on and _is_complete(query):
            return query
    return "\n".join(lines)


def _is_complete(query: str) -> bool:
    return bool(_FROM.search(query)) and _parses(query)


def _parses(query: str) -> bool:
    try:
        parse_query(query)
    except InputError:
        return False
    return True
