"""Cuts at a participle that is said of the subject or of a whole clause, and so stands at one end of the sentence."""

from collections.abc import Iterator

from srllm.jobs.simplify.splitting.adjuncts import is_age, is_date
from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, bare, supplied, trimmed, written
from srllm.jobs.simplify.splitting.nouns import KIN, WORKS, is_person
from srllm.jobs.simplify.splitting.scope import ends_in_report, is_asserted, is_event, is_plain, is_specific
from srllm.jobs.simplify.splitting.wording import (
    ORIGINS,
    be,
    is_past,
    is_plural,
    lemma,
    lowered,
    mention,
    tells_result,
    with_tense,
)
from srllm.structures.english import word_set

#: What opens the main clause after a participle that has one of these before it.
_BEFORE_OPENING = {
    "after": "then",
    "despite": "however ,",
    "although": "however ,",
    "though": "however ,",
    "while": "at the same time ,",
}
#: What opens the sentence that a closing participle becomes.
_BEFORE_CLOSING = {"": "", "before": "then", "after": "before this ,", "while": "at the same time ,"}
#: These describe the nearest noun as often as the subject.
_DESCRIBING = word_set("starring featuring containing consisting comprising depicting")
_HOPING = word_set("hope plan want try intend aim seek attempt")
_SAYING = word_set("deny say reply respond comment refuse decline agree write speak announce")
#: A person does these as readily as an event does.
_DEEDS = word_set("give leave bring put raise help end create make")


def openings(clause: Clause) -> Iterator[Cut]:
    """A participle or a description before the subject: "Born in Hay, ..." and "A poet of note, ..."."""
    root, words = clause.root, clause.words
    subject = next(reversed(root.below("nsubj", "nsubjpass")), None)
    if subject is None or not is_specific(subject) or not is_plain(words if root.is_modal else words[: root.position]):
        return
    is_set_off = clause.text_at(subject.start - 1) == "," or subject.tag == "PRP"
    link = words[0].lower if words[0].lower in _BEFORE_OPENING else ""
    phrase = trimmed(words[bool(link) : subject.start])
    if len(phrase) < 3 or not is_set_off or not _is_one_phrase(phrase, clause):
        return
    if phrase[0].lower == "using":
        return  # it tells the means, which a sentence of its own would not
    if link and (root.is_modal or root.negator or (link == "after" and lemma(root) in ("be", "seem"))):
        return
    named, again = clause.phrase(subject), mention(subject, clause)
    # In "Starting a band, his fame grew", it is not the fame that started it.
    if not again or subject.tag == "DT" or subject.below("poss", "relcl", "acl", "appos") or "," in written(named):
        return
    first = phrase[phrase[0].tag == "RB" or phrase[0].lower == "once"]
    verb = first.head if first.head and first.relation in ("aux", "auxpass") and first.tag == "VBG" else first
    said: list[Word] | None
    is_role = first.lower == "as" and any(map(is_person, first.below("pobj"))) and not is_age(phrase)
    if is_role and phrase[1].lower in ("a", "an", "the") and not is_plural(subject):
        said = [*be(subject, past=is_past(root)), *phrase[1:]]
        yield Cut(
            "participle", [*named, *said], [*supplied("as such ,"), *again, *words[subject.end :]], first, subject
        )
        return
    if link not in ("after", "despite") and (first.lower in ("a", "an", *KIN) or written(phrase[:2]) == "One of"):
        verb = first.head if first.head and first.tag == "DT" else first
        is_time = verb.lower.removesuffix("s") in ("year", "month", "week", "day", "decade", "century", "hour", "time")
        is_description = (verb.tag in ("NN", "NNP") or verb.lower == "one") and not is_time and phrase[-1].tag != "RB"
        is_description = is_description and not is_plural(subject)
        said = [
            *be(subject, past=is_past(root) or phrase[0].lower in ("once", "initially", *ORIGINS)),
            *lowered(phrase),
        ]
        said = said if is_description else None
    else:
        is_attribute = verb.relation == "amod" or (verb.tag == "JJ" and verb.relation != "advcl")
        said = None if is_attribute or _dangles(first, subject, clause) else with_tense(verb, phrase, subject, clause)
    if said:
        rest = [*supplied(_BEFORE_OPENING.get(link, "")), *again, *words[subject.end :]]
        yield Cut("participle", [*named, *said], rest, verb, subject)


