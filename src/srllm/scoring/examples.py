"""How a report shows one row: its texts, and a gold structure marked against the predicted one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import penman

from srllm.core.errors import InputError
from srllm.data.dataset import Prediction, Task
from srllm.matching.marking import amr_sketch, comparison_picture, graph_picture
from srllm.matching.pictures import Drawable, read_sketch
from srllm.matching.solver import align
from srllm.structures.amr.codec import read_graph
from srllm.structures.drawing.svg import Picture, Status
from srllm.structures.items import as_item

#: A page shows many graphs, and must not wait long for one that a model let run away.
_SECONDS = 2.0
_MOST_LABELS = 5


class Mark(NamedTuple):
    text: str
    status: Status = "plain"


class Line(NamedTuple):
    depth: int
    marks: Sequence[Mark]


@dataclass(frozen=True)
class Sides:
    gold: Sequence[Line]
    predicted: Sequence[Line]
    note: str = ""


@dataclass(frozen=True)
class SubgraphView:
    title: str
    graph: Picture | str
    text: str | None
    problems: Sequence[str]


@dataclass(frozen=True)
class RowView:
    #: By heading, what is shown at once; and what is folded away.
    texts: Mapping[str, str | None]
    folded: Mapping[str, str | None] = field(default_factory=dict)
    detail: str = ""
    #: A graph that was the input.
    graph: Picture | str | None = None
    #: The gold graph and the predicted one as one picture.
    picture: Picture | None = None
    sides: Sides | None = None
    subgraphs: Sequence[SubgraphView] = ()
    faults: Sequence[str] = ()
    problems: Sequence[str] = ()


def answer_view(task: Task, line: Prediction) -> RowView:
    references = "\n".join(line.get("references") or [line["reference"]])
    texts = {"Input": line["input"], "Reference": references, "Prediction": line["prediction"]}
    reply = line.get("output")
    if line["prediction"] is None and reply:
        return RowView(texts | {"Reply": reply})
    likelihoods = sorted(line.get("likelihoods", {}).items(), key=lambda pair: -pair[1])[:_MOST_LABELS]
    if likelihoods:
        texts["Log-likelihoods"] = ", ".join(f"{label} {value:.2f}" for label, value in likelihoods)
    return RowView(texts, {"The model's reply": reply if reply != line["prediction"] else None})


def parse_view(line: Prediction, structure: Drawable, reference: str) -> RowView:
    item = as_item(reference)
    gold = read_sketch(item, structure).graph
    if gold is None:
        raise InputError(f"the reference of {line['id']} cannot be read.")
    predicted = read_sketch(as_item(line["prediction"] or ""), structure, item.tokens).graph
    alignment = predicted and align(predicted.triples.graph, gold.triples.graph, _SECONDS)
    picture, problems = None, []
    if alignment and alignment.matched != line["matched"]:
        problems.append(f"The picture matches {alignment.matched:,} triples, and the score {line['matched']:,}.")
    try:
        picture = comparison_picture(predicted, gold, alignment.mapping if alignment else ())
    except InputError as error:
        problems.append(f"Not drawn: {error.problem}")
    # A CAMR picture has the sentence, with the numbers that its anchors refer to.
    texts = {} if picture and gold.words else {"Sentence": line["input"]}
    reply = {"The model's reply" if predicted else "Reply": line["output"]}
    texts, folded = (texts, reply) if predicted else (texts | reply, {})
    return RowView(texts, folded, counts_in_words(line, "triples"), picture=picture, problems=problems)


def counts_in_words(line: Prediction, unit: str) -> str:
    matched = line["matched"]
    return f"{unit}: {matched:,} matched, {line['gold'] - matched:,} missed, {line['predicted'] - matched:,} extra"


def pictured(text: str) -> Picture | str:
    """An AMR graph's picture. One that has faults or is too large is shown as text."""
    reading = read_graph(text)
    if reading.graph is not None and not reading.repairs:
        with suppress(InputError):
            return graph_picture(amr_sketch(penman.Tree(reading.graph.node)))
    return indented(text)


def indented(text: str) -> str:
    """A graph with faults is shown as it was written."""
    reading = read_graph(text)
    return text if reading.graph is None or reading.repairs else penman.format(penman.Tree(reading.graph.node), 3)


def sentence_bleus(lines: Sequence[Prediction]) -> tuple[str, list[float]]:
    """Each row's own BLEU. Corpus BLEU gives nothing to a sentence of under four tokens, even to a right one."""
    from sacrebleu.metrics.bleu import BLEU

    bleu = BLEU(effective_order=True)
    scores = (
        bleu.sentence_score(line["prediction"] or "", line.get("references") or [line["reference"]]) for line in lines
    )
    return "sentence BLEU", [found.score / 100 for found in scores]
