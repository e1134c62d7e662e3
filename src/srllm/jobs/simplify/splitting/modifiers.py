"""Cuts at what is said of a noun: relative clauses, participles, appositions, examples and places."""

import re
from collections.abc import Iterator
from dataclasses import replace

from srllm.jobs.simplify.splitting.adverbials import LONG
from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, bare, supplied, trimmed
from srllm.jobs.simplify.splitting.relatives import relative_pronoun, relative_sentence
from srllm.jobs.simplify.splitting.scope import is_asserted, is_plain, is_specific, stands_without_modifier
from srllm.jobs.simplify.splitting.wording import (
    ORIGINS,
    RESULTS,
    YEAR,
    be,
    is_past,
    is_plural,
    lemma,
    lowered,
    may_be_person,
    mention,
    with_tense,
)
from srllm.structures.english import word_set

_SETTING_OFF = (",", "–", "—", "--")
_PLACES = word_set(
    "town village city commune municipality district county province region suburb hamlet parish borough township "
    "settlement community island river lake mountain park station airport school college university museum church "
    "castle building stadium country state port capital department canton valley"
)
_DATES = word_set(
    "january february march april may june july august september october november december monday tuesday wednesday "
    "thursday friday saturday sunday"
)
_PARTICIPLE_ASIDE = re.compile(r" \(((?:also |formerly |better )?(?:born|died|known as|called|founded) [^();]++)\)")


def modifiers(clause: Clause) -> Iterator[Cut]:
    """Relative clauses, participles and appositions."""
    for word in clause.words:
        if word.head is None or word.is_quoted or not (phrase := clause.phrase(word)):
            continue
        start, end = phrase[0].position, phrase[-1].position + 1
        is_set_off = clause.text_at(start - 1) in _SETTING_OFF
        rule = _kind(word, phrase, is_set_off)
        if not rule or start <= word.head.position or not is_asserted(word.head, start):
            continue
        if is_set_off and clause.text_at(end) not in (clause.text_at(start - 1), "", ";"):
            if (
                rule == "apposition"
                or word.position < clause.root.position
                or any(one.tensed for one in clause.words[end:])
            ):
                continue
            phrase, end = clause.words[start:], len(clause.words)  # no comma closes it, so the rest is its own
        nouns = _antecedents(word, start - is_set_off, clause)
        if is_set_off:
            yield from _set_off(rule, word, phrase, nouns, clause)
        elif len(clause.words) >= LONG and len(phrase) > 3 and rule != "apposition" and is_plain(clause.words):
            yield from _restrictive(rule, word, phrase, nouns, clause)


def _kind(word: Word, phrase: list[Word], is_set_off: bool) -> str | None:
    if word.is_clause:
        is_loose = is_set_off and word.relation in ("advcl", "ccomp") and phrase[0].lower in ("which", "who")
        return "relative clause" if word.relation == "relcl" or is_loose else None
    if word.relation == "acl" or (word.relation == "amod" and word.tag in ("JJ", "VBN")):
        return None if word.subject else "participle"
    is_loose = word.relation == "npadvmod" and is_set_off and phrase[0].lower in ("a", "an")
    return "apposition" if word.relation == "appos" or is_loose else None


def _antecedents(modifier: Word, start: int, clause: Clause) -> list[Word]:
    """The nouns whose phrase ends where the modifier starts, the nearest first."""
    nouns = []
    for word in clause.words[start - 1].lineage():
        if word.is_verb and word.relation not in ("acl", "prep"):
            break
        is_noun = word.is_noun or (word is modifier.head and not word.is_verb and word.lower in ("one", "he", "she"))
        is_part = word.relation in ("compound", "nummod") or word.lower in _DATES or _is_region(word, clause)
        if word.position < start and is_noun and not is_part:
            nouns.append(word)
    return nouns


def _is_region(word: Word, clause: Clause) -> bool:
    """As Wales is in "Hay, Wales"."""
    is_after_name = word.relation == "appos" and word.head is not None and word.head.is_name
    return is_after_name and word.is_name and clause.text_at(word.start - 1) == "," and not word.child("det")


