"""Cuts at a phrase that opens or closes a long sentence, and tells when, where, why or how. It becomes "This was ...".

"This" is as vague as the phrase's place was, so the cut stays true even where the phrase belongs to the last noun.
"""

import re
from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, length, supplied, trimmed
from srllm.jobs.simplify.splitting.nouns import DATES, is_place
from srllm.jobs.simplify.splitting.scope import is_plain, is_ranked, is_specific, is_wished
from srllm.jobs.simplify.splitting.wording import be, is_past, is_plural, lemma, lowered, mention, with_tense
from srllm.structures.english import word_set

#: In words. "She was born." tells nothing, and a short sentence is no easier for losing its date.
_SHORTEST_REST, _SHORTEST_SENTENCE = 6, 12

_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:(?:1\d|20)\d\d(?: ?[-–/]+ ?\d+)?|\d+ (?:bce?|ad|ce))"
_PART = r"(?:the )?(?:(?:early|late|mid|spring|summer|autumn|fall|winter|end|beginning|start|night|morning) (?:of )?)?"
_DATE = (
    rf"{_PART}(?:(?:the )?(?:{_DAY} (?:of )?)?(?:{'|'.join(sorted(DATES))})(?: {_DAY})?(?:(?: ,| of)? {_YEAR})?"
    rf"|(?:the year )?{_YEAR}|(?:the )?(?:(?:mid-)?\d+0(?: ')?s|[\w-]+ century(?: bce?| ad)?))"
)
_WHILE = r"(?!the )(?:[\w-]+ ){1,3}(?:year|month|week|day|hour|decade|season|term)s?"
#: The parser often hangs a time on the wrong word, so it is known by its own words.
_POINT = rf"(?:(?:early|late|later|sometime) )?(?:in|on|at|around|in about) {_DATE}(?: and (?:in |on )?{_DATE})?"
_SPAN = re.compile(rf"(?:from|between) (?:{_DATE}|{_DAY})(?: (?:to|until|and|through) {_DATE})?|for {_WHILE}")
_DATED = re.compile(rf"(?:{_POINT}|{_SPAN.pattern}|(?:since|until) {_DATE})(?: ,? ?(?:{_POINT}))?")
_LAST_DATE = re.compile(rf" (?:in|on) {_DATE}$")
_OCCASION = re.compile(
    rf"{_DATED.pattern}|at (?:the )?age (?:of )?\S+|{_WHILE} (?:later|earlier|ago)(?: , {_POINT})?"
    r"|as a (?:young )?(?:child|teenager|boy|girl|youth|student|man|woman)"
    r"|(?:in|on) (?:the|his|her|its|their) (?:\S+ ){0,4}(?:season|war|era|period|elections?|years?|round|final|day)"
    rf"(?: of .+)?|(?:(?:shortly|soon|just|immediately|long|{_WHILE}) )?(?:during|after|before|prior to"
    r"|following(?! up| on)|(?:at|towards?|near) the (?:start|end|beginning|height|outbreak|turn|close) of) .+"
)
_REASON = re.compile(
    r"(?:(?:mainly|largely|partly|mostly|primarily|in part) )?(?:because of|(?:due|owing|thanks) to|despite|amid"
    r"|in (?:order|response|addition|contrast|reaction|an attempt|an effort|a bid) to|so as to|instead of"
    r"|as (?:an? )?(?:result|part|consequence|means|way|sign|form) of|as (?:an? )?(?:revenge|reward|tribute|response)"
    r"|in (?:spite|honou?r|recognition|memory|support|anticipation|celebration|the wake|the hope|search) of"
    r"|in (?:exchange|return|preparation|retaliation) for|on (?:account|behalf|charges|suspicion|the grounds) of"
    r"|in (?:collaboration|partnership|conjunction|cooperation|association|accordance|keeping) with"
    r"|(?:at|under|with|for|on) (?:the|an?) (?:request|cost|fee|invitation|expense|suggestion|direction|command|aim"
    r"|leadership|terms|supervision|auspices|help|goal|intention|support|purposes?|advice|orders|sake) of) .+"
)
_RELATIVE_TIMES = ("during", "after", "before", "following")
#: A later phrase may belong to what these open, as the date does in "until its closure in 1932".
_OWN_SCOPE = word_set(": ; including such like until since after before following")
#: When or where is all that these tell, so it cannot be taken from them.
_NEED_A_SETTING = word_set(
    "last date set schedule spend name model pattern style look take come occur happen begin end put place locate "
    "situate invest result interest involve participate specialize specialise base include keep leave rely depend "
    "call range vary remain lie consider regard rank list mention describe confine postpone delay know "
    "rename designate"
)
_STATES = word_set("be have contain consist own mean refer belong resemble exist seem cover share represent support")
_LASTING = word_set("be serve work hold play live run teach study rule operate own stay")
#: What follows "for" after these is what was rewarded or punished.
_DESERVED = word_set(
    "award awards awarded prize medal honor honour honored honoured praise praised acclaim criticism criticized "
    "criticised arrested jailed imprisoned sentenced fined suspended banned nomination nominated knighted executed sued"
)
#: An infinitive after these completes them, and tells no aim.
_TAKE_INFINITIVES = word_set(
    "be have use design ask choose select appoint elect hire send force order invite take go come allow enable cause "
    "lead require persuade convince encourage urge tell expect believe consider think say know find help get make "
    "inspire prompt permit compel intend mean set schedule need want give become report suppose teach leave drive "
    "agree work call sign ability attempt attempts right rights plan plans decision orders chance effort efforts way "
    "ways enough time permission opportunity power desire intention offer request proposal agreement contract deal "
    "bid campaign failure refusal promise capacity authority license licence bill first last only too for"
)
#: What these point at must have been said already, so their phrase cannot move behind it.
_POINTING_BACK = word_set("this that these those such")


