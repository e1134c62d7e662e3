"""Finding a trial's worst rows in one pass, with only a few of its lines in memory."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from srllm.core.chunks import chunks
from srllm.scoring.base import Prediction, Task
from srllm.scoring.scorers import scorer_of

_ROWS_AT_ONCE = 1000
#: Rows without an answer all score nothing and look alike, so they would crowd out the rest.
_MOST_UNANSWERED = 2
#: A copy's BERTScore is 1 only to single precision.
_FULL = 1 - 1e-5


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
    metric, rows = None, 0
    for chunk in chunks(lines, _ROWS_AT_ONCE):
        metric, scores = _row_scores(task, chunk)
        for position, (line, score) in enumerate(zip(chunk, scores, strict=True), rows):
            is_answered = line["prediction"] is not None and not line.get("problem") and line.get("fault") != "failed"
            if score < _FULL or not is_answered:
                found[is_answered] += 1
                kept[is_answered].append(Ranked(score, _margin(task, line), position, line))
        kept = {is_answered: heapq.nsmallest(most, ranked) for is_answered, ranked in kept.items()}
        rows += len(chunk)
    unanswered = kept[False][: max(min(_MOST_UNANSWERED, most // 2), most - len(kept[True]))]
    return Worst(metric, rows, sum(found.values()), found[False], [*kept[True][: most - len(unanswered)], *unanswered])


def _row_scores(task: Task, lines: Sequence[Prediction]) -> tuple[str | None, list[float]]:
    if task["metric"] in ("classification", "multirc"):
        return None, [float(line["prediction"] == line["reference"]) for line in lines]
    if task["metric"] in ("bleu", "amr_bleu"):
        from sacrebleu.metrics.bleu import BLEU

        # Corpus BLEU gives nothing to a sentence of under four tokens, even to a right one.
        bleu = BLEU(effective_order=True)
        scores = (bleu.sentence_score(line["prediction"] or "", [line["reference"]]) for line in lines)
        return "sentence BLEU", [found.score / 100 for found in scores]
    tally = scorer_of(task).tally(task, lines)
    metric, score = next(iter(tally.scores.items()))
    # F1 is 0 where there was nothing to find and nothing was found, though no answer could be better.
    values = [value if counts.any() else 1.0 for value, counts in zip(score(tally.counts), tally.counts, strict=True)]
    return metric.removesuffix("_mean"), list(map(float, values))


def _margin(task: Task, line: Prediction) -> float:
    """Lowest for the label that was rejected most firmly, and for the document with the most to find."""
    if task["metric"] == "camr_coref":
        return -len(line["reference"])
    likelihoods = line.get("likelihoods")
    return likelihoods[line["reference"]] - max(likelihoods.values()) if likelihoods else 0.0
