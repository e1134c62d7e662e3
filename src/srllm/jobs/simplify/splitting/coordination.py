"""Cuts between things of equal rank: clauses and verb phrases."""

import itertools
from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import COPULAS, Clause, Cut, Word, bare, supplied, trimmed, written
from srllm.jobs.simplify.splitting.scope import REPORTING, ends_in_report, is_plain, is_specific, tells_aim
from srllm.jobs.simplify.splitting.wording import ORIGINS, STATES, forms, is_past, lowered, mention
from srllm.structures.english import word_set

_CONJUNCTIONS = ("and", "but", "yet", "so")
_LINKING_ADVERBS = ("then", "thus", "therefore", "so", "hence", "rather", "instead")
#: After a passive, "and moved to Oslo" is still active, and "and raised in Oslo" is not.
_SELDOM_PASSIVE = word_set(
    "died lived remained moved returned worked served appeared arrived retired graduated studied played peaked "
    "continued started competed participated stayed emigrated settled lasted debuted starred resigned travelled "
    "traveled entered joined left fought led stood sat spent ended resulted failed succeeded agreed decided tried "
    "refused escaped survived recovered performed toured charted aired premiered collapsed crashed landed sailed "
    "finished acted turned pitched"
)


def at_marks(clause: Clause) -> Iterator[Cut]:
    """At a semicolon, or at a colon or comma after a clause, which spaCy makes a complement of the next one."""
    words, root, subject, first = clause.words, clause.root, clause.root.subject, clause.root.child("ccomp")
    # Only a verb with its own complement is sure not to be telling who said the first clause.
    is_complete = root.lower not in REPORTING and root.below("dobj", "attr", "acomp", "auxpass", "prep", "xcomp")
    is_free = (
        first and first.is_clause and not first.is_quoted and not first.child("mark") and ";" not in written(words)
    )
    gap = range(first.end - 1, subject.start) if first and subject and is_free and is_complete else range(0)
    for mark in words[1:-1]:
        if mark.is_quoted or mark.aside or not (mark.text == ";" or (mark.text in ",:" and mark.position in gap)):
            continue
        before, after = words[: mark.position], words[mark.position + 1 :]
        verb = root if root in after else next((word for word in after if word.is_clause), None)
        is_opened = before[0].is_verb or any(word.tag == "WRB" or word.relation == "mark" for word in before)
        if mark.text == ":" and before[-1].is_name and after[0].is_name:
            continue  # it may stand inside a title
        if mark.text == "," and (is_opened or (verb and first and _may_lack_was(verb, first))):
            continue  # the comma may close "Knowing that ..." or "and when ..."
        if verb and after[0].lower not in ("or", "nor") and is_plain(before) and not ends_in_report(before):
            yield Cut("clause", before, after[after[0].lower == "and" :], verb)


def clauses(clause: Clause) -> Iterator[Cut]:
    """Two clauses, or two verb phrases with one subject."""
    root, words = clause.root, clause.words
    verb = next((word for word in root.below("conj") if word.is_verb and word.position > root.position), None)
    if verb is None or root.child("preconj"):
        return
    link = _link_before(verb, clause)
    listed = link or next(
        (word for word in words[verb.position :] if word.relation == "cc" and word.head is verb), None
    )
    if listed is None or listed.lower not in _CONJUNCTIONS:
        return
    start = link.position if link else verb.start
    before, after = trimmed(words[:start]), trimmed(words[start + bool(link) :])
    if not before or not after:
        return
    # A condition at the end may cover both, unless a "but", or a comma and a new subject, stands between.
    is_apart = listed.lower != "and" or (verb.is_clause and clause.text_at(start - 1) == ",")
    covering = before if is_apart or after[0].lower in ("if", "unless") else words
    if not is_plain(covering) or ends_in_report(before):
        return
    if root.negator and after[0].lower in ("rather", "instead"):
        link = None  # the adverb tells the contrast
    if tells_aim(listed.lower, verb):
        return
    opening = supplied(link.lower if link and link.lower != "and" else "")
    if link and (_joins_names(link, verb, clause) or (verb.is_clause and _has_rival(link, clause))):
        return
    if verb.is_clause and (_may_lack_was(verb, root) or not _has_own_subject(verb) or ":" in written(before)):
        return
    if verb.is_clause:
        yield Cut("clause", before, [*opening, *lowered(after)], verb)
    elif not verb.subject and not _shares_complement(root, before[-1]) and (own := _predicated(clause, verb, after)):
        yield Cut("verb phrase", before, [*opening, *own], verb, root.subject)


