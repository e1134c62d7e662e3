"""Describing a first-order formula in English sentences, by rule."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from srllm.structures.base import Facts
from srllm.structures.english import NEGATIONS, NUMBER, indefinite, listed, with_s, word_set
from srllm.structures.fol.codec import Atom, Comparison, Compound, Formula, Not, Quantified, Term, free_names, walk

MODALS = word_set("can cannot could may might must shall should will would")
PREPOSITIONS = word_set(
    "about above across after against along among around as at before behind below between by during for from in "
    "inside into near next of off on onto out outside over than through to toward towards under up with within "
    "without"
)
# These are verbs even on their own: Sleep(x).
VERBS = word_set(
    "absorb accept achieve add affect agree allow analyse analyze appear apply arrive ask assess assist attend "
    "attract avoid bark become begin believe belong borrow breathe bring build buy carry celebrate choose collect "
    "combine come communicate compete compose connect consist consume contain contribute convert create defend "
    "deliver depend describe destroy detect determine develop die discover do earn eat educate emit employ enable "
    "encourage enhance enjoy ensure enter examine exceed excel exist explain explore fail feed feel find follow "
    "forget generate get give go grow happen hate have hear hibernate hunt hurt identify improve include inhabit "
    "invent invest involve join jump keep know laugh learn lend like listen live lose love maintain make manage meet "
    "migrate need obey offer operate organise organize own participate pay perform pray prefer prepare prevent "
    "produce promote protect provide publish qualify read receive recommend reduce reflect regulate rely remember "
    "remove represent require run see seek sell send serve shine sing sit sleep smile solve speak specialise "
    "specialize spend stay succeed suffer survive sustain swim take talk teach tell think transmit undergo understand "
    "utilize visit walk want wear win write yell"
)
# These are nouns on their own, Plant(x), but verbs with an object: Plant(x, y), PlantsTrees(x).
NOUNS_OR_VERBS = word_set(
    "act attack beat bite block break burn call capture care catch cause change chase check climb control cook cost "
    "cover cross cut dance decrease design direct display draw drink drive end exercise experience face feature fight "
    "filter fit float flow fly focus form grant guard heat help hit hold host increase influence issue kill lack lay "
    "lead leave lift look measure monitor move orbit paint pass plan plant play practice practise process pull "
    "purchase push put rain reach record release repair report respect rest return review ride rise save search share "
    "show smoke stand start stop store study supply support touch track train transport travel treat trigger trust "
    "turn use vote watch work"
)
# Past tenses that are not passives, with their base forms: WorkedAt(x, y) does not say that x is worked.
ACTIVE_PASTS = {
    f"{verb.removesuffix('e')}ed": verb
    for verb in word_set(
        "appear arrive belong collaborate compete consist contribute debut depend die emigrate exist expire graduate "
        "happen immigrate laugh listen live look migrate originate participate preside remain reside stay subscribe "
        "succeed talk travel wait walk work"
    )
}
# These are as often active as passive: PlayedIn(x, y) may be said of a musician or of a tune.
EITHER_VOICE = word_set(
    "attended checked failed fought invested joined learned left lost moved passed performed played returned served "
    "starred started studied survived taught visited voted won"
)
NATIONALITIES = word_set(
    "african american arab asian australian brazilian british canadian chinese czech dutch egyptian english european "
    "french german greek indian irish italian japanese korean mexican portuguese russian scottish spanish swedish "
    "swiss"
)
PARTICIPLES = word_set(
    "born bought broken built caught chosen done drawn driven eaten found given grown held hidden kept known lost "
    "made paid seen sent shown sold spoken taken taught won worn written"
)
ADJECTIVES = word_set(
    "able afraid alive angry aquatic asleep awake aware bad better big bigger bitter black blue bright brown busy "
    "calm cheap clean clear clever cloudy cold complex cool correct dark dead deep dense dependent different "
    "difficult dirty domestic dry durable east easy efficient electric electronic empty equal even excellent fair "
    "false fast faster fat female flat free fresh friendly full funny furry good great greater green grey happy hard "
    "healthy heavy high higher honest hot huge human hungry ill important independent intelligent kind large larger "
    "late lazy legal less little long longer loud low lower male more mortal narrow new nice north northeast "
    "northwest odd old older open orange organic part pink poor popular present prime proud public purple quick quiet "
    "rainy rare ready real red relevant resistant rich right ripe rough round sad safe salty same secure sharp short "
    "shorter shy sick similar simple slow small smaller smart smooth soft solid sour south southeast southwest spicy "
    "strong sunny sweet tall taller tasty thick thin tiny toxic transparent true ugly unaware warm weak wealthy west "
    "wet white wide wild wise worse wrong yellow young younger"
)
# Nouns that end like an adjective or a participle.
LOOKALIKES = word_set(
    "archive assembly bed being breed building butterfly cable ceiling chemical clothing detective drawing drive "
    "evening executive family festival hive individual jelly journal king manual material meeting morning need olive "
    "painting professional recording relative ring ritual seed shed sibling speed spring string supply table thing "
    "tutorial variable vegetable wedding wing"
)
THIRD_PERSON = {with_s(verb): verb for verb in VERBS | NOUNS_OR_VERBS} | {"has": "have"}
_ADJECTIVE_ENDING = re.compile(r"..(ed|ing|ous|ful|less|[ai]ble|ive|ical|[^m]ial|ual|rnal|ional|ural|lish|nese)$")
_PLURAL = re.compile(r"[^sui'’]s$|^(people|teeth|feet|children|men|women)$")
_RUN_ON = re.compile(r"(?<=[a-z]{3}ed)(?=(?:in|by|to|on|at|with|from)$)")
_VERB_ENDING = re.compile(r"...([^d]ate|ize)s$")
#: A predicate that was one of AMR's frames, as in GiveUp-07. Covid-19 and Catch-22 are not.
_FRAME = re.compile(r"([A-Z][A-Za-z]*)-([09][0-9]|1[0-8])")
_RELATIONS = {
    "=": "equal to",
    "<": "less than",
    "≤": "at most",
    ">": "greater than",
    "≥": "at least",
    "∈": "a member of",
}
_OPPOSITES = {"≠": "=", "∉": "∈"}
Bound = frozenset[str]
_OPENINGS = ("for ", "there ", "if ", "it ", "either ", "the ", "an odd ")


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
    if len(arguments) == 1 and (frame := _FRAME.fullmatch(atom.predicate)):
        name = " ".join(_words(frame[1])).lower()
        is_state = is_adjective(name) or frame[2] == "91"
        return _copular(arguments[0], indefinite(f"{name} {'state' if is_state else 'event'}"))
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
    if link == 0 or words[0] in ("a", "an", "the", "not") or is_adjective(words[link - 1]):
        return _copular(subject, phrase)
    is_attribute = link > 1 and words[0] in ("high", "low", "good", "poor", "no", "many", "more", "less")
    is_participle = link > 1 and (words[0] in PARTICIPLES or words[0].endswith("ed"))
    hides_verb = any(word in THIRD_PERSON for word in words[: link - 1]) or _PLURAL.search(words[0])
    if is_attribute or hides_verb or (is_participle and words[0] not in ("red", *LOOKALIKES)):
        return None
    if _PLURAL.search(words[link - 1]) or words[link - 1][0].isdigit():
        return None
    return _copular(subject, indefinite(phrase))


def is_adjective(word: str) -> bool:
    if word in ADJECTIVES or word in PARTICIPLES or word.lower() in NATIONALITIES:
        return True
    return word not in LOOKALIKES and bool(_ADJECTIVE_ENDING.search(word))


def _copular(subject: str, complement: str) -> Clause:
    return Clause(subject, f"is {complement}", f"is not {complement}", complement)


def describe_formula(formula: Formula) -> str:
    text = _said(formula, frozenset())
    # A variable keeps its case.
    return f"{text[0].upper()}{text[1:]}." if text.startswith(_OPENINGS) else f"{text}."


def formula_facts(formulas: list[Formula]) -> Facts:
    names, numbers, negations = [], [], 0
    for formula in formulas:
        free = free_names(formula)
        for node in walk(formula):
            negations += isinstance(node, Not) or (isinstance(node, Comparison) and node.relation in "≠∉")
            if isinstance(node, Atom):
                negations += sum(word in NEGATIONS for word in predicate_words(node))
            if isinstance(node, Term) and node.name in free:
                text = spelt(node, frozenset()).strip("\"'“”")
                if NUMBER.fullmatch(bare := text.strip("<>≤≥$€£%")):
                    numbers.append(bare)
                elif len(text) > 1:
                    names.append(text)
    return Facts.of(names, numbers, negations)


def _said(formula: Formula, bound: Bound) -> str:
    if literal := _literal(formula, bound):
        return _run([literal], "and")
    match formula:
        case Quantified():
            return _quantified(formula, bound)
        case Not(body):
            return _denied(body, bound)
        case Compound("→", (condition, result)):
            is_clear = isinstance(condition, Compound) and condition.connective in "∧∨⊕"
            first = _said(condition, bound) if is_clear else _part(condition, bound)
            is_open = isinstance(result, Compound) and result.connective == "↔"
            return f"if {first}, then {(_part if is_open else _said)(result, bound)}"
        case Compound("↔", sides):
            return " if and only if ".join(_part(side, bound) for side in sides)
    assert isinstance(formula, Compound)
    if formula.connective == "⊕":
        return _exclusive(formula.parts, bound)
    return _joined(formula.parts, "and" if formula.connective == "∧" else "or", bound)


def _part(formula: Formula, bound: Bound) -> str:
    """A formula among others: in brackets, unless its end is plain without them."""
    text = _said(formula, bound)
    is_closed = isinstance(formula, Not) and not isinstance(formula.body, Quantified)
    return text if is_closed or _literal(formula, bound) else f"({text})"


def _quantified(formula: Quantified, bound: Bound, *, denied: bool = False) -> str:
    variables, body = [formula.variable], formula.body
    while isinstance(body, Quantified) and body.quantifier == formula.quantifier != "∃!":
        variables.append(body.variable)
        body = body.body
    names, said = listed(variables), _said(body, bound | set(variables))
    if formula.quantifier == "∀":
        return f"for every {names}, {said}"
    amount = "exactly one" if formula.quantifier == "∃!" else "no" if denied else "some"
    return f"there {'is' if len(variables) == 1 else 'are'} {amount} {names} such that {said}"


def _denied(body: Formula, bound: Bound) -> str:
    if isinstance(body, Quantified):
        if body.quantifier == "∃":
            return _quantified(body, bound, denied=True)
        return f"it is false that {_quantified(body, bound)}"
    if isinstance(body, Compound) and body.connective in "∧∨" and (shared := _complements(body.parts, bound)):
        subject, complements = shared
        if body.connective == "∨":
            return f"{subject} is neither {' nor '.join(complements)}"
        if len(complements) == 2:
            return f"{subject} is not both {listed(complements)}"
    return f"it is false that ({_said(body, bound)})"


def _exclusive(parts: Sequence[Formula], bound: Bound) -> str:
    if len(parts) > 2:
        # A chain of ⊕ is true when three of its parts are, so "exactly one" would be wrong.
        return f"an odd number of these hold: {'; '.join(_part(part, bound) for part in parts)}"
    if shared := _complements(parts, bound):
        return f"{shared[0]} is either {listed(shared[1], 'or')}, but not both"
    return f"either {' or '.join(_part(part, bound) for part in parts)}, but not both"


def _joined(parts: Sequence[Formula], conjunction: str, bound: Bound) -> str:
    """Neighbours that have the same subject say it once."""
    pieces, has_run = [], False
    literals = [(part, _literal(part, bound)) for part in parts]
    for subject, group in itertools.groupby(literals, lambda pair: pair[1][0].subject if pair[1] else ""):
        members = list(group)
        if subject:
            pieces.append(_run([literal for _, literal in members if literal], conjunction))
            has_run |= len(members) > 1
        else:
            pieces += [_part(part, bound) for part, _ in members]
    return listed(pieces, conjunction, comma=has_run)


def _run(literals: list[tuple[Clause, bool]], conjunction: str) -> str:
    complements = [said.complement for said, is_true in literals if is_true and said.complement]
    # After "a friend of y and", what follows would be taken for a second friend.
    if len(complements) == len(literals) and not any(PREPOSITIONS & set(one.split()) for one in complements[:-1]):
        predicate = f"is {listed(complements, conjunction)}"
    else:
        predicate = listed([said.affirmed if is_true else said.denied for said, is_true in literals], conjunction)
    return f"{literals[0][0].subject} {predicate}".lstrip()


def _literal(formula: Formula, bound: Bound) -> tuple[Clause, bool] | None:
    """The clause of an atom or of its negation, and whether it is affirmed."""
    atom = formula.body if isinstance(formula, Not) else formula
    return (clause(atom, bound), atom is formula) if isinstance(atom, Atom | Comparison) else None


def _complements(parts: Sequence[Formula], bound: Bound) -> tuple[str, list[str]] | None:
    """The subject and what it is, if every part says that one subject is something."""
    clauses = [clause(part, bound) for part in parts if isinstance(part, Atom | Comparison)]
    complements = [said.complement for said in clauses if said.complement and said.subject == clauses[0].subject]
    return (clauses[0].subject, complements) if len(complements) == len(parts) else None
