"""Cuts after which the main verb is said again, since it has several long phrases, infinitives or clauses."""

from collections.abc import Iterator

from srllm.jobs.simplify.splitting.adjuncts import text_of
from srllm.jobs.simplify.splitting.clauses import COPULAS, LONG, Clause, Cut, Word, bare, length, supplied, trimmed
from srllm.jobs.simplify.splitting.nouns import is_calling
from srllm.jobs.simplify.splitting.scope import WISHES, is_plain, is_ranked, is_specific, is_wished
from srllm.jobs.simplify.splitting.wording import is_plural, lemma, mention
from srllm.structures.english import word_set

#: What follows these is meant together: "mixes the flour and the water".
_COLLECTIVE = word_set(
    "between among amongst combine combines combined connect connects connected link links linked mix mixes mixed "
    "compare compares compared separate separates separated join joins joined merge merges merged unite unites united "
    "consist consists consisted composed comprise comprises comprised divided split made formed both only combination "
    "mixture merger blend fusion union alliance son daughter child means meaning either than"
)
#: In words. A shorter phrase is not worth saying the verb twice, and a longer verb is too much to repeat.
_SHORTEST_PHRASE, _LONGEST_VERB = 4, 6


def _subject_again(clause: Clause) -> list[Word] | None:
    root, subject = clause.root, clause.root.subject
    if subject is None or subject.relation not in ("nsubj", "nsubjpass") or not is_specific(subject):
        return None
    is_open = clause.is_long and not root.negator and is_plain(clause.words)
    return mention(subject, clause) if is_open and subject.position < root.position else None


def _verb_with_also(end: int, clause: Clause) -> list[Word] | None:
    """The words from the main verb to that place, if they hold no other verb and can be said again."""
    root = clause.root
    verb = [word for word in clause.words[(root.auxiliaries or [root])[0].position : end] if word.lower != "also"]
    after = clause.words[root.position + 1 : end]
    is_simple = not any(word.tag[:2] in ("VB", "MD", "CC", ",", ":") or word.tag[0] == "W" for word in after)
    is_simple = is_simple and not any(is_ranked(word) or word.lower in _COLLECTIVE for word in verb)
    at = int(bool(root.auxiliaries) or root.lower in COPULAS)
    is_short = len(verb) <= _LONGEST_VERB and root in verb
    return [*bare(verb[:at]), *supplied("also"), *bare(verb[at:])] if is_simple and is_short else None


