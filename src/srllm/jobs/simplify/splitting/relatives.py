"""A relative clause as a sentence, with its noun in the place of its pronoun."""

from srllm.jobs.simplify.splitting.clauses import Word, supplied, trimmed
from srllm.jobs.simplify.splitting.nouns import KIN, may_be_person
from srllm.jobs.simplify.splitting.wording import is_plural, lemma

_POSSESSIVES = {"it": "its", "he": "his", "she": "her", "they": "their"}
_CREDITS = ("written", "directed", "composed", "painted", "played", "sung")
_SETTINGS = {"where": "there ,", "when": "at that time ,", "whereupon": "then", "whereby": "in this way ,"}


def relative_pronoun(verb: Word, phrase: list[Word]) -> Word | None:
    opening = (word for word in phrase[:5] if word.position < verb.position)
    return next((word for word in opening if word.tag[0] == "W" or word.lower == "that"), None)


def relative_sentence(noun: Word, verb: Word, phrase: list[Word], again: list[Word]) -> list[Word] | None:
    """``again`` are the words for the noun. None if the pronoun cannot stand for it, or its place is not known."""
    if (pronoun := relative_pronoun(verb, phrase)) is None:
        return None
    at = phrase.index(pronoun)
    before, rest = phrase[:at], phrase[at + 1 :]
    # A comma after the pronoun stays only as one of a pair: "who, in 1990, left".
    rest = trimmed(rest) if pronoun.lower in _SETTINGS or sum(word.text == "," for word in rest) < 2 else rest
    if pronoun.lower in _SETTINGS:
        is_doubled = pronoun.lower == "where" and rest[0].lower == "there"
        return None if before else [*supplied("in that place ," if is_doubled else _SETTINGS[pronoun.lower]), *rest]
    if pronoun.lower == "whose":
        return _with_owner(noun, again, rest) if not before and pronoun.head is verb.subject else None
    is_for_people = pronoun.lower in ("who", "whom")
    is_someone = may_be_person(noun) or (noun.relation == "attr" and verb.head is noun)
    if is_for_people and not (is_someone or is_plural(noun) or noun.tag == "PRP"):
        return None
    if is_for_people and noun.is_name and noun.child("det") and noun.head and noun.head.lower == "of":
        return None  # "the president of the United States, who ..."
    if not is_for_people and pronoun.lower != "that" and (pronoun.lower != "which" or noun.lower in KIN):
        return None
    if not is_for_people and is_credited(noun):
        return None
    if pronoun is verb.subject and not before:
        is_marked = verb.tensed and (verb.tensed.tag in ("VBZ", "VBP") or verb.tensed.lower in ("was", "were"))
        return None if is_marked and is_plural(pronoun) != is_plural(noun) else [*again, *rest]
    if pronoun.lower == "whom" and before and before[-1].lower == "of" and not is_plural(noun):
        return None
    if again[0].tag == "PRP" or again[0].lower == "they":
        return None
    return _after_preposition(verb, before, again, rest) if before else _as_object(pronoun, verb, again, rest)


def is_credited(noun: Word) -> bool:
    """In "a film starring Ida Rees", the name is a person's."""
    link = noun.head
    if link is None or not noun.is_name:
        return False
    return link.lower == "starring" or (
        link.relation == "agent" and link.head is not None and link.head.lower in _CREDITS
    )


def _with_owner(noun: Word, again: list[Word], rest: list[Word]) -> list[Word] | None:
    if owner := _POSSESSIVES.get(again[-1].lower):
        return [*supplied(owner), *rest]
    mark = "'" if is_plural(noun) and again[-1].lower.endswith("s") else "'s"
    return [*again, *supplied(mark), *rest] if again[-1].is_noun else None


def _after_preposition(verb: Word, before: list[Word], again: list[Word], rest: list[Word]) -> list[Word] | None:
    """As in "in which she lived", and "two of which sank"."""
    if verb.subject in before and before[-1].lower == "of":
        return [*before, *again, *rest]
    if len(before) > 1 or verb.subject is None or verb.subject not in rest or verb.subject.position > verb.position:
        return None
    if before[0].lower in ("after", "during"):
        return [*before, *supplied("this ," if before[0].lower == "after" else "this time ,"), *rest]
    if before[0].lower in ("in", "at", "under", "through") and verb.below("dobj", "attr", "acomp", "prep", "xcomp"):
        return [*before, *again, *supplied(","), *rest]
    is_simple = not any(word.is_verb for word in rest[rest.index(verb) + 1 :])
    return [*rest, *before, *again] if is_simple and before[0].tag in ("IN", "TO") and before[0].lower != "of" else None


def _as_object(pronoun: Word, verb: Word, again: list[Word], rest: list[Word]) -> list[Word] | None:
    is_stranded = any(not word.children for word in verb.below("prep"))
    if verb.below("dobj") != [pronoun] or verb.below("xcomp", "ccomp", "conj") or is_stranded:
        return None
    if lemma(verb) == "do":
        return None  # "which she did" stands for a deed
    at = rest.index(verb) + 1
    return [*rest[:at], *again, *rest[at:]]
