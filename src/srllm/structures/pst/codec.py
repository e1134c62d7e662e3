"""Reading and writing phrase structure trees, and the Penn Treebank's tags."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from srllm.core.errors import InputError

MAX_DEPTH = 150
MAX_CHARACTERS = 1_000_000
ROOTS = frozenset({"ROOT", "TOP", "S1"})
TRACE = "-NONE-"
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPED = re.compile("|".join(_ESCAPES))
_BRACKET_AS_WORD = re.compile(r"(\((?:-[LR][RSC]B-|PU|PUNCT|PUNC|SYM|NFP|HYPH) )([()]|(?<=NFP )[:;]-?[()])\)")
_UNSCORED = frozenset({",", ":", ".", "``", "''", TRACE})
_EXAMPLE = "as in (S (NP (NNS Owls)) (VP (VBP hunt)))"
PHRASES = {
    "S": "clause",
    "SBAR": "subordinate clause",
    "SBARQ": "wh-question",
    "SINV": "inverted clause",
    "SQ": "yes-no question",
    "ADJP": "adjective phrase",
    "ADVP": "adverb phrase",
    "CONJP": "conjunction phrase",
    "FRAG": "fragment",
    "INTJ": "interjection",
    "LST": "list marker",
    "NAC": "modifying phrase",
    "NML": "nominal",
    "NP": "noun phrase",
    "NX": "nominal",
    "PP": "prepositional phrase",
    "PRN": "parenthetical",
    "PRT": "particle",
    "QP": "quantity phrase",
    "RRC": "reduced relative clause",
    "UCP": "coordination of unlike phrases",
    "VP": "verb phrase",
    "WHADJP": "wh-adjective phrase",
    "WHADVP": "wh-adverb phrase",
    "WHNP": "wh-noun phrase",
    "WHPP": "wh-prepositional phrase",
    "X": "unclassified phrase",
    "EDITED": "false start",
    "EMBED": "embedded text",
    "META": "editorial remark",
    "ROOT": "sentence",
    "TOP": "sentence",
    "S1": "sentence",
}
WORDS = {
    "CC": "conjunction",
    "CD": "number",
    "DT": "determiner",
    "EX": "existential",
    "FW": "foreign word",
    "IN": "preposition",
    "JJ": "adjective",
    "JJR": "comparative adjective",
    "JJS": "superlative adjective",
    "LS": "list marker",
    "MD": "modal",
    "NN": "noun",
    "NNS": "plural noun",
    "NNP": "proper noun",
    "NNPS": "plural proper noun",
    "PDT": "predeterminer",
    "POS": "possessive ending",
    "PRP": "pronoun",
    "PRP$": "possessive pronoun",
    "RB": "adverb",
    "RBR": "comparative adverb",
    "RBS": "superlative adverb",
    "RP": "particle",
    "SYM": "symbol",
    "TO": "infinitive marker",
    "UH": "interjection",
    "VB": "base-form verb",
    "VBD": "past-tense verb",
    "VBG": "-ing verb",
    "VBN": "past participle",
    "VBP": "present-tense verb",
    "VBZ": "present-tense verb",
    "WDT": "wh-determiner",
    "WP": "wh-pronoun",
    "WP$": "possessive wh-pronoun",
    "WRB": "wh-adverb",
    "$": "currency sign",
    "#": "number sign",
    "ADD": "web address",
    "AFX": "affix",
    "AUX": "auxiliary",
    "GW": "word part",
    "XX": "unclassified word",
    "V": "verb",
    "_": "word",
}
PUNCTUATION = frozenset({".", ",", ":", "``", "''", "-LRB-", "-RRB-", "-LSB-", "-RSB-", "HYPH", "NFP"})
FUNCTIONS = {
    "SBJ": "subject",
    "PRD": "predicative complement",
    "LGS": "logical subject",
    "DTV": "recipient",
    "BNF": "beneficiary",
    "TMP": "adverbial of time",
    "LOC": "adverbial of place",
    "DIR": "adverbial of direction",
    "MNR": "adverbial of manner",
    "PRP": "adverbial of purpose",
    "EXT": "adverbial of extent",
    "ADV": "adverbial",
    "PUT": "destination",
    "CLR": "complement",
    "TPC": "topic",
    "VOC": "addressee",
    "NOM": "nominal use",
    "CLF": "cleft",
    "HLN": "headline",
    "TTL": "title",
    "IMP": "command",
    "SEZ": "reported speech",
    "UNF": "unfinished part",
    "ETC": "continuation",
}
# What chat models and textbooks write, by the tag that it stands for.
_INFORMAL = {
    informal: tag
    for tag, spellings in {
        "S": "SENTENCE SENT CLAUSE IP TP",
        "SBAR": "CP S' RELCLAUSE RC",
        "NP": "DP NOUNPHRASE",
        "NML": "N' NOM NOMINAL",
        "VP": "V' VERBPHRASE INFP",
        "PP": "PREPP",
        "ADJP": "AP",
        "DT": "DET D ART ARTICLE DETERMINER",
        "NN": "N NOUN",
        "NNP": "PN PROPN PROPERNOUN NAME",
        "PRP": "PRO PRON PRONOUN",
        "PRP$": "POSS PP$",
        "V": "VERB",
        "MD": "MODAL",
        "JJ": "A ADJ ADJECTIVE",
        "RB": "ADV ADVERB NEG",
        "IN": "P PREP ADP PREPOSITION C COMP SCONJ",
        "CC": "CONJ CCONJ CONJUNCTION",
        "CD": "NUM",
        "RP": "PART",
        ".": "PUNCT PUNC PU ? !",
        ":": "; -",
        "''": '"',
    }.items()
    for informal in spellings.split()
}
_KNOWN = {*PHRASES, *WORDS, *PUNCTUATION, "-NONE-"}


@dataclass(frozen=True, slots=True)
class Tree:
    """A label over subtrees and words. Words are kept as a treebank spells them: see :func:`escape`."""

    label: str
    children: tuple["Tree | str", ...]

    @property
    def category(self) -> str:
        """The label without function tags or indices: ``NP`` for ``NP-SBJ-1``."""
        return self.label if self.label.startswith("-") else re.split(r"(?<=.)[-=]", self.label, maxsplit=1)[0]

    @property
    def functions(self) -> tuple[str, ...]:
        """The function tags: ``("SBJ",)`` for ``NP-SBJ-1``."""
        return tuple(tag for tag in re.split(r"[-=]", self.label[len(self.category) :]) if tag.isalpha())

    @property
    def is_word(self) -> bool:
        """Whether this is a tag directly over text, with no subtree."""
        return all(isinstance(child, str) for child in self.children)

    def subtrees(self) -> Iterator["Tree"]:
        """This tree and all below it, parents first and from left to right."""
        stack = [self]
        while stack:
            tree = stack.pop()
            yield tree
            stack.extend(child for child in reversed(tree.children) if isinstance(child, Tree))

    def tagged(self) -> list[tuple[str, str]]:
        """``(word, category above it)`` from left to right, without traces and with brackets spelt as brackets."""
        pairs: list[tuple[str, str]] = []
        for child in self.children:
            if isinstance(child, Tree):
                pairs += child.tagged()
            elif self.label != TRACE:
                pairs.append((_ESCAPED.sub(lambda match: _ESCAPES[match[0]], child), self.category))
        return pairs

    def words(self) -> list[str]:
        return [word for word, _ in self.tagged()]


def escape(word: str) -> str:
    """Spell a token so that it can be a leaf: round brackets become -LRB- and -RRB-, and inner spaces ``_``."""
    return "_".join(word.replace("(", "-LRB-").replace(")", "-RRB-").split())


def with_brackets_escaped(text: str) -> str:
    """Escape each bracket that a parser left as a word: ``(-LRB- ()`` becomes ``(-LRB- -LRB-)``."""
    return _BRACKET_AS_WORD.sub(lambda found: f"{found[1]}{escape(found[2])})", text)


def write_tree(tree: Tree) -> str:
    """The tree on one line."""
    return f"({tree.label} {' '.join([part if isinstance(part, str) else write_tree(part) for part in tree.children])})"


def read_trees(text: str) -> list[Tree]:
    """Every tree in ``text``, at least one. An outer bracket without a label is dropped."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the text has over {MAX_CHARACTERS:,} characters. Give the trees a few at a time.")
    trees: list[Tree | str] = []
    children, label, wants_label = trees, "", False
    above: list[tuple[str, list[Tree | str]]] = []
    for token in with_brackets_escaped(text).replace("(", " ( ").replace(")", " ) ").split():
        if token == "(":
            above.append((label, children))
            label, children, wants_label = "", [], True
            if len(above) > MAX_DEPTH:
                raise InputError(f"the tree is more than {MAX_DEPTH} brackets deep. Check that its brackets close.")
        elif token == ")":
            if not (label and children):
                _check_bare(label, children, len(above))
            closed = [Tree(label, tuple(children))] if label else children
            (label, children), wants_label = above.pop(), False
            children += closed
        elif wants_label:
            label, wants_label = token, False
        elif label:
            children.append(token)
        else:
            raise InputError(f"{token[:30]!r} stands outside every labelled bracket. Write the tree {_EXAMPLE}.")
    if above:
        raise InputError(f"the tree lacks {len(above)} closing bracket{'s' * (len(above) > 1)}. Close every '('.")
    if not trees:
        raise InputError(f"there is no tree. Write one in brackets, {_EXAMPLE}.")
    return [tree for tree in trees if isinstance(tree, Tree)]


