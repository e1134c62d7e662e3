"""What a check finds in a graph."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic

from srllm.structures.repairs import Graph, Repair


@dataclass(frozen=True, slots=True)
class Finding:
    """``fix`` says what the rule does about the ``problem``. It is None where a person or a model must decide."""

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
