"""Cuts in a sentence that says what something is: "Hay is a town in Powys", "Rees is a poet and critic"."""

import re
from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, supplied, trimmed, written
from srllm.jobs.simplify.splitting.nouns import YEAR, is_calling, is_place, may_be_person
from srllm.jobs.simplify.splitting.scope import is_plain, is_ranked
from srllm.jobs.simplify.splitting.wording import article, be, is_past, is_plural, mention, topic_of

_SETTINGS = ("in", "on", "at", "near", "within", "off", "along", "between", "outside")
_LYING = ("located", "situated", "lies", "lie", "stands", "sits")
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
    kinds = [kind]
    while other := kinds[-1].child("conj"):
        kinds.append(other)
    for link in words[kinds[-1].position + 1 : -1]:
        if link.is_verb or link.tag[0] == "W" or link.tag == "CC" or is_ranked(link):
            break
        if (other := link.child("pobj")) and (said := _said(link, other, kinds[-1], subject, clause)):
            yield Cut("description", trimmed(words[: link.position]), [*again, *said], other, subject)
    if _are_callings(kinds, clause):
        rest = trimmed(words[kind.position + 1 :])
        rest = rest[rest[0].lower == "and" :]
        said = [*supplied(f"{root.text} also"), *([] if rest[0].tag == "DT" else article(rest)), *rest]
        yield Cut("description", words[: kind.position + 1], [*again, *said], kinds[1], subject)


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
    if not is_whole or len(rest) < 3 or any(word.is_clause for word in rest):
        return None
    is_next = trimmed(clause.words[kind.position : link.position]) == [kind]
    is_thing = not may_be_person(kind)
    if (
        link.lower == "with"
        and not other.is_name
        and ((is_next and is_thing) or clause.text_at(link.position - 1) == ",")
    ):
        verb = "had" if is_past(root) else "have" if is_plural(subject) else "has"
        return None if any(word.is_verb for word in rest) else [*supplied(verb), *rest[1:]]
    is_named = other.is_name or (any(word.is_name for word in rest) and (is_place(kind) or is_place(other)))
    if not is_named or not (is_next or (is_place(kind) and link.head in (kind, root))) or YEAR.fullmatch(rest[-1].text):
        return None
    if link.lower == "from" or (is_thing and link.lower in (*_SETTINGS, "by")):
        return [*be(subject, past=is_past(root)), *rest]
    return None


def _are_callings(kinds: list[Word], clause: Clause) -> bool:
    """Whether each is something that a person is, and no word before or after them may go with all."""
    first, last = kinds[0], kinds[-1]
    between = clause.words[first.position : last.position]
    return (
        any(map(is_calling, kinds))
        and all(kind.tag == "NN" and may_be_person(kind) for kind in kinds)
        and last is clause.words[-1]
        and clause.text_at(first.position + 1) in (",", "and")
        and any(word.lower == "and" for word in between)
        and not any(word.lower in ("former", "retired") for word in first.children)
        and (is_calling(first) or not first.child("compound"))
    )
