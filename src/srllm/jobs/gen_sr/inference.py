"""Putting test rows to a model by the recipe's strategy: for a reply, or for the likelihood of each label."""

import functools
import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from srllm.core.errors import RecipeError
from srllm.core.logging import warn
from srllm.core.reading import digest
from srllm.data.conditions import has_raw
from srllm.data.dataset import PLAIN, BuiltDataset, DatasetRow, Prediction, Task
from srllm.data.rows import origin_of
from srllm.jobs.gen_sr.wording import Wording, heading
from srllm.metrics.significance import Array
from srllm.models.base import Conversation, Model, Ranker, Reply, Request
from srllm.models.cache import uncached
from srllm.prompting.base import (
    Question,
    Respondent,
    Strategy,
    Transcript,
    prompt_lengths,
    ranking_fault,
    run_dialogues,
    user,
)
from srllm.prompting.strategies import ZERO_SHOT
from srllm.scoring.scorer import EvalConfig, EvalJob
from srllm.tasks.config import Split

#: Enough for the luck of single examples to average out, and few enough to search for each test row.
_POOL = 128
_ADVICE = {
    "cut": "were cut off and used as they stood. Raise `eval.prompting.max_new_tokens` (for a draft, `eval.decoding`).",
    "empty": "were empty.",
    "unreadable": "gave no rating, and their thoughts ranked last.",
    "overlong": "did not fit the model's context, so their rows have no answer.",
    "not_finite": "had likelihoods that are not finite. Their rows are scored as wrong.",
    "failed": "failed. Their score is withheld, and the next run asks them again.",
}


def texts_of(task: Task, row: DatasetRow) -> dict[str, str]:
    """The inputs that a structure would be made for, by their headings. A database's schema is not one."""
    inputs = row["inputs"]
    return {heading(name): inputs[name] for name in task.get("structured_inputs") or inputs if inputs[name]}


def plain_message(task: Task, row: DatasetRow) -> str:
    """The row's user message without its structures."""
    return Wording.of(task).user(row["inputs"], {})


@dataclass(frozen=True)
class Shots:
    """One task's examples, by structure and then by origin."""

    task: str
    seed: int
    pools: Mapping[str, Mapping[str, Conversation]]

    def for_row(self, row: DatasetRow) -> Conversation:
        """Each row draws its own, by its origin alone: conditions with the same pool show it the same example."""
        self.require(row["structure"])
        pool = self.pools[row["structure"]]
        return pool[min(pool, key=lambda example: digest(self.seed, origin_of(row), example))]

    def require(self, structure: str) -> None:
        if self.pools.get(structure):
            return
        if self.pools[PLAIN]:
            lack = f"none that has {structure} and"
            fix = "Raise `data.sr_ratio` or the task's `max_rows`, or leave it out of `eval.conditions`."
        else:
            lack = "none that"
            fix = "Give the task training rows of its own, or use another strategy."
        raise RecipeError(
            f"eval.prompting: an example comes from the training rows, and {self.task} has {lack} differs from "
            f"every test input. {fix}"
        )


def shots_of(dataset: BuiltDataset, task: str, seed: int) -> Shots:
    return _gather(dataset.folder, digest(dataset.manifest["splits"], dataset.manifest["tasks"]), task, seed)


