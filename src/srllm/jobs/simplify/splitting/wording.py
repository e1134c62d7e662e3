"""The little that a phrase needs to stand as a sentence: a subject that is said again, and a verb with a tense."""

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

from srllm.jobs.simplify.splitting.clauses import (
    PARTICLES,
    Clause,
    Word,
    capitalised,
    is_known,
    supplied,
    trimmed,
    written,
)
from srllm.jobs.simplify.splitting.nouns import YEAR, is_calling, is_person, is_place, is_thing, may_be_person
from srllm.structures.english import word_set

#: These tell how a thing came to be, which is past even in a sentence about the present.
ORIGINS = word_set(
    "born built founded established created written released published produced directed developed designed formed "
    "recorded invented discovered introduced launched opened constructed completed painted named adapted filmed "
    "elected originally formerly previously first co-written co-founded composed made commissioned inspired "
    "trained educated raised drafted broadcast aired formulated"
)
#: After a comma, the subject of these is all that went before: "It rained, causing floods."
_RESULTS = word_set(
    "make cause result lead allow give leave create force enable bring mean prompt mark prevent reduce increase "
    "indicate suggest reflect ensure render put raise spark trigger help end limit offend anger annoy surprise shock "
    "upset signify signal demonstrate imply confirm necessitate contribute "
    "form improve lower expose damage generate attract permit"
)
STATES = word_set(
    "located situated known based called used found considered owned bordered surrounded composed set titled entitled"
)
#: A noun after these is what their subject is called, and no object.
_NAMING = word_set("born considered named called dubbed nicknamed titled entitled elected appointed")
#: These look like participles or adjectives, and do the work of prepositions.
_PREPOSITIONS = word_set(
    "according including excluding following regarding concerning considering depending given compared provided "
    "assuming supposing speaking judging owing pending barring granted combined coupled taken due such prior"
)
_VOWEL_SOUND = re.compile(
    r"[FHLMNRSX](?![a-z]|[A-Z]{3})|8|1[18](?:\d\d)?(?!\d)|[Hh](?:on[oe]|our|eir)"
    r"|(?![Ee]u|[Oo]ne\b)[AEIOaeio]|[Uu](?!ni|kr|[brst][aeiou])[a-z]"
)
#: A phrase of up to this many words is said again in full.
_SHORT = 5
_AS_SUBJECT = {"me": "I", "him": "he", "her": "she", "us": "we", "them": "they"}
_AFTER_NAMES = word_set("inc ltd llc plc jr sr")
_MEASURING = word_set("small large narrow broad high low long short single double full open")
_DONE_TO_THINGS = word_set("founded built rebuilt opened constructed located situated incorporated manufactured")
_PERSONAL = word_set("he his him she her their")
_PLURAL_WORDS = word_set("we us you they them these those both many several few people police")
_POINTING = word_set("the this that these those")
#: These nouns only count or sort what follows their "of", so they cannot stand for it.
MEASURES = word_set(
    "number lot couple variety range series majority total percent % half part rest kind type sort form amount pair "
    "quantity dozens hundreds thousands millions"
)


def is_plural(noun: Word) -> bool:
    """As the subject of a verb."""
    if noun.relation.startswith("nsubj") and noun.head and (verb := noun.head.tensed):
        if verb.tag == "VBZ" or verb.lower == "was":
            return False
        if (verb.tag == "VBP" or verb.lower == "were") and noun.lower != "i":
            return True
    is_joined = any(word.lower == "and" for word in noun.below("cc"))
    if noun.lower in ("majority", "couple", "lot", "number") and any(word.lower == "a" for word in noun.below("det")):
        return any(is_plural(one) for word in noun.below("prep") for one in word.below("pobj"))
    return is_joined or noun.tag in ("NNS", "NNPS") or noun.lower in _PLURAL_WORDS


def is_past(verb: Word) -> bool:
    tensed = verb.tensed
    return tensed is not None and (tensed.tag == "VBD" or tensed.lower in ("would", "could"))


def be(subject: Word | None, *, past: bool) -> list[Word]:
    if subject and is_plural(subject):
        return supplied("were" if past else "are")
    return supplied("was" if past else "am" if subject and subject.lower == "i" else "is")


def article(words: Sequence[Word]) -> list[Word]:
    """The indefinite one, by the sound that the words are likely to open with."""
    return supplied("an" if _VOWEL_SOUND.match(words[0].text) else "a")


def lemma(verb: Word) -> str:
    """Empty if the word is no known verb."""
    return _lemma(verb.lower)


@functools.lru_cache(maxsize=4096)
def _lemma(word: str) -> str:
    from lemminflect import getAllLemmas

    return next(iter(getAllLemmas(word, "VERB").get("VERB", ())), "")