def _dangles(first: Word, subject: Word, clause: Clause) -> bool:
    """In "After reading it, the book was sold" and "Based on this, we left", it is not said of the subject."""
    if (first.lower, clause.text_at(first.position + 1)) == ("based", "on"):
        return not (subject.lower in WORKS or subject.is_title)
    is_someone = subject.is_name or subject.lower in ("he", "she", "they", "we", "i")
    return first.tag == "VBG" and first.lower != "being" and bool(clause.root.child("auxpass")) and not is_someone


def _is_one_phrase(phrase: list[Word], clause: Clause) -> bool:
    """Whether no later part of it, after a comma, belongs to the main clause: "Born in Hay, in 1990 she ..."."""
    later = [word for word in phrase[1:] if clause.text_at(word.position - 1) == ","]
    has_clause = any(word.is_clause and word.head not in phrase for word in phrase[2:])
    return (
        not has_clause
        and ";" not in written(phrase)
        and all(word.tag[:2] in ("NN", "CD", "CC", "DT") for word in later)
    )


def closings(clause: Clause) -> Iterator[Cut]:
    """A participle after the main clause: "She left, taking the key" and "It rained, causing floods"."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if subject is None or root.negator or not is_plain(words):
        return
    for top in words[root.position + 1 :]:
        if top.relation not in ("advcl", "prep", "dep", "xcomp", "npadvmod", "ccomp", "acl") or top.end < len(words):
            continue
        verb, mark = top.child("pcomp") or top, top.child("mark")
        link = top.lower if verb is not top else mark.lower if mark else ""
        phrase = [word for word in clause.phrase(verb) if word is not mark]
        if verb.subject or not phrase or link not in _BEFORE_CLOSING:
            continue
        start, main = clause.phrase(top)[0].position, clause.without(top.start, top.end)
        if clause.text_at(start - 1) != "," and link not in ("before", "after", "while"):
            continue
        if link == "after" and (verb.auxiliaries or not is_event(root) or main[-1] is root):
            continue
        if not link and _may_be_either(verb, subject, root):
            continue
        if not link and tells_result(verb) and not _is_deed(verb, subject, root):
            is_free = (
                not (ends_in_report(main) or lemma(root) in _HOPING)
                and is_asserted(main[-1], start)
                and not _is_in_list(start, clause)
            )
            if is_free and (said := _as_result(verb, phrase, clause)):
                yield Cut("participle", main, [*supplied("this"), *said], verb)
        elif _is_said_of_subject(top, subject, start, clause) and (again := mention(subject, clause)):
            opening = supplied("" if phrase[0].lower == "also" else _BEFORE_CLOSING[link])
            if said := with_tense(verb, phrase, subject, clause):
                yield Cut("participle", main, [*opening, *again, *said], verb, subject)


def _is_deed(verb: Word, subject: Word, root: Word) -> bool:
    """As in "She toured, giving concerts", and not in "She won, giving her team the lead"."""
    has_outcome = verb.below("ccomp", "oprd", "dative") or any(one.tag == "PRP" for one in verb.below("dobj"))
    return lemma(verb) in _DEEDS and subject.lower in ("he", "she") and not (has_outcome or root.child("auxpass"))


def _may_be_either(verb: Word, subject: Word, root: Word) -> bool:
    """Whether the subject and the whole clause could both do it, and the two would mean different things."""
    objects = verb.below("dobj")
    if subject.lower in ("he", "she") and any(one.lower in ("him", "her") for one in objects):
        return not tells_result(verb)  # "He was picked by Hay, reuniting him with Rees"
    if lemma(verb) in ("indicate", "suggest", "imply", "confirm"):
        return lemma(root) in _SAYING
    return lemma(verb) == "leave" and any(one.is_name for one in objects) and not verb.below("oprd", "ccomp")


def _as_result(verb: Word, phrase: list[Word], clause: Clause) -> list[Word] | None:
    """What may happen has a result that may follow, so a modal is said again."""
    modals = [word for word in clause.root.auxiliaries if word.tag == "MD"]
    if not modals:
        return with_tense(verb, phrase, None, clause)
    is_simple = verb is phrase[0] and verb.tag == "VBG" and not verb.child("conj")
    return [*bare(modals), *supplied(lemma(verb)), *phrase[1:]] if is_simple else None


def _is_in_list(start: int, clause: Clause) -> bool:
    return any(
        (word.relation == "advcl" and word.tag in ("VBG", "VBN"))
        or (word.relation == "appos" and any(one.child("det") for one in (word, word.head or word)))
        for word in clause.words[clause.root.position : start]
    )


def _is_said_of_subject(top: Word, subject: Word, start: int, clause: Clause) -> bool:
    """Whether no other clause or noun before it has as good a claim."""
    root = clause.root
    if top.head is None or subject.relation == "expl" or not is_specific(subject) or root.is_modal:
        return False
    is_doing = top.tag == "VBG" and subject.lower in ("he", "she") and is_event(root) and not top.head.is_name
    if not (top.head.is_verb or is_doing or (top.tag == "VBG" and top.head is root.child("attr", "oprd"))):
        return False
    has_rival = any(word.is_noun and not is_date(word) for word in clause.words[root.position : start])
    return not (
        any(word.is_clause for word in clause.words[root.position + 1 : start])
        or _is_in_list(start, clause)
        or (top.tag == "VBG" and root.child("agent"))
        or (top.lower == "using" and root.child("auxpass"))
        or ((top.tag == "JJ" or (top.lower in _DESCRIBING and has_rival)) and lemma(root) != "be")
        or (top.tag in ("VBN", "VBD") and not (root.child("auxpass") or lemma(root) == "be"))
        or (top.tag == "VBG" and root.child("dobj") and not is_past(root) and subject.lower not in ("he", "she"))
        or (top.tag == "VBG" and top.child("advmod") and clause.text_at(start) in ORIGINS)
    )


def parents(clause: Clause) -> Iterator[Cut]:
    """As in "Rees was born in Hay, the daughter of a smith"."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if root.lower != "born" or subject is None or root.negator or not (again := mention(subject, clause)):
        return
    for word in words[root.position + 2 : -2]:
        if word.is_verb or word.tag[0] == "W":
            return
        if word.lower in ("son", "daughter", "child", "children") and clause.text_at(word.position + 1) in ("of", "to"):
            commas = [
                one.position for one in words[max(word.position - 7, root.position) : word.position] if one.text == ","
            ]
            rest = words[commas[-1] + 1 :] if commas else []
            rest = rest[1:] if rest and rest[0].lower == "as" else rest
            if rest and rest[0].tag in ("DT", "NN", "JJ", "JJS", "CD"):
                yield Cut("apposition", words[: commas[-1]], [*again, *be(subject, past=True), *rest], word, subject)


