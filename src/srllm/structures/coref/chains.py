"""Coreference chains, and the two forms in which they are written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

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
