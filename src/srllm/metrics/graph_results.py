"""Each item's counts of triples, and the scores made from them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

Status = Literal["unreadable", "missing", "extra", "skipped", "repaired", "unproven"]


class Counts(NamedTuple):
    """No mapping matches more triples than ``bound``. It equals ``matched`` unless the time limit was reached."""

    matched: int
    predicted: int
    gold: int
    bound: int


class Problem(NamedTuple):
    id: str
    status: Status
    detail: str


@dataclass(frozen=True, slots=True)
class ItemScore:
    id: str
    counts: Counts
    #: One for each part of the breakdown, if that was asked for.
    parts: tuple[Counts, ...]


def summary(counts: Iterable[Counts]) -> dict[str, Any]:
    """Micro-averaged scores. A score with nothing to count is 0."""
    matched, predicted, gold, bound = map(sum, zip(*counts, strict=True))
    return {
        "precision": matched / max(predicted, 1),
        "recall": matched / max(gold, 1),
        "f1": 2 * matched / max(predicted + gold, 1),
        "matched": matched,
        "predicted": predicted,
        "gold": gold,
        "bound": bound,
    }


def tally(problems: Sequence[Problem]) -> dict[str, Any]:
    statuses = Counter(problem.status for problem in problems)
    counts = {status: statuses[status] for status in get_args(Status)}
    return {**counts, "problems": [problem._asdict() for problem in problems]}


def item_rows(items: Iterable[ItemScore]) -> list[dict[str, Any]]:
    return [
        {"id": item.id, "matched": item.counts.matched, "predicted": item.counts.predicted, "gold": item.counts.gold}
        for item in items
    ]


def f1_interval(items: Sequence[ItemScore]) -> list[float]:
    from srllm.metrics.intervals import bootstrap_interval
    from srllm.metrics.overlap import f1

    return list(bootstrap_interval([item.counts for item in items], f1))


def comparison(items: Sequence[ItemScore], others: Sequence[ItemScore]) -> dict[str, Any]:
    from srllm.metrics.intervals import paired_test
    from srllm.metrics.overlap import f1

    return paired_test([item.counts for item in items], [item.counts for item in others], f1).as_result()
