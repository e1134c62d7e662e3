"""Named entities: from a sentence's tags, as a model's answer, and out of its reply."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from srllm.core.errors import InputError
from srllm.metrics.answers import squeezed
from srllm.tasks.answers import final_answer

NONE = "none"
_TAG = re.compile(r"([BIESLU])-(.+)", re.IGNORECASE)
_BULLET = re.compile(r"^\s*+(?:[-*•]|\d++[.)])\s++")
_NOTHING = re.compile(r"\W*(?:none|n/a|nothing)(?: found)?\W*|\[\s*\]|\{\s*\}", re.IGNORECASE)
_SAYS_NONE = re.compile(r"\b(?:no|not? (?:\w+ )?any) (?:named )?entit", re.IGNORECASE)
_TYPE_THEN_NAME = re.compile(r"\btype: *+([\w -]{1,40}+)[,;\s]++name:", re.IGNORECASE)
_TABLE_ROW = re.compile(r"^ *+\|([^|\n]++)\|([^|\n]++)\| *+$", re.MULTILINE)
#: Where one entity may end and the next begin, on one line: after "(type)", or before "type:".
_BETWEEN = re.compile(r"(?<=\()([\w -]{1,40}+)\)[,;]|[,;](?=([\w* -]{1,40}+):)")
_MARKS = " \t\"'`*“”"
_GLOSS = re.compile(r" \([^()]*+\)\.?$| [-–—] .*")
_JSON_NAMES = ("text", "name", "entity", "word")


class Entity(NamedTuple):
    type: str
    name: str


def tagged_entities(tokens: Sequence[str], tags: Sequence[str]) -> list[Entity]:
    """Takes IOB1, IOB2, IOBES and BILOU. As in the CoNLL scorer, an I- tag that continues nothing opens an entity."""
    if len(tokens) != len(tags):
        raise InputError(f"has {len(tokens)} tokens but {len(tags)} tags. Give each token one.")
    entities: list[Entity] = []
    open_type = None
    for token, tag in zip(tokens, tags, strict=True):
        if tag.upper() == "O":
            open_type = None
            continue
        if not (found := _TAG.fullmatch(tag)):
            raise InputError(f"the tag {tag!r} is neither O nor a prefix and a type, such as B-PER. Correct it.")
        prefix, kind = found[1].upper(), found[2]
        if prefix in "IEL" and kind.casefold() == open_type:
            entities[-1] = Entity(kind, f"{entities[-1].name} {token}")
        else:
            entities.append(Entity(kind, token))
        open_type = kind.casefold() if prefix in "BI" else None
    return entities


def write_entities(entities: Sequence[Entity]) -> str:
    return "\n".join(f"{kind}: {name}" for kind, name in entities) or NONE


def written_entities(answer: str) -> list[Entity]:
    """The reverse of :func:`write_entities`."""
    return [] if answer == NONE else [Entity(*line.split(": ", 1)) for line in answer.split("\n")]


def read_entities(reply: str, types: Mapping[str, str], sentence: str) -> list[Entity] | None:
    """The entities that a reply lists as lines or as JSON, or ``None`` if it neither lists any nor says there are none.

    ``types`` gives the type for each of its names. Any other type is no part of the task, and is passed over.
    The ``sentence`` tells a name that holds a comma or a quote from a list of names, or from a quoted one.
    """
    text = final_answer(reply)
    known = {_type_key(name): kind for name, kind in types.items()}
    pairs = [(known[_type_key(kind)], name) for kind, name in _pairs(text, known) if _type_key(kind) in known]
    if not any(names.strip() for _, names in pairs):
        return [] if _NOTHING.fullmatch(text) or _SAYS_NONE.search(text) or _is_empty_json(text) else None
    return [Entity(kind, name) for kind, names in pairs for name in _names(names, sentence)]


def _type_key(name: str) -> str:
    key = re.sub(r"[\W_]+", "", name.casefold()).replace("isation", "ization").removesuffix("s")
    return "person" if key == "people" else key


def _json(text: str) -> Any:
    try:
        return json.loads(text) if text.startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None


def _is_empty_json(text: str) -> bool:
    value = _json(text)
    return isinstance(value, dict) and not any(value.values())


def _pairs(text: str, known: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    if (value := _json(text)) is not None:
        yield from _json_pairs(value)
        return
    heading = None
    for line in _lines(text, known):
        item = _BULLET.sub("", line).strip()
        before, colon, after = re.sub(r"^\*\*([^*]*+)\*\*", r"\1", item).partition(":")
        if colon and _type_key(before) in known:
            heading = None if after.strip() else before
            yield before, after
        elif _type_key(item) in known and item == line.strip():
            heading = item
        elif (last := re.search(r"(?:[:(–—]| -) ?([\w* -]{1,40})\)?\.?$", item)) and _type_key(last[1]) in known:
            yield last[1], item[: last.start()]
        elif heading and _BULLET.match(line) and not item.rstrip("*").endswith(":"):
            yield heading, item
        elif item:
            heading = None


def _lines(text: str, known: Mapping[str, str]) -> list[str]:
    """The reply with at most one type on a line."""

    def broken(found: re.Match[str]) -> str:
        return f"{found[0][:-1]}\n" if _type_key(found[1] or found[2]) in known else found[0]

    text = _TABLE_ROW.sub(lambda row: f"{row[1].strip()}: {row[2].strip()}", _TYPE_THEN_NAME.sub(r"\1:", text))
    return _BETWEEN.sub(broken, text).split("\n")


def _json_pairs(value: Any, kind: str = "", depth: int = 5) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield kind, value
    elif isinstance(value, list) and depth:
        for item in value:
            yield from _json_pairs(item, kind, depth - 1)
    elif isinstance(value, dict) and depth:
        if name := next((value[key] for key in _JSON_NAMES if isinstance(value.get(key), str)), None):
            yield str(value.get("type") or value.get("label") or kind), name
        else:
            for key, item in value.items():
                yield from _json_pairs(item, key, depth - 1)


def _names(text: str, sentence: str) -> list[str]:
    def is_in_sentence(name: str) -> bool:
        return squeezed(name) in squeezed(sentence)

    def parts(item: str) -> list[str]:
        whole, *halves = (is_in_sentence(name.strip(_MARKS + ".")) for name in [item, *item.split(" and ")])
        return item.split(" and ") if all(halves) and not whole else [item]

    if text.strip() and is_in_sentence(text):
        return [text.strip()]
    listed = re.split(r"[,;](?![^()]{0,200}+\))", text)
    listed = [item if is_in_sentence(item) else _GLOSS.sub("", item) for item in listed]
    names = (name.strip(_MARKS) for item in listed for name in parts(item))
    mended = (name if is_in_sentence(name) else name.removesuffix(".") for name in names)
    return [name for name in mended if name.strip() and not _NOTHING.fullmatch(name)]
