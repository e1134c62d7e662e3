"""How a report shows one row: its texts, and a gold structure marked against the predicted one."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import penman

from srllm.data.dataset import Prediction, Task
from srllm.matching.graph import ANCHOR, INSTANCE, TOP, UNMAPPED, Edge, Triples
from srllm.matching.solver import align
from srllm.metrics.graph import GraphMetric, Reference
from srllm.structures.amr.codec import read_graph
from srllm.structures.camr.graph import inverse_role
from srllm.structures.items import as_item

#: ``plain`` is for what no score counts, such as a variable.
MarkStatus: TypeAlias = Literal["matched", "missed", "extra", "plain"]
#: A page shows many graphs, and must not wait long for one that a model let run away.
_SECONDS = 2.0
_MOST_LABELS = 5


class Mark(NamedTuple):
    text: str
    status: MarkStatus = "plain"


class Line(NamedTuple):
    depth: int
    marks: Sequence[Mark]


@dataclass(frozen=True)
class Sides:
    gold: Sequence[Line]
    predicted: Sequence[Line]
    note: str = ""


def graph_sides(metric: GraphMetric, reference: str, prediction: str | None, matched: int) -> Sides:
    """``matched`` is the count that the row was scored with."""
    source = Reference("", as_item(reference), None)
    gold = metric.read_reference(source)
    predicted = metric.read_prediction(as_item(prediction), source).graph if prediction else None
    if predicted is None:
        return Sides(_Tree(gold, gold, [UNMAPPED] * gold.graph.size, "missed").lines(), [])
    alignment = align(predicted.graph, gold.graph, _SECONDS)
    partners = {target: node for node, target in enumerate(alignment.mapping)}
    back = [partners.get(node, UNMAPPED) for node in range(gold.graph.size)]
    note = f"The alignment drawn here matches {alignment.matched:,} triples, and the one scored {matched:,}."
    return Sides(
        _Tree(gold, predicted, back, "missed").lines(),
        _Tree(predicted, gold, alignment.mapping, "extra").lines(),
        "" if alignment.matched == matched else note,
    )


def _role(edge: Edge) -> str:
    """A CAMR relation's label also holds the concepts at its ends."""
    return edge[1] if isinstance(edge[1], str) else edge[1][0]


class _Tree:
    """``mapping`` leads from the nodes of ``own`` to those of ``other``."""

    def __init__(self, own: Triples, other: Triples, mapping: Sequence[int], unmatched: MarkStatus) -> None:
        theirs = {*other.graph.labels, *other.graph.edges}

        def status(*triple: object) -> MarkStatus:
            return "matched" if triple in theirs else unmatched

        self._variables = own.variables
        self._heads: dict[int, dict[str, Mark]] = defaultdict(dict)
        self._constants: dict[int, list[Mark]] = defaultdict(list)
        for node, (role, value) in own.graph.labels:
            verdict = status(mapping[node], (role, value))
            if role in (INSTANCE, ANCHOR, TOP):
                self._heads[node][role] = Mark("top" if role == TOP else value, verdict)
            else:
                self._constants[node].append(Mark(f":{role} {value}", verdict))
        self._edges: dict[Edge, MarkStatus] = {}
        self._words: dict[tuple[int, int], list[Mark]] = defaultdict(list)
        for edge in own.graph.edges:
            source, label, target = edge
            verdict = status(mapping[source], label, mapping[target])
            if _role(edge) == TOP:
                self._heads[source][TOP] = Mark("top", verdict)
            elif "/" in _role(edge):  # a relation's function word
                self._words[source, target].append(Mark(f"({_role(edge)})", verdict))
            else:
                self._edges[edge] = verdict

    def lines(self) -> list[Line]:
        roots, openers = self._spanning()
        below: dict[int, list[tuple[Edge, int]]] = defaultdict(list)
        for edge in self._edges:
            source, _, target = edge
            above, node = (target, source) if openers.get(source) == edge else (source, target)
            below[above].append((edge, node))
        return [line for root in roots for line in self._walk(root, openers, below)]

    def _spanning(self) -> tuple[list[int], dict[int, Edge]]:
        """The roots, and the edge under which each other node is written out. An edge is inverted only at need."""
        edges = list(self._edges)
        ways: dict[int, list[tuple[bool, int, int]]] = defaultdict(list)
        for at, edge in enumerate(edges):
            if _role(edge) != "coref":
                ways[edge[0]].append((False, at, edge[2]))
                ways[edge[2]].append((True, at, edge[0]))
        roots, openers, seen = [], {}, set()
        for root in sorted(self._heads, key=lambda node: TOP not in self._heads[node]):
            if root in seen:
                continue
            roots.append(root)
            seen.add(root)
            # Edges stand in the order of the text, so taking the earliest keeps close to the tree as written.
            waiting = sorted(ways[root])
            while waiting:
                _, at, node = heapq.heappop(waiting)
                if node not in seen:
                    seen.add(node)
                    openers[node] = edges[at]
                    for way in ways[node]:
                        heapq.heappush(waiting, way)
        return roots, openers

    def _walk(self, root: int, openers: dict[int, Edge], below: dict[int, list[tuple[Edge, int]]]) -> Iterator[Line]:
        stack: list[tuple[int, Edge | None, int]] = [(0, None, root)]
        while stack:
            depth, edge, node = stack.pop()
            head = self._heads[node]
            marks = self._relation(edge, node) if edge else [head[TOP]] if TOP in head else []
            if edge != openers.get(node):
                yield Line(depth, [*marks, Mark(f"→ {self._variables[node]} {head[INSTANCE].text}")])
                continue
            yield Line(depth, [*marks, head.get(ANCHOR, Mark(self._variables[node])), Mark("/"), head[INSTANCE]])
            yield from (Line(depth + 1, [constant]) for constant in self._constants[node])
            stack.extend((depth + 1, *branch) for branch in reversed(below[node]))

    def _relation(self, edge: Edge, node: int) -> list[Mark]:
        role = _role(edge)
        if node != edge[2]:  # Smatch counts :mod as :domain the other way round
            role = "mod" if edge[1] == "domain" else inverse_role(role)
        return [Mark(f":{role}", self._edges[edge]), *self._words.pop((edge[0], edge[2]), [])]