def _set_off(rule: str, modifier: Word, phrase: list[Word], nouns: list[Word], clause: Clause) -> Iterator[Cut]:
    """Where it is unclear which noun is meant, "this" leaves that as open as it was."""
    main = clause.without(phrase[0].position, phrase[-1].position + 1)
    readings = {noun: said for noun in nouns if (said := _said_of(noun, rule, modifier, phrase, clause))}
    likely = _likely(list(readings), nouns, modifier, phrase, clause)
    vague = _said_of_this(rule, modifier, phrase, nouns, clause) if phrase[-1] is clause.words[-1] else None
    is_result = rule == "relative clause" and lemma(modifier) in RESULTS and not modifier.child("auxpass")
    if vague and (is_result or (len(readings) != 1 and likely is not clause.root.child("attr")) or likely is None):
        likely = None
    for noun in sorted(readings, key=lambda noun: noun is not likely) if not (vague and is_result) else ():
        yield Cut(rule, *_ordered(main, readings[noun], noun, clause), modifier, noun, needs_graph=noun is not likely)
    if vague and likely is None:
        yield Cut(rule, main, vague, modifier)


def _likely(fitting: list[Word], nouns: list[Word], modifier: Word, phrase: list[Word], clause: Clause) -> Word | None:
    kind = clause.root.child("attr")
    if phrase[0].lower in ("who", "whom", "whose") or (modifier.is_noun and may_be_person(modifier)):
        names = [noun for noun in fitting if noun.is_name and not _is_setting(noun, nouns)]
        if names and modifier.head not in names and not (modifier.head and modifier.head.relation.startswith("nsubj")):
            return names[0]
    elif kind in fitting and not modifier.is_clause and not modifier.is_noun and modifier.lower != "born":
        return kind
    return modifier.head if modifier.head in fitting else fitting[0] if fitting == nouns[:1] != [] else None


def _is_setting(noun: Word, nouns: list[Word]) -> bool:
    """As Hay is in "a poet from Hay"."""
    return (
        noun is not nouns[-1] and noun.head is not None and noun.head.lower in ("in", "at", "from", "of", "on", "for")
    )


def _restrictive(rule: str, modifier: Word, phrase: list[Word], nouns: list[Word], clause: Clause) -> Iterator[Cut]:
    """Without commas, a modifier is cut only from a noun that needs no picking out, as in "is a town that ..."."""
    root, start, end = clause.root, phrase[0].position, phrase[-1].position + 1
    for noun in sorted(nouns, key=lambda noun: noun is not modifier.head):
        is_last = end == len(clause.words) and noun.position > root.position
        is_subject = (
            noun is root.subject and is_past(root) and noun.tag == "NN" and clause.text_at(noun.start) in ("a", "the")
        )
        if not (is_last or is_subject) or not stands_without_modifier(noun):
            continue
        # In "had the book printed", the participle is no modifier.
        is_caused = (
            rule == "participle"
            and noun.head is not None
            and (lemma(noun.head) in ("have", "get", "see", "find", "keep", "leave") or noun.head.lower == "with")
        )
        if not is_caused and (said := _said_of(noun, rule, modifier, phrase, clause)):
            is_new = noun.is_name or is_plural(noun) or clause.text_at(noun.start) in ("a", "an", "another")
            is_sure = noun is modifier.head and not is_subject and (is_new or len(nouns) == 1)
            yield Cut(rule, clause.without(start, end), said, modifier, noun, needs_graph=not is_sure)


def _ordered(main: list[Word], said: list[Word], noun: Word, clause: Clause) -> tuple[list[Word], list[Word]]:
    """What is said of a name that opens the sentence comes first, as it did in the source."""
    again = mention(noun, clause)
    if noun is clause.root.subject and noun.start == 0 and noun.is_name and again and said[0].repeats is not None:
        rest = trimmed([word for word in main if word.position >= noun.end])
        named = trimmed([word for word in main if word.position < noun.end])
        if named[-1].position < noun.position + len(again) and said[len(again)].text not in ("'s", "'"):
            return [*named, *said[len(again) :]], [*again, *rest]
    return main, said


