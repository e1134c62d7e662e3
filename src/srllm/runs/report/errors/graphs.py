"""The sections of an error report on AMR or CAMR graphs."""

from collections.abc import Iterable, Sequence

from srllm.core.errors import InputError
from srllm.matching.pictures import Drawable
from srllm.metrics import significance
from srllm.metrics.breakdown import TITLES
from srllm.metrics.graph import ScoredPair
from srllm.runs.report.errors.sections import (
    COMMONEST,
    PARTS,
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
from srllm.scoring.graph_errors import Mistakes, mistakes, pair_picture

#: Where each band of lengths starts.
_LENGTHS = (1, 6, 11, 16, 21, 31, 41)
_BREAKDOWNS = {
    "amr": "The scores of Damonte, Cohen and Satta (2017). Reentrancies and SRL count each relation twice, and the "
    "concepts at its ends too.",
    "camr": "Instances are concepts, and attributes are anchors. Relations include function words and coreference.",
}


def graph_sections(systems: Sequence[System], structure: Drawable) -> list[Section]:
    first = systems[0]
    pairs: Sequence[ScoredPair] = first.result["pairs"]

    def view(system: System, at: int) -> View:
        pair = system.result["pairs"][at]
        heading = f"{system.name}: " * (len(systems) > 1) + f"F1 {percent(_f1(pair))}"
        notes = [f"{one['status']}: {one['detail']}" for one in system.result["problems"] if one["id"] == pair.id]
        if pair.prediction and pair.prediction.path:  # a page gets passed on, so it names no folder
            notes = [note.replace(str(pair.prediction.path), system.name) for note in notes]
        try:
            return View(heading, notes, pair_picture(pair, structure))
        except InputError as error:
            return View(heading, [*notes, f"not drawn: {error.problem}"])

    scores = [(_f1(pair), -pair.counts.gold) for pair in pairs]
    worst = worst_items(scores, [not pair.predicted.graph.size for pair in pairs])
    imperfect = sum(score < 1 for score, _ in scores)
    marks = "Gold and prediction are drawn as one graph: ⊖ is only in the gold, and ⊕ only in the prediction."
    marks += " A relation at a wrong concept counts as both." * (structure == "camr")
    more = {"precision": "precision", "recall": "recall", "macro_f1": "macro F1"}
    sections = [
        Section("scores", "Score", plots=[scores_plot(systems, "f1", "F1", more)]),
        *paired_tests(systems, "F1", lambda result: result),
        Section("breakdown", "Breakdown", _BREAKDOWNS[structure], tables=[_breakdown(systems)]),
        _by_length(systems),
        _confusions(first.name, *mistakes(pairs, structure)),
        Section(
            "worst",
            "Worst items",
            f"{imperfect:,} of {len(pairs):,} items fall short, and the lowest F1 comes first. {marks}",
            graphs=[ShownItem(pairs[at].id, [view(first, at)]) for at in worst],
        ),
    ]
    if differing := differing_items(systems, _f1, view):
        remark = "For each other system, the widest gaps in F1 in either direction."
        sections.append(Section("differing", "Where the systems differ most", remark, graphs=differing))
    return sections


def _f1(pair: ScoredPair) -> float:
    return 2 * pair.counts.matched / max(pair.counts.predicted + pair.counts.gold, 1)


def _breakdown(systems: Sequence[System]) -> Table:
    """A row with nothing to count is left blank."""
    first, *others = systems
    parts = first.result["breakdown"]

    def column(system: System, key: str) -> list[str]:
        rows = system.result["breakdown"].values()
        return [percent(row[key]) if row["gold"] or row["predicted"] else "–" for row in rows]

    columns = {"": [TITLES.get(part, part.capitalize()) for part in parts]}
    columns["in the gold"] = [f"{row['gold']:,}" for row in parts.values()]
    columns |= {title: column(first, key) for key, title in PARTS.items()}
    columns |= {f"F1 of {other.name}": column(other, "f1") for other in others}
    return from_columns(f"{first.name}, by kind of triple", columns, 1)


def _by_length(systems: Sequence[System]) -> Section:
    lengths = [len(pair.reference.tokens or pair.sentence.split()) for pair in systems[0].result["pairs"]]
    if has_words := all(lengths):
        headings, remark = ("F1 by the sentence's length", "tokens", "items", "F1"), ""
    else:
        lengths = [pair.gold.graph.size for pair in systems[0].result["pairs"]]
        headings = ("F1 by the gold graph's size", "nodes", "items", "F1")
        remark = "Not every gold graph has its sentence, so size stands in for length."

    def counted(result: Record) -> Iterable[tuple[int, Sequence[float]]]:
        return zip(lengths, (pair.counts for pair in result["pairs"]), strict=True)

    plots = banded_plots(systems, counted, _LENGTHS, headings, significance.f1)
    return Section("length", "By length" if has_words else "By size", remark, plots)


def _confusions(name: str, roles: Mistakes, concepts: Mistakes) -> Section:
    kinds = {"Roles": roles, "Concepts": concepts}
    tables = []
    for title, found in kinds.items():
        rows = [
            (gold, predicted, f"{count:,}", f"{found.in_gold[gold]:,}", found.examples[gold, predicted])
            for (gold, predicted), count in found.confused.most_common(COMMONEST)
        ]
        tables.append(Table(f"{title} confused", ("gold", "predicted", "times", "in the gold", "first item"), rows, 2))
    for title, found in kinds.items():
        counts = [
            (one, f"{found.missed[one]:,}", f"{found.extra[one]:,}", f"{found.in_gold[one]:,}")
            for one, _ in (found.missed + found.extra).most_common(COMMONEST)
        ]
        tables.append(Table(f"{title} missed and added", ("", "missed", "extra", "in the gold"), counts, 1))
    remark = (
        f"A confusion is another concept on the same node, or another role between the same two nodes. "
        f"These are the commonest mistakes of {name}, in the predictions that could be read."
    )
    return Section("confusions", "Confusions", remark, tables=tables)
