"""Turning a sentence's dependency parse into a phrase structure tree, by rule."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from srllm.structures.pst.codec import Tree, escape

_PUNCTUATION = frozenset({",", ".", ":", "``", "''", "-LRB-", "-RRB-", "HYPH", "NFP"})
_SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")
_AUXILIARIES = ("aux", "auxpass")
_NOMINAL = ("nsubj", "nsubjpass", "expl", "dobj", "pobj", "attr", "appos", "poss", "npadvmod")
#: Alone, these stand in their head's phrase without one of their own.
_UNBRACKETED = ("cc", "preconj", "mark", "neg", "case", "det", "predet", "punct", "quantmod", *_AUXILIARIES)
_FINITE = ("VBD", "VBP", "VBZ", "MD")
_WH = ("WDT", "WP", "WP$", "WRB")
_BY_TAG = {"JJ": "ADJP", "RB": "ADVP", "WR": "ADVP", "IN": "PP", "TO": "PP", "RP": "PRT", "UH": "INTJ", "CC": "CONJP"}
#: spaCy's tags that the Penn Treebank lacks.
_PENN_TAGS = {"ADD": "NN", "AFX": "JJ", "XX": "FW", "NFP": "SYM", "_SP": "SYM"}
_SEPARATORS = (",", ":", ".")
_COMPLEMENTS = ("NP", "PP", "ADJP", "VP", "S", "SBAR")


class Token(NamedTuple):
    """``head`` is a position in the sentence. The root is its own head."""

    text: str
    tag: str
    relation: str
    head: int


@dataclass(frozen=True, slots=True)
class Word:
    """A word with its dependents on either side, in the order of the sentence."""

    text: str
    tag: str
    relation: str
    left: tuple["Word", ...] = ()
    right: tuple["Word", ...] = ()

    @property
    def is_bare(self) -> bool:
        return not (self.left or self.right)

    @property
    def is_punctuation(self) -> bool:
        return self.is_bare and self.tag in _PUNCTUATION

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB") or self.tag == "MD"

    @property
    def first(self) -> "Word":
        return self.left[0].first if self.left else self

    def has(self, *relations: str) -> bool:
        return any(word.relation in relations for word in self.left + self.right)


def head_word(tokens: Sequence[Token]) -> Word:
    """The root of a sentence, with all its other words below."""
    heads = _without_crossings([token.head for token in tokens])
    dependents: list[list[int]] = [[] for _ in tokens]
    for position, head in enumerate(heads):
        if head != position:
            dependents[head].append(position)
    order = [next(position for position, head in enumerate(heads) if head == position)]
    for position in order:
        order.extend(dependents[position])
    words: dict[int, Word] = {}
    for position in reversed(order):
        left = tuple(words[other] for other in dependents[position] if other < position)
        right = tuple(words[other] for other in dependents[position] if other > position)
        words[position] = _gathering_conjuncts(Word(*tokens[position][:3], left, right))
    return words[order[0]]


def _gathering_conjuncts(word: Word) -> Word:
    """spaCy hangs each member of a list on the one before. Hang them all on the first, unless they share a subject."""
    right: list[Word] = []
    for dependent in word.right:
        chained = dependent.relation == "conj" and not dependent.has("nsubj", "nsubjpass", "expl")
        cut = coordination_start(dependent) if chained else len(dependent.right)
        right += [replace(dependent, right=dependent.right[:cut]), *dependent.right[cut:]]
    return replace(word, right=tuple(right))


def coordination_start(word: Word) -> int:
    """How many of the dependents on the right belong to the word alone, before its conjunctions and conjuncts."""
    if not any(dependent.relation == "conj" for dependent in word.right):
        return len(word.right)
    start = next(index for index, dependent in enumerate(word.right) if dependent.relation in ("cc", "conj"))
    while start and word.right[start - 1].tag in (",", ":"):
        start -= 1
    return start


def _without_crossings(heads: list[int]) -> list[int]:
    """Brackets cannot cross, so a word whose arc passes over a stranger is hung on its head's head instead."""

    def is_below(position: int, head: int) -> bool:
        while position not in (head, heads[position]):
            position = heads[position]
        return position == head

    lifted = True
    while lifted:
        lifted = False
        for position, head in enumerate(heads):
            between = range(min(position, head) + 1, max(position, head))
            if heads[head] != head and not all(is_below(other, head) for other in between):
                heads[position], lifted = heads[head], True
    return heads


