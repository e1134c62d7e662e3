"""How one line of a predictions file is shown, for each kind of task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import penman

from srllm.metrics import align_smatch, smatch
from srllm.metrics.graph_metric import GraphMetric
from srllm.runs.report.chains import chain_sides
from srllm.runs.report.graphs import graph_sides
from srllm.runs.report.marks import Sides
from srllm.scoring.base import Prediction, Task
from srllm.structures.amr.linear import as_penman, read_graph
from srllm.structures.camr.writer import write_header
from srllm.structures.coref.document_files import read_linear_document
from srllm.structures.sentences import read_tokens
from srllm.tasks.entities import Entity, write_entities

_MOST_PROBLEMS = 5
_MOST_SUBGRAPHS = 12
_MOST_LABELS = 5


@dataclass(frozen=True)
class Subgraph:
    title: str
    graph: str
    text: str | None
    problems: Sequence[str]


@dataclass(frozen=True)
class Example:
    #: By heading, what is shown at once; and what is folded away.
    texts: Mapping[str, str | None]
    folded: Mapping[str, str | None] = field(default_factory=dict)
    detail: str = ""
    #: A graph that was the input.
    graph: str | None = None
    sides: Sides | None = None
    subgraphs: Sequence[Subgraph] = ()
    faults: Sequence[str] = ()
    problems: Sequence[str] = ()


def example_of(task: Task, line: Prediction) -> Example:
    example = _VIEWS.get(task["metric"], _answer)(task, line)
    faults = dict.fromkeys(filter(None, [*line.get("faults", ()), line.get("fault")]))
    problems = [*example.problems, *line.get("problems", ())]
    if len(problems) > _MOST_PROBLEMS:
        problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS:,} more"]
    folded = {heading: text for heading, text in example.folded.items() if text}
    return replace(example, faults=list(faults), problems=problems, folded=folded)


def _answer(task: Task, line: Prediction) -> Example:
    texts = {"Input": line["input"], "Reference": line["reference"], "Prediction": line["prediction"]}
    reply = line.get("output")
    if line["prediction"] is None and reply:
        return Example(texts | {"Reply": reply})
    likelihoods = sorted(line.get("likelihoods", {}).items(), key=lambda pair: -pair[1])[:_MOST_LABELS]
    if likelihoods:
        texts["Log-likelihoods"] = ", ".join(f"{label} {value:.2f}" for label, value in likelihoods)
    return Example(texts, {"The model's reply": reply if reply != line["prediction"] else None})


def _entities(task: Task, line: Prediction) -> Example:
    found = line["prediction"]
    written = None if found is None else write_entities([Entity(*entity) for entity in found])
    return replace(_answer(task, line | {"prediction": written}), detail=_counts(line, "entities"))


def _amr(task: Task, line: Prediction) -> Example:
    return _parse(line, smatch.METRIC, as_penman(line["reference"]))


def _camr(task: Task, line: Prediction) -> Example:
    return _parse(line, align_smatch.METRIC, write_header(None, read_tokens(line["input"])) + line["reference"])


def _parse(line: Prediction, metric: GraphMetric, reference: str) -> Example:
    sides = graph_sides(metric, reference, line["prediction"], line["matched"])
    texts = {"Sentence": line["input"]}
    if sides.predicted:
        return Example(texts, {"The model's reply": line["output"]}, _counts(line, "triples"), sides=sides)
    return Example(texts | {"Reply": line["output"]}, detail=_counts(line, "triples"), sides=sides)


def _realisation(task: Task, line: Prediction) -> Example:
    return Example({"Reference": line["reference"], "Prediction": line["prediction"]}, graph=_indented(line["input"]))


def _coreference(task: Task, line: Prediction) -> Example:
    document = read_linear_document(line["input"], line["id"])
    sides = chain_sides(document, line["reference"], line["prediction"], labelled=task["labelled"])
    words = "\n".join(f"s{sentence.number} {sentence.words}" for sentence in document.sentences)
    replies = "\n\n".join(f"{window['sentences']}:\n{window['output']}" for window in line.get("windows", ()))
    folded = {"The document": words, "The model's replies": replies}
    return Example({}, folded, f"{len(document.sentences):,} sentence(s)", sides=sides)


def _simplification(task: Task, line: Prediction) -> Example:
    texts = {"Source": line["input"], "Output": line["prediction"]}
    if line["reference"]:
        texts["Reference"] = line["reference"]
    if checks := line.get("checks"):
        texts["Checks"] = ", ".join(f"{check} {100 * value:.0f}%" for check, value in checks.items())
    parts = line.get("subgraphs", [])
    folded = {"The whole graph": line.get("graph") and _indented(line["graph"]), "The model's reply": line.get("reply")}
    shown = [_subgraph(number, part) for number, part in enumerate(parts[:_MOST_SUBGRAPHS], 1)]
    cut = f", of which the first {len(shown)} are shown" if len(shown) < len(parts) else ""
    detail = f"{len(parts):,} subgraph(s){cut}" if parts else ""
    return Example(texts, folded, detail, subgraphs=shown, problems=[line["problem"]] if line.get("problem") else [])


def _subgraph(number: int, part: Prediction) -> Subgraph:
    title = f"{number}. {part['split']}" + (f", under {part['under']}" if part["under"] else "")
    names = [f"{kind}: {', '.join(part[kind])}" for kind in ("dropped", "invented") if part[kind]]
    return Subgraph(title, _indented(part["graph"]), part["text"], [*filter(None, [part["problem"]]), *names])


def _counts(line: Prediction, unit: str) -> str:
    matched = line["matched"]
    return f"{unit}: {matched:,} matched, {line['gold'] - matched:,} missed, {line['predicted'] - matched:,} extra"


def _indented(text: str) -> str:
    """A graph with faults is shown as it was written."""
    reading = read_graph(text)
    return text if reading.graph is None or reading.repairs else penman.format(penman.Tree(reading.graph.node), 3)


_VIEWS: dict[str, Callable[[Task, Prediction], Example]] = {
    "align_smatch": _camr,
    "amr_bleu": _realisation,
    "camr_coref": _coreference,
    "entity_f1": _entities,
    "simplification": _simplification,
    "smatch": _amr,
}
