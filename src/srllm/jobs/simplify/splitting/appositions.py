"""An apposition as a sentence, in which "is" joins it to its noun."""

import itertools

from srllm.jobs.simplify.splitting.clauses import DATES, Clause, Word, bare, length, supplied, written
from srllm.jobs.simplify.splitting.nouns import PLACES, RELATIONS, WORKS, is_calling, is_place, may_be_person
from srllm.jobs.simplify.splitting.relatives import is_credited
from srllm.jobs.simplify.splitting.wording import MEASURES, be, is_past, is_plural, lowered, mention
from srllm.structures.english import word_set

_LISTING = word_set("including include includes included such ; :")
_BODIES = word_set("company corporation organization organisation agency parliament league charity")


def apposition_sentence(
    noun: Word, other: Word, phrase: list[Word], again: list[Word], clause: Clause
) -> list[Word] | None:
    """One of the two is a name and the other describes it, or the second has an article. Else it may be a list."""
    is_run_on = any(word.text == "," and after.tag == "CC" for word, after in itertools.pairwise(phrase))
    if phrase[-1].lower in ("later", "earlier", "ago") or (is_run_on and written(phrase).count(",") == 1):
        return None
    if any(word.lower == "being" for word in phrase) or (other.child("conj") and not other.is_name and is_plural(noun)):
        return None  # "the name being an old one", and what may be a list
    if _is_listed(other, clause) or noun.relation == "conj" or not (other.is_noun or other.lower == "one"):
        return None
    copula = be(noun, past=_is_told_as_past(other, clause))
    opening = phrase[phrase[0].tag == "RB" and len(phrase) > 1]
    has_article = opening.lower in ("a", "an", "the", "one") or other.child("poss") is not None
    if other.is_name and not (noun.is_name and phrase[0].tag in ("DT", "PRP$", "CD")):
        # "Her brother, Huw, ..." names him. "The town, Wales, ..." would not.
        is_role = noun is clause.root.subject and not (noun.is_name or is_plural(noun) or other.child("conj"))
        is_definite = noun.child("poss") or clause.text_at(noun.start) == "the"
        is_next = noun.position == phrase[0].position - 2 and noun is other.head
        owner = lowered(bare(clause.words[noun.start : noun.position + 1]))
        owner = again if written(again) == written(owner) else owner
        is_worth_it = len(owner) > 2 and len(phrase) > 1
        return [*owner, *copula, *phrase] if is_role and is_definite and is_next and is_worth_it else None
    if is_plural(noun) != (other.tag in ("NNS", "NNPS")) or (may_be_person(other) and not may_be_person(noun)):
        return None
    if is_credited(noun) and not may_be_person(other):
        return None  # "a film written by Ida Rees, an adaptation of her novel"
    is_kind = opening.lower in ("a", "an")
    if other.is_name and not is_kind and clause.text_at(other.position + 1) not in ("of", "for"):
        return None  # another name for it, or the next in a list
    is_counted = any(word.position < noun.position for word in noun.below("nummod"))
    is_somewhere = noun.head is not None and noun.head.lower in ("in", "at", "near")
    is_said_before = any(word.lower == other.lower for word in noun.lineage())
    if is_counted or (is_somewhere and (other.lower in RELATIONS or is_calling(other) or is_said_before)):
        return None  # "was born in Hay, the son of a smith"
    is_title = noun.is_name and may_be_person(other) and clause.text_at(other.position + 1) in ("of", "for", "at")
    is_described = has_article and (noun.is_name or noun is clause.root.subject) and len(phrase) > 1
    return [*again, *copula, *phrase] if is_title or is_described else None


def closing_apposition(other: Word, phrase: list[Word], nouns: list[Word], clause: Clause) -> list[Word] | None:
    """One that ends the sentence, said of "this" or of "this" and the last noun."""
    if other.is_name and _is_named_at_last(other, nouns, clause):
        again = mention(nouns[0], clause, pointing=True)
        return again and [*again, *be(nouns[0], past=is_past(clause.root)), *phrase]
    is_thing = other.lower == "one" or (other.tag == "NN" and not may_be_person(other))
    is_thing = (
        is_thing
        and other.lower not in MEASURES
        and not _is_listed(other, clause)
        and all(word.tag != "VBG" for word in phrase)
    )
    is_thing = is_thing and all(word.lower not in _LISTING for word in clause.words)
    if is_thing and phrase[0].lower in ("a", "an", "the", "one") and len(phrase) > 3:
        return [*supplied("this was" if _is_told_as_past(other, clause) else "this is"), *phrase]
    return None


def _is_named_at_last(name: Word, nouns: list[Word], clause: Clause) -> bool:
    """As in "went to another poet, Ida Rees" and "from their second album, Owls"."""
    if not nouns or nouns[0].is_name or nouns[0].position != name.start - 2 or nouns[0].relation == "conj":
        return False
    noun, opening = nouns[0], clause.words[nouns[0].start]
    is_alike = is_plural(noun) == bool(name.child("conj")) and noun.lower not in PLACES | DATES
    is_described = opening.tag in ("DT", "PRP$", "CD") or bool(noun.child("poss"))
    return is_alike and is_described and name.head is noun and length(clause.words[: noun.position]) > 6


def _is_told_as_past(description: Word, clause: Clause) -> bool:
    """A town is still a town, whatever happened there, and so it is with a firm or a film."""
    is_current = any(word.tag in ("VBZ", "VBP") for word in clause.phrase(description))
    members = [one for word in description.below("prep") for one in word.below("pobj") if description.lower == "one"]
    is_lasting = any(is_place(word) or word.lower in WORKS | _BODIES for word in (description, *members))
    is_former = any(word.lower in ("then", "defunct") for word in clause.phrase(description))
    return is_past(clause.root) and (is_former or not (is_lasting or is_current))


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
