"""Cuts after which the main verb is said again, since it has two long phrases, infinitives or clauses."""

from collections.abc import Iterator

from srllm.jobs.simplify.splitting.circumstances import ends_in_date
from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, bare, length, supplied, trimmed
from srllm.jobs.simplify.splitting.nouns import is_calling
from srllm.jobs.simplify.splitting.scope import is_plain, is_ranked, is_specific, is_wished
from srllm.jobs.simplify.splitting.wording import is_past, is_plural, lemma, mention
from srllm.structures.english import word_set

_FOLLOWING = ("prep", "acl", "relcl")
_COPULAS = ("is", "are", "was", "were")
#: What follows these is meant together: "mixes the flour and the water".
_COLLECTIVE = word_set(
    "between among with combine combines combined connect connects connected link links linked mix mixes mixed "
    "compare compares compared separate separates separated join joins joined merge merges merged unite unites united "
    "consist consists consisted composed comprise comprises comprised divided made both only"
)
#: Each phrase after these tells a fact of its own, which stays true without the others.
_HAPPENINGS = word_set(
    "born died built founded established created written released published produced directed developed designed "
    "formed recorded invented discovered introduced launched opened constructed completed filmed held buried "
    "broadcast aired premiered issued signed commissioned incorporated"
)
#: In words. A shorter sentence or phrase is not worth saying the verb twice.
_SHORTEST_SENTENCE, _SHORTEST_PHRASE = 15, 5


def _subject_again(clause: Clause) -> list[Word] | None:
    root, subject = clause.root, clause.root.subject
    if subject is None or subject.relation not in ("nsubj", "nsubjpass") or not is_specific(subject):
        return None
    return None if subject.is_supplied or root.negator or not is_plain(clause.words) else mention(subject, clause)


def _verb_with_also(end: int, clause: Clause) -> list[Word] | None:
    """The words from the subject to that place, if they are the main verb's alone."""
    root, subject = clause.root, clause.root.subject
    verb = [word for word in clause.words[subject.end if subject else 0 : end] if word.lower not in ("also", ",")]
    if not (len(verb) <= 4 and root in verb and all(word.head in (root, None) for word in verb)):
        return None
    at = int(bool(root.auxiliaries) or root.lower in _COPULAS)
    is_together = any(word.lower in _COLLECTIVE for word in verb)
    return None if is_together else [*bare(verb[:at]), *supplied("also"), *bare(verb[at:])]


