"""Putting a trial's rows to its model, by the recipe's strategy: for a reply, or for the likelihood of each label."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import asdict

from srllm.builders.dataset import BuiltDataset, DatasetRow
from srllm.builders.gen_sr.conditions import has_raw
from srllm.core.console import warn
from srllm.core.errors import RecipeError
from srllm.methods.prompting.base import Question, Strategy
from srllm.methods.prompting.dialogues import Respondent, Transcript, hold, prompt_lengths, ranking_fault
from srllm.methods.prompting.registry import ZERO_SHOT
from srllm.models.base import Model, Ranker, Reply, Request
from srllm.models.cache import uncached
from srllm.scoring.base import Prediction, Trial
from srllm.scoring.row_inputs import texts_of
from srllm.scoring.shots import shots_of

_ADVICE = {
    "cut": "were cut off and used as they stood. Raise `eval.prompting.max_new_tokens` (for a draft, `eval.decoding`).",
    "empty": "were empty.",
    "unreadable": "gave no rating, and their thoughts ranked last.",
    "overlong": "did not fit the model's context. Their rows are scored as wrong.",
    "not_finite": "had likelihoods that are not finite. Their rows are scored as wrong.",
    "failed": "failed. Their rows are scored as wrong, and the next run asks them again.",
}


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


def ask(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[tuple[Reply, Prediction]]:
    """Each row's last reply, with what its line in the predictions says of it.

    A row whose earlier step was overlong, or could not be had, gets an ``overlong`` or a ``failed`` reply.
    """
    transcripts = _prepare(trial, rows, advance)
    requests = [Request(one.conversation, trial.seed) for one in transcripts if not one.fault]
    replies = iter(trial.model.generate(requests, trial.config.decoding, lambda *_: advance(1)))
    answers = []
    for row, transcript in zip(rows, transcripts, strict=True):
        if transcript.fault:
            reply = Reply("", "overlong" if transcript.fault == "overlong" else "failed")
        else:
            reply = next(replies)
        record = _record(trial, row, transcript, reply.prompt_tokens, reply.completion_tokens)
        answers.append((reply, {"output": reply.text, "finish": reply.finish, **record}))
    return answers


def rank(ranker: Ranker, trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """Each row's ``prediction``, which is its likeliest label, and its ``fault``."""
    labels = trial.task["labels"]
    transcripts = _prepare(trial, rows, advance)
    prompts = [one.conversation for one in transcripts if not one.fault]
    ranked = zip(ranker.likelihoods(prompts, labels, advance), prompt_lengths(ranker, prompts), strict=True)
    predictions = []
    for row, transcript in zip(rows, transcripts, strict=True):
        found, length = (None, 0) if transcript.fault else next(ranked)
        prediction: Prediction = {"prediction": None, "fault": transcript.fault or ranking_fault(found)}
        if found and not prediction["fault"]:
            prediction["prediction"] = labels[found.index(max(found))]
            prediction["likelihoods"] = dict(zip(labels, found, strict=True))
        predictions.append(prediction | _record(trial, row, transcript, length, 0))
    return predictions


def step_faults(predictions: Iterable[Prediction]) -> dict[str, int]:
    """How many rows had an intermediate step that went wrong, as ``cut_step`` and so on."""
    kinds = (dict.fromkeys(step.get("fault") for step in row.get("steps", ())) for row in predictions)
    return dict(Counter(f"{kind}_step" for found in kinds for kind in found if kind))


def _strategy_for(strategy: Strategy, structure: str) -> Strategy:
    kind = strategy.needs_structure
    return strategy if kind is None or has_raw(structure, kind) else ZERO_SHOT


def _prepare(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Transcript]:
    """Every step but the last."""
    chosen = trial.config.prompting
    shots = None
    if chosen.needs_example and rows:
        shots = shots_of(BuiltDataset.open(trial.assets), rows[0]["task"], trial.seed)
    dialogues = []
    for row in rows:
        strategy = _strategy_for(chosen, row["structure"])
        texts = texts_of(trial.task, row) if strategy.needs_texts else {}
        example = shots.for_row(row) if shots else ()
        dialogues.append(strategy.converse(Question(row["prompt"], trial.task.get("labels") or (), texts, example)))
    if plain := sum(_strategy_for(chosen, row["structure"]) != chosen for row in rows):
        warn(f"{chosen.name} works on a raw {chosen.needs_structure}. {plain:,} row(s) have none: asked zero-shot.")
    transcripts = hold(dialogues, Respondent(trial.model, ranker_of(trial.model), trial.config.decoding, trial.seed))
    steps = [step for transcript in transcripts for step in transcript.steps]
    for fault, count in Counter(step.fault for step in steps if step.fault).items():
        warn(f"{count:,} of {len(steps):,} intermediate step(s) {_ADVICE[fault]}")
    advance(sum(transcript.fault is not None for transcript in transcripts))
    return transcripts


def _record(trial: Trial, row: DatasetRow, transcript: Transcript, read: int, written: int) -> Prediction:
    """``read`` and ``written`` are the tokens of the last step."""
    steps = transcript.steps
    record: Prediction = {
        "prompting": _strategy_for(trial.config.prompting, row["structure"]).name,
        "prompt_tokens": read + sum(step.prompt_tokens for step in steps),
        "completion_tokens": written + sum(step.completion_tokens for step in steps),
        "steps": [{key: value for key, value in asdict(step).items() if value is not None} for step in steps],
    }
    if transcript.conversation and transcript.conversation != row["prompt"]:
        record["conversation"] = list(transcript.conversation)
    return record