def _said_of(noun: Word, rule: str, modifier: Word, phrase: list[Word], clause: Clause) -> list[Word] | None:
    """A modifier as a sentence about that noun. None if the two do not agree."""
    topic = _topic(noun, clause)
    if not is_specific(noun) or (noun.child("conj") and not (modifier.subject and is_plural(modifier.subject))):
        return None
    if not (again := mention(topic, clause, pointing=topic is noun and noun is not clause.root.subject)):
        return None
    if rule == "apposition":
        return _apposition(noun, modifier, phrase, again, clause)
    if rule == "relative clause":
        return relative_sentence(noun, modifier, phrase, again)
    said = with_tense(modifier, phrase, topic, clause)
    return said and [*again, *said]


def _topic(noun: Word, clause: Clause) -> Word:
    """In "Hay is a town that ...", what is said of the town is said of Hay."""
    subject = clause.root.subject
    if noun is not clause.root.child("attr") or subject is None or subject.relation != "nsubj":
        return noun
    is_same = is_plural(subject) == is_plural(noun) and (subject.is_name or not noun.is_name)
    return subject if is_same and (subject.is_noun or subject.tag in ("PRP", "DT")) else noun


def _said_of_this(
    rule: str, modifier: Word, phrase: list[Word], nouns: list[Word], clause: Clause
) -> list[Word] | None:
    if rule == "relative clause" and phrase[0].lower == "which" and phrase[0] is modifier.subject:
        is_many = is_plural(phrase[0]) or (bool(nouns) and all(map(is_plural, nouns)) and not _is_singular(modifier))
        return [*supplied("these" if is_many else "this"), *phrase[1:]]
    if (
        rule == "relative clause"
        and (pronoun := relative_pronoun(modifier, phrase))
        and pronoun.lower in ("where", "when")
    ):
        return relative_sentence(pronoun, modifier, phrase, [])
    is_thing = modifier.tag == "NN" and not may_be_person(modifier) and not _is_listed(modifier, clause)
    if rule == "apposition" and is_thing and phrase[0].lower in ("a", "an", "the") and len(phrase) > 3:
        return [*supplied("this was" if _is_told_as_past(modifier, clause) else "this is"), *phrase]
    return None


def _is_singular(verb: Word) -> bool:
    return lemma(verb) in RESULTS or (
        verb.tensed is not None and (verb.tensed.tag == "VBZ" or verb.tensed.lower == "was")
    )


def _apposition(noun: Word, other: Word, phrase: list[Word], again: list[Word], clause: Clause) -> list[Word] | None:
    """One of the two is a name and the other describes it, or the second has an article. Else it may be a list."""
    if _is_listed(other, clause) or noun.relation == "conj" or not (other.is_noun or other.lower == "one"):
        return None
    copula = be(noun, past=_is_told_as_past(other, clause))
    has_article = phrase[0].lower in ("a", "an", "the", "one") or other.child("poss") is not None
    if other.is_name and not (has_article and noun.is_name):
        # "Her brother, Huw, ..." names him. "The town, Wales, ..." would not.
        is_role = not noun.is_name and not is_plural(noun) and not other.child("conj") and noun.head is not None
        is_definite = noun.child("poss") or clause.text_at(noun.start) == "the"
        is_next = noun.position == phrase[0].position - 2 and noun is other.head
        owner = lowered(bare(clause.words[noun.start : noun.position + 1]))
        return [*owner, *copula, *phrase] if is_role and is_definite and is_next and len(owner) > 2 else None
    if is_plural(noun) != (other.tag in ("NNS", "NNPS")) or (may_be_person(other) and not may_be_person(noun)):
        return None
    is_title = noun.is_name and may_be_person(other) and clause.text_at(other.position + 1) in ("of", "for", "at")
    is_described = has_article and (noun.is_name or noun is clause.root.subject) and len(phrase) > 2
    return [*again, *copula, *phrase] if is_title or is_described else None


