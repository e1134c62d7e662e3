"""Whether a sentence asserts a part of itself, so that the part stays true as a sentence of its own."""

from collections.abc import Sequence

from srllm.jobs.simplify.splitting.clauses import Word
from srllm.jobs.simplify.splitting.wording import is_past, lemma
from srllm.structures.english import NEGATIONS, word_set

REPORTING = word_set(
    "say says said tell tells told write writes wrote add adds added note notes noted report reports reported claim "
    "claims claimed argue argues argued explain explains explained think thinks thought believe believes believed "
    "quoted"
)
#: These may qualify everything around them.
_CONDITIONS = word_set(
    "if unless whether assuming suppose supposing according allegedly reportedly supposedly perhaps maybe"
)
_QUANTIFIERS = NEGATIONS | word_set("few only any every anyone anybody everyone whoever whatever what hardly either")
#: What follows these need not exist: "wants a horse that can fly".
WISHES = word_set(
    "want need seek require lack look imagine prefer avoid prevent ban deny refuse hope plan try fail forbid prohibit "
    "resemble without like than against"
)
#: Without its modifier, such a noun says nothing: "is a person who ...".
EMPTY = word_set(
    "person people man men woman women one ones thing things something way ways time times place kind type sort term "
    "word name fact reason case cases situation state condition manner point part area those day year extent degree "
    "amount object process venture"
)
#: These rank a noun among those that its modifier picks out: "the first ship that sank".
_RANKS = word_set("first second third fourth fifth sixth last final only same next all few other another sole")


def is_plain(words: Sequence[Word]) -> bool:
    """Whether the words hold no condition and no hedge."""
    return not any(
        (word.lower in _CONDITIONS and not (word.lower == "whether" and word.head and word.head.relation == "pcomp"))
        or (
            word.lower in ("provided", "providing", "long")
            and any(one.is_clause for one in word.below("ccomp", "advcl"))
        )
        or (word.relation == "aux" and word.position == 0 and word.tag in ("VBD", "MD"))  # "Had it rained, ..."
        for word in words
    )


def opens_with_condition(words: Sequence[Word]) -> bool:
    """As "When the tank is empty, ..." does, which may hold for every clause after it."""
    verbs = (word.head for word in words[:2] if word.lower in ("when", "whenever", "once") and word.head)
    return any(verb.relation == "advcl" and verb.is_clause and not is_past(verb) for verb in verbs)


def ends_in_report(words: Sequence[Word]) -> bool:
    """Whether the last word is in a clause that is said or thought, to which what follows may belong too."""
    return any(word.relation == "ccomp" and word.head in words and word.tensed for word in words[-1].lineage())


def is_asserted(head: Word, position: int) -> bool:
    """Whether what modifies ``head`` at that position is outside every negation, condition, report and quotation."""
    for word in head.lineage():
        if not word.is_verb:
            continue
        is_denied = word.negator is not None and word.negator.position < position
        conditions = [word, *(one for one in word.below("advcl", "prep") if one.position < position)]
        if word.relation == "ccomp" or word.is_quoted or is_denied or any(map(_is_condition, conditions)):
            return False
    return True


def _is_condition(word: Word) -> bool:
    """In the present, "when" is as good as "if"."""
    links = {one.lower for one in (word, *word.below("mark", "advmod"))}
    return bool(
        links & _CONDITIONS or (links & {"when", "whenever"} and word.relation == "advcl" and not is_past(word))
    )


def is_specific(noun: Word) -> bool:
    """Whether a later sentence can refer to it, as it cannot to "no owl" or "any owl"."""
    before = (word for word in noun.children if word.position < noun.position)
    part = noun.head.head if noun.head and noun.head.lower == "of" else None  # "few of the owls"
    return not any(word.lower in _QUANTIFIERS for word in (noun, *before, part or noun))


def is_wished(noun: Word) -> bool:
    """Whether it stands under a modal, an infinitive or a verb of wanting, so that there may be no such thing."""
    return any(
        (lemma(word) if word.is_verb else word.lower) in WISHES
        or word.is_modal
        or any(one.tag == "TO" for one in word.auxiliaries)
        for word in list(noun.lineage())[1:]
    )


def is_ranked(word: Word) -> bool:
    """Whether it is a word such as "first" or "largest", which holds only within what follows its noun."""
    return word.lower in _RANKS or word.tag in ("JJS", "RBS")


def stands_without_modifier(noun: Word) -> bool:
    """Whether the sentence stays true, and still says something, when the noun loses the clause that follows it."""
    before = [word for word in noun.children if word.position < noun.position]
    is_compared = any(is_ranked(word) or word.below("advmod", "det") for word in before if word.relation != "poss")
    is_described = bool(noun.below("amod", "compound", "prep", "nummod")) or noun.is_name
    is_definite = any(word.lower in ("the", "those") for word in before)
    whole = noun.head.head if noun.head and noun.head.lower == "of" and noun.tag in ("NNS", "NNPS") else None
    is_among = whole is not None and (is_definite or whole.lower in ("list", "number", "percentage", "proportion"))
    is_particular = is_described and (noun.tag == "NN" or noun.child("nummod") is not None)
    if noun.head is not None and noun.head.child("expl") and not is_particular:
        return False  # "there are owls that ..."
    if noun.lower in ("one", "ones") or any(word.lower == "all" for word in before):
        return False
    is_empty = noun.lower in EMPTY or (is_definite and not noun.relation.startswith("nsubj"))
    is_thin = (is_empty or (noun.tag == "NN" and not before)) and not is_described
    is_bare = noun.relation == "pobj" and not before
    is_kind = (is_bare or (noun.head is not None and noun.head.lower in ("as", "for"))) and not is_described
    is_argument = noun.relation in ("attr", "dobj", "pobj", "nsubj", "nsubjpass") or (
        noun.relation == "appos" and noun.is_name
    )
    return noun.is_noun and is_argument and not (is_compared or is_among or is_thin or is_kind or is_wished(noun))


def is_event(verb: Word) -> bool:
    """Whether it tells what did happen, and not what happens as a rule, may happen or did not."""
    return is_past(verb) and not verb.is_modal and not verb.negator


def tells_aim(link: str, verb: Word) -> bool:
    """As "so he can marry" does, which does not say that he will."""
    return link == "so" and verb.is_modal