def phrase_structure(tokens: Sequence[Token]) -> Tree:
    """The tree of one sentence, under ROOT. Its leaves are the tokens, in order."""
    top = _phrase(head_word(tokens))
    if top.is_word or top.label in ("PP", "SBAR", "ADJP", "ADVP", "PRT", "CONJP"):
        top = _node("FRAG", [top])
    return Tree("ROOT", (Tree(top.label, tuple(_with_separators_raised(top))),))


def _phrase(word: Word) -> Tree:
    if word.is_punctuation or (word.is_bare and word.relation in _UNBRACKETED):
        return _leaf(word)
    if word.relation != "ROOT" and word.left and word.right and word.left[0].tag == "-LRB-":
        opening, closing = word.left[0], word.right[-1]
        if closing.tag == "-RRB-":
            inside = replace(word, left=word.left[1:], right=word.right[:-1])
            return _node("PRN", [_phrase(opening), _phrase(inside), _phrase(closing)])
    label = _label(word)
    if label == "S":
        return _clause(word)
    if coordination_start(word) < len(word.right):
        return _coordination(word, label)
    if label == "NP":
        return _noun_phrase(word)
    if word.has(*_SUBJECTS):
        return _verbless_clause(word)
    before = map(_phrase if label == "PP" else _modifier, word.left)
    after = [_phrase(dependent) for dependent in word.right]
    return _node(label, [*before, _leaf(word), *after])


def _label(word: Word) -> str:
    if word.relation in ("prep", "agent"):
        return "PP"
    if word.relation == "prt":
        return "PRT"
    if word.is_verb:
        if word.relation in ("amod", "acomp") and not word.has(*_SUBJECTS, *_AUXILIARIES):
            return "ADJP"
        return "NP" if word.has("det") and word.relation in _NOMINAL else "S"
    if word.relation in _NOMINAL or (word.has("det") and word.relation != "advmod"):
        return "NP"
    if word.relation == "advmod" and not word.has("pobj"):
        return "ADVP"
    return _BY_TAG.get(word.tag[:2], "NP")


def _modifier(word: Word) -> Tree:
    """What stands before a noun, an adjective or an adverb. A single word there has no phrase."""
    if word.is_bare:
        return _leaf(word)
    if word.relation in ("nummod", "quantmod"):
        return _node("QP", _leaves(word))
    if word.relation == "amod":
        return _node("ADJP", _leaves(word))
    return _phrase(word)


def _noun_phrase(word: Word) -> Tree:
    if word.has(*_SUBJECTS):
        return _verbless_clause(word)
    attached = 0
    while attached < len(word.right) and _is_part_of_noun(word.right[attached]):
        attached += 1
    core = [*_premodifiers(word.left), _leaf(word), *map(_leaf, word.right[:attached])]
    if word.tag == "CD" and word.has("quantmod", "compound") and all(part.is_word for part in core):
        core = [_node("QP", core)]
    return _adjoin("NP", core, word.right[attached:])


def _is_part_of_noun(word: Word) -> bool:
    return word.is_bare and (word.relation in ("case", "nummod") or word.tag in ("HYPH", "''"))


def _premodifiers(words: Iterable[Word]) -> list[Tree]:
    """Compounds are flat in the Penn Treebank."""
    return [
        part
        for word in words
        for part in (_leaves(word) if word.relation in ("compound", "nmod") else [_modifier(word)])
    ]


def _adjoin(label: str, core: list[Tree], later: Sequence[Word]) -> Tree:
    """Modifiers that follow a noun stand beside its phrase: (NP (NP the owl) (PP in the barn))."""
    if not all(word.is_punctuation for word in later):
        core = [_node(label, core)]
    return _node(label, [*core, *map(_phrase, later)])


def _coordination(word: Word, label: str) -> Tree:
    start = coordination_start(word)
    end = max(index for index, dependent in enumerate(word.right) if dependent.relation == "conj") + 1
    others, shared = word.right[start:end], word.right[end:]
    opening = word.left[:1] if word.left and word.left[0].relation == "preconj" else ()
    first = replace(word, left=word.left[len(opening) :], right=word.right[:start])
    if label != "PP" and not first.right and all(other.is_bare for other in others) and not first.has(*_SUBJECTS):
        parts = [*_premodifiers(word.left), _leaf(word), *map(_leaf, others)]
    else:
        # A conjunct plays the part that the first does: in "to and from", both are prepositions.
        members = [replace(other, relation=word.relation) if other.tag == word.tag else other for other in others]
        parts = [*map(_phrase, opening), _phrase(first), *map(_phrase, members)]
    return _adjoin(label, parts, shared) if label == "NP" else _node(label, [*parts, *map(_phrase, shared)])