def absolutes(clause: Clause) -> Iterator[Cut]:
    """A participle with a subject of its own, at the end: "..., with the hosts winning the last game"."""
    root, words = clause.root, clause.words
    for before in words[root.position : -3] if is_plain(words) and not root.is_modal else ():
        has_with, is_set_off = clause.text_at(before.position + 1) == "with", before.text == ","
        if not (has_with or is_set_off):
            continue
        main, rest = trimmed(words[: before.position + 1]), words[before.position + 1 + has_with :]
        first = next((word for word in rest[1:] if word.is_verb and word.relation != "amod"), None)
        if ends_in_report(main) or first is None or first.tensed:
            continue
        verb = first.head if first.head and first.relation.startswith("aux") else first
        start = first.position - (words[first.position - 1] in verb.below("advmod"))
        named = words[rest[0].position : start]
        subject = next((word for word in named if word.head not in named), None)
        if subject is None or subject.start != rest[0].position or not (subject.is_noun or subject.tag == "CD"):
            continue
        is_own = verb.subject is subject and (has_with or first.tag == "VBG")
        is_own = is_own or (has_with and is_set_off and verb.head is subject and verb.tag == "VBG")
        is_simple = verb.end == len(words) and not any(word.text == "," or word.tag[0] == "W" for word in named)
        if is_own and is_simple and (said := with_tense(verb, words[start:], subject, clause)):
            yield Cut("participle", main, [*named, *said], verb)
