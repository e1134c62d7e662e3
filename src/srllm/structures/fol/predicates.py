"""Predicates and terms in English."""

import re
from dataclasses import dataclass

from srllm.structures.english import NEGATIONS, indefinite, listed, with_s
from srllm.structures.fol.formula import Atom, Comparison, Term
from srllm.structures.fol.lexicon import (
    ACTIVE_PASTS,
    ADJECTIVES,
    EITHER_VOICE,
    LOOKALIKES,
    MODALS,
    NATIONALITIES,
    NOUNS_OR_VERBS,
    PARTICIPLES,
    PREPOSITIONS,
    THIRD_PERSON,
    VERBS,
)

_ADJECTIVE_ENDING = re.compile(r"..(ed|ing|ous|ful|less|[ai]ble|ive|ical|[^m]ial|ual|rnal|ional|ural|lish|nese)$")
_PLURAL = re.compile(r"[^sui'’]s$|^(people|teeth|feet|children|men|women)$")
_RUN_ON = re.compile(r"(?<=[a-z]{3}ed)(?=(?:in|by|to|on|at|with|from)$)")
_VERB_ENDING = re.compile(r"...([^d]ate|ize)s$")
_RELATIONS = {
    "=": "equal to",
    "<": "less than",
    "≤": "at most",
    ">": "greater than",
    "≥": "at least",
    "∈": "a member of",
}
_OPPOSITES = {"≠": "=", "∉": "∈"}


@dataclass(frozen=True, slots=True)
class Clause:
    """``subject`` is empty where the name fits no pattern. ``complement`` is what follows "is", if that is the verb."""

    subject: str
    affirmed: str
    denied: str
    complement: str | None = None


def clause(atom: Atom | Comparison, bound: frozenset[str]) -> Clause:
    arguments = [spelt(term, bound) for term in atom.arguments]
    if isinstance(atom, Comparison):
        said = _copular(arguments[0], f"{_RELATIONS[_OPPOSITES.get(atom.relation, atom.relation)]} {arguments[1]}")
        return Clause(said.subject, said.denied, said.affirmed) if atom.relation in _OPPOSITES else said
    words = predicate_words(atom)
    if 0 < len(arguments) < 3 and len(atom.predicate) > 1 and (guess := _guess(words, *arguments)):
        # "Does not have no tail" and "does not like some owls" can each be read two ways.
        is_open = guess.subject and any(word in NEGATIONS or word == "some" for word in words)
        return _denied_whole(guess.subject, guess.affirmed) if is_open else guess
    name = f'"{" ".join(words)}"'
    if len(arguments) == 2:
        pair = " to ".join(arguments)
        return Clause("", f"{name} relates {pair}", f"{name} does not relate {pair}")
    of = f" of ({', '.join(arguments)})" if len(arguments) > 2 else "".join(f" of {one}" for one in arguments)
    return Clause("", f"{name} holds{of}", f"{name} does not hold{of}")


def predicate_words(atom: Atom) -> list[str]:
    return [_in_sentence(word) for word in _words(_RUN_ON.sub("_", atom.predicate))]


def spelt(term: Term, bound: frozenset[str]) -> str:
    """A variable as it is, a constant as a name, and a function as ``the mother of x``."""
    if term.arguments:
        function = " ".join(_words(term.name)).lower().removesuffix(" of")
        arguments = listed([spelt(argument, bound) for argument in term.arguments])
        return f"the {function} of {arguments}" if len(term.arguments) == 1 else f"the {function} of ({arguments})"
    if term.name in bound or not term.name[0].isalpha() or re.fullmatch(r".\d*", term.name):
        return term.name
    return " ".join(
        word.capitalize() if word.islower() and (at == 0 or word not in ("of", "the", "and", "in", "at")) else word
        for at, word in enumerate(_words(term.name))
    )


