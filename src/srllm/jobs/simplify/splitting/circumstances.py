"""Cuts at a phrase of a long sentence that tells when, where, why or how. Most become "This was ...".

"This" is as vague as the phrase's place was, so the cut stays true even where the phrase belongs to the last noun.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from srllm.jobs.simplify.splitting.adjuncts import Role, is_age, is_date, is_dated, role_of, text_of
from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, bare, length, supplied, trimmed
from srllm.jobs.simplify.splitting.nouns import is_person
from srllm.jobs.simplify.splitting.scope import is_plain, is_ranked, is_specific, is_wished
from srllm.jobs.simplify.splitting.wording import be, is_past, is_plural, lemma, lowered, mention, with_tense
from srllm.structures.english import word_set

#: In words. "She was born." tells nothing.
_SHORTEST_REST = 4
#: A later phrase may belong to what these open, as the date does in "until its closure in 1932".
_OWN_SCOPE = word_set(": ; including such like until since after before following than that during")
#: When or where is all that these tell, so it cannot be taken from them.
_NEED_A_SETTING = word_set(
    "last date set schedule spend name model pattern style look come occur happen put place locate situate base keep "
    "rely depend call range vary remain lie consider regard rank list mention describe confine postpone delay know "
    "designate"
)
_STATES = word_set("be have contain consist own mean refer belong resemble exist seem cover share support include")
#: Nobody "does" these.
_UNDERGONE = word_set(
    "suffer receive see hear lose die become get fall lead gain grow find learn undergo experience crash sink reach "
    "win achieve feel inherit survive"
)
#: Each phrase after these tells a fact of its own, so the verb can be said again with any of them.
_HAPPENINGS = word_set(
    "bear die build found establish create write release publish produce direct develop design form record invent "
    "discover introduce launch open construct complete film hold bury broadcast air premiere issue sign commission "
    "incorporate appear work play serve live study compete debut perform arrive marry graduate retire train teach "
    "educate kill murder manufacture print star race run sing fight tour"
)
_MAY_ADD = word_set(
    "in at on with as for to by through within inside around over under against during after until between"
)
_CONNECTING = ("at the time", "at the same time", "in all likelihood", "in the past", "on the other hand")
_LASTING = word_set("be serve work hold play live run teach study rule operate own stay direct represent")
#: As in "was said to have left in 1990".
_HEARSAY = word_set("say believe think suppose report allege know consider rumour rumor presume assume estimate")
_HEDGES = word_set("not rarely seldom hardly scarcely barely probably possibly likely apparently presumably")
_PLACING = ("be", "locate", "situate", "lie", "base", "find")
#: What these point at must have been said already, so their phrase cannot move behind it.
_POINTING_BACK = word_set("this that these those such")


@dataclass(frozen=True)
class _Offer:
    phrase: list[Word]
    main: list[Word]
    #: The verb that the phrase is most likely said of, and the words from there to the phrase if it comes later.
    verb: Word
    between: list[Word]

    @property
    def is_complete(self) -> bool:
        """Whether what stays ends as a sentence can, and not on a word that waits for the phrase."""
        return not self.between or self.main[-1].is_noun or self.main[-1].tag == "CD"


def circumstances(clause: Clause) -> Iterator[Cut]:
    """The cut that leaves the halves most alike in length comes first."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if subject is None or (subject.is_supplied and subject.lower != "they") or not is_specific(subject):
        return
    if not clause.is_long or root.is_quoted or not is_plain(words):
        return
    is_hearsay = root.child("auxpass") and root.child("xcomp") and (lemma(root) in _HEARSAY or not is_past(root))
    if root.negator or is_hearsay or any(word.lower in _HEDGES for word in root.children):
        return
    offers = [*_opening(subject, clause), *_after_subject(subject, clause), *_closing(clause), *_dates_within(clause)]
    for offer in sorted(offers, key=lambda offer: abs(length(offer.main) - length(offer.phrase))):
        phrase, main = offer.phrase, offer.main
        is_whole = length(main) >= _SHORTEST_REST and len(phrase) > 1 and not phrase[0].is_quoted
        is_whole = is_whole and " as well as " not in text_of(phrase) and main[-1] is not offer.verb
        role = role_of(phrase, offer.verb, offer.between) if is_whole else None
        leads = list(filter(None, _leads(role, offer, clause))) if role else []
        risky = [] if leads or not is_whole else list(filter(None, _risky_leads(offer, clause)))
        if (leads or risky) and (told := _with_subject(phrase, subject, clause)):
            head = next(word for word in phrase if word.head not in phrase)
            for lead in leads or risky:
                if not lead[0].is_supplied and told is not phrase:
                    continue  # it would name the subject twice
                said, shared = [*lead, *lowered(told)], None if lead[0].is_supplied else subject
                yield Cut("circumstance", main, said, head.child("pobj", "pcomp") or head, shared, bool(risky))