@functools.lru_cache(maxsize=4)
def _gather(folder: Path, version: str, name: str, seed: int) -> Shots:
    """``version`` keeps a folder that was built again from getting its earlier rows."""
    dataset = BuiltDataset.open(folder)
    task = dataset.manifest["tasks"][name]

    def rows(split: Split) -> Iterator[DatasetRow]:
        return (row for chunk in dataset.chunks(split) for row in chunk if row["task"] == name)

    def spelling(row: DatasetRow) -> str:
        """A pair that is the other way round gives its answer away too."""
        return "\0".join(sorted("".join(text.casefold().split()) for text in row["inputs"].values()))

    tested = {spelling(row) for row in rows("test")}
    drawn: dict[str, list[tuple[str, str, DatasetRow]]] = {condition: [] for condition in task["conditions"]}
    for row in rows("train"):
        if spelling(row) not in tested:
            heap = drawn[row["structure"]]
            push = heapq.heappush if len(heap) < _POOL else heapq.heappushpop
            push(heap, (digest(seed, origin_of(row)), origin_of(row), row))
    pools = {
        structure: {origin_of(row): [row["prompt"][-1], *row["completion"]] for *_, row in heap}
        for structure, heap in drawn.items()
    }
    # A training row has one structure. Taking it away gives plain text the very examples that this structure has.
    source = next((heap for structure, heap in drawn.items() if structure != PLAIN and heap), drawn[PLAIN])
    pools[PLAIN] = {origin_of(row): [user(plain_message(task, row)), *row["completion"]] for *_, row in source}
    return Shots(name, seed, pools)


def ranker_of(model: Model) -> Ranker | None:
    inner = uncached(model)
    return inner if isinstance(inner, Ranker) else None


def check_prompting(strategy: Strategy, dataset: BuiltDataset, conditions: Collection[str], seed: int) -> None:
    """Raise if the strategy cannot be used on the test rows of these conditions."""
    if (kind := strategy.needs_structure) and all(_strategy_for(strategy, one) != strategy for one in conditions):
        raise RecipeError(
            f"eval.prompting: {strategy.name} works on a raw {kind}, and no scored condition has one. "
            f"Add `{kind}` to `data.structure`, and to `eval.conditions` if that is set."
        )
    if strategy.needs_example:
        for name, task in dataset.manifest["tasks"].items():
            shots = shots_of(dataset, name, seed)
            for condition in task["conditions"]:
                if condition in conditions:
                    shots.require(condition)