def phrases(clause: Clause) -> Iterator[Cut]:
    """Long phrases after one verb: "has a campus in Hay and a farm near Usk". A list is told in two halves."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if (
        subject is None
        or not any(word.lower in ("and", "well") for word in words)
        or not (again := _subject_again(clause))
    ):
        return
    is_second_half = any(word.is_supplied and word.lower == "also" for word in words)
    for members in _coordinations(clause):
        first, last = members[0], members[-1]
        starts = [clause.phrase(member)[0].position for member in members]
        link = _link_before(starts[-1], clause)
        is_equation = root.lower in COPULAS and first.relation == "attr"
        if (
            not link
            or is_wished(first)
            or clause.text_at(starts[0]) == "both"
            or (is_equation and (is_plural(subject) or first.child("nummod")))
        ):
            continue
        if "respectively" in text_of(words) or last.is_quoted or not (verb := _verb_with_also(starts[0], clause)):
            continue
        # The last two members of a list stay together, unless the last is long enough alone.
        is_alone = len(members) < 4 or len(link) > 1
        at = len(members) - 1 if is_alone else (len(members) + 1) // 2
        main, rest = trimmed(words[: starts[at] - len(link) * is_alone]), words[starts[at] :]
        if at > 1 and len(link) == 1:
            main = [*words[: starts[at - 1] - 1], *supplied("and"), *main[starts[at - 1] :]]
        if len(members) - at == 2 and clause.text_at(link[0].position - 1) == ",":
            rest.remove(words[link[0].position - 1])
        if is_second_half and len(members) < 4 and length(words) < 2 * LONG:
            continue  # saying the verb a third time would gain little
        is_listed = all(clause.text_at(start - 1) == "," for start in starts[1:-1])
        if is_listed and length(rest) >= _SHORTEST_PHRASE - (not is_alone) and _are_parallel(members, link, clause):
            yield Cut("complement", main, [*again, *verb, *rest[rest[0].lower == "also" :]], members[at], subject)


def _coordinations(clause: Clause) -> Iterator[list[Word]]:
    """The members of each one that follows the main verb and ends the sentence."""
    root, words = clause.root, clause.words
    for first in words[root.position + 1 :]:
        members = [first]
        while others := _next_members(members[-1], clause):
            members += others
        # The parser may join the last member to the verb.
        loose = [word for word in root.below("conj") if not (word.is_verb or word.subject)]
        members += loose if first.head is root and first.tag[:2] == next(iter(loose), first).tag[:2] else ()
        is_closing = members[-1].end == len(words) and first.relation != "conj" and first.start > root.position
        if len(members) > 1 and is_closing and not any(word.is_verb for word in members):
            yield members
    # The parser often misses "released on 6 June in Wales and on 24 July in France".
    first, *later = words[root.position + 1 :] or [root]
    twins = [word for word in later if word.lower == first.lower and clause.text_at(word.position - 1) == "and"]
    if first.tag == "IN" and len(twins) == 1 and not any(word.is_verb and word.relation != "amod" for word in later):
        yield [first, *twins]


def _next_members(member: Word, clause: Clause) -> list[Word]:
    """In a list, the parser takes some for appositions."""
    later = member.below("conj", "appos")
    is_listed = any(word.relation == "conj" or word.child("conj") for word in later) and member.is_name
    return [
        word
        for word in later
        if word.relation == "conj"
        or (is_listed and word.is_name and word.child("det") and clause.text_at(word.start - 1) == ",")
    ]


def _link_before(start: int, clause: Clause) -> list[Word]:
    before = clause.words[:start]
    return before[-1:] if text_of(before[-1:]) == "and" else before[-3:] if text_of(before[-3:]) == "as well as" else []


def _are_parallel(members: list[Word], link: list[Word], clause: Clause) -> bool:
    """Whether each is a whole phrase of its own, and nothing else could be the last one's partner."""
    first, other, last = members[0], members[-2], members[-1]
    own, between = clause.phrase(last), trimmed(clause.words[other.position + 1 : link[0].position])
    if first.tag in ("IN", "TO"):
        is_next = first.position == clause.root.position + 1
        return all(word.tag in ("IN", "TO") and (is_next or word.lower == first.lower) for word in members)
    if any(word.text == "," or word.tag == "CC" for word in between) or not all(word.is_noun for word in members):
        return False
    if first.tag == "NNS" and len(members) > 2 and all(word.is_name for word in members[1:]):
        return False  # the names are those of the first: "has inns, the Crown, the Bell and the Swan"
    if len(members) > 3 or len(link) > 1:  # "as well as" seldom joins anything smaller
        return not any(word.is_verb or (word.tag == "IN" and word.lower != "of") for word in own) or len(link) > 1
    opening = clause.words[first.start]
    is_alike = own[0].tag == opening.tag and own[0].tag in ("DT", "CD", "PRP$", "JJ")
    is_alike = is_alike or (first.relation == "attr" and (own[0].lower in ("a", "an") or is_calling(last)))
    # In "a founder and a director of the firm", the last phrase goes with both.
    is_closed = (is_calling(other) and own[0].tag == "DT") or bool(between) or not last.below("prep", "acl", "relcl")
    links = [[word.lower for word in member.below("prep")] for member in (other, last)]
    if between and links[0] == links[1] != []:
        return True
    is_rivalled = any(word.lower == own[0].lower or word.is_verb for word in between)
    is_rivalled = is_rivalled or (
        bool(between) and own[0].lower == "the" and (not links[1] or between[0].lower == "of")
    )
    return is_alike and is_closed and not is_rivalled


def infinitives(clause: Clause) -> Iterator[Cut]:
    """Two after one "to", each with words of its own: "decided to sell the mill and build a school"."""
    root, words = clause.root, clause.words
    first = next((verb for word in (root, *root.below("acomp")) for verb in word.below("xcomp")), None)
    other = first.child("conj") if first and first.tag == "VB" and lemma(root) not in WISHES else None
    if first is None or other is None or other.tag != "VB" or other.end < len(words) or other.child("conj"):
        return
    link, rest = words[other.start - 1], words[other.start :]
    is_apart = link.lower == "and" and link.position > first.position + 2 and len(rest) >= _SHORTEST_PHRASE
    is_nested = any(word.is_verb and word.relation != "amod" for word in words[first.position + 1 : link.position])
    verb = _verb_with_also(first.position - 1, clause) if clause.text_at(first.position - 1) == "to" else None
    if is_apart and not is_nested and verb and (again := _subject_again(clause)):
        said = [*again, *verb, *supplied("" if rest[0].lower == "to" else "to"), *rest]
        yield Cut("complement", trimmed(words[: link.position]), said, other, root.subject)


def clauses(clause: Clause) -> Iterator[Cut]:
    """Two things that are said or aimed at: "said that ... and that ...", "is used to ... and to ..."."""
    root, words, opener = clause.root, clause.words, clause.text_at(clause.root.position + 1)
    if opener not in ("that", "to") or not (again := _subject_again(clause)):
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
