"""Coreference chains: closing links into them, and reading and writing each of their forms."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

from srllm.core.errors import InputError, unknown
from srllm.core.logging import warn
from srllm.core.reading import FENCE
from srllm.structures.items import UNANSWERED, without_zero_width
from srllm.structures.repairs import quoted

#: What a mention is: a sentence's number, and a variable of its graph.
Place: TypeAlias = tuple[int, str]
ROOT = "root"
LABELS = (ROOT, "homo", "add", "reduce", "alias", "zero", "pro", "illus", "encap")
#: What a model may write after a root, where no training data says more.
LATER_LABELS = (*LABELS[1:], "encap_of_alias")
#: The label of every later mention in a corpus that, like UMR, does not say how a mention refers back.
SAME = "same"
ENTITY, EVENT = "entity", "event"
NO_CHAINS = "none"
_SIMPLE = f"(?:{'|'.join(LABELS)})"
_LABEL = re.compile(rf"{SAME}|{_SIMPLE}(?:_(?:of_)?{_SIMPLE})*")
_KIND = r"(?i:entity|event)"
_HEADER = rf"(?:(?P<document>\S{{1,200}}?)_r[0-9]++_(?P<kind>{_KIND})|(?P<short>{_KIND})_[0-9]++)(?![^\s:：])"
_OPENING = r":[\w-]{1,60}+\("
_VARIABLE = r"(?P<variable>[^\s()/:]++) *+/ *+"
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
#: A full-width bracket opens a gloss only if it is closed.
_BEFORE_GLOSS = r"[^\s()](?:[^\s()（]|（(?!.{0,500}）))*+"
# The last colon of "p1_r1_entity:root() ..." belongs to the mention.
_HEADING = re.compile(rf"{_HEADER}(?:(?!{_OPENING})[:：])?")
_LISTED = re.compile(
    rf":(?P<label>[\w-]++)\(\)[^\S\n]*+s(?P<sentence>[0-9]{{1,9}})_"
    rf"(?::(?P<role>[^\s()]{{1,60}}?)(?:\([^()\n]*+\)[ _]*+|[ _]++))?"
    rf"{_VARIABLE}(?P<concept>{_STRING}(?![^\s()（])|{_BEFORE_GLOSS})"
    rf"(?: *+[（(](?P<gloss>(?:(?!\s{_OPENING}).)*)[）)])?"
)
_LINEAR = re.compile(
    rf":(?P<label>[\w-]++)\(\s*+s(?P<sentence>[0-9]{{1,9}})\s*+(?::(?P<role>[^\s()]++)\s*+)?"
    rf"\(\s*+{_VARIABLE}(?P<concept>{_STRING}|[^\s()]++)\s*+\)\s*+\)"
)
_BETWEEN = re.compile(rf"(?:\s++|#[^\n]*+|{FENCE}\w*+|(?i:{NO_CHAINS})\.?(?!\S))*+")
_UNANSWERED = re.compile(rf"^#[^\S\n]*+::error {UNANSWERED}(.*)", re.MULTILINE)
_STRAY = re.compile(rf"\S(?:(?!{_OPENING}|(?<=\s){_HEADER}).)*")


@dataclass(frozen=True, slots=True)
class Mention:
    label: str
    sentence: int
    variable: str
    concept: str
    #: The relation that leads to the node. A graph's root has none.
    role: str = ""
    #: The words of the whole phrase, which the corpus gives in brackets.
    gloss: str = field(default="", compare=False)
    #: Where it was read.
    line: int = field(default=0, compare=False, repr=False)

    @property
    def place(self) -> Place:
        return self.sentence, self.variable


@dataclass(frozen=True, slots=True)
class Chain:
    kind: str
    mentions: tuple[Mention, ...]


def is_label(label: str) -> bool:
    """Whether this is one of the nine, a compound of them such as ``encap_of_alias``, or ``same``."""
    return _LABEL.fullmatch(label) is not None


def is_unlabelled(chains: Iterable[Chain]) -> bool:
    """Whether these come from a corpus that, like UMR, has none of the task's labels."""
    return {mention.label for chain in chains for mention in chain.mentions} - {ROOT} == {SAME}


def rooted(kind: str, mentions: Iterable[Mention], label: str) -> Chain:
    """A chain that opens with its one root: the first mention so labelled, or else the first. Others get ``label``."""
    rest = list(mentions)
    root = rest.pop(next((at for at, mention in enumerate(rest) if mention.label == ROOT), 0))
    later = (replace(mention, label=label) if mention.label == ROOT else mention for mention in rest)
    return Chain(kind, (replace(root, label=ROOT), *later))


def write_submission(document: str, chains: Iterable[Chain]) -> str:
    """The shared task's form of system output: a header and a line for each mention, and a blank line a chain."""
    lines = []
    for number, chain in enumerate(chains, 1):
        lines.append(f"{document}_r{number}_{chain.kind}:")
        for mention in chain.mentions:
            role = f":{mention.role}() " if mention.role else ""
            lines.append(f"\t:{mention.label}() s{mention.sentence}_{role}{mention.variable} / {mention.concept}")
        lines.append("")
    return "".join(line + "\n" for line in lines)