@dataclass(frozen=True)
class SubgraphView:
    title: str
    graph: str
    text: str | None
    problems: Sequence[str]


@dataclass(frozen=True)
class RowView:
    #: By heading, what is shown at once; and what is folded away.
    texts: Mapping[str, str | None]
    folded: Mapping[str, str | None] = field(default_factory=dict)
    detail: str = ""
    #: A graph that was the input.
    graph: str | None = None
    sides: Sides | None = None
    subgraphs: Sequence[SubgraphView] = ()
    faults: Sequence[str] = ()
    problems: Sequence[str] = ()


def answer_view(task: Task, line: Prediction) -> RowView:
    texts = {"Input": line["input"], "Reference": line["reference"], "Prediction": line["prediction"]}
    reply = line.get("output")
    if line["prediction"] is None and reply:
        return RowView(texts | {"Reply": reply})
    likelihoods = sorted(line.get("likelihoods", {}).items(), key=lambda pair: -pair[1])[:_MOST_LABELS]
    if likelihoods:
        texts["Log-likelihoods"] = ", ".join(f"{label} {value:.2f}" for label, value in likelihoods)
    return RowView(texts, {"The model's reply": reply if reply != line["prediction"] else None})


def parse_view(line: Prediction, metric: GraphMetric, reference: str) -> RowView:
    sides = graph_sides(metric, reference, line["prediction"], line["matched"])
    texts = {"Sentence": line["input"]}
    if sides.predicted:
        return RowView(texts, {"The model's reply": line["output"]}, counts_in_words(line, "triples"), sides=sides)
    return RowView(texts | {"Reply": line["output"]}, detail=counts_in_words(line, "triples"), sides=sides)


def counts_in_words(line: Prediction, unit: str) -> str:
    matched = line["matched"]
    return f"{unit}: {matched:,} matched, {line['gold'] - matched:,} missed, {line['predicted'] - matched:,} extra"


def indented(text: str) -> str:
    """A graph with faults is shown as it was written."""
    reading = read_graph(text)
    return text if reading.graph is None or reading.repairs else penman.format(penman.Tree(reading.graph.node), 3)


def sentence_bleus(lines: Sequence[Prediction]) -> tuple[str, list[float]]:
    """Each row's own BLEU. Corpus BLEU gives nothing to a sentence of under four tokens, even to a right one."""
    from sacrebleu.metrics.bleu import BLEU

    bleu = BLEU(effective_order=True)
    scores = (bleu.sentence_score(line["prediction"] or "", [line["reference"]]) for line in lines)
    return "sentence BLEU", [found.score / 100 for found in scores]