def tells_result(verb: Word) -> bool:
    """Whether its subject is likely to be a whole clause."""
    if verb.child("auxpass") or verb.tag == "VBN":
        return verb.lower == "followed"
    return lemma(verb) in _RESULTS and (
        lemma(verb) != "lead" or any(word.lower == "to" for word in verb.children) or bool(verb.below("xcomp", "ccomp"))
    )


def forms(verb: Word, tag: str) -> tuple[str, ...]:
    """The spellings of one of a verb's forms, if the verb is known."""
    from lemminflect import getInflection

    return getInflection(lemma(verb), tag, inflect_oov=False) if lemma(verb) else ()


def with_tense(verb: Word, phrase: list[Word], subject: Word | None, clause: Clause) -> list[Word] | None:
    """A participle's or adjective's phrase as a predicate of ``subject``, or else of "this", in the clause's tense."""
    first, past = (verb.auxiliaries or [verb])[0], is_past(clause.root)
    at = phrase.index(first) if first in phrase else len(phrase)
    if len(phrase) < at + 3 or any(not word.tag.startswith("RB") for word in phrase[:at]):
        return None
    if verb.lower in _PREPOSITIONS or verb.negator or not phrase[at + 1].is_spaced:
        return None
    own = itertools.takewhile(lambda word: word.tag[0] != "W", phrase)
    if phrase[at + 1].lower == "or" or any(word.lower == "since" for word in own):
        return None
    is_dated = any(YEAR.fullmatch(word.text.partition("/")[0]) for word in phrase) and verb.lower not in STATES
    past = past or (is_dated and (first.tag != "VBG" or not clause.root.child("attr")))
    if first.tag in ("VBN", "VBD", "JJ") and (verb.lower in _NAMING or not verb.child("dobj")):
        told = {
            word.lower
            for word in phrase[: at + 1]
            if word.lower not in STATES or clause.text_at(word.position + 1) == "by"
        }
        # "Cider is a drink made from apples" tells how it is made, and not how it once was.
        is_general = subject is not None and not (subject.is_name or subject.child("det") or subject.tag == "PRP")
        is_general = is_general or (verb.lower in ("made", "formed") and phrase[at + 1].lower in ("of", "from", "up"))
        said = [*be(subject, past=past or (bool(told & ORIGINS) and not is_general)), *lowered(phrase)]
        return None if _leaves_participle(phrase, [], clause) else said
    if first.lower == "becoming" and not past:
        return None  # it may well have happened already
    verbs = [first, *(word for word in phrase if word.relation == "conj" and word.head is verb)]
    verbs += [word for word in phrase if word.relation == "conj" and word.head in verbs[1:]]
    tensed = {word: _finite(word, subject, past=past) for word in verbs}
    if _leaves_participle(phrase, verbs, clause) or not all(tensed.values()):
        return None
    return lowered([replace(word, text=tensed[word]) if word in tensed else word for word in phrase])


def _leaves_participle(phrase: list[Word], tensed: list[Word], clause: Clause) -> bool:
    """Whether an "and" would join a verb in -ing to the ones that get a tense."""
    left = next((word for word in phrase if word.tag == "VBG" and word not in tensed and word.relation != "amod"), None)
    return left is not None and clause.text_at(left.position - 1) == "and"


def _finite(verb: Word, subject: Word | None, *, past: bool) -> str:
    """Empty unless the verb is in -ing and is known."""
    if verb.lower == "being":
        return be(subject, past=past)[0].text
    is_third = subject is None or not (is_plural(subject) or subject.lower == "i")
    return next(iter(forms(verb, "VBD" if past else "VBZ" if is_third else "VB")), "") if verb.tag == "VBG" else ""


def lowered(words: Sequence[Word]) -> list[Word]:
    """For words that no longer open their sentence. A name keeps its capital, as does a word that may be one."""
    first, *rest = words
    is_common = not first.is_name and (first.tag[:2] not in ("NN", "JJ") or is_known(first.lower))
    is_common = is_common and not (rest and rest[0].is_name and first.is_verb and first.lower not in _NAMING)
    is_lowered = is_common and first.position == 0 and first.text == first.text.capitalize() != "I"
    return [
        replace(first, text=first.lower if is_lowered and not first.is_quoted else first.text, is_spaced=True),
        *rest,
    ]


def topic_of(noun: Word, clause: Clause) -> Word:
    """In "Hay is a town that ...", what is said of the town is said of Hay."""
    subject = clause.root.subject
    if noun is not clause.root.child("attr") or subject is None or subject.relation != "nsubj":
        return noun
    # "A poet and critic" is one person.
    is_kind = not noun.is_name or clause.text_at(noun.start) in ("a", "an")
    is_same = is_plural(subject) == (noun.tag in ("NNS", "NNPS")) and is_kind
    return subject if is_same and (subject.is_noun or subject.tag in ("PRP", "DT")) else noun