def phrases(clause: Clause) -> Iterator[Cut]:
    """Two long phrases after one verb: "has a campus in Hay and a farm near Usk"."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if subject is None or not (again := _subject_again(clause)):
        return
    prepositions = [word for word in root.below("prep", "agent") if word.position == root.position + 1]
    objects = [one for word in prepositions for one in word.below("pobj")]
    for first in [*root.below("attr", "dobj", "acomp"), *prepositions, *objects]:
        joined = root if first.relation == "attr" and not first.child("conj") else first
        link, other = joined.child("cc"), joined.child("conj")
        if link is None or other is None or first.position < root.position or not _are_parallel(first, other, clause):
            continue
        is_too = [word.lower for word in words[link.position - 2 : link.position + 1]] == ["as", "well", "as"]
        if not (is_too or link.lower == "and") or is_wished(first) or clause.text_at(first.start) == "both":
            continue
        if root.lower in _COPULAS and first.relation == "attr" and is_plural(subject):
            continue
        if verb := _verb_with_also(first.start, clause):
            rest = words[link.position + 1 :]
            said = [*again, *verb, *rest[rest[0].lower == "also" :]]
            yield Cut("complement", trimmed(words[: link.position - 2 * is_too]), said, other, subject)


def lists(clause: Clause) -> Iterator[Cut]:
    """Six things or more after one verb are told in two halves."""
    root, words = clause.root, clause.words
    if length(words) < _SHORTEST_SENTENCE or lemma(root) == "be" or not (again := _subject_again(clause)):
        return
    link = next((word for word in root.below("prep", "agent") if word.position == root.position + 1), None)
    first = link.child("pobj") if link else root.child("dobj")
    if first is None or not first.child("conj") or not (verb := _verb_with_also(first.start, clause)):
        return
    listed = words[first.start :]
    commas = [word.position for word in listed if word.text == "," and clause.text_at(word.position + 1) != "and"]
    last = [word for word in listed if word.tag == "CC" and word.position > max(commas, default=0)]
    if len(commas) < 4 or [word.lower for word in last] != ["and"]:
        return
    # A preposition, a verb or a colon may open another list, and a name after a comma may be a town's country.
    if any((word.tag[:2] in ("IN", "TO", ":", "WD", "WP") and word.lower != "of") or word.tensed for word in listed):
        return
    joint, cut = commas[len(commas) // 2 - 1], commas[len(commas) // 2]
    if not any(word.tag == "CC" or word.lower == "of" for word in words[first.start : cut]):
        main = [*words[:joint], *supplied("and"), *words[joint + 1 : cut]]
        yield Cut("complement", main, [*again, *verb, *words[cut + 1 :]], words[-1], root.subject)


def clauses(clause: Clause) -> Iterator[Cut]:
    """Two things that are said or aimed at: "said that ... and that ...", "is used to ... and to ..."."""
    root, words, opener = clause.root, clause.words, clause.text_at(clause.root.position + 1)
    if opener not in ("that", "to") or length(words) < _SHORTEST_SENTENCE or not (again := _subject_again(clause)):
        return
    first, verb = root.child("ccomp" if opener == "that" else "xcomp"), _verb_with_also(root.position + 1, clause)
    for link in words[root.position + 5 : -_SHORTEST_PHRASE] if first and verb else ():
        if link.tag[0] == "W" or (link.lower == opener and link.tag == "TO" and opener == "to"):
            return  # what follows may be joined to this one
        if link.lower == "and" and clause.text_at(link.position + 1) == opener and not link.is_quoted:
            rest = words[link.position + 1 :]
            if rest[0].head and rest[0].head.is_verb and rest[0].relation in ("mark", "aux"):
                said = [*again, *(verb or ()), *rest]
                yield Cut("complement", trimmed(words[: link.position]), said, rest[0].head, root.subject)
            return


def second_facts(clause: Clause) -> Iterator[Cut]:
    """After a date: "was released in May 1990 as the first single from their album"."""
    root, words = clause.root, clause.words
    is_happening = root.lower in _HAPPENINGS and is_past(root) and not root.below("dobj", "cc", "xcomp", "advmod")
    if not is_happening or length(words) < _SHORTEST_SENTENCE or not (again := _subject_again(clause)):
        return
    for link in words[root.position + 1 :]:
        before, rest = trimmed(words[: link.position]), words[link.position :]
        if link.is_verb or link.tag[0] == "W" or link.tag == "CC" or is_ranked(link):
            return
        if link.lower in ("by", "as", "in", "at") and (other := link.child("pobj")) and ends_in_date(before):
            if length(rest) >= _SHORTEST_PHRASE and not any(word.tensed for word in rest):
                said = [*again, *bare([*root.auxiliaries, root]), *rest]
                yield Cut("complement", before, said, other, root.subject)
            return


def _are_parallel(first: Word, other: Word, clause: Clause) -> bool:
    """Whether each is a whole phrase of its own, the second runs to the end, and nothing else could be its partner."""
    own, between = clause.phrase(other), trimmed(clause.words[first.position + 1 : other.start - 1])
    if len(own) < 4 or other.end < len(clause.words) or other.child("conj") or any(w.text == "," for w in between):
        return False
    if first.tag in ("IN", "TO"):
        return other.tag == first.tag and len(between) > 2 * (clause.text_at(other.start - 2) == "well")
    opening = clause.words[first.start]
    if clause.text_at(other.start - 2) == "well":  # "as well as" seldom joins anything smaller
        return other.is_noun
    is_alike = own[0].tag == opening.tag and own[0].tag in ("DT", "CD", "PRP$", "JJ")
    is_alike = other.is_noun and (is_alike or (first.relation == "attr" and own[0].lower in ("a", "an")))
    # In "a founder and a director of the firm", the last phrase goes with both.
    is_closed = is_calling(first) or bool(first.below(*_FOLLOWING)) or not other.below(*_FOLLOWING)
    is_rivalled = any(word.lower == own[0].lower or word.is_verb for word in between) or (
        between and own[0].lower == "the" and (not other.child("prep") or between[0].lower == "of")
    )
    return is_alike and is_closed and not is_rivalled
