"""A sentence as words that can be moved about, with the dependency tree over them.

Tags are the Penn Treebank's, and relations are those of spaCy's English models.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from srllm.structures.english import NEGATIONS, word_set

SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")
#: A sentence of fewer words keeps its phrases, and its clauses that have no commas.
LONG = 10
COPULAS = ("is", "are", "was", "were")
FINITE = ("VBD", "VBZ", "VBP", "MD")
_SEPARATORS = word_set(", ; : - -- – —")
DATES = word_set(
    "january february march april may june july august september october november december monday tuesday wednesday "
    "thursday friday saturday sunday"
)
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
    lower: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.lower = self.text.lower()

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
        return first if first.tag in FINITE else None

    @property
    def is_modal(self) -> bool:
        return any(word.tag == "MD" for word in self.auxiliaries)

    @property
    def is_present_perfect(self) -> bool:
        return any(word.lower in ("has", "have") for word in self.auxiliaries)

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

    @functools.cached_property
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


def is_known(word: str) -> bool:
    """Whether it is a form of an ordinary noun, verb, adjective or adverb."""
    from lemminflect import getAllLemmas

    return bool(getAllLemmas(word))


def capitalised(word: str) -> str:
    """``p53`` and ``iPod`` stay as they are."""
    return word.capitalize() if word.islower() and not any(map(str.isdigit, word)) else word
