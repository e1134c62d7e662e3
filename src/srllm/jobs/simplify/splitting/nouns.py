"""What kind of thing a noun stands for, as far as the word alone tells."""

import re

from srllm.jobs.simplify.splitting.clauses import Word
from srllm.structures.english import word_set

YEAR = re.compile(r"(?:1\d|20)\d\d")
PLACES = word_set(
    "town village city commune municipality district county province region suburb hamlet parish borough township "
    "settlement community island river lake mountain park station airport school college university museum church "
    "castle building stadium country state port capital department canton valley area street road avenue square "
    "hall theatre theater hospital hotel cemetery cathedral abbey palace temple mosque prison academy institute "
    "library gallery studio studios arena campus factory farm estate bridge harbour harbor bay beach coast forest "
    "hill hills mountains islands peninsula neighborhood neighbourhood prefecture territory headquarters fort "
    "tributary stream creek crater reserve mine quarry constituency diocese oblast voivodeship locality site peak "
    "reservoir dam canal glacier volcano lighthouse skyscraper tower mall restaurant house mansion monument zone"
)
WORKS = word_set(
    "film movie novel book album single song series game play opera musical poem sitcom drama comedy episode track "
    "strip essay story documentary soundtrack ep biography"
)
#: Something may happen in, at or on these, as it may in a place.
OCCASIONS = word_set(
    "war battle siege campaign revolution election elections by-election final finals semi-final semi-finals "
    "quarter-finals round match game race stakes cup championship championships tournament olympics games league "
    "competition contest playoffs prix open season tour festival concert ceremony wedding funeral meeting conference "
    "congress convention assembly session summit exhibition awards rally party event accident crash raid attack "
    "interview speech letter statement episode revival production show programme program video documentary chart "
    "charts win victory defeat loss draw landslide deal trial vote referendum poll expedition mission visit trip"
)
#: These relate a person to another, who must be named: "his wife", but not "a wife".
KIN = word_set(
    "wife husband son daughter father mother brother sister uncle aunt cousin nephew niece grandson granddaughter "
    "grandfather grandmother"
)
RELATIONS = KIN | word_set(
    "friend girlfriend boyfriend partner colleague teammate bandmate rival successor predecessor founder co-founder "
    "owner member leader creator"
)
_PERSON = re.compile(
    r".*(?:[^w]er|or|ist|[ai]an|man|ess|ee|ant|ent|wright|smith|ive|crat|eur|aire|arch|path|naut|boy|girl|wife|mate|"
    r"friend|child|person|back|lord|master|maid)"
)
_THING = re.compile(
    r".*(?:ion|ity|ism|ware|ogy|ship|ure)|company|band|firm|group|club|team|magazine|species|genus|dish"
)
_CALLING = re.compile(
    r".*(?:[^lw]ist|[aeo]list|[cr]ian|[^ou]man|woman|writer|wright|grapher|baller|keeper)|act(?:or|ress)|singer|poet|"
    r"author|composer|painter|lawyer|director|professor|coach|athlete|officer|teacher|wrestler|cricketer|rapper|"
    r"philosopher|architect|scholar|diplomat|engineer|soldier|priest|sculptor|boxer|dancer|son|daughter"
)
_OTHER_PEOPLE = word_set(
    "son husband king queen prince duke earl baron count knight chief head poet judge pope priest bishop monk nun "
    "saint rabbi cardinal coach captain general colonel admiral marshal pilot chef cook nurse maid guard guide host "
    "star model critic academic architect athlete diplomat attorney deputy secretary official principal professional "
    "expert veteran champion hero heroine icon legend figure scholar fellow colleague graduate pupil candidate "
    "nominee advocate surgeon lady baby kid youth adult citizen individual human victim suspect criminal spy thief "
    "rebel rival ally enemy heir widow uncle aunt cousin nephew niece twin sibling spouse bride guest clerk aide "
    "chair boss tycoon god deity soprano forward dj mp ceo alumnus emeritus viewer interviewer reviewer lawyer one "
    "mom dad guy teen employee male female native revolutionary missionary mercenary"
)
#: These only end as the words for people do.
_THINGS = word_set(
    "river water number paper newspaper center chapter computer order matter winter summer border letter quarter "
    "disorder cancer weather theater crater cluster layer color sector error motor reactor plant restaurant event "
    "government department development movement settlement agreement instrument element document tournament treatment "
    "component continent monument environment parliament experiment process business tree committee degree list"
)


def may_be_person(noun: Word) -> bool:
    return noun.lower not in _THINGS and (
        noun.is_name or noun.lower in _OTHER_PEOPLE or bool(_PERSON.fullmatch(noun.lower))
    )


def is_calling(noun: Word) -> bool:
    """Whether it is a word for a person and for nothing else, as "novelist" is and "publisher" is not."""
    return bool(_CALLING.fullmatch(noun.lower)) and noun.lower not in _THINGS


def is_person(noun: Word) -> bool:
    """As sure as a word that stands before a name needs to be."""
    return is_calling(noun) or noun.lower in _OTHER_PEOPLE or noun.lower in ("player", "producer", "designer")


def is_thing(noun: Word) -> bool:
    """Whether it is surely no person."""
    return is_place(noun) or is_occasion(noun) or noun.lower in _THINGS or bool(_THING.fullmatch(noun.lower))


def is_occasion(noun: Word) -> bool:
    """As "the final" is, and "the Tour of Wales" and "her second novel"."""
    names = [noun, *(noun.below("compound") if noun.is_name else ())]
    return noun.is_title or any(word.lower in OCCASIONS or word.lower in WORKS for word in names)


def is_place(noun: Word) -> bool:
    """As "the village" is, and "Hay Castle" and "the University of Hay"."""
    names = [noun, *(noun.below("compound") if noun.is_name else ())]
    return any(word.lower in PLACES or word.lower.removesuffix("s") in PLACES for word in names)
