"""Cuts in a sentence that says what something is: "Hay is a town in Powys"."""

import re
from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, supplied, trimmed, written
from srllm.jobs.simplify.splitting.nouns import WORKS, YEAR, is_place, may_be_person
from srllm.jobs.simplify.splitting.scope import is_plain, is_ranked
from srllm.jobs.simplify.splitting.wording import MEASURES, be, is_past, is_plural, mention, topic_of

_SETTINGS = ("in", "on", "at", "near", "within", "off", "along", "between", "outside")
_LYING = ("located", "situated", "lies", "lie", "stands", "sits")
_TAXA = ("species", "genus", "subfamily", "family", "order", "tribe")
_DISTANCE = re.compile(
    r"(?:(?:about|approximately|around|some|almost|roughly|just|only) )?"
    r"(?:[\d.,]+ ?(?:km|kilomet\w+|miles?|mi)(?: \([^)]*\))? (?:from|(?:to the )?[\w -]*(?:north|south|east|west) of)"
    r"|(?:to the )?(?:north|south)?[ -]?(?:north|south|east|west) of|near|close to|next to|adjacent to) "
)


def descriptions(clause: Clause) -> Iterator[Cut]:
    root, subject, kind, words = clause.root, clause.root.subject, clause.root.child("attr"), clause.words
    if kind is None or subject is None or topic_of(kind, clause) is kind or root.negator or not is_plain(words):
        return
    again = mention(subject, clause)
    if not again or not clause.is_long or root.auxiliaries or clause.text_at(kind.start) not in ("a", "an"):
        return
    if kind.lower == subject.lower and not subject.is_name:
        return  # "A barn owl is an owl" says nothing
    kinds = [kind]
    while other := kinds[-1].child("conj"):
        kinds.append(other)
    for link in words[kinds[-1].position + 1 : -1]:
        if link.is_verb or link.tag[0] == "W" or link.tag == "CC" or is_ranked(link):
            break
        if (other := link.child("pobj")) and (said := _said(link, other, kinds[-1], subject, clause)):
            yield Cut("description", trimmed(words[: link.position]), [*again, *said], other, subject)


def second_kinds(clause: Clause) -> Iterator[Cut]:
    """As in "Hay is a town in Powys and the home of a festival", where the parser joins the home to Powys."""
    root, subject, kind, words = clause.root, clause.root.subject, clause.root.child("attr"), clause.words
    if kind is None or subject is None or root.lower not in ("is", "was") or root.negator or not is_plain(words):
        return
    for link in words[kind.position + 1 : -4] if (again := mention(subject, clause)) else ():
        if _is_predicate(link) or link.tag[0] == "W" or link.lower in ("between", "both"):
            return
        before, rest = trimmed(words[: link.position]), words[link.position + 1 :]
        rest = rest[rest[0].lower == "also" :]
        if link.lower != "and" or not before[-1].is_name or rest[0].lower not in ("a", "an", "the", "one", "part"):
            continue
        end = next((word.position for word in rest if word.tag[:2] not in ("DT", "JJ", "NN", "CD", "RB")), 0)
        noun = words[end - 1]
        is_alike = noun.tag == "NN" and noun.lower not in MEASURES and may_be_person(noun) == may_be_person(kind)
        if again and words[end].tag == "IN" and (is_alike or (noun is rest[0] and noun.tag != "DT")):
            yield Cut("description", before, [*again, *supplied(f"{root.text} also"), *rest], noun, subject)


def possessions(clause: Clause) -> Iterator[Cut]:
    """As in "With a population of 1,500, Hay is ..."."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if subject is None or words[0].lower != "with" or words[0].head is not root or not root.child("attr"):
        return
    owned = trimmed(words[1 : subject.start])
    is_owned = len(owned) > 3 and (owned[0].lower in ("a", "an") or owned[0].tag == "CD")
    is_simple = subject.end == root.position and not any(map(_is_predicate, owned)) and not root.auxiliaries
    if is_owned and is_simple and is_plain(words) and (again := mention(subject, clause)):
        first = [*clause.phrase(subject), *_have(subject, root), *owned]
        yield Cut("description", first, [*again, *words[subject.end :]], owned[-1], subject)


def _is_predicate(word: Word) -> bool:
    return word.is_verb and word.relation != "amod"


def _have(subject: Word, root: Word) -> list[Word]:
    return supplied("had" if is_past(root) else "have" if is_plural(subject) or subject.lower == "i" else "has")


def distances(clause: Clause) -> Iterator[Cut]:
    """After a comma: "Hay lies on the Wye, 20 miles west of Hereford"."""
    root, subject, kind, words = clause.root, clause.root.subject, clause.root.child("attr"), clause.words
    is_placing = root.lower in _LYING or (kind is not None and is_place(kind))
    if subject is None or not is_placing or not clause.is_long or root.negator or not is_plain(words):
        return
    if any(word.is_verb for word in words[root.position + 1 :]) or not (again := mention(subject, clause)):
        return
    for comma in words[root.position + 2 : -3]:
        rest = words[comma.position + 1 :]
        if comma.text == "," and _DISTANCE.match(written(rest)):
            said = [*again, *be(subject, past=is_past(root)), *rest]
            yield Cut("description", words[: comma.position], said, rest[-1], subject)


def _said(link: Word, other: Word, kind: Word, subject: Word, clause: Clause) -> list[Word] | None:
    """The words from a preposition to the end, as a predicate of the subject."""
    root, rest = clause.root, clause.words[link.position :]
    is_whole = link.end == len(clause.words) or not any(word.is_verb or word.tag == "CC" for word in rest)
    if not is_whole or len(rest) < 3 or any(word.is_clause or word.tag == "VBG" for word in rest):
        return None
    is_next = trimmed(clause.words[kind.position : link.position]) == [kind]
    is_thing = not may_be_person(kind)
    if (
        link.lower == "with"
        and not other.is_name
        and ((is_next and is_thing) or clause.text_at(link.position - 1) == ",")
    ):
        return None if any(word.is_verb for word in rest) else [*_have(subject, root), *rest[1:]]
    if link.lower == "in" and kind.lower in _TAXA and any(word.lower in _TAXA for word in rest[:4]):
        return [*be(subject, past=is_past(root)), *rest]
    is_named = other.is_name or (any(word.is_name for word in rest) and (is_place(kind) or is_place(other)))
    if not is_named or not (is_next or (is_place(kind) and link.head in (kind, root))) or YEAR.fullmatch(rest[-1].text):
        return None
    if link.lower == "from" or (is_thing and link.lower in (("by",) if kind.lower in WORKS else _SETTINGS)):
        return [*be(subject, past=is_past(root)), *rest]
    return None
