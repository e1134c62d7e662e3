"""What is wrong with a graph: the repairs that reading it takes, and the findings of a check."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.structures.items import MAX_CHARACTERS, NO_GRAPH, UNANSWERED, Item, too_large

Graph = TypeVar("Graph")
_MOST_REPAIRS = 5_000
# Each kind of repair, with what the owner of a reference should do instead.
ADVICE = {
    "chatter": "Remove it, or start its line with #.",
    "bracket": "Balance the brackets.",
    "cut-off": "Complete the graph, or add the closing brackets.",
    "quote": "Put the whole value between double quotes.",
    "typo": "Correct it.",
    "stray-text": "Remove it, or put the value that it belongs to between double quotes.",
    "missing-role": "Write a role, such as :mod, before it.",
    "missing-target": "Give the role a value, or remove it.",
    "missing-concept": "Write the node as (variable / concept).",
    "bad-variable": "Write the node as (variable / concept).",
    "undefined-variable": "Define it, or remove the relation.",
    "redefined-variable": "Give each node a variable of its own, and refer back with the variable alone.",
    "dangling-coref": "Point it at another node of the graph.",
    "function-word": "Give a relation one label, such as :ralign (x3 / 的).",
    "bad-row": "Write ten tab-separated columns, with - in the empty ones.",
    "missing-top": "Open the sentence with one row of the form: ID x0 root - :top - - NODE CONCEPT -.",
}
#: The repairs that leave every node where it was.
KEEP_SHAPE = frozenset({"chatter", "cut-off", "quote", "typo"})
# Published corpora have these, and the official scorer goes on past them.
_ALLOWED_IN_REFERENCES = {"dangling-coref"}


@dataclass(frozen=True, slots=True)
class Repair:
    """``kind`` is a key of ``ADVICE``; ``problem`` says what was wrong and ``action`` what was done about it."""

    kind: str
    problem: str
    action: str
    line: int

    def __str__(self) -> str:
        return f"{self.problem}: {self.action}"


@dataclass(frozen=True, slots=True)
class Reading(Generic[Graph]):
    """A valid graph and the repairs that made it; or no graph, and the ``problem`` that could not be mended."""

    graph: Graph | None
    repairs: tuple[Repair, ...] = ()
    problem: str | None = None


class Faults:
    """Where a reader reports each fault of an item. If ``strict``, the first one raises."""

    def __init__(self, item: Item, *, strict: bool) -> None:
        self.item, self.strict = item, strict
        self.repairs: list[Repair] = []

    def add(self, kind: str, problem: str, action: str, at: int = 0, *, harmless: bool = False) -> None:
        """Report a fault at offset ``at`` of the item's text. In a reference, a ``harmless`` one is only a warning."""
        line = self.item.line + self.item.text.count("\n", 0, at)
        if self.strict and not harmless and kind not in _ALLOWED_IN_REFERENCES:
            raise InputError(f"{problem}. {ADVICE[kind]}", self.item.path, line)
        if self.strict:
            warn(str(InputError(f"{problem}: {action}.", self.item.path, line)), once=True)
        if len(self.repairs) == _MOST_REPAIRS:
            raise too_large(_MOST_REPAIRS, "faults")
        self.repairs.append(Repair(kind, problem, action, line))

    def last(self, word: str) -> int:
        """The offset at which ``word`` last stands whole in the text, for faults that are found after parsing."""
        text = self.item.text
        at = text.rfind(word)
        while at > 0 and re.search(r"[\w-]", text[at - 1] + text[at + len(word) : at + len(word) + 1]):
            at = text.rfind(word, 0, at)
        return max(at, 0)


def strictly(reader: Callable[[Faults], Graph], item: Item) -> Graph:
    """Run a reader on a reference. Any fault is an :class:`InputError` with its line."""
    try:
        return _read(reader, Faults(item, strict=True))
    except InputError as error:
        raise InputError(error.problem, item.path, error.line or item.line) from None


def tolerantly(reader: Callable[[Faults], Graph], item: Item) -> Reading[Graph]:
    """Run a reader on a prediction. Nothing is raised."""
    faults = Faults(item, strict=False)
    try:
        return Reading(_read(reader, faults), tuple(faults.repairs))
    except InputError as error:
        return Reading(None, (), error.problem)


def _read(reader: Callable[[Faults], Graph], faults: Faults) -> Graph:
    if faults.item.problem:
        raise InputError(faults.item.problem)
    if len(faults.item.text) > MAX_CHARACTERS:
        raise too_large(MAX_CHARACTERS, "characters")
    if (text := faults.item.text.strip()) in ("", NO_GRAPH) or text.startswith(UNANSWERED):
        # To remove a missing prediction, with its reference, would raise the score.
        raise InputError("the graph is missing." + " Add it, or remove the item." * faults.strict)
    return reader(faults)


def quoted(text: str) -> str:
    """A piece of input, short enough for a message."""
    text = " ".join(text.split())
    return repr(text if len(text) <= 40 else text[:37] + "...")


@dataclass(frozen=True, slots=True)
class Finding:
    """``fix`` says what the rule does about the ``problem``. It is None where a person or a model must decide.

    >>> [[finding]] = srllm.check(["(o / owl :mod o)"])
    >>> finding.rule, finding.problem, finding.fix
    ('self-loop', 'o is its own :mod', 'left the relation out')
    """

    rule: str
    problem: str
    fix: str | None = None

    @property
    def settled(self) -> bool:
        return self.fix is not None

    def __str__(self) -> str:
        return f"{self.rule}: {self.problem} ({f'fix: {self.fix}' if self.fix else 'no rule can settle it'})"


@dataclass(frozen=True, slots=True)
class Checked(Generic[Graph]):
    """The graph with every settled finding mended, and all the findings of the graph as it was."""

    graph: Graph
    findings: tuple[Finding, ...]


def from_repairs(repairs: Iterable[Repair]) -> tuple[Finding, ...]:
    return tuple(Finding(repair.kind, repair.problem, repair.action) for repair in repairs)
