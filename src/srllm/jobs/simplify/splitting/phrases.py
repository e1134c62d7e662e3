"""Cuts at phrases that have no verb. Brackets aside, they are made only in a sentence that is still long."""

import re
from collections.abc import Iterator
from dataclasses import replace

from srllm.jobs.simplify.splitting.clauses import LONG, Clause, Cut, Word, supplied, trimmed, written
from srllm.jobs.simplify.splitting.scope import ends_in_report, is_event, is_plain, is_specific
from srllm.jobs.simplify.splitting.wording import (
    DATES,
    ORIGINS,
    PLACES,
    YEAR,
    be,
    is_past,
    is_plural,
    lemma,
    lowered,
    may_be_person,
    mention,
    topic_of,
)
from srllm.structures.english import word_set

#: Phrases that open so can follow "This is" or "This was".
_REASONS = (
    "because of ",
    "due to ",
    "despite ",
    "in spite of ",
    "in order to ",
    "as a result of ",
    "in response to ",
    "in addition to ",
    "in honor of ",
    "in honour of ",
    "thanks to ",
)
_OCCASIONS = ("during ", "after ", "before ", "prior to ", "shortly ", "following ", "as part of ", "at the age ")
#: Where and when is all that these tell, so it cannot be taken from them.
_NEED_A_SETTING = word_set("live hold locate situate bear occur happen take begin start end appear arrive stay remain")
_TAKE_AFTER = word_set("name designate rename call model pattern style")
_TAKE_INFINITIVES = word_set(
    "be have use design ask choose select appoint elect hire send force order invite take go come"
)
_SETTINGS = ("in", "on", "at", "near")
_PARTICIPLE_ASIDE = re.compile(r" \(((?:also |formerly |better )?(?:born|died|known as|called|founded) [^();]++)\)")
_LIFE_ASIDE = re.compile(r" \(([\w ,]*?\d{4}) ?[-–—]+ ?([\w ,]*?\d{4})\)")


