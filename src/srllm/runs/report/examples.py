"""Finding the worst rows of a predictions file, and showing each as its job says."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from srllm.core.reading import chunks
from srllm.data.dataset import Prediction, Task
from srllm.jobs.registry import scorer_of
from srllm.scoring.examples import (
    RowView,
)

_MOST_PROBLEMS = 5
_ROWS_AT_ONCE = 1000
#: Rows without an answer all score nothing and look alike, so they would crowd out the rest.
_MOST_UNANSWERED = 2
#: A copy's BERTScore is 1 only to single precision.
_FULL = 1 - 1e-5


def view_of(task: Task, line: Prediction) -> RowView:
    example = scorer_of(task).view(task, line)
    faults = dict.fromkeys(filter(None, [*line.get("faults", ()), line.get("fault")]))
    problems = [*example.problems, *line.get("problems", ())]
    if len(problems) > _MOST_PROBLEMS:
        problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS:,} more"]
    folded = {heading: text for heading, text in example.folded.items() if text}
    return replace(example, faults=list(faults), problems=problems, folded=folded)


class Ranked(NamedTuple):
    """These sort from the worst, and in the order of the file where they tie."""

    score: float
    #: Orders the rows that score the same.
    margin: float
    position: int
    line: Prediction


@dataclass(frozen=True)
class Worst:
    #: What the rows' scores are. ``None`` where a row is only right or wrong.
    metric: str | None
    rows: int
    imperfect: int
    unanswered: int
    shown: Sequence[Ranked]


def find_worst(task: Task, lines: Iterable[Prediction], most: int) -> Worst:
    """At most ``most`` of the rows that fall short of the full score."""
    kept: dict[bool, list[Ranked]] = {True: [], False: []}
    found = dict.fromkeys(kept, 0)
    metric, rows, margin = None, 0, scorer_of(task).margin
    for chunk in chunks(lines, _ROWS_AT_ONCE):
        metric, scores = row_scores(task, chunk)
        for position, (line, score) in enumerate(zip(chunk, scores, strict=True), rows):
            is_answered = line["prediction"] is not None and not line.get("problem") and line.get("fault") != "failed"
            if score < _FULL or not is_answered:
                found[is_answered] += 1
                kept[is_answered].append(Ranked(score, margin(line), position, line))
        kept = {is_answered: heapq.nsmallest(most, ranked) for is_answered, ranked in kept.items()}
        rows += len(chunk)
    unanswered = kept[False][: max(min(_MOST_UNANSWERED, most // 2), most - len(kept[True]))]
    return Worst(metric, rows, sum(found.values()), found[False], [*kept[True][: most - len(unanswered)], *unanswered])


def row_scores(task: Task, lines: Sequence[Prediction]) -> tuple[str | None, list[float]]:
    """The name of a score, or ``None`` where rows are only right or wrong, and each row's."""
    if own := scorer_of(task).row_scores:
        return own(lines)
    tally = scorer_of(task).tally(task, lines)
    metric, score = next(iter(tally.scores.items()))
    # F1 is 0 where there was nothing to find and nothing was found, though no answer could be better.
    values = [value if counts.any() else 1.0 for value, counts in zip(score(tally.counts), tally.counts, strict=True)]
    return metric.removesuffix("_mean"), list(map(float, values))