def _check_bare(label: str, children: list[Tree | str], depth: int) -> None:
    """Raise for a bracket that lacks a label or content, unless it is the treebank's outer one."""
    if depth == 0:
        raise InputError("the tree has a ')' too many. Remove it, or write -RRB- for a bracket that is a word.")
    if not children:
        raise InputError(f"the bracket ({label[:30]}) needs both a tag and content, as in (NN owl).")
    if depth > 1:
        raise InputError(f"an inner bracket has no label. Label each one, {_EXAMPLE}.")


def labelled_brackets(tree: Tree, *, punctuation: bool = False) -> Counter[tuple[str, int, int]]:
    """Count ``(category, first word, end)`` over the phrases, as evalb does for bracket F1.

    Part-of-speech tags, the root and traces do not count, and PRT counts as ADVP. Words tagged as punctuation take
    no position unless ``punctuation`` is set; set it when two trees may disagree on which words those are.
    """
    counts: Counter[tuple[str, int, int]] = Counter()
    skipped = {TRACE} if punctuation else _UNSCORED

    def visit(node: Tree, start: int) -> int:
        if node.is_word:
            return start if node.label in skipped else start + len(node.children)
        end = start
        for child in node.children:
            end = end + 1 if isinstance(child, str) else visit(child, end)
        if end > start and node.category not in ROOTS:
            counts["ADVP" if node.category == "PRT" else node.category, start, end] += 1
        return end

    visit(tree, 0)
    return counts


def standard(category: str) -> str | None:
    """The tag that ``category`` is or stands for, in any letter case; None if it is unknown."""
    tag = category.upper()
    return tag if tag in _KNOWN else _INFORMAL.get(tag)
