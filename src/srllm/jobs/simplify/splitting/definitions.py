"""Cuts in a sentence that says what something is: "Hay is a town in Powys that has many bookshops".

Such a sentence is read from left to right by its tags, since the parser often stumbles over the name that opens it.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from srllm.jobs.simplify.splitting.adjuncts import is_date
from srllm.jobs.simplify.splitting.clauses import PARTICLES, Clause, Cut, Word, supplied, trimmed, written
from srllm.jobs.simplify.splitting.nouns import (
    RELATIONS,
    WORKS,
    is_calling,
    is_occasion,
    is_person,
    is_place,
    may_be_person,
)
from srllm.jobs.simplify.splitting.scope import EMPTY, is_plain, is_ranked, is_specific
from srllm.jobs.simplify.splitting.wording import (
    MEASURES,
    ORIGINS,
    STATES,
    article,
    lemma,
    mention,
    repeated,
    with_tense,
)
from srllm.structures.english import word_set

_SETTINGS = word_set("in on at near within off along between outside")
_PAST_OF = {"is": "was", "was": "was", "are": "were", "were": "were"}
_RELATIVES = ("who", "that", "which")
_MARKS = (",", ":", "–", "—")
_IN_NAMES = PARTICLES | word_set("of the and a to in from with for on")
_DONE_ONCE = word_set("invented discovered founded developed")
_TAXA = word_set("species genus subfamily family order tribe")
_SORTS = _TAXA | word_set("brand type kind form breed series class variety")
_QUALITIES = word_set("native endemic famous notable responsible similar available common popular active suitable")
DISTANCE = re.compile(
    r"(?:(?:about|approximately|around|some|almost|roughly|just|only) )?"
    r"(?:[\d.,]+ ?(?:km|kilomet\w+|miles?|mi)(?: \([^)]*\))? (?:from|(?:to the )?[\w -]*(?:north|south|east|west) of)"
    r"|(?:to the )?(?:north|south)?[ -]?(?:north|south|east|west) of|near|close to|next to|adjacent to) "
)


@dataclass(frozen=True)
class _Definition:
    subject: Word
    again: list[Word]
    copula: Word
    #: The noun after "is a".
    kind: Word
    #: It has "the" or a rank, so it needs its first phrase: "the capital of Powys".
    is_picked_out: bool

    @property
    def is_someone(self) -> bool:
        return is_person(self.kind) or (self.subject.is_name and may_be_person(self.kind))


def definitions(clause: Clause) -> Iterator[Cut]:
    """A clause is cut off first, since it may be said of more than the phrase before it."""
    words = clause.words
    if not (clause.is_long and is_plain(words)) or not (told := _definition(clause)):
        return
    cuts = []
    for before, word in itertools.pairwise(words[told.kind.position : -1]):
        passed, rest = words[told.kind.position + 1 : word.position], words[word.position :]
        is_boundary = before.is_noun or before.tag == "CD" or before.text in _MARKS
        is_free = not told.is_picked_out or any(one.tag == "IN" for one in passed)
        if is_boundary and is_free and not word.is_quoted and (said := _said(told, passed, rest, clause)):
            predicate = next((one for one in rest if one.is_verb or one.is_noun), word)
            cuts.append(Cut("description", trimmed(words[: word.position]), [*told.again, *said], predicate))
        if _opens_clause(word, clause) or word.text == ";" or is_ranked(word):
            break
    yield from sorted(cuts, key=lambda cut: not any(word.is_verb for word in cut.second[len(told.again) + 1 :]))


def _definition(clause: Clause) -> _Definition | None:
    words = clause.words
    copula = next((word for word in words[1:-4] if word.lower in _PAST_OF), None)
    if copula is None or copula.is_quoted:
        return None
    named = words[: copula.position]
    subject = copula.subject if copula.subject and copula.subject.start == 0 else named[-1]
    start = copula.position + 1 + (clause.text_at(copula.position + 1) in ("also", "now", "currently"))
    end = next((word.position for word in words[start + 2 :] if _ends_kind(word, clause)), None)
    if end is None or clause.text_at(start) not in ("a", "an", "the") or not is_specific(subject):
        return None
    again = mention(subject, clause) if subject is copula.subject and copula.head is None else None
    if _is_name(named) and not (again and again[-1].at == named[-1].at):
        again = repeated(named, subject)
    kind, described = words[end - 1], words[start + 1 : end - 1]
    is_empty = (kind.lower in EMPTY or kind.lower == subject.lower) and not (described or subject.is_name)
    is_empty = is_empty or (named[0].lower in ("a", "an") and not described and words[end].lower in _RELATIVES)
    is_kind = kind.tag != "NNS" and (not kind.is_name or is_place(kind) or is_person(kind))
    if not again or subject.relation == "expl" or subject.is_supplied or is_empty or not is_kind:
        return None
    return _Definition(subject, again, copula, kind, words[start].lower == "the" or any(map(is_ranked, described)))


def _is_name(words: list[Word]) -> bool:
    """By its capitals, as "Bread and Stone" is."""
    first = words[0]
    is_opened = first.tag in ("EX", "PRP", "RB", "IN") or first.lower in ("a", "an")
    is_titled = all(word.text != "," and (word.lower in _IN_NAMES or not word.text.islower()) for word in words)
    return is_titled and not (is_opened or words[-1].text.islower() or words[-1].tag == "DT")


def _ends_kind(word: Word, clause: Clause) -> bool:
    before = clause.words[word.position - 1]
    is_after_noun = before.is_noun or before.lower in WORKS
    is_link = word.tag in ("IN", "TO", "CC", ",", ":") or DISTANCE.match(written(clause.words[word.position :]))
    return is_after_noun and bool(is_link or _opens_clause(word, clause))


def _opens_clause(word: Word, clause: Clause) -> bool:
    """A relative pronoun, or a participle or adjective that does not stand before its own noun."""
    rest = clause.words[word.position :]
    if word.tag[0] == "W" or word.lower == "that":
        return True
    if word.tag in ("RB", "RBS") and len(rest) > 1 and not DISTANCE.match(written(rest)):
        return _opens_clause(rest[1], clause)
    is_attribute = word.relation in ("amod", "compound") and word.head in rest
    is_quality = word.lower in _QUALITIES and any(one.tag in ("IN", "TO") for one in rest[1:2])
    return is_quality or (word.is_verb and bool(lemma(word)) and not is_attribute)


def _said(told: _Definition, passed: list[Word], rest: list[Word], clause: Clause) -> list[Word] | None:
    """The closing words as a predicate of the subject. ``passed`` stand between the kind and them."""
    copula, first = supplied(told.copula.lower), rest[0]
    is_set_off = bool(passed) and passed[-1].text in _MARKS
    if _opens_clause(first, clause):
        worded = _relative_said if first.lower in _RELATIVES else _participle_said
        return worded(told, passed, rest, clause) if len(rest) > 2 else None
    if any(_opens_clause(word, clause) for word in rest[:-1]) and not is_set_off:
        return None
    if first.lower == "and":
        is_bare = not passed and rest[1].tag != "DT" and not any(word.is_name for word in rest[1:3])
        said = [*copula, *supplied("also"), *(article(rest[1:]) if is_bare else ()), *rest[1:]]
        return said if _is_second_kind(told, passed, rest[1:]) else None
    if is_set_off and first.lower in ("a", "an", "one"):
        is_own = not any(word.is_name or word.tag == "CC" for word in passed) and not told.is_someone
        is_own = is_own and len(rest) > 3 and not any(word.tag == "CC" for word in rest)
    elif DISTANCE.match(written(rest)):
        is_own = is_place(told.kind) and rest[-1].is_name
    else:
        is_own = _is_own_phrase(told, passed, rest)
    return [*copula, *rest] if is_own else None


def _is_own_phrase(told: _Definition, passed: list[Word], rest: list[Word]) -> bool:
    """A person is "from", a work is "by", and a place is "in"."""
    link, noun, kind = rest[0].lower, rest[0].child("pobj"), told.kind
    if noun is None or rest[0].tag != "IN" or is_date(rest[-1]) or _runs_on(rest):
        return False
    is_next, has_name = _is_kind_only(passed, kind), any(word.is_name for word in rest)
    is_named = noun.is_name or (has_name and (is_place(noun) or is_place(kind) or is_occasion(noun)))
    if told.is_someone:
        return link == "from" and is_next and is_named and len(rest) > 2
    if kind.lower in WORKS:
        return (link in ("by", "about") and is_next and has_name) or (link in ("from", "on") and is_occasion(noun))
    if kind.lower in _TAXA:
        return link in ("in", "of") and any(word.lower in _TAXA for word in rest[:4])
    is_placed = is_place(kind) and not any(word.lower in ("for", "with", "from", "by") for word in passed)
    is_placed = link in _SETTINGS and (is_placed or (not passed and len(rest) > 2))
    return is_named and (is_placed or (link == "from" and is_next))


def _runs_on(words: list[Word]) -> bool:
    """Whether an "and" in them joins more than two names."""
    links = [at for at, word in enumerate(words[:-1]) if word.tag == "CC"]
    return any(not words[at - 1].is_name or words[at + 1].tag in ("DT", "IN") for at in links)


def _is_kind_only(passed: list[Word], kind: Word) -> bool:
    """Whether they only go on telling the kind, as "and poet" and "of sea snail" do, and bring in nothing else."""
    others = ("DT", "CD") if kind.lower in _SORTS else ("DT", "CD", "NNS")
    return not any(word.is_name or word.tag in others or (word.tag == "IN" and word.lower != "of") for word in passed)


def _is_setting(passed: list[Word]) -> bool:
    """Whether they name a place, of which a clause without a comma is not said."""
    links = [word.lower for word in passed if word.tag == "IN"]
    return bool(links) and links[0] != "of" and passed[-1].is_name and set(links) <= {*_SETTINGS, "from", "of"}


def _relative_said(told: _Definition, passed: list[Word], rest: list[Word], clause: Clause) -> list[Word] | None:
    own, is_next = trimmed(passed), _is_kind_only(passed, told.kind)
    if rest[0].lower == "who":
        is_body = all(word.child("det") for word in own if word.relation == "pobj") and not any(map(is_person, own))
        is_own = told.subject.is_name and told.kind.lower not in RELATIONS and (is_next or _is_setting(own) or is_body)
    else:
        is_own = not told.is_someone and (is_next or (_is_setting(passed) and rest[0].lower == "that"))
    is_agreed = rest[1].tag[:2] in ("VB", "MD", "RB") and (rest[1].tag != "VBP" or told.copula.lower == "are")
    return rest[1:] if is_own and is_agreed else None


def _participle_said(told: _Definition, passed: list[Word], rest: list[Word], clause: Clause) -> list[Word] | None:
    at = next((at for at, word in enumerate(rest[:-1]) if word.tag not in ("RB", "RBS")), 0)
    verb, own, is_next = rest[at], trimmed(passed), _is_kind_only(passed, told.kind)
    if verb.tag == "VBG":
        return with_tense(verb, rest, told.subject, clause) if is_next and clause.root is told.copula else None
    is_known = verb.lower in STATES | ORIGINS
    is_passive = verb.tag in ("VBN", "VBD") and (is_known or rest[at + 1].tag == "IN")
    is_own = is_next or (is_known and _is_setting(own) and (own != passed or verb.lower in STATES))
    # A later clause may be said of the kind too, or be a sentence of its own.
    is_entangled = any(word.lower in _RELATIVES and clause.text_at(word.position - 1) != "," for word in rest)
    is_entangled = is_entangled or any(word.subject and word.relation == "conj" for word in rest)
    if is_entangled or not (is_own and (is_passive or verb.lower in _QUALITIES)):
        return None
    # "Cider is a drink made from apples" tells how it is made, and not how it once was.
    is_one = told.again[0].lower not in ("a", "an") and (told.subject.is_name or told.subject.tag == "PRP")
    is_origin = any(word.lower in ORIGINS for word in rest[: at + 1]) and (is_one or verb.lower in _DONE_ONCE)
    return [*supplied(_PAST_OF[told.copula.lower] if is_origin else told.copula.lower), *rest]


def _is_second_kind(told: _Definition, passed: list[Word], rest: list[Word]) -> bool:
    """As in "a town in Powys and the home of a festival" and "a poet and former mayor of Hay"."""
    end = next((at for at, word in enumerate(rest) if word.tag[:2] not in ("DT", "JJ", "NN", "CD", "RB")), 0)
    if not end or len(rest) < 4 or rest[end].tag != "IN" or any(word.lower in ("between", "both") for word in passed):
        return False
    noun = rest[end - 1]
    if not passed:
        # In "a founder and director of the firm", the last phrase may go with both.
        is_apart = not told.is_picked_out and rest[end].lower == "of" and not is_calling(noun)
        return is_apart and is_calling(told.kind) and (is_person(noun) or noun.lower in RELATIONS)
    is_alike = noun.tag == "NN" and noun.lower not in MEASURES and may_be_person(noun) == may_be_person(told.kind)
    is_opened = rest[0].lower in ("a", "an", "the", "one", "part")
    is_rivalled = is_place(noun) and any(is_place(word) and not word.is_name for word in passed)
    return passed[-1].is_name and is_opened and not is_rivalled and (is_alike or (noun is rest[0] and noun.tag != "DT"))