def _is_told_as_past(description: Word, clause: Clause) -> bool:
    """A town is still a town, whatever happened there."""
    return is_past(clause.root) and description.lower not in _PLACES


def _is_listed(other: Word, clause: Clause) -> bool:
    """Whether what looks like an apposition may be the second member of a list."""
    noun, later = other.head, clause.words[other.position : other.end + 2]
    if noun is None or noun.is_verb:
        return False
    has_members = any(
        word.tag == "DT"
        and clause.text_at(word.position - 1) in (",", "and", "or")
        and word.head is not None
        and word.head.relation in ("conj", "appos")
        for word in later
    )
    is_continued = clause.text_at(other.end + 1) in ("and", "or") and not noun.relation.startswith("nsubj")
    is_inside = noun.relation == "appos" and clause.text_at(noun.start - 1) == ","
    return bool(
        noun.below("conj", "cc")
        or (sum(clause.text_at(one.start - 1) == "," for one in noun.below("appos")) > 1 and not noun.is_name)
        or has_members
        or is_continued
        or is_inside
    )


def examples(clause: Clause) -> Iterator[Cut]:
    """At the end of a sentence, after "including", "such as" or a colon."""
    words, root = clause.words, clause.root
    for word in words[root.position + 2 : -2] if is_plain(words) and not root.negator else ():
        is_such = word.lower == "as" and clause.text_at(word.position - 1) == "such"
        if not (is_such or word.lower in ("including", ":", "namely")) or word.is_quoted:
            continue
        main, rest = trimmed(words[: word.position - is_such]), trimmed(words[word.position + 1 :])
        nouns = _antecedents(word, len(main), clause)
        is_list = word.lower in (":", "namely")
        first = next((one for one in rest if one.head not in rest), None)
        if not nouns or not first or not first.is_noun or not is_asserted(nouns[0], word.position):
            continue
        is_many = any(map(is_plural, nouns))
        is_bare = main[-1].position + 1 == word.position - is_such and not is_list and len(words) < LONG
        if is_bare or (not is_many and word.lower != "including") or (not is_list and word.end < len(words)):
            continue
        verbs = ("were", "are", "are") if is_list else ("included", "include", "includes")
        opening = f"{'these' if is_many else 'this'} {verbs[0 if is_past(root) else 1 if is_many else 2]}"
        yield Cut("examples", main, [*supplied(opening), *rest], first)


def places(clause: Clause) -> Iterator[Cut]:
    """Where a place is: "Hay is a town in the south of Powys"."""
    root, subject, kind = clause.root, clause.root.subject, clause.root.child("attr")
    if kind is None or subject is None or _topic(kind, clause) is kind or root.negator or not is_plain(clause.words):
        return
    noun = kind.child("conj") or kind
    place = clause.words[noun.position + 1 :]
    if len(place) < 5 or place[0].lower not in ("in", "on", "near") or noun.lower not in _PLACES:
        return
    is_only_place = not any(word.is_verb or YEAR.fullmatch(word.text) for word in place)
    if is_only_place and clause.text_at(kind.start) in ("a", "an") and (again := mention(subject, clause)):
        said = [*again, *be(subject, past=is_past(root)), *place]
        yield Cut("place", clause.words[: noun.position + 1], said, place[0].child("pobj") or place[0], subject)


def brackets(clause: Clause) -> Iterator[Cut]:
    """A participle in brackets after the subject: "Ida Rees (born 1950) is a poet"."""
    subject = clause.root.subject
    if subject is None or subject.at is None or not (found := _PARTICIPLE_ASIDE.fullmatch(subject.aside)):
        return
    if again := mention(subject, clause):
        told = supplied(found[1])
        told[0].at = subject.at + len(subject.text) + found.start(1)
        past = is_past(clause.root) or bool(ORIGINS & {word.lower for word in told[:2]})
        main = [replace(word, aside="") if word is subject else word for word in clause.words]
        copula = [] if told[0].lower == "died" else be(subject, past=past)
        yield Cut("brackets", main, [*again, *copula, *told], told[0], subject)