def _opening(subject: Word, clause: Clause) -> Iterator[_Offer]:
    """The phrase before the subject, or the first of several. A "But" or "However," stays where it is."""
    root, words = clause.root, clause.words
    kept = 1 if words[0].tag == "CC" else 2 if words[0].tag == "RB" and clause.text_at(1) == "," else 0
    links = [word for word in words[kept : subject.start] if word.head is root and word.tag in ("IN", "TO")]
    commas = [word.position - 1 for word in links[1:] if clause.text_at(word.position - 1) == ","]
    for end in (subject.start, *commas[:1]):
        opening, rest = trimmed(words[kept:end]), trimmed(words[end:])
        if not opening or any(word.tensed for word in words[end : subject.start]):
            continue
        is_bounded = "," in (clause.text_at(end - 1), clause.text_at(end)) or is_date(opening[-1])
        is_bounded = is_bounded or (rest[0].tag in ("PRP", "DT", "PRP$") and rest[0].text != "I")
        is_bounded = is_bounded or (rest[0].is_name and not opening[-1].is_name)
        heads = [word for word in opening if word.head not in opening]
        is_whole = is_dated(opening) or (len(heads) == 1 and is_bounded and not heads[0].tensed)
        # A pronoun must not come a sentence before its name.
        is_named_there = rest[0].tag in ("PRP", "PRP$") and any(word.tag == "POS" for word in opening)
        is_pointing = is_named_there or not _POINTING_BACK.isdisjoint(word.lower for word in opening)
        if is_whole and not is_pointing and not (is_dated(opening) and _has_own_dates(rest)):
            yield _Offer(opening, [*words[:kept], *rest], root, [])


def _has_own_dates(words: list[Word]) -> bool:
    """As "moved to Hay, and in 1995 to Usk" has, so that an opening date holds only for its first part."""
    link = next((at for at, word in enumerate(words) if word.tag == "CC" or word.text == ","), len(words))
    return any(map(is_date, words[link:]))


def _after_subject(subject: Word, clause: Clause) -> Iterator[_Offer]:
    """One between commas before the verb: "Rees, in 1987, left"."""
    root, words = clause.root, clause.words
    end = (root.auxiliaries or [root])[0].position - 1
    start = next((word.position + 1 for word in words[subject.position : end] if word.text == ","), end)
    phrase = words[start:end]
    if phrase and clause.text_at(end) == "," and role_of(phrase, root, []) in (Role.TIME, Role.REASON):
        yield _Offer(phrase, clause.without(start, end), root, [])


def _closing(clause: Clause) -> Iterator[_Offer]:
    """Each phrase that closes the sentence, up to where a phrase may belong to something other than the event."""
    words, verb = clause.words, clause.root
    for link in words[verb.position + 1 :]:
        start = link.position
        while words[start - 1].tag in ("RB", "RBS") and link.tag in ("IN", "TO"):
            start -= 1
        start = start if words[start - 1].text == "," else link.position
        before, between, phrase = words[start - 1], words[verb.position : start], words[start:]
        top = next(word for word in link.lineage() if word.head is None or word.head.position < start)
        is_closing = is_dated(phrase) or (start <= top.start <= link.position and top.end == len(words))
        is_closing = is_closing and not (top.tensed or top.child("conj") or _runs_on(phrase))
        is_closing = is_closing and all(word.lower != "that" or word.tag in ("DT", "WDT") for word in phrase)
        # In "the growth of trade during the war", it may be the growth's time.
        is_nouns = link.lower in ("during", "after", "before", "following") and not before.is_name
        is_nouns = is_nouns and link.head is not None and link.head.is_noun
        if is_closing and not (is_nouns or before.tag in ("CC", "IN", "RB", "RP") or _is_gapped(phrase, between)):
            yield _Offer(phrase, trimmed(words[:start]), verb, between)
        if link.is_verb and link.relation not in ("amod", "aux", "auxpass"):
            is_joined = link.relation == "conj" and before.tag == "CC" and link.head is words[before.position - 1]
            is_done = link.relation in ("xcomp", "advcl") and not (link.subject or link.tensed or is_wished(link))
            if not (is_joined or is_done):
                return
            verb = link
        if link.lower in _OWN_SCOPE or link.tag[0] == "W":
            return