def _verbless_clause(word: Word) -> Tree:
    """As in "they found [the door open]"."""
    end = max((index + 1 for index, other in enumerate(word.left) if other.relation in _SUBJECTS), default=0)
    right = tuple(replace(other, relation="dep") if other.relation in _SUBJECTS else other for other in word.right)
    return _node("S", [*map(_phrase, word.left[:end]), _phrase(replace(word, left=word.left[end:], right=right))])


def _clause(verb: Word) -> Tree:
    """A verb's clause, inside an SBAR if it is subordinate, and with the sentence's final punctuation on top."""
    opening = _opening_length(verb) if verb.relation != "ROOT" else 0
    end = len(verb.right)
    while end and verb.right[end - 1].is_punctuation:
        end -= 1
    clause = _joined_clauses(replace(verb, left=verb.left[opening:], right=verb.right[:end]))
    if opening or (verb.relation in ("relcl", "ccomp", "acl") and _is_embedded(verb)):
        clause = _node("SBAR", [*map(_opener, verb.left[:opening]), clause])
    elif verb.relation == "acl" and not verb.has(*_SUBJECTS, *_AUXILIARIES) and len(clause.children) == 1:
        clause = _node("VP", _parts(_parts(clause)[0]))
    return _node(clause.label, [*_parts(clause), *map(_leaf, verb.right[end:])])


def _is_embedded(verb: Word) -> bool:
    return verb.relation == "relcl" or (verb.has(*_SUBJECTS) and _is_finite(verb))


def _is_finite(verb: Word) -> bool:
    return any(
        word.tag in _FINITE for word in (verb, *(other for other in verb.left if other.relation in _AUXILIARIES))
    )


def _opening_length(verb: Word) -> int:
    """How many dependents make up the "because", "even if" or "to whom" that opens a subordinate clause."""
    length = 0
    for index, word in enumerate(verb.left):
        if word.relation == "mark" or _is_wh(word):
            length = index + 1
        if word.relation in (*_SUBJECTS, *_AUXILIARIES) or _is_wh(word):
            break
    return length


def _is_wh(word: Word) -> bool:
    if word.is_verb and word.relation != "prep":
        return False
    return word.first.tag in _WH or any(_is_wh(other) for other in word.right if other.relation in ("pobj", "prep"))


def _opener(word: Word) -> Tree:
    if not _is_wh(word):
        return _leaf(word) if word.is_bare else _phrase(word)
    phrase = _phrase(word)
    if phrase.label not in ("NP", "PP", "ADJP", "ADVP"):
        return _node("WHNP", [phrase])
    return _node(f"WH{phrase.label}", _parts(phrase))


def _joined_clauses(verb: Word) -> Tree:
    """Conjuncts with subjects of their own are clauses side by side. So are clauses joined by a comma or colon."""
    for index, other in enumerate(verb.right):
        if other.relation == "conj" and other.has(*_SUBJECTS):
            cut = index
            while cut and (verb.right[cut - 1].relation == "cc" or verb.right[cut - 1].is_punctuation):
                cut -= 1
            first = _simple_clause(replace(verb, right=verb.right[:cut]))
            return _node("S", [first, *map(_phrase, verb.right[cut:])])
    if len(verb.left) > 2 and verb.left[0].relation == "ccomp" and verb.left[1].text in (";", ":"):
        second = _simple_clause(replace(verb, left=verb.left[2:]))
        return _node("S", [_before_verb(verb.left[0]), _phrase(verb.left[1]), second])
    return _simple_clause(verb)


def _simple_clause(verb: Word) -> Tree:
    relations = [word.relation for word in verb.left]
    subject = max((index for index, relation in enumerate(relations) if relation in _SUBJECTS), default=-1)
    is_question = verb.relation == "ROOT" and verb.left and _is_wh(verb.left[0])
    if is_question:
        rest = _simple_clause(replace(verb, left=verb.left[1:], relation="question"))
        return _node("SBARQ", [_opener(verb.left[0]), _node("SQ", _parts(rest))])
    if subject < 0 and any(word.relation in _SUBJECTS for word in verb.right):
        before, after = [*map(_before_verb, verb.left)], [*map(_phrase, verb.right)]
        if verb.has("ccomp"):  # "Come in," said the owl.
            return _node("SINV", [*before, _node("VP", [_leaf(verb)]), *after])
        return _node("SQ" if verb.relation in ("ROOT", "question") else "SINV", [*before, _leaf(verb), *after])
    start = next((index for index in range(subject + 1, len(relations)) if relations[index] in _AUXILIARIES), None)
    start = len(relations) if start is None else start
    label = "SQ" if any(relation in _AUXILIARIES for relation in relations[:start]) else "S"
    predicate = _verb_phrases(replace(verb, left=verb.left[start:]))
    return _node(label, [*map(_before_verb, verb.left[:start]), predicate])


