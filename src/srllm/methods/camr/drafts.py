"""A system's graph for one sentence, after the rules have mended what they can."""

from collections.abc import Sequence
from dataclasses import dataclass

from srllm.core.errors import InputError
from srllm.structures.camr.checks import check_camr
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.camr.lexicon import Lexicon
from srllm.structures.camr.writer import write_linear
from srllm.structures.findings import Finding, from_repairs
from srllm.structures.repairs import Reading


@dataclass(frozen=True, slots=True)
class Draft:
    """``text`` is the linear form of ``graph``. Output that cannot be read stays as it came, with one finding."""

    tokens: tuple[str, ...]
    text: str
    graph: CamrGraph | None
    #: What was found in the output, whether or not ``graph`` still has it.
    findings: tuple[Finding, ...]

    @property
    def unsettled(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if not finding.settled)


def checked_draft(output: str, reading: Reading[CamrGraph], tokens: Sequence[str], lexicon: Lexicon | None) -> Draft:
    """Do to the ``reading`` of an ``output`` what ``srllm check --fix`` does."""
    problem = reading.problem or ""
    if reading.graph is not None:
        checked = check_camr(reading.graph, lexicon)
        findings = from_repairs(reading.repairs) + checked.findings
        try:
            return Draft(tuple(tokens), write_linear(checked.graph), checked.graph, findings)
        except InputError as error:  # tuples can hold a graph that is too deep to write
            problem = error.problem
    return Draft(tuple(tokens), output.strip(), None, (Finding("unreadable", problem.rstrip(".")),))