def _words(name: str) -> list[str]:
    """``ownsTV_set2`` gives owns, TV, set, 2. ``iPhone``, ``PS4`` and ``3D`` stay whole."""
    shape = "".join("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in name)
    cuts = re.finditer(r"(?<=aa|Aa)(?=[A0])|(?<=[A0])(?=Aa(?!$))|(?<=0)(?=Aa)|(?<=['’]a)(?=A)|(?<=a['’])(?=A)", shape)
    ends = [cut.start() for cut in cuts]
    pieces = (name[start:end] for start, end in zip([0, *ends], [*ends, len(name)], strict=True))
    return " ".join(pieces).replace("_", " ").split() or [name]


def _in_sentence(word: str) -> str:
    """Lower case, but for the likes of TV, B12 and Irish."""
    if word.lower() in NATIONALITIES:
        return word.capitalize()
    is_acronym = any(letter.isupper() for letter in word[1:]) or re.fullmatch(r"[B-Z]|[A-Z]\d+", word)
    return word if is_acronym else word.lower()


def _guess(words: list[str], subject: str, target: str | None = None) -> Clause | None:
    first, rest = words[0], words[1:]
    tail = [target] if target else []
    if first in ("is", "are", "be") and rest:
        return _described(rest, subject, target) or (None if target else _copular(subject, " ".join(rest)))
    if first in MODALS and rest:
        affirmed = " ".join([*words, *tail])
        if first not in ("can", "will", "would"):
            # "Must not" and "may not" forbid, which is more than a negation says.
            return _denied_whole(subject, affirmed)
        return Clause(subject, affirmed, " ".join(["cannot" if first == "can" else f"{first} not", *rest, *tail]))
    is_passive = rest[:1] == ["by"]
    if first in ACTIVE_PASTS and not is_passive:
        return Clause(subject, " ".join([*words, *tail]), " ".join(["did not", ACTIVE_PASTS[first], *rest, *tail]))
    if (first in EITHER_VOICE and not is_passive) or first == "never":
        return None
    if target and words[-1] == "by" and first in VERBS | NOUNS_OR_VERBS:
        return None  # WriteBy(book, author) is a passive that lacks its ending
    if verb := _verb(words, has_object=bool(target)):
        third = "has" if verb == "have" else with_s(verb)
        return Clause(subject, " ".join([third, *rest, *tail]), " ".join(["does not", verb, *rest, *tail]))
    return _described(words, subject, target)


def _denied_whole(subject: str, affirmed: str) -> Clause:
    return Clause("", f"{subject} {affirmed}", f"it is false that ({subject} {affirmed})")


def _verb(words: list[str], *, has_object: bool) -> str | None:
    first = words[0]
    if words[1:2] == ["of"] and not first.startswith("consist"):
        return None
    if first in THIRD_PERSON:
        return THIRD_PERSON[first]
    if _VERB_ENDING.search(first) and (has_object or len(words) > 1):
        return first[:-1]
    takes_preposition = len(words) > 1 and words[1] in PREPOSITIONS
    if first in VERBS or (first in NOUNS_OR_VERBS and (has_object or takes_preposition)):
        return first
    return None


def _described(words: list[str], subject: str, target: str | None) -> Clause | None:
    """``x is red``, ``x is a barn owl``, ``x is north of y``; None for a name that "is" would garble."""
    if target and words[-1] not in PREPOSITIONS:
        return None
    link = next((at for at, word in enumerate(words) if word in PREPOSITIONS or word in ("that", "who")), len(words))
    phrase = " ".join([*words, target] if target else words)
    if link == 0 or words[0] in ("a", "an", "the", "not") or _is_adjective(words[link - 1]):
        return _copular(subject, phrase)
    is_attribute = link > 1 and words[0] in ("high", "low", "good", "poor", "no", "many", "more", "less")
    is_participle = link > 1 and (words[0] in PARTICIPLES or words[0].endswith("ed"))
    hides_verb = any(word in THIRD_PERSON for word in words[: link - 1]) or _PLURAL.search(words[0])
    if is_attribute or hides_verb or (is_participle and words[0] not in ("red", *LOOKALIKES)):
        return None
    if _PLURAL.search(words[link - 1]) or words[link - 1][0].isdigit():
        return None
    return _copular(subject, indefinite(phrase))


def _is_adjective(word: str) -> bool:
    if word in ADJECTIVES or word in PARTICIPLES or word.lower() in NATIONALITIES:
        return True
    return word not in LOOKALIKES and bool(_ADJECTIVE_ENDING.search(word))


def _copular(subject: str, complement: str) -> Clause:
    return Clause(subject, f"is {complement}", f"is not {complement}", complement)
