"""One document's counts for each score of coreference, and the scores that their sums give."""

import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from srllm.matching.assignment import assignment_solver
from srllm.metrics.intervals import Array, Score
from srllm.structures.coref.chains import Chain, Place

TRIPLES = ("labelled", "unlabelled")
CONLL = ("muc", "b_cubed", "ceaf_e")
#: Each has four counts: the numerator and the denominator of precision, then those of recall.
FAMILIES = (*TRIPLES, *CONLL)
PARTS = ("precision", "recall", "f1")
_FIRST_AVERAGE = 4 * len(FAMILIES)


def document_counts(predicted: Sequence[Chain], gold: Sequence[Chain]) -> list[float]:
    """The counts of each family; each kind of triple's P, R and F1 here; and whether there is anything to average."""
    ours, theirs = _labels(predicted), _labels(gold)
    both = ours.keys() & theirs.keys()
    # A node has as many tries as it has gold labels, or else listing it under several would raise the score.
    right = sum(label in theirs[place] for place in both for label in ours[place][: len(theirs[place])])
    counts: list[float] = [right, sum(map(len, ours.values())), right, sum(map(len, theirs.values()))]
    counts += [len(both), len(ours), len(both), len(theirs)]
    counts += _conll_counts(_partition(predicted), _partition(gold))
    own = np.array([counts], float)
    return [
        *counts,
        *(float(_micro(kind, part, own)[0]) for kind in TRIPLES for part in PARTS),
        float(bool(ours or theirs)),
    ]


def shared_mentions(chains: Sequence[Chain]) -> int:
    """How many mentions come again. MUC, B-cubed and CEAF-e count each only where it first stands."""
    return sum(len(chain.mentions) for chain in chains) - len(_partition(chains))


def triple_counts(kind: str, totals: Sequence[float]) -> dict[str, int]:
    start = 4 * FAMILIES.index(kind)
    matched, predicted, _, gold = map(round, totals[start : start + 4])
    return {f"{kind}_matched": matched, f"{kind}_predicted": predicted, f"{kind}_gold": gold}


def _labels(chains: Sequence[Chain]) -> dict[Place, list[str]]:
    """Each node's different labels, in the order in which they stand."""
    labels: dict[Place, list[str]] = {}
    for place, label in dict.fromkeys((one.place, one.label) for chain in chains for one in chain.mentions):
        labels.setdefault(place, []).append(label)
    return labels


def _partition(chains: Sequence[Chain]) -> dict[Place, int]:
    return {mention.place: at for at, chain in reversed(list(enumerate(chains))) for mention in chain.mentions}


def _conll_counts(predicted: dict[Place, int], gold: dict[Place, int]) -> list[float]:
    """As Pradhan et al. (2014) define them for predicted mentions: neither side gains the mentions that it lacks."""
    ours, theirs = Counter(predicted.values()), Counter(gold.values())
    shared = Counter((chain, gold[place]) for place, chain in predicted.items() if place in gold)
    links = shared.total() - len(shared)
    likeness = _best_alignment({(a, b): 2 * size / (ours[a] + theirs[b]) for (a, b), size in shared.items()})
    return [
        *(links, len(predicted) - len(ours), links, len(gold) - len(theirs)),
        *(sum(size**2 / ours[a] for (a, _), size in shared.items()), len(predicted)),
        *(sum(size**2 / theirs[b] for (_, b), size in shared.items()), len(gold)),
        *(likeness, len(ours), likeness, len(theirs)),
    ]


def _best_alignment(likeness: dict[tuple[int, int], float]) -> float:
    """Only chains that share a mention take part."""
    if not likeness:
        return 0.0
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in zip(*likeness, strict=True))
    table = np.zeros((rows.max() + 1, columns.max() + 1))
    table[rows, columns] = list(likeness.values())
    return float(table[assignment_solver()(table, maximize=True)].sum())


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)


def _micro(family: str, part: str, totals: Array) -> Array:
    start = 4 * FAMILIES.index(family)
    precision, recall = (_ratio(totals[:, at], totals[:, at + 1]) for at in (start, start + 2))
    return {"precision": precision, "recall": recall, "f1": _ratio(2 * precision * recall, precision + recall)}[part]


def _by_document(kind: str, part: str, totals: Array) -> Array:
    return _ratio(totals[:, _FIRST_AVERAGE + len(PARTS) * TRIPLES.index(kind) + PARTS.index(part)], totals[:, -1])


def _conll(totals: Array) -> Array:
    return np.mean([_micro(family, "f1", totals) for family in CONLL], axis=0)


SCORES: dict[str, Score] = {
    **{f"{family}_{part}": functools.partial(_micro, family, part) for family in FAMILIES for part in PARTS},
    **{f"{kind}_document_{part}": functools.partial(_by_document, kind, part) for kind in TRIPLES for part in PARTS},
    "conll_f1": _conll,
}
HEADLINES = ("labelled_f1", "unlabelled_f1", "conll_f1")
