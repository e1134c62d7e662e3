"""Reading the trace that AMR chain of code writes, and checking its steps against the graph.

The paper names the checks without defining them, so the definitions here are our own.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import penman

from srllm.core.errors import InputError
from srllm.matching.graph import INSTANCE, TOP, UNMAPPED, LabelledGraph, Triples, amr_triples, count_matched, labelled
from srllm.matching.solver import align
from srllm.structures.amr.codec import repair_amr
from srllm.structures.brackets import walk
from srllm.structures.model_output import bracketed

_HEADING = r"^[ \t]*+(?:[#*]++[ \t]*+(?:final )?{0}\b|(?:final )?{0}(?=:|[ \t]*+$))[*: \t]*+"
_STEPS = re.compile(_HEADING.format("steps"), re.IGNORECASE | re.MULTILINE)
_OUTPUT = re.compile(_HEADING.format("output"), re.IGNORECASE | re.MULTILINE)
_CALL = re.compile(
    r"(?:\b\w++ *+= *+)?(?:print *+\()?\b(?:(?P<extraction>subgraph_at)|to_english) *+\([^()\n]*+\)++", re.IGNORECASE
)
_ARROW = re.compile(r"[\s`*#-]*?(?:=>|->|[→⇒=:])\s*+")
_OPENING = re.compile(r"\(")
CHECKS = {
    "follows_algorithm": "Following algorithm",
    "grammatical": "Grammatical AMR",
    "existence": "Node and edge existence",
    "coverage": "Node coverage",
    "matches_algorithm": "Matching algorithm output",
}
_REFERENCE = re.compile(r'"(?:[^"\\\n]|\\.)*+"|(:[\w-]++\s++)(\w++)(?![\w-]|\s*+/)')


@dataclass(frozen=True, slots=True)
class TraceStep:
    """One turn of the program's loop, as it was written. A call that was skipped leaves ``None``."""

    graph: str | None = None
    text: str | None = None


@dataclass(frozen=True, slots=True)
class Trace:
    """``output`` is what follows the last Output heading, if there is one."""

    steps: tuple[TraceStep, ...]
    output: str | None


def read_trace(reply: str) -> Trace:
    """A call with no value after it, as in a copy of the program, is no step."""
    *before, last = _OUTPUT.split(reply)
    body = _STEPS.split("\n".join(before) if before else last, maxsplit=1)[-1]
    steps: list[TraceStep] = []
    for call, following in itertools.pairwise([*_CALL.finditer(body), None]):
        assert call is not None
        after = body[call.end() : following.start() if following else None]
        if not (arrow := _ARROW.match(after)):
            continue
        value = after[arrow.end() :]
        if call["extraction"]:
            steps.append(TraceStep(next(bracketed(value, _OPENING, strings=True), value).strip()))
        elif text := value.partition("\n")[0].strip("` "):
            opened = steps.pop() if steps and steps[-1].text is None else TraceStep()
            steps.append(replace(opened, text=text))
    return Trace(tuple(steps), last if before else None)


def check_trace(trace: Trace, graph: penman.Tree, subgraphs: Sequence[penman.Tree]) -> dict[str, float]:
    """Each check from 0 to 1, for one sentence. A trace without a graph scores 0 on all.

    Raises :class:`InputError` if ``graph`` is too large to align.
    """
    written = [step.graph for step in trace.steps if step.graph is not None]
    if not written:
        return dict.fromkeys(CHECKS, 0.0)
    expected = [amr_triples(subgraph) for subgraph in subgraphs]
    whole = _with_parts(amr_triples(graph), expected)
    concepts = {variable: dict(branches)["/"] for variable, branches in walk(graph.node)}
    extracted = [triples for text in written if (triples := _triples(text, concepts))]
    places = [_place(part, whole) for part in extracted]
    # Algorithm 1 itself leaves out a connective that it splits.
    wanted = {variable for part in expected for variable in part.variables}
    complete = all(step.graph and step.text for step in trace.steps) and bool(trace.output and trace.output.strip())
    scores = (
        float(complete),
        fmean(map(_is_grammatical, written)),
        sum(found for found, _ in places) / max(1, sum(part.graph.triples - 1 for part in extracted)),
        len(wanted & {variable for _, covered in places for variable in covered}) / len(wanted),
        _reproduced(extracted, expected) / max(len(written), len(expected)),
    )
    return dict(zip(CHECKS, scores, strict=True))


