"""The sections of an error report on coreference chains."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from srllm.core.errors import InputError, option
from srllm.core.reading import read_lines
from srllm.core.tables import holds_records
from srllm.metrics import camr_coref, significance
from srllm.runs.report.errors.sections import (
    COMMONEST,
    PARTS,
    LinkView,
    Section,
    ShownItem,
    System,
    View,
    banded_plots,
    differing_items,
    paired_tests,
    percent,
    scores_plot,
    worst_items,
)
from srllm.runs.report.tables import Record, Table, from_columns
from srllm.scoring.chain_errors import ChainLink, chain_links, confused_labels, quotation
from srllm.structures.coref.chains import is_unlabelled
from srllm.structures.coref.documents import Document
from srllm.structures.coref.files import document_key, read_documents
from srllm.structures.drawing.svg import Status
from srllm.structures.umr import is_umr

_FAMILIES = {
    "labelled": "Labelled mentions",
    "unlabelled": "Unlabelled mentions",
    "muc": "MUC",
    "b_cubed": "B-cubed",
    "ceaf_e": "CEAF-e",
    "conll": "CoNLL",
}
#: Where each band of distances starts.
_DISTANCES = (0, 1, 2, 3, 6, 11)
_LINKS = 10


def scored_sentences(
    scored: Sequence[camr_coref.ScoredDocument], references: str | Path | None, path: str | Path | None
) -> list[Document | None]:
    """The sentences of each scored document. A gold file in UMR has its own."""
    if path is None and references is not None and _is_umr(references):
        path = references
    read = read_documents(path, skip_broken=True) if path else []
    if len(read) == len(scored) == 1:
        return [*read]
    by_key = {document_key(document.id): document for document in read}
    found = [by_key.get(document_key(one.id)) for one in scored]
    if read and not any(found):
        raise InputError(f"has none of the gold documents: its first is {read[0].id}, and theirs {scored[0].id}.", path)
    return found


def _is_umr(path: str | Path) -> bool:
    return not holds_records(path) and is_umr(line for _, line in read_lines(path))


def chain_sections(systems: Sequence[System], documents: Sequence[Document | None]) -> list[Section]:
    first = systems[0]
    scored: Sequence[camr_coref.ScoredDocument] = first.result["pairs"]

    def view(system: System, at: int) -> View:
        one = system.result["pairs"][at]
        wrong = [link for link in chain_links(one.predicted, one.gold) if not link.is_shared]
        missed = [link for link in chain_links(one.gold, one.predicted) if not link.is_shared]
        shown = [*_link_views(wrong, "extra", documents[at]), *_link_views(missed, "missed", documents[at])]
        heading = f"{system.name}: " * (len(systems) > 1) + f"CoNLL F1 {percent(_conll(one))}"
        left_out = len(wrong) + len(missed) - len(shown)
        notes = [f"{left_out:,} more link(s) are left out."] * bool(left_out)
        return View(f"{heading}, with {len(wrong):,} wrong and {len(missed):,} missed link(s)", notes, links=shown)

    worst = worst_items([(_conll(one),) for one in scored], [not one.predicted for one in scored])
    remark = (
        "A link joins a mention to the one before it in its chain. It is wrong if no gold chain has both mentions, "
        "and missed if no predicted chain has."
    )
    remark += f" Give {option('documents', flag='--documents FILE')} to see their sentences." * (not any(documents))
    # UMR does not say how a mention refers back, so labels would be scored against nothing.
    has_labels = not is_unlabelled(chain for one in scored for chain in one.gold)
    families = {family: title for family, title in _FAMILIES.items() if has_labels or family != "labelled"}
    more = {f"{family}_f1": f"{family} F1" for family in camr_coref.TRIPLES if family in families}
    labels = [(*pair, f"{count:,}") for pair, count in confused_labels(scored).most_common(COMMONEST)]
    confusions = Table("Labels confused", ("gold", "predicted", "times"), labels, 2)
    sections = [
        Section("scores", "Score", plots=[scores_plot(systems, "conll_f1", "CoNLL F1", more)]),
        *paired_tests(systems, "CoNLL F1", lambda result: result["differences"]["conll_f1"]),
        Section("breakdown", "Breakdown", tables=[_measures(systems, families)]),
        _by_distance(systems),
        *[Section("confusions", "Confusions", tables=[confusions])] * has_labels,
        Section(
            "worst", "Worst documents", remark, chains=[ShownItem(scored[at].id, [view(first, at)]) for at in worst]
        ),
    ]
    if differing := differing_items(systems, _conll, view):
        remark = "For each other system, the widest gaps in CoNLL F1 in either direction."
        sections.append(Section("differing", "Where the systems differ most", remark, chains=differing))
    return sections


def _conll(document: camr_coref.ScoredDocument) -> float:
    """It is 0 where there was nothing to find and nothing was found, though no answer could be better."""
    is_empty = not document.gold and not document.predicted
    return 1.0 if is_empty else float(camr_coref.SCORES["conll_f1"](np.array([document.counts], float))[0])


def _link_views(links: Sequence[ChainLink], status: Status, document: Document | None) -> list[LinkView]:
    return [
        LinkView(status, [quotation(link.antecedent, document), quotation(link.mention, document)])
        for link in links[:_LINKS]
    ]


def _measures(systems: Sequence[System], families: Mapping[str, str]) -> Table:
    first, *others = systems

    def column(system: System, key: str) -> list[str]:
        return [percent(system.result.get(f"{family}_{key}")) for family in families]

    columns = {"": [*families.values()]} | {title: column(first, key) for key, title in PARTS.items()}
    columns |= {f"F1 of {other.name}": column(other, "f1") for other in others}
    return from_columns(f"{first.name}, by measure", columns, 1)


def _by_distance(systems: Sequence[System]) -> Section:
    def counted(result: Record, *, of_gold: bool) -> Iterable[tuple[int, Sequence[float]]]:
        sides = ((one.gold, one.predicted) if of_gold else (one.predicted, one.gold) for one in result["pairs"])
        return ((link.distance, (link.is_shared, 1)) for own, other in sides for link in chain_links(own, other))

    plots = []
    for of_gold, caption in ((True, "Gold links that are found"), (False, "Predicted links that are right")):
        headings = (caption, "sentences apart", "links", "%")
        count = functools.partial(counted, of_gold=of_gold)
        plots += banded_plots(systems, count, _DISTANCES, headings, significance.precision)
    return Section("length", "By distance", "The intervals resample links, as if each stood alone.", plots)