def ask(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[tuple[Reply, Prediction]]:
    """Each row's last reply, with what its line in the predictions says of it.

    A row whose earlier step was overlong, or could not be had, gets an ``overlong`` or a ``failed`` reply.
    """
    transcripts = _prepare(job, rows, advance)
    requests = [Request(one.conversation, job.seed) for one in transcripts if not one.fault]
    replies = iter(job.model.generate(requests, job.config.decoding, lambda *_: advance(1)))
    answers = []
    for row, transcript in zip(rows, transcripts, strict=True):
        if transcript.fault:
            error = next((step.error for step in transcript.steps if step.error), None)
            reply = Reply("", "overlong" if transcript.fault == "overlong" else "failed", error=error)
        else:
            reply = next(replies)
        record = _record(job, row, transcript, reply.prompt_tokens, reply.completion_tokens)
        record |= {"error": reply.error} if reply.error else {}
        answers.append((reply, {"output": reply.text, "finish": reply.finish, **record}))
    return answers


def rank(ranker: Ranker, job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """Each row's ``prediction``, which is its likeliest label, and its ``fault``."""
    labels = job.task["labels"]
    transcripts = _prepare(job, rows, advance)
    prompts = [one.conversation for one in transcripts if not one.fault]
    ranked = zip(ranker.likelihoods(prompts, labels, advance), prompt_lengths(ranker, prompts), strict=True)
    predictions = []
    for row, transcript in zip(rows, transcripts, strict=True):
        found, length = (None, 0) if transcript.fault else next(ranked)
        prediction: Prediction = {"prediction": None, "fault": transcript.fault or ranking_fault(found)}
        if found and not prediction["fault"]:
            prediction["prediction"] = labels[found.index(max(found))]
            prediction["likelihoods"] = dict(zip(labels, found, strict=True))
        predictions.append(prediction | _record(job, row, transcript, length, 0))
    return predictions


def step_faults(predictions: Iterable[Prediction]) -> dict[str, int]:
    """How many rows had an intermediate step that went wrong, as ``cut_step`` and so on."""
    kinds = (dict.fromkeys(step.get("fault") for step in row.get("steps", ())) for row in predictions)
    return dict(Counter(f"{kind}_step" for found in kinds for kind in found if kind))


def _strategy_for(strategy: Strategy, structure: str) -> Strategy:
    kind = strategy.needs_structure
    return strategy if kind is None or has_raw(structure, kind) else ZERO_SHOT


def _prepare(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Transcript]:
    """Every step but the last."""
    chosen = job.config.prompting
    shots = None
    if chosen.needs_example and rows:
        shots = shots_of(BuiltDataset.open(job.assets), rows[0]["task"], job.seed)
    dialogues = []
    for row in rows:
        strategy = _strategy_for(chosen, row["structure"])
        texts = texts_of(job.task, row) if strategy.needs_texts else {}
        example = shots.for_row(row) if shots else ()
        dialogues.append(strategy.converse(Question(row["prompt"], job.task.get("labels") or (), texts, example)))
    if plain := sum(_strategy_for(chosen, row["structure"]) != chosen for row in rows):
        warn(f"{chosen.name} works on a raw {chosen.needs_structure}. {plain:,} row(s) have none: asked zero-shot.")
    transcripts = run_dialogues(dialogues, Respondent(job.model, ranker_of(job.model), job.config.decoding, job.seed))
    steps = [step for transcript in transcripts for step in transcript.steps]
    for fault, count in Counter(step.fault for step in steps if step.fault).items():
        warn(f"{count:,} of {len(steps):,} intermediate step(s) {_ADVICE[fault]}")
    advance(sum(transcript.fault is not None for transcript in transcripts))
    return transcripts


def _record(job: EvalJob, row: DatasetRow, transcript: Transcript, read: int, written: int) -> Prediction:
    """``read`` and ``written`` are the tokens of the last step."""
    steps = transcript.steps
    record: Prediction = {
        "prompting": _strategy_for(job.config.prompting, row["structure"]).name,
        "prompt_tokens": read + sum(step.prompt_tokens for step in steps),
        "completion_tokens": written + sum(step.completion_tokens for step in steps),
        "steps": [{key: value for key, value in asdict(step).items() if value is not None} for step in steps],
    }
    if transcript.conversation and transcript.conversation != row["prompt"]:
        record["conversation"] = list(transcript.conversation)
    return record


def structure_conditions(task: Task) -> dict[str, str]:
    return {condition: condition for condition in task["conditions"]}


def generating_mode(model: Model, config: EvalConfig) -> str:
    """A task without labels generates whatever ``eval.mode`` says, so that one recipe can hold both kinds."""
    return "generate"


def read_replies(
    job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None], read: Callable[[str, DatasetRow], Any]
) -> list[Prediction]:
    """``read`` gives the answer in a row's reply, or ``None``. A reply that was cut off is scored as it stands."""
    predictions: list[Prediction] = []
    for row, (reply, record) in zip(rows, ask(job, rows, advance), strict=True):
        unanswered = reply.finish in ("overlong", "failed")
        answer = None if unanswered else read(reply.text, row)
        cut_off = "cut_off" if reply.finish == "length" else None
        fault = reply.finish if unanswered else "unreadable" if answer is None else cut_off
        predictions.append({"prediction": answer, "fault": fault, **record})
    return predictions


def fault_counts(predictions: Sequence[Prediction]) -> dict[str, int]:
    return dict(Counter(row["fault"] for row in predictions if row["fault"])) | step_faults(predictions)


def first_input(row: DatasetRow) -> str:
    return next(iter(row["inputs"].values()))


def with_ones(scores: Sequence[Sequence[float]]) -> Array:
    """Items' own scores as counts for :func:`mean_of`."""
    return np.array([[*item, 1] for item in scores], float)


def mean_of(column: int) -> Callable[[Array], Array]:
    return lambda totals: totals[:, column] / totals[:, -1]