def mean_checks(checks: Iterable[Mapping[str, float] | None]) -> dict[str, float]:
    """The macro average of each check over the sentences that have them. Empty if none has."""
    rows = [row for row in checks if row]
    return {key: fmean(row[key] for row in rows) for key in CHECKS} if rows else {}


def _with_parts(whole: Triples, parts: Sequence[Triples]) -> Triples:
    """Algorithm 1 hands a connective's modifiers to its members, and a step that does so makes nothing up."""
    labels, edges = list(whole.graph.labels), list(whole.graph.edges)
    for part in parts:
        nodes, graph = [whole.variables.index(variable) for variable in part.variables], _topless(part)
        labels += [(nodes[node], label) for node, label in graph.labels]
        edges += [(nodes[source], role, nodes[target]) for source, role, target in graph.edges]
    return Triples(labelled(whole.graph.size, labels, edges), whole.variables)


def _is_grammatical(text: str) -> bool:
    reading = repair_amr(text)
    return reading.graph is not None and not reading.repairs


def _triples(text: str, concepts: Mapping[str, str]) -> Triples | None:
    """A step's graph, mended. A variable that only the whole graph defines stands for that node."""

    def spelt_out(reference: re.Match[str]) -> str:
        role, variable = reference.groups()
        is_outside = variable in concepts and not re.search(rf"\(\s*{variable}\s*/", text)
        return f"{role}({variable} / {concepts[variable]})" if is_outside else reference[0]

    tree = repair_amr(_REFERENCE.sub(spelt_out, text), keep_undefined=True).graph
    try:
        return None if tree is None else amr_triples(tree)
    except InputError:  # a runaway, too large to align
        return None


def _place(part: Triples, whole: Triples) -> tuple[int, set[str]]:
    """How many of a part's triples the whole graph has, and the variables of the nodes that it repeats."""
    mapping = align(_hinted(part), _hinted(whole)).mapping
    ours, theirs = _concepts(part), _concepts(whole)
    covered = {there for here, there in enumerate(mapping) if there != UNMAPPED and ours[here] == theirs[there]}
    # An edge that leads to a made-up node does not exist, whatever its role.
    mapping = tuple(there if there in covered else UNMAPPED for there in mapping)
    return count_matched(_topless(part), _topless(whole), mapping), {whole.variables[node] for node in covered}


def _concepts(triples: Triples) -> dict[int, str]:
    return {node: value for node, (role, value) in triples.graph.labels if role == INSTANCE}


def _topless(triples: Triples) -> LabelledGraph:
    graph = triples.graph
    return LabelledGraph(graph.size, tuple(label for label in graph.labels if label[1][0] != TOP), graph.edges)


def _hinted(triples: Triples) -> LabelledGraph:
    """Edges match only between like concepts, and of two nodes that fit alike, the one with the same variable wins."""
    graph, concepts = _topless(triples), _concepts(triples)
    hints = [(node, ("/variable", (variable, concepts[node]))) for node, variable in enumerate(triples.variables)]
    edges = [(source, (concepts[source], role, concepts[target]), target) for source, role, target in graph.edges]
    return labelled(graph.size, [*graph.labels, *hints], edges)


def _reproduced(extracted: Sequence[Triples], expected: Sequence[Triples]) -> int:
    """How many subgraphs have a step of their own that equals them but for its variables and order."""
    unused, count = [part.graph for part in extracted], 0
    for wanted in (part.graph for part in expected):
        if equal := next((graph for graph in unused if _is_same(graph, wanted)), None):
            unused.remove(equal)
            count += 1
    return count


def _is_same(first: LabelledGraph, second: LabelledGraph) -> bool:
    labels = [Counter(label for _, label in graph.labels) for graph in (first, second)]
    return labels[0] == labels[1] and first.triples == second.triples == align(first, second).matched