def mention(noun: Word, clause: Clause, *, pointing: bool = False) -> list[Word] | None:
    """Words that refer to a phrase again: a name, a short phrase in full, or its noun. None if none would.

    The noun has "the", or with ``pointing`` "this" or "these".
    """
    words = _mention(noun, clause, ("these" if is_plural(noun) else "this") if pointing else "the")
    if not words or sum(word.text in '"“”' for word in words) % 2:
        return None
    return repeated(lowered(words), noun)


def repeated(words: Sequence[Word], noun: Word) -> list[Word]:
    """Copies that say the phrase of that noun again, without its brackets."""
    first, *rest = (replace(word, aside="", repeats=_referent(noun)) for word in words)
    return [replace(first, is_spaced=True), *rest]


def _mention(noun: Word, clause: Clause, determiner: str) -> list[Word] | None:
    if noun.tag == "PRP" and not noun.child("conj"):
        return [replace(noun, text=_AS_SUBJECT.get(noun.lower, noun.text))]
    if noun.is_title and not noun.child("conj"):
        return [*(word for word in noun.below("det") if word.position == noun.position - 1), noun]
    if noun.is_quoted:
        return None
    core = _core(noun, clause)
    opening, before = core[0], clause.words[noun.start - 1]
    is_bare = before.tag == "IN" and not before.children and before.relation != "mark"
    is_listed = noun.is_name and any(word.is_name and word.child("conj") for word in noun.below("appos"))
    if is_listed or (noun.start and (is_bare or before.text in PARTICLES)):
        return None  # the parser has missed a list, run an opening phrase into the subject, or cut a name in two
    if noun.child("conj"):
        whole = clause.phrase(noun)
        is_whole = len(whole) <= _SHORT and noun.is_name and whole[-1].is_name
        is_third = not any(word.lower in ("i", "we", "you", "me") for word in whole)
        return whole if is_whole else supplied("they") if is_plural(noun) and is_third else None
    other = next((word for word in noun.below("appos") if word.start == noun.position + 1 and word.is_name), None)
    if other and not noun.is_name:
        return _mention(other, clause, determiner)
    if noun.is_name and not (opening.lower in ("a", "an") and noun.text.isupper()):
        return _name_alone(noun, core)
    if not noun.is_noun or (noun.lower in MEASURES and noun.child("prep")):
        is_alone = noun.lower in _POINTING and len(core) == 1
        return core if is_alone else supplied("they") if is_plural(noun) else None
    is_definite = (opening.lower in _POINTING and determiner == "the") or noun.child("poss") is not None
    is_definite = is_definite or (opening.lower == "the" and len(core) == 2)
    is_generic = noun.relation.startswith("nsubj") and not noun.below("det", "nummod", "relcl", "acl")
    # "A glider is a plane" speaks of any glider.
    is_defined = opening.lower in ("a", "an") and clause.root.lower == "is" and noun is clause.root.subject
    is_generic = is_generic or (is_defined and clause.root.child("attr") is not None)
    is_counted = opening.lower in ("many", "several", "most", "few", "other", "various", "numerous")
    is_generic = is_generic or (noun.tag == "NN" and core == [noun])
    is_numbered = core[-1].tag == "CD" and core[-1].head is noun and not noun.below("det")  # "Route 9"
    if is_numbered or (len(core) <= _SHORT and (is_definite or (is_generic and not is_counted))):
        return core
    start = noun.position
    while start > noun.start and _is_compound(clause.words[start - 1], clause.words[start]):
        start -= 1
    if noun.start < start < noun.position and clause.words[start - 1].lower in _MEASURING:
        start = noun.position  # "a narrow gauge railway" is no "gauge railway"
    return [*supplied(determiner), *lowered(clause.words[start : noun.position + 1])]


def _name_alone(noun: Word, core: list[Word]) -> list[Word]:
    """ "The Welsh poet Ida Rees" is "Ida Rees", and "the famous Twin Peaks" keep their article."""
    common = (word for word in core if word.tag in ("NN", "NNS") and word.text.islower())
    titles = [word.position for word in common if word.text not in PARTICLES and core[-1].is_name]
    name = [word for word in core if word.position > max(titles, default=-1)]
    if titles and noun.tag == "NNPS" and core[0].lower == "the":
        return [core[0], *name]
    return [*supplied("the"), *name[1:]] if name[0].lower in ("a", "an") and name[0].tag == "DT" else name