def _runs_on(phrase: list[Word]) -> bool:
    """Whether an "and" in it may join what follows to something before it: "in May and Australia in June"."""
    at = next((at for at, word in enumerate(phrase) if word.tag == "CC"), None)
    if at is None or is_dated(phrase):
        return False
    is_other = any(word.is_verb or word.tag in ("IN", "TO") for word in phrase[at:])
    return is_other or (phrase[0].lower in ("in", "at") and phrase[at + 1 :][:1] != [] and not phrase[at + 1].is_name)


def _is_gapped(phrase: list[Word], between: list[Word]) -> bool:
    """In "won at Hay in 1990 and Usk in 1991", the phrase belongs to the last member alone."""
    at = next((at for at, word in enumerate(between) if word.tag == "CC"), None)
    if phrase[0].lower in ("until", "through") and any(word.lower == "from" for word in between):
        return True  # it closes a span
    if at is None:
        return any(map(is_date, between)) and is_dated(phrase)
    is_joining_names = between[at - 1].is_name and all(word.is_name for word in between[at + 1 :])
    return not is_joining_names or any(word.lower == phrase[0].lower for word in between)


def _dates_within(clause: Clause) -> Iterator[_Offer]:
    """A sentence's only date, between the verb and another of its phrases: "sold the farm in 1862 to Rees"."""
    root, words = clause.root, clause.words
    for link in root.below("prep") if sum(is_date(word) and word.tag == "CD" for word in words) == 1 else ():
        start, between = link.position, words[root.position : link.position]
        end = max((end for end in range(start + 2, len(words) - 1) if is_dated(words[start:end])), default=0)
        is_own = end and between and not any(word.is_verb or word.tag == "CC" for word in between[1:])
        is_parted = any(word.tag == "CC" and not words[word.position - 1].is_name for word in words[end:])
        if is_own and not is_parted and words[end].tag in ("IN", "TO") and words[end].lower not in _OWN_SCOPE:
            yield _Offer(words[start:end], clause.without(start, end), root, between)


def _with_subject(phrase: list[Word], subject: Word, clause: Clause) -> list[Word] | None:
    """After "this was", "after losing the hill" and "as a child" would be said of nobody."""
    if phrase[0].lower == "as" and is_age(phrase):
        again, said = mention(subject, clause), [*be(subject, past=True), *phrase[1:]]
        return again and [*supplied("when"), *again, *said]
    verb = next((word for word in phrase[1:4] if word.tag == "VBG"), None)
    at = phrase.index(verb) if verb else 0
    link = phrase[at - 1].lower
    if verb is None or link not in ("after", "before", "until", "upon", "despite"):
        return phrase
    again, head = mention(subject, clause), verb.head if verb.relation.startswith("aux") else verb
    # In "After joining the band, his voice changed", it is not the voice that joined.
    is_doer = subject.tag != "NN" or not subject.child("poss") or is_person(subject)
    own = with_tense(head or verb, phrase[at:], subject, clause) if is_doer else None
    link = {"upon": "when", "despite": "even though"}.get(link, link)
    return again and own and [*phrase[: at - 1], *supplied(link), *again, *own]


def _leads(role: Role, offer: _Offer, clause: Clause) -> list[list[Word] | None]:
    """The words that make a sentence of the phrase, the best first. One "This was ..." may not follow another."""
    root, verb, link = clause.root, offer.verb, offer.phrase[0]
    past = is_past(root) or root.is_present_perfect
    this, is_state = supplied("this was" if past else "this is"), lemma(verb) in _STATES
    if _is_rivalled(offer, root):
        return [_did_this(clause) if role in (Role.TIME, Role.REASON, Role.PLACE) else None]
    if role is Role.REASON:
        return [] if link.lower == "with" and is_state else [this, _did_this(clause)]
    if root.is_modal:
        return []
    if role is Role.MEANS:
        is_passive = root.child("auxpass") and not (link.lower == "using" and is_date(offer.main[-1]))
        return [supplied(f"{text_of(this)} done") if is_passive else _did_this(clause)]
    if role is not Role.TIME and (again := _said_again(role, offer, clause)):
        return [again]
    is_ranking = any(_ranks_within(word, root) for word in offer.main) and (is_state or role is not Role.TIME)
    if is_ranking or role is Role.AGENT or (offer.between and lemma(verb) in _NEED_A_SETTING):
        return []
    if role is Role.TIME:
        return _time_leads(offer, past, clause)
    # "This was with ..." and "This was as ..." are hardly English.
    is_scene = role is Role.PLACE and past and offer.is_complete and not is_state
    return [this, supplied("this happened")] if is_scene else []


