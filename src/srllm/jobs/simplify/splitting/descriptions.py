"""Cuts at a phrase that tells what a thing has, or where it lies."""

from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, supplied, trimmed, written
from srllm.jobs.simplify.splitting.definitions import DISTANCE
from srllm.jobs.simplify.splitting.nouns import is_occasion, is_person, is_place
from srllm.jobs.simplify.splitting.scope import is_plain, is_specific, is_wished
from srllm.jobs.simplify.splitting.wording import be, is_past, is_plural, lemma, mention, topic_of
from srllm.structures.english import word_set

_LYING = ("located", "situated", "lies", "lie", "stands", "sits")
#: "With" joins these to something, and tells nothing that a thing has.
_NO_FEATURES = word_set(
    "relationship contract agreement conversation incident dispute affair partnership collaboration border problem "
    "connection link hit success favourite favorite job career collision conflict alliance comparison regard respect "
    "exception help"
)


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


def features(clause: Clause) -> Iterator[Cut]:
    """At a closing "with": "It has a yard with a brick wall" and "The cap is brown, with a yellow spot"."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if subject is None or not clause.is_long or root.negator or not is_plain(words):
        return
    for link in words[root.position + 2 : -3]:
        if _is_predicate(link) or link.tag[0] == "W":
            return
        owned, noun, rest = link.child("pobj"), words[link.position - 1], words[link.position + 1 :]
        if link.lower != "with" or owned is None or owned.is_name or is_person(owned) or link.end < len(words):
            continue
        if any(map(_is_predicate, rest)) or owned.lower in _NO_FEATURES or rest[0].lower == "the":
            return
        is_described = root.lower in _LYING or (lemma(root) in ("be", "have") and not root.auxiliaries)
        is_thing = noun.tag == "NN" and link.head is noun and clause.text_at(noun.start) in ("a", "an")
        is_thing = is_thing and noun.lower not in _NO_FEATURES and not is_wished(noun) and not is_occasion(noun)
        owner = subject if noun.text == "," and is_described else topic_of(noun, clause) if is_thing else None
        if owner and is_specific(owner) and (again := mention(owner, clause, pointing=owner is not subject)):
            said = [*again, *_have(owner, root), *rest]
            yield Cut("description", trimmed(words[: link.position]), said, owned, owner)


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
        if comma.text == "," and DISTANCE.match(written(rest)):
            said = [*again, *be(subject, past=is_past(root)), *rest]
            yield Cut("description", words[: comma.position], said, rest[-1], subject)