def circumstances(clause: Clause) -> Iterator[Cut]:
    root, subject, words = clause.root, clause.root.subject, clause.words
    if subject is None or subject.is_supplied or root.negator or root.child("ccomp") or not is_specific(subject):
        return
    if length(words) < _SHORTEST_SENTENCE or root.is_modal or root.is_quoted or not is_plain(words):
        return
    if root.child("auxpass") and root.child("xcomp"):
        return  # "is said to have left in 1990"
    for phrase, main in (*_before(subject, clause), *_after(root, clause)):
        is_whole = length(main) >= _SHORTEST_REST and len(phrase) > 1 and not phrase[0].is_quoted
        is_whole = is_whole and " as well as " not in _text(phrase) and not _text(phrase).startswith("despite being")
        if is_whole and main[-1] is not root and (opening := _opening(phrase, main, subject, clause)):
            head = next(word for word in phrase if word.head not in phrase)
            if told := _with_subject(phrase, subject, clause):
                yield Cut("circumstance", main, [*opening, *lowered(told)], head.child("pobj", "pcomp") or head)


def _with_subject(phrase: list[Word], subject: Word, clause: Clause) -> list[Word] | None:
    """After "this was", "after losing the hill" and "as a child" would be said of nobody."""
    if phrase[0].lower == "as" and _OCCASION.fullmatch(_text(phrase)):
        again, said = mention(subject, clause), [*be(subject, past=True), *phrase[1:]]
        return again and [*supplied("when"), *again, *said]
    verb = next((word for word in phrase[1:4] if word.tag == "VBG"), None)
    at = phrase.index(verb) if verb else 0
    if verb is None or phrase[at - 1].lower not in ("after", "before"):
        return phrase
    again, head = mention(subject, clause), verb.head if verb.relation.startswith("aux") else verb
    own = with_tense(head or verb, phrase[at:], subject, clause)
    return again and own and [*phrase[:at], *again, *own]


def _before(subject: Word, clause: Clause) -> Iterator[tuple[list[Word], list[Word]]]:
    """The phrase before the subject, with the rest of the words. A "But" or "However," stays where it is."""
    words = clause.words
    kept = 1 if words[0].tag == "CC" else 2 if words[0].tag == "RB" and clause.text_at(1) == "," else 0
    opening = trimmed(words[kept : subject.start])
    heads = [word for word in opening if word.head not in opening]
    is_closed = len(heads) == 1 and (clause.text_at(subject.start - 1) == "," or subject.tag == "PRP")
    if (is_closed and not heads[0].tensed) or is_dated(opening):
        # A pronoun must not come a sentence before its name.
        is_named_there = subject.tag == "PRP" and any(word.tag == "POS" for word in opening)
        # "This was in 1944" would be said of the last thing told.
        is_rivalled = any(word.tag[0] == "W" for word in words[clause.root.position :])
        if not (is_named_there or is_rivalled) and _POINTING_BACK.isdisjoint(word.lower for word in opening):
            yield opening, [*words[:kept], *words[subject.start :]]