def write_linear(chains: Iterable[Chain]) -> str:
    """What a model reads and writes: one line a chain, without the document's id and the glosses."""
    lines = [
        " ".join([f"{chain.kind}_{number}", *(f":{one.label}({linear_mention(one)})" for one in chain.mentions)])
        for number, chain in enumerate(chains, 1)
    ]
    return "\n".join(lines) or NO_CHAINS


def linear_mention(mention: Mention) -> str:
    role = f":{mention.role}" if mention.role else ""
    return f"s{mention.sentence} {role}({mention.variable} / {mention.concept})"


@dataclass(frozen=True, slots=True)
class ChainReading:
    #: By the id in their headers. The linear form has none, and its chains are under "".
    documents: dict[str, list[Chain]]
    #: By document, the line and the text of each stretch that is no header and no mention.
    strays: dict[str, list[tuple[int, str]]]
    #: The line and the server's message, for each document that is marked as lacking an answer.
    unanswered: list[tuple[int, str]] = field(default_factory=list)

    @property
    def chains(self) -> list[Chain]:
        return [chain for chains in self.documents.values() for chain in chains]


def read_chains(text: str, path: str | Path | None = None) -> ChainReading:
    """Read a reference. Any fault raises an :class:`InputError` with its line."""
    return _Reader(without_zero_width(text), path, strict=True).run()


def repair_chains(text: str) -> ChainReading:
    """Read a prediction. What cannot be read is left out and listed; an unknown label is kept, and so is wrong."""
    return _Reader(without_zero_width(text), None, strict=False).run()


@dataclass
class _Reader:
    text: str
    path: str | Path | None
    strict: bool
    line: int = 1
    document: str = ""
    has_headers: bool = False
    drafts: list[tuple[str, str, list[Mention]]] = field(default_factory=list)
    strays: dict[str, list[tuple[int, str]]] = field(default_factory=dict)

    def run(self) -> ChainReading:
        start = end = 0
        while (gap := _BETWEEN.match(self.text, end)) and gap.end() < len(self.text):
            self.line += self.text.count("\n", start, gap.end())
            start, end = gap.end(), self._unit(gap.end())
        documents: dict[str, list[Chain]] = {}
        for document, kind, mentions in self.drafts:
            documents.setdefault(document, []).extend([Chain(kind, tuple(mentions))] if mentions else [])
        marks = [(self.text.count("\n", 0, mark.start()) + 1, mark[1]) for mark in _UNANSWERED.finditer(self.text)]
        return ChainReading(documents, self.strays, marks)

    def _unit(self, at: int) -> int:
        if found := _LISTED.match(self.text, at) or _LINEAR.match(self.text, at):
            self._mention(found.groupdict(""))
        elif found := _HEADING.match(self.text, at):
            self.document, self.has_headers = found["document"] or "", True
            self.drafts.append((self.document, (found["kind"] or found["short"]).lower(), []))
        elif found := _STRAY.match(self.text, at):
            self._refuse(
                f"{quoted(found[0])} is neither a header, such as p0001_r1_entity, nor a mention, such as "
                ":root() s1_:arg0_x6 / 猫. Mend it, or start its line with #."
            )
            self.strays.setdefault(self.document, []).append((self.line, found[0].strip()))
        return found.end() if found else len(self.text)

    def _mention(self, parts: dict[str, str]) -> None:
        label = parts["label"].lower()
        if not is_label(label):
            self._refuse(f"{unknown('label', label, LABELS)} Compounds are written as encap_of_alias.")
        if not self.has_headers and (label == ROOT or not self.drafts):
            self._refuse("a mention stands before the first header. Add one, such as p0001_r1_entity.")
            self.drafts.append(("", ENTITY, []))
        if label == ROOT and self.path and any(earlier.label == ROOT for earlier in self.drafts[-1][2]):
            warn(f"{self.path}:{self.line}: the chain has a second root. If a new chain starts here, add its header.")
        node = parts["variable"], parts["concept"], parts["role"], parts.get("gloss", "")
        self.drafts[-1][2].append(Mention(label, int(parts["sentence"]), *node, self.line))

    def _refuse(self, problem: str) -> None:
        if self.strict:
            raise InputError(problem, self.path, self.line)


class Clusters:
    """Disjoint groups of places. Each is known by one of its members, which may change when it is joined to another."""

    def __init__(self) -> None:
        self._head: dict[Place, Place] = {}
        self._members: dict[Place, list[Place]] = {}

    def __iter__(self) -> Iterator[list[Place]]:
        """The groups, from the one that was last linked."""
        return iter(reversed(self._members.values()))

    def group(self, place: Place) -> list[Place]:
        """The members of a place's group: only itself, if it has no link."""
        return self._members.get(self._head.get(place, place), [place])

    def link(self, first: Place, second: Place) -> None:
        if first == second:
            return
        kept, joined = sorted((self.group(first), self.group(second)), key=len, reverse=True)
        self._members.pop(kept[0], None)
        if joined is not kept:
            self._members.pop(joined[0], None)
            kept += joined
            self._head.update(dict.fromkeys([kept[0], *joined], kept[0]))
        self._members[kept[0]] = kept
