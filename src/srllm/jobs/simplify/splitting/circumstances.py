"""Cuts at a long phrase that opens or closes a long sentence, and tells when, why or how. It becomes "This was ..."."""

import re
from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, length, supplied, trimmed
from srllm.jobs.simplify.splitting.nouns import DATES
from srllm.jobs.simplify.splitting.scope import is_event, is_plain, is_ranked, is_specific
from srllm.jobs.simplify.splitting.wording import is_past, is_plural, lemma, lowered, mention
from srllm.structures.english import word_set

#: In words. "This was in 1990." makes no sentence easier, and "She was born." tells nothing.
_SHORTEST_PHRASE, _SHORTEST_REST, _SHORTEST_SENTENCE = 4, 7, 14

_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:(?:1\d|20)\d\d(?:[-–/]\d+)?|\d+ (?:bce?|ad|ce))"
_PART = r"(?:the )?(?:(?:early|late|mid|spring|summer|autumn|fall|winter|end|beginning|start|night|morning) (?:of )?)?"
_DATE = (
    rf"{_PART}(?:(?:the )?(?:{_DAY} (?:of )?)?(?:{'|'.join(sorted(DATES))})(?: {_DAY})?(?:(?: ,| of)? {_YEAR})?"
    rf"|{_YEAR}|(?:the )?(?:(?:mid-)?\d+0s|[\w-]+ century(?: bce?| ad)?))"
)
#: The parser often hangs a time on the wrong word, so it is known by its own words.
_SPAN = re.compile(rf"(?:from|between) (?:{_DATE}|{_DAY}) (?:to|until|and|through) {_DATE}")
_LAST_DATE = re.compile(rf" (?:in|on) {_DATE}$")
_OCCASION = re.compile(
    rf"(?:in|on|at|around) {_DATE}|at the age of \S+"
    r"|(?:(?:shortly|soon|just|immediately|\w+ (?:year|month|week|day)s?) )?"
    r"(?:during|after|before|following|prior to) .+"
)
_REASON = re.compile(
    r"(?:(?:mainly|largely|partly|mostly|primarily) )?(?:because of|due to|despite|in spite of|in order to|so as to"
    r"|as (?:a result|part) of|in (?:response|addition) to|in (?:honou?r|recognition) of|thanks to"
    r"|in (?:exchange|return|preparation) for|in an (?:attempt|effort) to) .+"
)
_RELATIVE_TIMES = ("during", "after", "before", "following")
#: When is all that these tell, so it cannot be taken from them.
_NEED_A_TIME = word_set("last date set schedule spend name model pattern style look take come occur happen begin end")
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
    if subject is None or subject.is_supplied or root.negator or root.below("cc", "ccomp") or not is_specific(subject):
        return
    if length(words) < _SHORTEST_SENTENCE or root.is_modal or root.is_quoted or not is_plain(words):
        return
    for phrase, main in _edges(clause, subject):
        is_long_enough = length(phrase) >= _SHORTEST_PHRASE and length(main) >= _SHORTEST_REST
        if is_long_enough and not phrase[0].is_quoted and (opening := _opening(phrase, main, subject, clause)):
            head = next(word for word in phrase if word.head not in phrase)
            yield Cut("circumstance", main, [*opening, *lowered(phrase)], head.child("pobj", "pcomp") or head)


def _edges(clause: Clause, subject: Word) -> Iterator[tuple[list[Word], list[Word]]]:
    """The phrase before the subject, then those that close the sentence, each with the rest of the words."""
    root, words = clause.root, clause.words
    opening = trimmed(words[: subject.start])
    heads = [word for word in opening if word.head not in opening]
    if len(heads) == 1 and not heads[0].tensed and (clause.text_at(subject.start - 1) == "," or subject.tag == "PRP"):
        # A pronoun must not come a sentence before its name.
        is_named_there = subject.tag == "PRP" and any(word.tag == "POS" for word in opening)
        if not is_named_there and _POINTING_BACK.isdisjoint(word.lower for word in opening):
            yield opening, words[subject.start :]
    for word in words[root.position + 1 :]:
        phrase = trimmed(words[word.start :])
        is_closing = word.end == len(words) or _SPAN.fullmatch(_text(phrase))
        is_phrase = word.relation in ("prep", "advcl", "amod") and not word.tensed and not word.child("conj")
        # In "the growth of trade during the war", it may be the growth's time.
        is_nouns = word.lower in _RELATIVE_TIMES and word.head is not root and not words[word.start - 1].is_name
        if is_phrase and is_closing and not is_nouns and words[word.start - 1].tag not in ("CC", "IN", "RB"):
            yield phrase, trimmed(words[: word.start])
        # Beyond another verb or a list, a phrase may not be the main verb's.
        if (word.is_verb and word.relation != "amod") or word.lower in (":", ";", "including", "such", "and", "but"):
            return


def ends_in_date(words: list[Word]) -> bool:
    return bool(_LAST_DATE.search(_text(words)))


def _text(words: list[Word]) -> str:
    return " ".join(word.lower for word in words)


def _opening(phrase: list[Word], main: list[Word], subject: Word, clause: Clause) -> list[Word] | None:
    """The words that make a sentence of the phrase, if any do."""
    root, text = clause.root, _text(phrase)
    this = supplied("this was" if is_past(root) else "this is")
    if _REASON.fullmatch(text):
        return this
    is_active = not root.below("auxpass", "aux", "attr", "acomp") and subject.relation == "nsubj"
    if phrase[0].lower == "by" and phrase[0].head is root and phrase[0].child("pcomp") and is_active:
        verb = "did" if is_past(root) else "do" if is_plural(subject) or subject.lower == "i" else "does"
        return (again := mention(subject, clause)) and [*again, *supplied(f"{verb} this")]
    if not is_event(root) or any(word.lower == "had" for word in root.auxiliaries) or any(map(is_ranked, main)):
        return None
    is_state = lemma(root) == "be"
    if is_state and _SPAN.fullmatch(text) and phrase[0].lower == "from":
        return supplied("this lasted")
    is_time = _SPAN.fullmatch(text) or (_OCCASION.fullmatch(text) and not is_state)
    return this if (is_time and lemma(root) not in _NEED_A_TIME) or _is_aim(phrase, main, root) else None


def _is_aim(phrase: list[Word], main: list[Word], root: Word) -> bool:
    """An infinitive that the verb or its object needs is none: "was used to cut", "has a right to vote"."""
    verb = phrase[0].head
    if phrase[0].tag != "TO" or verb is None or verb.relation != "advcl" or verb.head is not root:
        return False
    after = (word.lower for word in main if word.position > root.position)
    return phrase[0].position == 0 or _TAKE_INFINITIVES.isdisjoint([lemma(root), *after])