def _before_verb(word: Word) -> Tree:
    """A reported clause that comes first, as in "It is late, she said", is no SBAR."""
    return _phrase(replace(word, relation="parataxis") if word.relation == "ccomp" else word)


def _verb_phrases(verb: Word) -> Tree:
    """Each auxiliary heads a VP over the rest. Conjoined verbs share it if they have the same form."""
    start = coordination_start(verb)
    others = verb.right[start:]
    conjuncts = [word for word in others if word.relation == "conj"]
    if verb.left and all(_shares_auxiliary(verb, other) for other in conjuncts):
        rest = [index for index, word in enumerate(verb.left) if index and word.relation in _AUXILIARIES]
        cut = rest[0] if rest else len(verb.left)
        return _node("VP", [*map(_phrase, verb.left[:cut]), _verb_phrases(replace(verb, left=verb.left[cut:]))])
    if not conjuncts:
        return _node("VP", [_leaf(verb), *map(_phrase, verb.right)])
    last = others[-1]
    if not (start or verb.left or last.left) and last.has("dobj") and all(word.is_bare for word in others[:-1]):
        # "buy and sell grain": one object for both
        return _node("VP", [_leaf(verb), *map(_leaf, others), *map(_phrase, last.right)])
    parts = [_verb_phrases(word) if word.relation == "conj" and word.is_verb else _phrase(word) for word in others]
    return _node("VP", [_verb_phrases(replace(verb, right=verb.right[:start])), *parts])


def _shares_auxiliary(verb: Word, conjunct: Word) -> bool:
    """True of "will sing and dance"; not of "is singing and dances", nor of "to sing and to dance"."""
    if conjunct.has(*_AUXILIARIES):
        return not _is_finite(conjunct) and conjunct.first.tag != verb.first.tag
    return conjunct.tag == verb.tag or conjunct.tag not in _FINITE


def _with_separators_raised(tree: Tree) -> list[Tree]:
    """The tree's parts, with a comma or stop at the edge of a phrase moved out of it, as the treebank has them."""
    parts: list[Tree] = []
    for part in _parts(tree):
        if part.is_word:
            parts.append(part)
            continue
        inner = _with_separators_raised(part)
        kept = [index for index, child in enumerate(inner) if child.label not in _SEPARATORS]
        start, end = (kept[0], kept[-1] + 1) if kept else (0, len(inner))
        parts += [*inner[:start], _node(part.label, inner[start:end]), *inner[end:]]
    return parts


def _node(label: str, parts: Iterable[Tree]) -> Tree:
    return Tree(label, tuple(parts))


def _parts(tree: Tree) -> list[Tree]:
    return [child for child in tree.children if isinstance(child, Tree)]


def _leaf(word: Word) -> Tree:
    return Tree(_PENN_TAGS.get(word.tag, word.tag), (escape(word.text),))


def _leaves(word: Word) -> list[Tree]:
    before, after = ([leaf for other in side for leaf in _leaves(other)] for side in (word.left, word.right))
    return [*before, _leaf(word), *after]


def with_run_ons_level(tree: Tree) -> Tree:
    """``(S (S it rained) , (NP we) (VP went home))`` becomes ``(S (S it rained) , (S we went home))``.

    A verb with no complement of its own reports the first clause, as in "It rained, she said", and is left alone.
    """
    if tree.is_word:
        return tree
    parts = [with_run_ons_level(child) for child in tree.children if isinstance(child, Tree)]
    if tree.label == "S":
        for at in range(len(parts) - 2):
            rest = Tree("S", tuple(parts[at + 2 :]))
            if _is_statement(parts[at]) and parts[at + 1].label == "," and _stands_alone(rest):
                return Tree("S", (*parts[: at + 2], rest))
    return Tree(tree.label, tuple(parts))


def _is_statement(tree: Tree) -> bool:
    has_subject = bool(_having(tree, "NP") and _having(tree, "VP"))
    return tree.label == "S" and (has_subject or any(map(_is_statement, _having(tree, "S"))))


def _stands_alone(tree: Tree) -> bool:
    return bool(_having(tree, "NP")) and any(_having(verb, *_COMPLEMENTS) for verb in _having(tree, "VP"))


def _having(tree: Tree, *labels: str) -> list[Tree]:
    return [child for child in tree.children if isinstance(child, Tree) and child.label in labels]