def _after(root: Word, clause: Clause) -> Iterator[tuple[list[Word], list[Word]]]:
    """Each phrase that closes the sentence, the longest first, with the rest of the words."""
    words = clause.words
    for word in words[root.position + 1 :] if not root.child("conj") else ():
        phrase, before = trimmed(words[word.start :]), words[word.start - 1]
        is_closing = (word.tag == "IN" and is_dated(phrase)) or (word.end == len(words) and not word.child("conj"))
        is_phrase = word.relation in ("prep", "advcl", "amod", "acl") and not word.tensed
        # In "the growth of trade during the war", it may be the growth's time.
        is_nouns = word.lower in _RELATIVE_TIMES and word.head is not None and word.head.is_noun and not before.is_name
        is_phrase = is_phrase and all(one.lower != "that" for one in phrase if one.tag != "DT")
        if is_phrase and is_closing and not is_nouns and before.tag not in ("CC", "IN", "RB"):
            yield phrase, trimmed(words[: word.start])
        # Beyond another verb or a list, a phrase may not be the main verb's.
        is_completion = word.relation == "xcomp" and not is_wished(word) and not root.child("auxpass")
        if word.is_verb and word.relation != "amod" and not is_completion:
            return
        is_joining_names = before.is_name and all(one.is_name for one in words[word.position + 1 :][:1])
        if word.lower in _OWN_SCOPE or (word.tag == "CC" and not is_joining_names):
            return


def ends_in_date(words: list[Word]) -> bool:
    return bool(_LAST_DATE.search(_text(words)))


def is_dated(words: list[Word]) -> bool:
    return bool(_DATED.fullmatch(_text(words)))


def _text(words: list[Word]) -> str:
    return " ".join(word.lower for word in words)


def _opening(phrase: list[Word], main: list[Word], subject: Word, clause: Clause) -> list[Word] | None:
    """The words that make a sentence of the phrase, if any do."""
    root, text, first = clause.root, _text(phrase), phrase[0]
    past = is_past(root) or any(word.lower in ("has", "have") for word in root.auxiliaries)
    this = "this was" if past else "this is"
    is_state = lemma(root) in _STATES
    if _REASON.fullmatch(text) or (first.lower == "for" and not _DESERVED.isdisjoint(word.lower for word in main)):
        return None if first.lower == "with" and is_state else supplied(this)
    if not is_state and (first.lower == "using" or (first.lower == "by" and first.child("pcomp"))):
        if root.below("auxpass", "aux") or subject.relation != "nsubj":
            return supplied(f"{this} done")
        verb = "did" if past else "do" if is_plural(subject) or subject.lower == "i" else "does"
        return (again := mention(subject, clause)) and [*again, *supplied(f"{verb} this")]
    if _is_aim(phrase, main, root):
        return supplied(this)
    verbs = [root, *root.below("xcomp")] if first.position > root.position else []
    if any(lemma(verb) in _NEED_A_SETTING for verb in verbs) or any(_ranks_within(word, root) for word in main):
        return None
    if first.lower == "since":
        is_lasting = lemma(root) in _LASTING and is_dated(phrase) and past != is_past(root)
        return supplied("this has been so") if is_lasting else None
    if _OCCASION.fullmatch(text):
        if first.lower == "until" or (first.lower == "from" and len(phrase) > 3):
            return supplied("this lasted") if is_past(root) and lemma(root) in _LASTING else None
        is_scene = not (is_state or is_dated(phrase) or first.child("pcomp"))
        return supplied(this) if past else supplied("this happens") if is_scene else None
    return supplied(this) if is_past(root) and _tells_place(phrase, main, root) else None


def _ranks_within(word: Word, root: Word) -> bool:
    """As in "was the tallest tower in 1900", which is not true of every time."""
    return is_ranked(word) and word.position > root.position and word.lower not in ("other", "another")


def _tells_place(phrase: list[Word], main: list[Word], root: Word) -> bool:
    """A named place or event, after a verb that has a complement without it."""
    link, place = phrase[0], phrase[0].child("pobj")
    if link.lower not in ("in", "at", "near") or place is None or len(phrase) < 3 or link.position < root.position:
        return False
    is_complete = main[-1].position > root.position + 1 and (main[-1].is_noun or main[-1].tag == "CD")
    is_needed = main[-1].lower in ("interest", "part", "place", "faith", "stake", "share", "shares", "success")
    is_needed = is_needed or (main[-1].tag == "CD" and main[-2].lower in ("number", "no.", "#"))
    is_needed = is_needed or place.lower.endswith(("ish", "ese")) or lemma(root) == "represent"
    is_named = place.is_name or (is_place(place) and any(word.is_name for word in phrase))
    is_target = link.lower == "at" and not (is_place(place) or place.child("det"))
    return is_complete and is_named and not (is_needed or is_target) and lemma(root) not in ("have", "be")


def _is_aim(phrase: list[Word], main: list[Word], root: Word) -> bool:
    """An infinitive that the verb or its object needs is none: "was used to cut", "has a right to vote"."""
    verb = phrase[0].head
    if phrase[0].tag != "TO" or verb is None or verb.relation != "advcl" or verb.head is not root or len(phrase) < 4:
        return False
    after = (word.lower for word in main if word.position > root.position)
    return phrase[0].position < root.position or _TAKE_INFINITIVES.isdisjoint([lemma(root), *after])
