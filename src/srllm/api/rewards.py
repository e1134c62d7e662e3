"""srllm's metrics inside the user's own trainer: ``reward`` and ``compute_metrics``."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from srllm.core.errors import InputError, unknown
from srllm.core.logging import public, warn
from srllm.core.reading import well_formed
from srllm.scoring.completions import JUDGES, Completion
from srllm.structures.base import cell_as_text
from srllm.tasks.labels import MOST_LABELS

#: What a trainer pads labels and predictions with.
_IGNORED = -100


class _Judged:
    """An object and no closure, so that a trainer can pickle it."""

    def __init__(self, metric: str, options: dict[str, Any]) -> None:
        self._judge, self._options = JUDGES[metric], options
        _, *keywords = inspect.signature(self._judge).parameters.values()
        self._keywords = [keyword.name for keyword in keywords]
        for name in options:
            if name not in self._keywords:
                raise InputError(unknown(f"option of {metric},", name, self._keywords))
        for keyword in keywords:
            if keyword.default is keyword.empty and keyword.name not in options:
                raise InputError(f"{metric} needs `{keyword.name}`. Add it.")
        if isinstance(options.get("labels"), str):
            raise InputError("`labels` takes a list, and was given one str. Put the labels in a list.")
        #: TRL logs a reward under this name.
        self.__name__ = metric


class _Reward(_Judged):
    @public
    def __call__(
        self, completions: Sequence[Any], reference: Sequence[Any] | None = None, **columns: Any
    ) -> list[float | None]:
        if reference is None:
            raise InputError("the dataset has no column `reference`. Add one with each prompt's right answer.")
        if len(reference) != len(completions):
            raise InputError(f"there are {len(completions):,} `completions` and {len(reference):,} of `reference`.")
        rewards: list[float | None] = []
        for index, (completion, gold) in enumerate(zip(completions, reference, strict=True)):
            prompt, others, database = (
                columns[name][index] if name in columns else None for name in ("prompts", "references", "db_id")
            )
            if gold is None:  # in TRL's convention, a row of another task
                rewards.append(None)
                continue
            golds = _references(others or gold)
            row = Completion(_answer(completion), golds[0], _contents(prompt), golds[1:], database)
            try:
                rewards.append(float(next(iter(self._judge([row], **self._options).values()))))
            except InputError as error:
                raise InputError(f"`reference` {golds[0][:80]!r} cannot be used: {error.problem}") from None
        return rewards


def _references(gold: Any) -> tuple[str, ...]:
    is_several = isinstance(gold, list | tuple) and gold and not isinstance(gold[0], Mapping)
    return tuple(map(_answer, gold if is_several else [gold]))


def _answer(completion: Any) -> str:
    """The text, or that of a conversation's last turn by the model."""
    if isinstance(completion, list | tuple):
        turns = [turn for turn in completion if isinstance(turn, Mapping)]
        completion = next((turn for turn in reversed(turns) if turn.get("role", "assistant") == "assistant"), None)
    return _content(completion) if isinstance(completion, Mapping) else cell_as_text(completion)


def _content(message: Mapping[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content if isinstance(part, Mapping))
    return cell_as_text(content)


def _contents(prompt: Any) -> tuple[str, ...]:
    return (prompt,) if isinstance(prompt, str) else tuple(map(_content, prompt or ()))


class _ComputeMetrics(_Judged):
    def __init__(self, metric: str, tokenizer: Any, options: dict[str, Any]) -> None:
        super().__init__(metric, options)
        if not hasattr(tokenizer, "batch_decode"):
            raise InputError(f"`tokenizer` must be the model's tokenizer, not {type(tokenizer).__name__}.")
        if "schemas" in self._keywords:
            raise InputError(f"{metric} needs each row's database, which a trainer does not pass on. Use `srllm.run`.")
        self._tokenizer = tokenizer

    @public
    def __call__(self, evaluated: Any) -> dict[str, float]:
        predicted, labels, *_ = evaluated
        texts, references = self._decoded(predicted), self._decoded(labels)
        inputs = getattr(evaluated, "inputs", None)
        prompts = [()] * len(texts) if inputs is None else [(text,) for text in self._decoded(inputs)]
        rows = [Completion(*row) for row in zip(texts, references, prompts, strict=True)]
        # A reference that was truncated must not end a long training at its first evaluation.
        defaults: dict[str, Any] = {"skip_broken": True} if "skip_broken" in self._keywords else {}
        if self._judge is JUDGES["classification"] and len(known := sorted(set(references))) <= MOST_LABELS:
            defaults["labels"] = known
        scores = self._judge(rows, **defaults | self._options)
        if scores.get("skipped"):
            warn(
                f"left out {scores['skipped']:,} of {len(rows):,} references that cannot be read. Were they truncated?"
            )
        return scores

    def _decoded(self, tokens: Any) -> list[str]:
        if isinstance(tokens, tuple):
            tokens = tokens[0]
        if getattr(tokens, "ndim", 2) != 2:
            raise InputError("the trainer gave logits, not tokens. Set `predict_with_generate=True` in its arguments.")
        rows = [row[row != _IGNORED].tolist() for row in map(np.asarray, tokens)]
        texts = self._tokenizer.batch_decode(rows, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return [well_formed(text).strip() for text in texts]


def reward(metric: str, **options: Any) -> Callable[..., list[float | None]]:
    """A reward function for TRL's ``GRPOTrainer``, from 0 to 1. The gold is the dataset's column ``reference``.

    Completions may be text or chat messages, and are read as a run reads them. One that cannot be read gets 0. A row
    whose ``reference`` is ``None`` gets ``None``, which is how TRL mixes tasks.

    Args:
        metric: For graphs, ``smatch``, ``align_smatch`` or ``camr_coref``. For tasks, ``classification`` (also called
            ``accuracy``), ``exact_match``, ``numeric``, ``record``, ``entity_f1``, ``bleu`` or ``sql_match``.
        options: ``labels``, for ``classification`` and ``entity_f1``, if the prompts are not those of
            :func:`build_dataset`, which list them; ``schemas``, the ``tables.json`` of ``sql_match``; ``time_limit``,
            the seconds that a pair of graphs may take (1 by default).

    >>> smatch = srllm.reward("smatch")
    >>> smatch(completions=["( hunt-01 :ARG0 ( cat))", "No idea."], reference=["(h / hunt-01 :ARG0 (o / owl))"] * 2)
    [0.75, 0.0]
    """
    return _Reward(metric, options)


def compute_metrics(metric: str, tokenizer: Any, **options: Any) -> Callable[[Any], dict[str, float]]:
    """A ``compute_metrics`` for a ``Seq2SeqTrainer`` that has ``predict_with_generate=True``.

    Args:
        metric: As for :func:`reward`, but for ``sql_match``.
        tokenizer: The model's tokenizer, to decode the predictions and the labels.
        options: As for :func:`reward`.

    >>> tokens = tokenizer(["( hunt-01 :ARG0 ( owl))"], return_tensors="np").input_ids
    >>> srllm.compute_metrics("smatch", tokenizer)((tokens, tokens))
    {'f1': 1.0, 'precision': 1.0, 'recall': 1.0, 'unreadable': 0, 'skipped': 0}
    """
    return _ComputeMetrics(metric, tokenizer, options)