def _has_rival(link: Word, clause: Clause) -> bool:
    """In "set records and his times and scores were best", the second clause may start at either "and"."""
    before = clause.words[clause.root.position : link.position]
    other = next((word for word in before[::-1] if word.lower == "and"), None)
    is_near = other is not None and link.position - other.position <= 5 and not clause.words[other.position + 1].is_name
    return is_near and link.lower == "and" and before[-1].text != "," and not before[-1].is_verb


def _has_own_subject(verb: Word) -> bool:
    """The parser takes the "that" of a relative clause for one, and the number in "and at 30 Hz is ..."."""
    subject = verb.subject
    numbers = subject.below("nummod") if subject else []
    return bool(subject and subject.tag != "WDT") and all(
        one.lower != "at" for word in numbers for one in word.children
    )


def _may_lack_was(verb: Word, first: Word) -> bool:
    """As the second does in "The revolt was crushed and the song banned"."""
    is_active = verb.lower in _SELDOM_PASSIVE or verb.below("dobj", "attr", "acomp", "ccomp", "xcomp")
    return first.child("auxpass") is not None and _may_be_participle(verb) and not (verb.auxiliaries or is_active)


def missed_clauses(clause: Clause) -> Iterator[Cut]:
    """At an "and" between two tensed verbs that nothing subordinates. The parser often joins the nouns beside it."""
    words = clause.words
    if clause.root.lower in REPORTING or any(word.lower in ("both", "between", "either") for word in words):
        return
    opened = [word.position for word in words if word.tag[0] == "W" or word.relation == "mark" or word.lower == "that"]
    verbs = [word for word in words if word.is_clause and not word.is_quoted and word.relation != "relcl"]
    for first, second in itertools.pairwise(verbs):
        links = [word for word in words[first.position : second.position] if word.lower in ("and", "but")]
        if len(links) != 1:
            continue
        link, is_free = links[0], not any(at < second.position for at in opened)
        is_free = is_free and not _joins_names(link, second, clause)
        is_free = is_free and not _may_lack_was(second, first)
        if is_free and first.lower not in REPORTING and not link.is_quoted and is_plain(words):
            yield Cut("clause", trimmed(words[: link.position]), words[link.position + (link.lower == "and") :], second)


def _joins_names(link: Word, verb: Word, clause: Clause) -> bool:
    """As in "believes Ida and Huw are rich". Only a singular verb shows that the second name stands alone."""
    is_singular = verb.tensed is not None and (verb.tensed.tag == "VBZ" or verb.tensed.lower == "was")
    return not is_singular and all(clause.words[link.position + step].is_name for step in (-1, 1))


def missed_verbs(clause: Clause) -> Iterator[Cut]:
    """At an "and" before a tensed verb that only the main subject can have, wherever the parser has hung it."""
    root, words = clause.root, clause.words
    if not is_plain(words) or root.lower in REPORTING:
        return
    for link in words[root.position + 1 : -3]:
        if link.tag[0] == "W" or link.relation == "mark" or link.lower in ("that", "both") or link.subject:
            return
        first = words[link.position + 1 + (words[link.position + 1].tag == "RB")]
        verb = first.head if first.head and first.relation in ("aux", "auxpass") else first
        is_passive = first.tag == "VBN" and first.lower in ORIGINS | STATES and root.child("auxpass") is not None
        is_tensed = verb.tensed is first and (first is not verb or first.tag == root.tag or first.tag != "VBP")
        if link.lower not in ("and", "but") or link.is_quoted or not (is_tensed or is_passive) or verb.subject:
            continue
        before = words[: link.position]
        # In "a song written by Rees and recorded by Huw", the verb only looks as if it had a tense.
        is_rivalled = _may_be_participle(first) and any(word.tag == "VBN" for word in before[root.position + 1 :])
        is_joined = before[-1].is_verb or before[-1].tag in ("IN", "TO")
        is_listed = any(word.tag == "VBD" and not word.subject for word in before[root.position + 1 :])
        if not (is_rivalled or is_joined or is_listed) and (
            own := _predicated(clause, verb, words[link.position + 1 :])
        ):
            opening = supplied("but" if link.lower == "but" else "")
            yield Cut("verb phrase", trimmed(before), [*opening, *own], verb, root.subject)


def _link_before(verb: Word, clause: Clause) -> Word | None:
    start = clause.phrase(verb)[0].position
    near = [
        word for word in clause.words[clause.root.position : start + 1] if word.tag == "CC" or word.relation == "cc"
    ]
    return next((word for word in near[::-1] if word.head is clause.root or word.position >= start - 1), None)


