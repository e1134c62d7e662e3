"""Cuts at what stands between a subject and its verb, after a comma. The parser often loses the verb over it."""

from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import FINITE, Clause, Cut, Word, supplied, trimmed
from srllm.jobs.simplify.splitting.nouns import is_person, is_place
from srllm.jobs.simplify.splitting.scope import is_plain, is_specific
from srllm.jobs.simplify.splitting.wording import ORIGINS, STATES, be, is_plural, lowered, mention, repeated

_NOMINAL = ("DT", "JJ", "NN", "CD", "PO", "PR", "HY")
_PLACING = ("in", "near", "at", "off", "outside", "from")
_SHORT = 4


def interruptions(clause: Clause) -> Iterator[Cut]:
    """As in "The barn owl, also called the screech owl, hunts by ear" and "A young poet, Ida Rees, won"."""
    words = clause.words
    named = words[: next((word.position for word in words if word.text == ","), 0)]
    noun = next((word for word in named if word.head not in named), None)
    if noun is None or not all(word.tag[:2] in _NOMINAL or word.lower == "of" for word in named):
        return
    is_subject = noun.is_name or (noun.is_noun and noun.relation != "npadvmod" and is_specific(noun))
    if not (is_subject and is_plain(words)) or not (verb := _main_verb(len(named), clause)):
        return
    start = verb.position - (words[verb.position - 1].tag == "RB")
    told, rest, past = trimmed(words[len(named) : start]), words[start:], verb.tag == "VBD"
    if not told or told[0].is_quoted:
        return
    is_determined = named[0].tag in ("DT", "PRP$") or noun.child("poss") is not None
    if is_determined and not noun.is_name and all(word.is_name for word in told):
        is_worth_it = named[0].lower in ("a", "an") or (len(named) > 2 and not is_place(noun))
        if is_worth_it and not is_plural(noun) and verb.tag != "VBP":
            first = [*told, *be(None, past=past), *lowered(named)]
            yield Cut("apposition", first, [*repeated(told, told[-1]), *rest], noun, noun)
    elif said := _said(told, noun, past=past, is_closed=words[start - 1].text == ","):
        is_definite = all(word.is_name or word.lower in ("the", "of") for word in named)
        is_definite = is_definite or (named[0].lower == "the" and len(named) <= _SHORT)
        if again := repeated(named, noun) if is_definite else None if noun.child("conj") else mention(noun, clause):
            predicate = next((word for word in told if word.is_verb), told[-1])
            yield Cut("apposition", [*named, *said], [*again, *rest], predicate, noun)


def _main_verb(comma: int, clause: Clause) -> Word | None:
    """The first tensed verb after a second comma, or else the root, if no other clause comes before it."""
    words = clause.words
    is_relative = clause.text_at(comma + 1) in ("who", "which")
    for word in words[comma + 2 :]:
        before = word.position - 1 - (words[word.position - 1].tag == "RB")
        is_tensed = word.tag in FINITE and word.lower not in STATES
        is_after_comma = clause.text_at(before) == "," and before > comma
        if is_tensed and (is_after_comma or (word is clause.root.tensed and not is_relative)):
            return word
        if word.tag[0] in "W:" or (is_tensed and not is_relative and word.lower not in ORIGINS):
            return None
    return None


def _said(told: list[Word], noun: Word, *, past: bool, is_closed: bool) -> list[Word] | None:
    """The interruption as a predicate of the subject. ``is_closed`` says whether a comma ends it."""
    first = next((word for word in told if word.tag != "RB"), told[0])
    if told[0].lower == "or":
        is_alias = is_closed and len(told) <= _SHORT + 1 and told[-1].is_noun
        return [*be(noun, past=False), *supplied("also called"), *told[1:]] if is_alias else None
    if len(told) < 3:
        return None
    if told[0].lower in ("who", "which"):
        return told[1:] if is_closed and told[1].tag[:2] in ("VB", "RB", "MD") else None
    if any(word.text == "," and not told[at - 1].is_name for at, word in enumerate(told)):
        return None
    is_placed = told[0].lower in _PLACING and told[-1].is_name and told[1].tag != "PRP$"
    is_participle = first.is_verb and first.lower in STATES | ORIGINS
    is_described = first.lower in ("a", "an") or (first.lower == "the" and not told[-1].is_name)
    is_described = is_described or any(is_person(word) and word.head not in told for word in told)
    is_described = is_described and noun.is_name and not is_plural(noun)
    is_over = past or first.lower in ORIGINS - STATES or told[0].lower in ORIGINS
    is_said = is_participle or is_described or (is_placed and (noun.is_name or is_place(noun)))
    return [*be(noun, past=is_over), *told] if is_said else None
