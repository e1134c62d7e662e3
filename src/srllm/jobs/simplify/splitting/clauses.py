"""A sentence as words that can be moved about, with the dependency tree over them.

Tags are the Penn Treebank's, and relations are those of spaCy's English models.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from srllm.parsing.spacy_parser import SpacyParser
from srllm.structures.english import NEGATIONS, word_set

SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")
#: A sentence of fewer words keeps its phrases, and its clauses that have no commas.
LONG = 10
_FINITE = ("VBD", "VBZ", "VBP", "MD")
#: Brackets that follow a word, with at most one more pair inside them.
_ASIDE = re.compile(r"(?<=\S)(?: \((?:[^()]|\([^()]*+\))*+\)(?!\w)| ?\[[^\[\]]*+\])+")
_QUOTATION = re.compile(r"\"[^\"]*+\"|“[^”]*+”|(?<!\w)['‘](?:[^'’]|['’]\w)*+['’]")
_MARK_IN_QUOTES = re.compile(r"(,|\.(?=.$))([\"”])(?!\w)")
#: A title in quotes, whose longer words all have capitals.
_TITLE = r"""(?<!\S)["“](?=[A-Z\d])(?:(?:[A-Z\d][^\s"“”]*+|[^\s"“”]{1,4}+(?![^\s"“”])) ?){1,10}+(?<! )["”]"""
#: A title is one word here, and so are words that hyphens join, so that no cut runs through them.
_UNIT = re.compile(rf"{_TITLE}|\b\w++(?:[-/]\w++|(?<=\d)–\d++)++")
_PREFIX = re.compile(r"^(?:co|re)-(?=[a-z])")
_SEPARATORS = word_set(", ; : - -- – —")
#: These stand inside names.
PARTICLES = word_set("de van von der da di del la le bin al")


@dataclass(eq=False, slots=True)
class Word:
    text: str
    is_spaced: bool = True
    #: Where it starts in the source, unless a rule supplied it.
    at: int | None = None
    #: The brackets that follow it. The parser does better without them.
    aside: str = ""
    is_quoted: bool = False
    #: For the words of a phrase that is said again, where the head of that phrase starts in the source.
    repeats: int | None = None
    tag: str = ""
    relation: str = ""
    position: int = 0
    head: "Word | None" = field(default=None, repr=False)
    children: list["Word"] = field(default_factory=list, repr=False)

    @property
    def lower(self) -> str:
        return self.text.lower()

    @property
    def start(self) -> int:
        """The position of the first word of the phrase that it heads."""
        return min(self.position, self.children[0].start) if self.children else self.position

    @property
    def end(self) -> int:
        """The position after the last word of that phrase."""
        return max(self.position + 1, self.children[-1].end) if self.children else self.position + 1

    @property
    def is_supplied(self) -> bool:
        """Whether it is a rule's own word, such as the "this" that stands for a whole sentence."""
        return self.at is None and self.repeats is None

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN")

    @property
    def is_name(self) -> bool:
        return self.tag.startswith("NNP")

    @property
    def is_title(self) -> bool:
        return len(self.text) > 2 and self.text[0] in '"“'

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB") or self.tag == "MD"

    @property
    def auxiliaries(self) -> list["Word"]:
        return [word for word in self.below("aux", "auxpass") if word.position < self.position]

    @property
    def tensed(self) -> "Word | None":
        """The word that carries this verb's tense: its first auxiliary, or itself."""
        first = next(iter(self.auxiliaries), self)
        return first if first.tag in _FINITE else None

    @property
    def is_modal(self) -> bool:
        return any(word.tag == "MD" for word in self.auxiliaries)

    @property
    def subject(self) -> "Word | None":
        return self.child(*SUBJECTS)

    @property
    def is_clause(self) -> bool:
        return self.tensed is not None and self.subject is not None

    @property
    def negator(self) -> "Word | None":
        """The word that denies this verb, as in "never came" and "no owl came"."""
        near = [*self.children, *(word for child in self.below(*SUBJECTS, "dobj", "attr") for word in child.children)]
        return next((word for word in near if word.lower in NEGATIONS and word.relation != "prep"), None)

    def below(self, *relations: str) -> list["Word"]:
        return [word for word in self.children if word.relation in relations]

    def child(self, *relations: str) -> "Word | None":
        return next(iter(self.below(*relations)), None)

    def lineage(self) -> Iterator["Word"]:
        """Itself, its head, and so on up to the root."""
        word: Word | None = self
        while word is not None:
            yield word
            word = word.head


@dataclass(frozen=True)
class Clause:
    """One parsed sentence, without its full stop."""

    words: list[Word]
    root: Word

    @property
    def is_long(self) -> bool:
        return length(self.words) >= LONG

    def phrase(self, head: Word) -> list[Word]:
        return trimmed(self.words[head.start : head.end])

    def text_at(self, position: int) -> str:
        return self.words[position].lower if 0 <= position < len(self.words) else ""

    def without(self, start: int, end: int) -> list[Word]:
        """The words outside a stretch, less the commas that set it off."""
        before, after = self.words[:start], self.words[end:]
        if before and after and before[-1].text in _SEPARATORS and after[0].text == before[-1].text:
            # The second comma may also close an opening phrase: "In Oslo, a port, it rained."
            subject = self.root.subject
            is_needed = subject is not None and subject.start == end + 1
            before, after = before[:-1], after[not is_needed :]
            after[:1] = [replace(word, is_spaced=True) if word.text != "," else word for word in after[:1]]
        return trimmed([*before, *after])


@dataclass(frozen=True)
class Cut:
    """Two sentences in their order. ``predicate`` heads what leaves the main clause; both mention ``shared``."""

    rule: str
    first: list[Word]
    second: list[Word]
    predicate: Word
    shared: Word | None = None
    #: The syntax allows this reading but cannot vouch for it, so it is taken only if a graph has it too.
    needs_graph: bool = False
    #: The second sentence names what it speaks of, so it can wait until the rest has been told.
    is_note: bool = False


def length(words: Iterable[Word]) -> int:
    """In words as a reader counts them."""
    return sum(any(map(str.isalnum, part)) for part in written(words).split())


def bare(words: Iterable[Word]) -> list[Word]:
    """Copies without their brackets, which are not said twice."""
    return [replace(word, aside="") for word in words]


def trimmed(words: Sequence[Word]) -> list[Word]:
    """Without commas and the like at either end."""
    kept = [at for at, word in enumerate(words) if word.text not in _SEPARATORS]
    return list(words[kept[0] : kept[-1] + 1]) if kept else []


def supplied(text: str) -> list[Word]:
    """Words that the source lacks."""
    return [Word(word, is_spaced=word not in (",", "'s", "'")) for word in text.split()]


def written(words: Iterable[Word]) -> str:
    return "".join(" " * word.is_spaced + word.text + word.aside for word in words).strip()


def words_of(sentence: str, parser: SpacyParser, offset: int = 0) -> list[Word]:
    """The words of a sentence that starts at ``offset`` in its source, less its full stop."""
    sentence = _MARK_IN_QUOTES.sub(r"\2\1", sentence)
    asides = {found.start(): found[0] for found in _ASIDE.finditer(sentence)}
    bare = _ASIDE.sub(lambda found: " " * len(found[0]), sentence)
    quoted = {at for found in _QUOTATION.finditer(bare) for at in range(*found.span())}
    inside = {at for found in _UNIT.finditer(bare) for at in range(found.start() + 1, found.end())}
    spans: list[tuple[int, int]] = []
    for at, text in parser.tokens(bare):
        spans.append((spans.pop()[0] if at in inside and spans else at, at + len(text)))
    words = [
        Word(sentence[at:end], not at or sentence[at - 1] == " ", offset + at, asides.get(end, ""), at in quoted)
        for at, end in spans
    ]
    words = [replace(word, is_quoted=False) if word.is_title else word for word in words]
    return words[:-1] if len(words) > 1 and words[-1].text == "." and not words[-1].aside else words


def parse(sentences: Sequence[Sequence[Word]], parser: SpacyParser) -> Iterator[Clause]:
    """Each as one sentence, with copies of its words. None may be empty."""
    texts = ([capitalised(_plain(words[0])), *map(_plain, words[1:]), "."] for words in sentences)
    for words, tokens in zip(sentences, parser.dependencies(texts), strict=True):
        copies = [
            Word(
                word.text,
                word.is_spaced,
                word.at,
                word.aside,
                word.is_quoted,
                word.repeats,
                token.tag,
                token.relation,
                at,
            )
            for at, (word, token) in enumerate(zip(words, tokens, strict=False))
        ]
        for word, token in zip(copies, tokens, strict=False):
            if token.head != word.position and token.head < len(copies):
                word.head = copies[token.head]
        clause = Clause(copies, next(word for word in copies if word.head is None))
        _mend(clause)
        yield clause


def _plain(word: Word) -> str:
    """What the parser is shown. It knows "wrote" better than "co-wrote", and any name better than a title."""
    return "Hamlet" if word.is_title else _PREFIX.sub("", word.text)


def _mend(clause: Clause) -> None:
    """Put right what the parser often gets wrong, and give each word its children."""
    words, root = clause.words, clause.root
    has_capitals = any(word.text[0].isupper() for word in words)
    _mend_subject(clause)
    for word in words:
        is_closing = word.text in '"”' and not word.is_spaced and word.position > 0 and word.head is not None
        if is_closing and word not in words[word.position - 1].lineage():
            word.head = words[word.position - 1]
        if word.is_title:
            word.tag = "NNP"
        elif word.tag == "NNP" and word.text.islower() and has_capitals and is_known(word.text):
            word.tag = "NN"
        elif word.tag == "NN" and word.position and word.text[0].isupper() and not is_known(word.lower):
            word.tag = "NNP"
        if word.head:
            word.head.children.append(word)
    if words[0].tag in ("NN", "NNS") and words[0].text.istitle() and not is_known(words[0].lower):
        words[0].tag = "NNP"  # its capital tells the tagger nothing there
    elif words[0].is_name and is_known(words[0].lower) and clause.text_at(1) in ("that", "in", "among", "between"):
        words[0].tag = words[0].tag.replace("P", "")
    if (
        root.tag == "VBN"
        and not root.lower.endswith(("en", "wn", "rn", "ne"))
        and root.child("nsubj")
        and not root.below("aux", "auxpass", "agent")
    ):
        root.tag = "VBD"


def _mend_subject(clause: Clause) -> None:
    """Of two subjects, the second is an apposition if commas enclose it. Otherwise the first is no subject."""
    root = clause.root
    own = [word for word in clause.words[: root.position] if word.head is root]
    nouns = [word for word in own if word.relation in ("nsubj", "nsubjpass", "npadvmod")]
    if len(nouns) != 2 or not nouns[1].relation.startswith("nsubj"):
        return
    (first, second), verb = nouns, next((word for word in own if word.relation.startswith("aux")), root)
    is_enclosed = clause.text_at(first.position + 1) == clause.text_at(verb.position - 1) == ","
    if is_enclosed and first.is_name and clause.text_at(first.position + 2) in ("the", "a", "an"):
        first.relation, second.relation, second.head = second.relation, "appos", first
    elif first.relation != "npadvmod" and clause.text_at(verb.position - 1) != ",":
        is_apart = any(word.text == "," for word in clause.words[first.position : second.position])
        first.relation = "dep" if is_apart else first.relation


def is_known(word: str) -> bool:
    """Whether it is a form of an ordinary noun, verb, adjective or adverb."""
    from lemminflect import getAllLemmas

    return bool(getAllLemmas(word))


def capitalised(word: str) -> str:
    """``p53`` and ``iPod`` stay as they are."""
    return word.capitalize() if word.islower() and not any(map(str.isdigit, word)) else word