def _shares_complement(root: Word, last: Word) -> bool:
    """As in "wrote and sang the song", and "looked for and found it"."""
    later = [verb for second in root.below("conj") for verb in (second, *second.below("conj"))]
    is_bare = last is root and root.lower not in _SELDOM_PASSIVE
    is_completed = any(verb.below("dobj", "prep", "agent", "ccomp", "xcomp") for verb in later)
    return (is_bare and is_completed) or (last.head is root and last.tag in ("IN", "TO"))


def _predicated(clause: Clause, verb: Word, phrase: list[Word]) -> list[Word] | None:
    """A second verb phrase, after the subject and the auxiliaries that it shares with the first."""
    root, subject = clause.root, clause.root.subject
    if subject is None or subject.relation not in ("nsubj", "nsubjpass") or not is_specific(subject):
        return None
    if _may_be_modifier(verb, clause):
        return None
    shared = _shared_auxiliaries(root, verb)
    if shared is None or (shared and (root.negator or verb.negator)) or not (again := mention(subject, clause)):
        return None
    # An opening phrase stays before the subject: "and in 1990 left" gives "In 1990 she left."
    own = (verb.auxiliaries or [verb])[0].position - phrase[0].position
    is_phrase = any(not word.tag.startswith("RB") for word in phrase[:own])
    if is_phrase and phrase[0].is_name:
        return None  # the parser has missed a subject
    at = own if is_phrase else int(phrase[0].lower in _LINKING_ADVERBS)
    return [*phrase[:at], *again, *bare(shared), *phrase[at:]]


def _may_be_modifier(verb: Word, clause: Clause) -> bool:
    """After a present, a lone past may be a participle: "has fields and wooded hills", "is red and painted"."""
    if is_past(clause.root) or verb.auxiliaries or verb.tag != "VBD" or not _may_be_participle(verb):
        return False
    following = clause.words[verb.position + 1 :][:1]
    is_attribute = any(word.tag in ("NN", "NNS", "JJ") for word in following)
    return is_attribute or any(word.relation == "auxpass" and word.head is not clause.root for word in clause.words)


def _shared_auxiliaries(root: Word, verb: Word) -> list[Word] | None:
    """None if it cannot be told which they are."""
    theirs, own = root.auxiliaries, verb.auxiliaries
    first = own[0] if own else verb
    if first.tag in ("VBZ", "MD") or first.lower in COPULAS or (own and verb.tensed):
        return []
    if first.tag in ("VB", "VBP"):
        modals = [word for word in theirs if word.tag == "MD"]
        return modals or ([] if root.tensed and root.tensed.tag == "VBP" else None)
    if first.tag == "VBG":
        return theirs if root.tag == "VBG" else None
    is_active = bool(verb.below("dobj", "attr", "acomp", "ccomp")) or verb.lower in _SELDOM_PASSIVE
    is_passive = verb.child("agent") or (not is_active and (verb.tag == "VBN" or verb.lower in ORIGINS))
    if root.child("auxpass"):
        is_listed = any(word.tag == "VBN" and root.position < word.position < verb.position for word in root.children)
        if is_listed and is_active and _may_be_participle(verb):
            return None  # in "was washed, dried, and weighed on a scale", the parser may see an object
        return [] if is_active and not is_passive else theirs if _may_be_participle(verb) else []
    if root.lower in COPULAS and not is_active and _may_be_participle(verb):
        if verb.lower in STATES | ORIGINS or verb.child("agent") or verb.lower not in forms(verb, "VBD"):
            return [root] if is_past(root) or verb.lower not in ORIGINS else None
        return [] if verb.tag == "VBD" and verb.below("prep", "xcomp", "prt") else None
    if verb.tag == "VBN" and root.tag == "VBN":
        return theirs
    # With no participle before it, "left and embarked" has nothing to be passive with.
    is_alone = root.tag == "VBD" and verb.lower in forms(verb, "VBD") and not _follows_participle(verb)
    return [] if (verb.tag == "VBD" or is_active or is_alone) and not verb.child("agent") else None


def _follows_participle(verb: Word) -> bool:
    waiting = [verb.head] if verb.head else []
    for word in waiting:
        waiting += [child for child in word.children if child.position < verb.position]
    return any(word.tag == "VBN" for word in waiting)


def _may_be_participle(verb: Word) -> bool:
    return verb.tag == "VBN" or verb.lower in forms(verb, "VBN")
