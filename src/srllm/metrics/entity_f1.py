"""Micro-averaged F1 of typed names. A name that stands twice in a sentence has to be given twice."""

from collections import Counter
from collections.abc import Iterable

from srllm.metrics.intervals import Array


def entity_counts(predicted: Iterable[tuple[str, str]] | None, gold: Iterable[tuple[str, str]]) -> list[int]:
    """Matched, predicted and gold, of ``(type, name)`` pairs. Names match without regard to letter case and spacing.

    No answer at all counts as one wrong entity, so that it is wrong even where there was nothing to find.
    """
    found, wanted = _bag(predicted or ()), _bag(gold)
    return [(found & wanted).total(), 1 if predicted is None else found.total(), wanted.total()]


def precision(totals: Array) -> Array:
    return totals[:, 0] / totals[:, 1].clip(min=1)


def recall(totals: Array) -> Array:
    return totals[:, 0] / totals[:, 2].clip(min=1)


def _bag(entities: Iterable[tuple[str, str]]) -> Counter[tuple[str, str]]:
    return Counter((kind, "".join(name.casefold().split())) for kind, name in entities)