def _is_compound(word: Word, following: Word) -> bool:
    return (word.relation == "compound" and not word.is_name and not word.children) or not following.is_spaced


def _core(noun: Word, clause: Clause) -> list[Word]:
    """A noun with what stands before it, and what follows up to a comma or a clause. A name takes only its "of"."""
    end = noun.position + 1
    for word in noun.children:
        is_close = word.relation in ("prep", "nummod", "appos") or not word.is_spaced or word.is_name
        if word.start == end and is_close and word.text != ",":
            phrase = clause.words[word.start : word.end]
            if noun.is_name and word.relation == "prep" and not (word.lower in ("of", "for") and phrase[-1].is_name):
                break
            end += next((at for at, one in enumerate(phrase) if one.text == "," or one.tag[0] == "W"), len(phrase))
    before = [word for word in noun.children if word.position < noun.position and word.relation != "advmod"]
    start = before[0].start if before else noun.position
    commas = [word.position + 1 for word in clause.words[start : noun.position] if word.text == "," and noun.is_name]
    commas = [at for at in commas if clause.text_at(at).rstrip(".") not in _AFTER_NAMES]
    return trimmed(clause.words[max(commas, default=start) : end])


def sentences_of(clauses: Sequence[Clause]) -> list[str]:
    """As text. A subject that was said again is shortened where the sentence before has the same subject."""
    texts, topic, short = [], None, None
    people = {_referent(clause.root.subject) for clause in clauses if _tells_of_person(clause)}
    for clause in clauses:
        words, subject = clause.words, clause.root.subject
        own = _referent(subject)
        said = [word.position for word in words if own is not None and word.repeats == own]
        is_clashing = short == "it" and not _PERSONAL.isdisjoint(word.lower for word in words)
        is_clashing = is_clashing or (short == "they" and subject is not None and not is_plural(subject))
        is_clashing = is_clashing or (short == "it" and _is_plural_verb(clause.root))
        if own is None or own != topic:
            topic, short = own, None
        elif short and subject and said and (said[0], said[-1] + 1) == (subject.start, subject.end) and not is_clashing:
            words = [*words[: subject.start], *supplied(short), *words[subject.end :]]
        short = short or (_surname(subject, clauses) if subject and own in people else _pronoun(clause))
        texts.append(_as_text(words))
    return texts


def _is_plural_verb(verb: Word) -> bool:
    return verb.tensed is not None and (verb.tensed.tag == "VBP" or verb.tensed.lower == "were")


def _tells_of_person(clause: Clause) -> bool:
    """Whether the subject is surely a person, whose surname will do."""
    kind = clause.root.child("attr")
    return clause.root.lower in ("born", "lived", "married", "graduated") or (kind is not None and is_calling(kind))


def _referent(noun: Word | None) -> int | None:
    return None if noun is None else noun.at if noun.repeats is None else noun.repeats


def _surname(name: Word, clauses: Sequence[Clause]) -> str | None:
    """None if someone else in the clauses has it too."""
    namesakes = {word.at for clause in clauses for word in clause.words if word.text == name.text}
    is_plain = name.is_name and name.is_spaced and all(word.text[0].isupper() for word in name.children)
    is_plain = is_plain and name.text.istitle() and name.text.isalpha() and len(name.text) > 2 and len(namesakes) == 1
    return name.text if is_plain and name.children and name.children == name.below("compound") else None


def _pronoun(clause: Clause) -> str | None:
    """What may stand for the subject. A person gets none, since a name does not tell "he" from "she"."""
    subject, kind = clause.root.subject, clause.root.child("attr")
    if subject is None or not subject.is_noun:
        return None
    if is_plural(subject):
        return None if subject.is_name and not subject.child("conj") else "they"
    if clause.root.child("auxpass") and clause.root.lower in _DONE_TO_THINGS and not is_person(subject):
        return "it"
    is_counted = kind is not None and kind.lower in MEASURES and kind.child("prep") is not None
    if kind is not None and kind.is_noun and not is_counted and (subject.is_name or may_be_person(kind)):
        # A bare name may be a person's, whatever follows its "is a".
        is_bare_name = subject.is_name and not (subject.is_title or subject.child("det") or is_place(subject))
        return None if may_be_person(kind) or (is_bare_name and not is_thing(kind)) else "it"
    return None if may_be_person(subject) or not is_known(subject.lower) else "it"


def _as_text(words: Sequence[Word]) -> str:
    first = next((word for word in words if word.text[0].isalnum() or word.is_title), None)
    text = written(replace(word, text=capitalised(word.text)) if word is first else word for word in words)
    return text if text.rstrip('"”').endswith((".", "?", "!")) else f"{text}."