def _is_rivalled(offer: _Offer, root: Word) -> bool:
    """Whether a later clause stays, of which "This was in 1944" would seem to be said."""
    return any(word.is_clause and word.position > root.position for word in offer.main)


def _risky_leads(offer: _Offer, clause: Clause) -> list[list[Word] | None]:
    """For a phrase that the verb may need, for all that its words tell."""
    root, link = clause.root, offer.phrase[0]
    is_phrase = link.lower in _MAY_ADD and len(offer.phrase) > 2 and text_of(offer.phrase) not in _CONNECTING
    is_phrase = is_phrase and _POINTING_BACK.isdisjoint(word.lower for word in offer.phrase)
    is_complete = offer.is_complete and lemma(offer.verb) not in _NEED_A_SETTING
    is_goal = link.tag == "TO" and link.relation != "aux"
    if not (is_phrase and is_complete) or is_goal or root.is_modal or _is_rivalled(offer, root):
        return []
    if link.lower in ("with", "as", "for", "by", "through"):
        return [_did_this(clause) if offer.between else None]
    if is_past(root):
        return [supplied("this was")]
    if lemma(offer.verb) in _STATES or not (offer.between or any(word.is_name for word in offer.phrase)):
        return []  # "In a neutral atom, ..." is as good as a condition
    is_scene = link.lower in ("in", "at", "on", "within", "inside", "during") and not root.is_present_perfect
    return [supplied("this happens") if is_scene else _did_this(clause)]


def _time_leads(offer: _Offer, past: bool, clause: Clause) -> list[list[Word] | None]:
    root, text, is_state = clause.root, text_of(offer.phrase), lemma(offer.verb) in _STATES
    if text.startswith("since"):
        return [supplied("this has been so")] if past != is_past(root) and not root.child("dobj") else []
    if text.startswith("as of"):
        return [supplied("this was" if is_past(root) else "this is")]
    if is_past(root) and lemma(root) in _LASTING and re.match(r"until |for |from .* (?:to|until) ", text):
        return [supplied("this lasted")]
    if past:
        is_moment = not is_state and not text.startswith(("for", "from", "until", "between", "through", "by"))
        return [supplied("this was"), supplied("this happened") if is_moment else None]
    return [] if is_state or is_dated(offer.phrase) or offer.phrase[0].child("pcomp") else [supplied("this happens")]


def _said_again(role: Role, offer: _Offer, clause: Clause) -> list[Word] | None:
    """The subject and a verb that has only phrases after it: "was released in 1990 as a single"."""
    root, subject, link = clause.root, clause.root.subject, offer.phrase[0]
    is_bare = offer.verb is root and not root.below("dobj", "attr", "oprd", "acomp", "xcomp", "cc", "prt", "dative")
    is_bare = is_bare and not any(word.lower == "times" for word in offer.between)
    if subject is None or not is_bare or len(offer.between) < 3 or (link.lower == "with" and root.child("auxpass")):
        return None
    if role is Role.PLACE and lemma(root) in _PLACING:
        is_own = offer.between[1].lower in ("in", "on", "at", "near", "within") and all(
            word.lower != "to" for word in offer.between
        )
    elif role is Role.AGENT:
        is_own = lemma(root) in _HAPPENINGS or is_dated(trimmed(offer.between[1:]))
    else:
        is_own = lemma(root) in _HAPPENINGS and (link.head is root or is_date(offer.between[-1]) or role is Role.MANNER)
    again = mention(subject, clause) if is_own else None
    return again and [*again, *bare([*root.auxiliaries, root])]


def _did_this(clause: Clause) -> list[Word] | None:
    root, subject = clause.root, clause.root.subject
    if subject is None or subject.relation != "nsubj" or root.auxiliaries or lemma(root) in _STATES | _UNDERGONE:
        return None
    verb = "did" if is_past(root) else "do" if is_plural(subject) or subject.lower == "i" else "does"
    return (again := mention(subject, clause)) and [*again, *supplied(f"{verb} this")]


def _ranks_within(word: Word, root: Word) -> bool:
    """As in "was the tallest tower in 1900", which is not true of every time."""
    is_own = word.head is not None and word.head.child("poss") is not None  # "her first novel"
    return (
        is_ranked(word)
        and word.position > root.position
        and word.lower not in ("other", "another", "least")
        and not is_own
    )