def circumstances(clause: Clause) -> Iterator[Cut]:
    """A phrase at either end that gives a reason, an aim, a means or an occasion."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if (
        len(words) < LONG
        or subject is None
        or subject.is_supplied
        or root.negator
        or not is_plain(words)
        or not is_specific(subject)
    ):
        return
    # The parser often hangs a last phrase on the noun before it, where a reason or a date is the verb's.
    strays = [
        word
        for word in words[root.position :]
        if word.relation in ("prep", "amod")
        and word.head is not root
        and not any(one.is_verb for one in list(word.lineage())[1:-1])
    ]
    for top in [*root.below("prep", "advcl")[::-1], *strays]:
        phrase, main = clause.phrase(top), clause.without(top.start, top.end)
        # A pronoun must not come a sentence before its name.
        is_first = (
            top.start == 0
            and (top.end == subject.start or "," in (clause.text_at(top.end), clause.text_at(top.end - 1)))
            and (subject.tag != "PRP" or not any(one.is_name and one.lower not in DATES for one in phrase))
        )
        is_last = top.end == len(words) and not any(one.is_clause for one in words[root.position + 1 : top.start])
        if len(main) < 6 or not (is_first or is_last) or top.tensed or main[-1] is root or ends_in_report(main):
            continue
        if (
            main[0].lower not in ("and", "or")
            and top.child("conj") is None
            and (opening := _opening(top, phrase, clause))
        ):
            yield Cut("phrase", main, [*opening, *lowered(phrase)], top.child("pobj", "pcomp") or top)


def _opening(top: Word, phrase: list[Word], clause: Clause) -> list[Word] | None:
    """The words that make a sentence of the phrase."""
    root, subject, text = clause.root, clause.root.subject, written(phrase).lower()
    this = supplied("this was" if is_past(root) else "this is")
    is_done = (
        is_event(root) and not root.child("ccomp") and all(one.lower != "had" for one in (root, *root.auxiliaries))
    )
    is_done = is_done and (lemma(root) == "become" or not root.below("attr", "acomp"))
    if _is_date(top, phrase):
        is_needed = lemma(root) in _NEED_A_SETTING and not root.child("dobj") and len(root.below("prep")) < 2
        is_needed = is_needed or any(YEAR.fullmatch(word.text) for word in clause.without(top.start, top.end))
        return this if is_done and not is_needed and len(clause.words) > LONG + 3 else None
    if len(phrase) < 4 or subject is None:
        return None
    if text.startswith(_REASONS) or (top.head is root and _is_aim(top, text, clause)):
        return this
    is_long_opening = top.start == 0 and len(phrase) > 5 and top.lower in ("in", "at") and "," not in text
    if (
        top.head is root
        and is_done
        and (text.startswith(_OCCASIONS) or is_long_opening)
        and lemma(root) not in _TAKE_AFTER
    ):
        return this
    if (
        top.head is root
        and top.lower == "by"
        and top.child("pcomp")
        and not root.below("auxpass", "aux", "attr", "acomp")
    ):
        verb = "did" if is_past(root) else "do" if is_plural(subject) or subject.lower == "i" else "does"
        return (again := mention(subject, clause)) and [*again, *supplied(f"{verb} this")]
    return None


def _is_aim(top: Word, text: str, clause: Clause) -> bool:
    """An infinitive that the verb or its object needs is none: "was used to cut", "has a right to vote"."""
    root, before = clause.root, clause.words[top.start - 1]
    if top.relation != "advcl" or not text.startswith("to ") or root.is_modal or lemma(root) in _TAKE_INFINITIVES:
        return False
    return top.start == 0 or (
        before is not root and (bool(root.child("auxpass")) or before.is_name or before.text == ",")
    )


def _is_date(top: Word, phrase: list[Word]) -> bool:
    time = top.child("pobj")
    is_time = time is not None and (
        time.lower in DATES or YEAR.fullmatch(time.text.rstrip("s")) or time.lower == "century"
    )
    is_span = top.lower == "between" and top.head is not None and top.head.is_verb
    return bool(is_time) and (top.lower in ("in", "on", "around") or is_span) and phrase[0] is top


def descriptions(clause: Clause) -> Iterator[Cut]:
    """What follows the noun in "Hay is a town in the south of Powys"."""
    root, subject, kind, words = clause.root, clause.root.subject, clause.root.child("attr"), clause.words
    if kind is None or subject is None or topic_of(kind, clause) is kind or root.negator or not is_plain(words):
        return
    noun = kind.child("conj") or kind
    rest = trimmed(words[noun.position + 1 :])
    if (
        len(words) < LONG
        or len(rest) < 4
        or clause.text_at(kind.start) not in ("a", "an")
        or (rest[0].end < len(words) and any(word.is_verb or word.tag == "CC" for word in rest))
    ):
        return
    link, other, again = rest[0], rest[0].child("pobj"), mention(subject, clause)
    if other is None or not again or any(word.is_clause or YEAR.fullmatch(word.text) for word in rest):
        return
    is_named = other.is_name or (any(word.is_name for word in rest) and noun.lower in PLACES)
    is_thing = not may_be_person(noun)
    if link.lower == "with" and is_thing and not other.is_name:
        verb = "had" if is_past(root) else "have" if is_plural(subject) else "has"
        said = [*supplied(verb), *rest[1:]]
    elif is_named and (link.lower == "from" or (is_thing and link.lower in (*_SETTINGS, "by"))):
        said = [*be(subject, past=is_past(root)), *rest]
    else:
        return
    yield Cut("description", words[: noun.position + 1], [*again, *said], other, subject)


def brackets(clause: Clause) -> Iterator[Cut]:
    """A participle or a life's dates after the subject: "Ida Rees (born 1950) is a poet"."""
    subject, kind = clause.root.subject, clause.root.child("attr")
    if subject is None or subject.at is None or not subject.aside or not (again := mention(subject, clause)):
        return
    if found := _PARTICIPLE_ASIDE.fullmatch(subject.aside):
        told = supplied(found[1])
        past = is_past(clause.root) or bool(ORIGINS & {word.lower for word in told[:2]})
        copula = [] if told[0].lower == "died" else be(subject, past=past)
    elif (
        (found := _LIFE_ASIDE.fullmatch(subject.aside))
        and _is_life(found)
        and subject.is_name
        and kind
        and may_be_person(kind)
    ):
        told, copula = supplied(f"{found[1]} to {found[2]}"), supplied("lived from")
    else:
        return
    told[0].at = subject.at + len(subject.text) + found.start(1)
    main = [replace(word, aside="") if word is subject else word for word in clause.words]
    yield Cut("brackets", main, [*again, *copula, *told], told[0], subject)


def _is_life(dates: re.Match[str]) -> bool:
    """Bare years may be those of a reign, so they must lie far apart."""
    is_plain_date = all(word.isdigit() or word in DATES for word in re.findall(r"\w+", dates[0].lower()))
    return is_plain_date and (not dates[1].isdigit() or 40 < int(dates[2][-4:]) - int(dates[1]) < 105)
