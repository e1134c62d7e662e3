"""What makes a system's score mean little: rows that lost their structure, and answers that ignore the input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from srllm.metrics.seed_significance import Estimate
from srllm.runs.observations import Observation

#: With this share of rows as plain text, finding no difference says little about their structure.
_MANY_FALLBACKS = 0.25


@dataclass(frozen=True)
class Doubt:
    task: str
    text: str
    #: Whether it leaves "no detectable difference" without meaning.
    is_grave: bool


def doubts_of(observations: Sequence[Observation], control: Sequence[Observation]) -> Iterator[Doubt]:
    """``observations`` are those of one system, and ``control`` those of its text-only control, if it has one."""
    examples = {(one.task, one.seed): one.examples for one in control}
    for task in dict.fromkeys(one.task for one in observations):
        seeds = list({one.key: one for one in observations if one.task == task}.values())
        for split in seeds[0].fallbacks:
            lost, rows = max(one.fallbacks[split] for one in seeds)
            if lost:
                text = f"{lost:,} of {rows:,} {split} rows of {task} fell back to plain text."
                yield Doubt(task, text, lost >= _MANY_FALLBACKS * rows)
        if any(one.examples != examples.get((task, one.seed), one.examples) for one in seeds):
            text = f"rows of {task} were shown other one-shot examples than the control, which has another structure's."
            yield Doubt(task, text, is_grave=False)
        yield from _guesses(task, seeds)


def _guesses(task: str, seeds: Sequence[Observation]) -> Iterator[Doubt]:
    if not (guessing := seeds[0].guessing):
        return
    constant = [one.guessing.only_label for one in seeds if one.guessing and one.guessing.only_label is not None]
    if constant:
        label = f"the label {constant[0]!r}" if len(set(constant)) == 1 else "the same label"
        which = f", with {len(constant)} of {len(seeds)} seeds" if len(seeds) > 1 else ""
        yield Doubt(task, f"every row of {task} gets {label}{which}.", len(constant) == len(seeds))
    if len(constant) < len(seeds):
        # By the task's first score, since guessing at random already beats the commonest label's macro-F1.
        metric, score = next(iter(guessing.tally.scores.items()))
        floor = Estimate.of(task, {0: guessing.tally.counts}, score)
        gain = Estimate.of(task, {one.seed: one.tally.counts for one in seeds}, score) - floor
        if gain.interval(-1)[0] <= 0:
            guess = f"the {100 * floor.value:.1f} of always answering {guessing.commonest_label!r}, the majority label"
            yield Doubt(task, f"{metric} on {task} is not clearly above {guess}.", is_grave=True)
