"""A document's gold chains beside the predicted ones."""

from collections.abc import Iterator, Sequence

from srllm.data.dataset import Prediction, Task
from srllm.scoring.examples import Line, Mark, RowView, Sides
from srllm.structures.coref.chains import Chain, read_chains, repair_chains
from srllm.structures.coref.documents import Document
from srllm.structures.coref.files import read_linear_document
from srllm.structures.drawing.svg import Status

_NOTE = "A mention is matched if any chain on the other side has its node. The arrow says which."


def chain_sides(document: Document, reference: str, prediction: str, *, labelled: bool) -> Sides:
    gold, predicted = read_chains(reference).chains, repair_chains(prediction).chains
    return Sides(
        list(_lines(document, gold, predicted, "missed", labelled)),
        list(_lines(document, predicted, gold, "extra", labelled)),
        _NOTE,
    )


def _lines(
    document: Document, own: Sequence[Chain], other: Sequence[Chain], unmatched: Status, labelled: bool
) -> Iterator[Line]:
    numbered = [(number, mention) for number, chain in enumerate(other, 1) for mention in chain.mentions]
    partners = {mention.place: number for number, mention in reversed(numbered)}
    labels = {(mention.label, mention.place) for _, mention in numbered}
    for number, chain in enumerate(own, 1):
        yield Line(0, [Mark(f"chain {number}, {chain.kind}")])
        for mention in chain.mentions:
            node, partner = document.nodes.get(mention.place), partners.get(mention.place)
            words = f" {node.wording}" if node and node.wording not in mention.concept else ""
            text = f"s{mention.sentence} {mention.variable} / {mention.concept}{words}"
            label = Mark(f":{mention.label}", "matched" if (mention.label, mention.place) in labels else unmatched)
            marks = [Mark(text, "matched"), Mark(f"→ chain {partner}")] if partner else [Mark(text, unmatched)]
            yield Line(1, [label, *marks] if labelled else marks)


def chains_view(task: Task, line: Prediction) -> RowView:
    document = read_linear_document(line["input"], line["id"])
    sides = chain_sides(document, line["reference"], line["prediction"], labelled=task["labelled"])
    words = "\n".join(f"s{sentence.number} {sentence.words}" for sentence in document.sentences)
    replies = "\n\n".join(f"{window['sentences']}:\n{window['output']}" for window in line.get("windows", ()))
    folded = {"The document": words, "The model's replies": replies}
    return RowView({}, folded, f"{len(document.sentences):,} sentence(s)", sides=sides)
