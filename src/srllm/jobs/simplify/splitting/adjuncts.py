"""What a phrase tells of an event, such as when or why. One that its verb or noun needs tells nothing of the kind.

The parser often hangs a phrase on the wrong word, so a phrase is known by its own words wherever it can be.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto

from srllm.jobs.simplify.splitting.clauses import DATES, Word
from srllm.jobs.simplify.splitting.nouns import RELATIONS, is_occasion, is_person, is_place
from srllm.jobs.simplify.splitting.wording import lemma
from srllm.structures.english import word_set


class Role(Enum):
    TIME = auto()
    PLACE = auto()
    REASON = auto()
    MEANS = auto()
    AGENT = auto()
    #: With whom, as what, for what, under whom and the like.
    MANNER = auto()


_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:(?:1\d|20)\d\d(?: ?[-–/]+ ?\d+)?|\d+ (?:bce?|ad|ce))"
_PART = (
    r"(?:the )?(?:(?:early|late|mid|spring|summer|autumn|fall|winter|end|beginning|start|night|morning|evening"
    r"|afternoon|middle|\w+ half) (?:of )?)?"
)
_DATE = (
    rf"{_PART}(?:(?:\w+day ,? ?)?(?:the )?(?:{_DAY} (?:of )?)?(?:{'|'.join(sorted(DATES))})(?: {_DAY})?"
    rf"(?:(?: ,| of)? (?:{_YEAR}|(?:that|the same|the following) year))?|(?:the year )?{_YEAR}"
    r"|(?:the )?(?:(?:mid-)?\d+0(?: ')?s|(?:\w+ and )?[\w-]+ centur(?:y|ies)(?: bce?| ad)?))"
)
_UNIT = r"(?:year|month|week|day|hour|minute|decade|century|season|term)"
_WHILE = rf"(?!the )(?:[\w-]+ ){{1,4}}(?:{_UNIT}s?|centuries)"
_POINT = rf"(?:(?:early|late|later|sometime) )?(?:in|on|at|around|in about) {_DATE}(?: and (?:in |on )?{_DATE})?"
_SPAN = rf"(?:from|between) (?:{_DATE}|{_DAY})(?: (?:to|until|till|and|through|–) {_DATE})?|for {_WHILE}"
_DATED = re.compile(rf"(?:{_POINT}|{_SPAN}|(?:since|until) {_DATE})(?: ,? ?(?:{_POINT}))?")
_AGE = r"at (?:the )?age (?:of )?\S+(?: years?)?|as a (?:young )?(?:child|teenager|boy|girl|youth|student|man|woman)"
_TIME = re.compile(
    rf"{_DATED.pattern}|(?:by|as of|as (?:early|late) as) {_DATE}|(?:{_POINT} ,? ?)?(?:{_AGE})(?: ,? ?{_POINT})?"
    rf"|(?:{_WHILE} (?:later|earlier|ago)|(?:later |earlier )?(?:in |on )?(?:that|the) (?:same |following |next )"
    rf"?(?:{_UNIT}|night|morning|evening))(?: , {_POINT})?"
    r"|(?:in|on) (?:the|his|her|its|their) (?:\S+ ){0,4}(?:season|era|period|years?|days?|reign|youth)"
    rf"(?: of .+)?|for (?:the (?:rest|remainder|duration)|much|most) of .+"
    rf"|(?:(?:shortly|soon|just|immediately|long|{_WHILE}) )?(?:during|after|before|prior to|until|upon"
    r"|following(?! up| on)|throughout(?= (?:the|his|her|its|their) )"
    r"|(?:at|towards?|near|by) the (?:start|end|beginning|height|outbreak|turn|close|time) of) .+"
)
_REASON = re.compile(
    r"(?:(?:mainly|largely|partly|mostly|primarily|in part) )?(?:because of|(?:due|owing|thanks) to|despite|amid"
    r"|in (?:order|response|addition|contrast|reaction|reference|tribute|an attempt|an effort|a bid) to|so as to"
    r"|as (?:an? )?(?:result|consequence|means|way|sign|form) of|instead of|much to the \w+ of"
    r"|as (?:an? )?(?:revenge|reward|tribute|response|compliment|replacement|punishment|precaution|protest|gift)"
    r"|in (?:spite|honou?r|recognition|memory|support|anticipation|celebration|the wake|the hope|search|favou?r) of"
    r"|in (?:exchange|return|preparation|retaliation) for|on (?:account|behalf|charges|suspicion|the grounds) of"
    r"|in (?:collaboration|partnership|conjunction|cooperation|association|accordance|keeping|line) with"
    r"|(?:at|under|with|for|on) (?:the|an?) (?:request|cost|fee|invitation|expense|suggestion|direction|command|aim"
    r"|leadership|terms|supervision|auspices|help|goal|intention|support|purposes?|advice|orders|sake|insistence) of"
    r") .+"
)
_COMPANY = re.compile(r"(?:together with|along with|alongside) .+")
#: A phrase with that preposition completes these verbs and nouns.
_GOVERNING = {
    "with": word_set(
        "replace provide compare combine share associate connect link equip charge fill cover present supply confuse "
        "credit merge mix leave load fit face threaten treat diagnose identify contrast deal agree cope begin start "
        "end reward entrust consolidate unite align reconcile acquaint familiarize exchange discuss surround line "
        "decorate help assist contact conversation love touch common relations ties consultation"
    ),
    "as": word_set(
        "use regard describe know see view name list refer consider define interpret identify recognize recognise "
        "classify treat portray depict cite credit choose select appoint elect accept take act characterize perceive "
        "hail adopt status label designate rank categorize replace succeed establish present announce emerge "
        "well such same far long much many"
    ),
    "for": word_set(
        "use ask search look wait blame know account mistake exchange trade substitute prepare leave head depart "
        "qualify apply call vote pay stand care allow provide make recommend consider need demand support "
        "opportunity responsibility reason basis name term word candidate respect potential room way time "
        "inspiration reputation desire"
    ),
    "on": word_set(
        "base put place focus depend rely spend impose concentrate comment insist embark draw build model blame "
        "emphasis effect influence impact attack siege war pressure information restriction ban work book research"
    ),
    "in": word_set(
        "result interest involve participate specialize specialise invest include believe succeed engage put place "
        "keep leave set part role faith belief stake share success change increase decrease drop rise decline degree "
        "difference experience lead position number"
    ),
    "at": word_set("aim look put place set estimate value point target direct"),
    "under": word_set("put place come fall bring keep remain"),
    "through": word_set("pass run go flow travel lead"),
    "against": word_set("protect defend warn guard turn protest campaign war fight struggle vote"),
    "without": word_set("leave go"),
    "via": frozenset(),
    "near": word_set("put place"),
    "outside": word_set("put place"),
}
#: What follows "for" after these is what was rewarded or punished.
_DESERVED = word_set(
    "award awards awarded prize medal honor honour honored honoured praise praised acclaim criticism criticized "
    "criticised arrested jailed imprisoned sentenced fined suspended banned nomination nominated knighted executed sued"
)
#: An infinitive after these completes them, and tells no aim.
_TAKE_INFINITIVES = word_set(
    "be have use design ask choose select hire force order invite take allow enable cause call teach lobby "
    "lead require persuade convince encourage urge tell expect believe consider think say know find help get make "
    "inspire prompt permit compel intend mean set schedule need want give become report suppose drive oblige "
    "agree challenge advise instruct authorize commission recruit warn beg train assign prefer like show prove"
)
_NOUNS_WITH_INFINITIVES = word_set(
    "ability attempt attempts right rights plan plans decision orders chance effort efforts way ways enough time "
    "permission opportunity power desire intention offer request requests proposal agreement contract deal bid "
    "campaign failure refusal promise capacity authority license licence bill first last only too for need means "
    "obligation duty freedom potential tendency pressure incentive courage reason candidate second third order"
)


def text_of(words: Sequence[Word]) -> str:
    return " ".join(word.lower for word in words)


def is_dated(words: Sequence[Word]) -> bool:
    return bool(_DATED.fullmatch(text_of(words)))


def is_date(word: Word) -> bool:
    return bool(re.fullmatch(rf"{_DATE}|century", word.lower))


def is_age(words: Sequence[Word]) -> bool:
    return bool(re.fullmatch(_AGE, text_of(words)))


def role_of(phrase: list[Word], verb: Word, between: list[Word]) -> Role | None:
    """``between`` are the words from the verb to the phrase, and are none if the phrase opens the sentence."""
    text, link = text_of(phrase), phrase[0]
    is_set_off = bool(between) and between[-1].text == ","
    if is_set_off and link.tag in ("RB", "RBS") and len(phrase) > 2 and not _COMPANY.fullmatch(text):
        return role_of(phrase[1:], verb, between)
    if _REASON.fullmatch(text) or (link.lower == "for" and not _DESERVED.isdisjoint(word.lower for word in between)):
        return Role.REASON
    if _TIME.fullmatch(text):
        return Role.TIME
    if link.lower == "using" or (link.lower == "by" and link.child("pcomp")) or text.startswith("by means of"):
        return Role.MEANS
    if link.tag == "TO" and link.relation == "aux":
        return Role.REASON if _is_aim(phrase, verb, between) else None
    return Role.MANNER if _COMPANY.fullmatch(text) else _role_by_noun(phrase, verb, between)


def _role_by_noun(phrase: list[Word], verb: Word, between: list[Word]) -> Role | None:
    link, noun, is_set_off = phrase[0], phrase[0].child("pobj"), bool(between) and between[-1].text == ","
    if noun is None or len(phrase) < 3:
        return None
    last = between[-1] if between else None
    # A name, a date or a comma takes no phrase of its own.
    is_free = last is None or link.head is verb or last.text == "," or is_date(last)
    is_named = noun.is_name or any(word.is_name for word in phrase[: noun.end - link.position])
    if link.lower == "by":
        is_agent = verb.child("auxpass") and last and (is_free or last.is_name) and is_named
        return Role.AGENT if is_agent and not any(word.lower == "by" for word in between) else None
    needing = {lemma(verb), *(word.lower.removesuffix("s") for word in between[1:]), last and last.lower}
    if link.lower not in _GOVERNING:
        return Role.PLACE if is_set_off and link.lower in ("behind", "across", "beside", "ahead") else None
    if between and not is_set_off and not needing.isdisjoint(_GOVERNING[link.lower]):
        return None
    if link.lower in ("in", "at", "on", "near", "outside"):
        is_somewhere = is_occasion(noun) or (is_place(noun) and is_named) or (noun.is_name and link.lower != "on")
        is_language = noun.lower.endswith(("ish", "ese"))
        is_target = link.lower == "at" and not (is_place(noun) or is_occasion(noun) or noun.child("det"))
        return Role.PLACE if is_somewhere and not (is_language or is_target) else None
    if re.fullmatch(rf"{_UNIT}s?", noun.lower):
        return None  # a time, with more after it
    is_someone = noun.is_name or is_person(noun) or noun.lower.removesuffix("s") in RELATIONS
    return (
        Role.MANNER if is_free or (is_someone and last is not None and last.is_name and link.lower != "for") else None
    )


def _is_aim(phrase: list[Word], verb: Word, between: list[Word]) -> bool:
    """An infinitive that the verb or its object needs is none: "was used to cut", "has a right to vote"."""
    own = phrase[0].head
    if own is None or own.tag != "VB" or len(phrase) < 3 or own.subject or own.relation not in ("advcl", "xcomp"):
        return False
    is_needed = lemma(verb) in _TAKE_INFINITIVES or any(word.lower in _NOUNS_WITH_INFINITIVES for word in between)
    return not between or not (is_needed or between[-1].tag[:2] in ("JJ", "VB"))
