"""srllm's metrics inside the user's own trainer: ``reward`` and ``compute_metrics``."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import penman

from srllm.api.arguments import listed
from srllm.core.errors import InputError, unknown
from srllm.core.logging import public, warn
from srllm.core.reading import well_formed
from srllm.scoring.completions import JUDGES, Completion
from srllm.scoring.rewards import FAULTS, Reward
from srllm.structures.base import cell_as_text
from srllm.structures.values import graph_text, is_missing
from srllm.tasks.labels import MOST_LABELS

#: What a trainer pads labels and predictions with.
_IGNORED = -100
#: What holds a conversation, or several references. pandas has an array for a list.
_SEVERAL = (list, tuple, np.ndarray)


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
        if options.get("labels") is not None:
            options["labels"] = listed(options["labels"], "labels")
        if not isinstance(limit := options.get("time_limit", 1), Real) or limit <= 0:
            raise InputError(f"`time_limit` must be a number of seconds above 0, and is {limit!r}.")
        #: TRL logs a reward under this name.
        self.__name__ = metric


class _Reward(_Judged):
    def __init__(self, metric: str, options: dict[str, Any], fault_penalty: float) -> None:
        super().__init__(metric, options)
        if not isinstance(fault_penalty, Real) or not 0 <= fault_penalty <= 1:
            raise InputError(f"`fault_penalty` must be a share from 0 to 1, and is {fault_penalty!r}.")
        if fault_penalty and metric not in FAULTS:
            raise InputError(f"`fault_penalty` is only for {' and '.join(FAULTS)}. Leave it out.")
        self._score: Reward = Reward(metric, options, fault_penalty)

    @public
    def __call__(
        self, completions: Iterable[Any], reference: Iterable[Any] | None = None, **columns: Any
    ) -> list[float | None]:
        if reference is None:
            raise InputError("the dataset has no column `reference`. Add one with each prompt's right answer.")
        answers = listed(completions, "completions")
        columns["reference"] = reference
        names = ("reference", "prompts", "references", "db_id")
        cells = [listed(columns[name], name) if name in columns else [None] * len(answers) for name in names]
        for name, column in zip(names, cells, strict=True):
            if len(column) != len(answers):
                raise InputError(f"there are {len(answers):,} `completions` and {len(column):,} of `{name}`.")
        return list(map(self._reward, answers, *cells))

    def _reward(self, completion: Any, gold: Any, prompt: Any, others: Any, database: Any) -> float | None:
        if is_missing(gold):  # in TRL's convention, a row of another task
            return None
        golds = _references(gold if is_missing(others) or not len(others) else others)
        row = Completion(_answer(completion), golds[0], _contents(prompt), golds[1:], database)
        try:
            return self._score(row)
        except InputError as error:
            if self._options.get("skip_broken"):
                warn(f"gave no reward where the `reference` cannot be read, as in {golds[0][:80]!r}.")
                return None
            raise InputError(f"`reference` {golds[0][:80]!r} cannot be used: {error.problem}") from None


def _references(gold: Any) -> tuple[str, ...]:
    is_several = isinstance(gold, _SEVERAL) and len(gold) and not isinstance(gold[0], Mapping)
    return tuple(map(_answer, gold if is_several else [gold]))


def _answer(completion: Any) -> str:
    """The text, or that of a conversation's last turn by the model."""
    if isinstance(completion, _SEVERAL):
        turns = [turn for turn in completion if isinstance(turn, Mapping)]
        completion = next((turn for turn in reversed(turns) if turn.get("role", "assistant") == "assistant"), None)
    return _content(completion) if isinstance(completion, Mapping) else _text(completion)


def _text(value: Any) -> str:
    """A label may be a number, and a graph one of penman's."""
    is_graph = isinstance(value, penman.Graph | penman.Tree)
    return graph_text(value, "a graph") if is_graph or is_missing(value) else cell_as_text(value)


def _content(message: Mapping[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, _SEVERAL):
        content = "".join(part.get("text") or "" for part in content if isinstance(part, Mapping))
    return _text(content)


def _contents(prompt: Any) -> tuple[str, ...]:
    return tuple(map(_content, prompt)) if isinstance(prompt, _SEVERAL) else (_text(prompt),)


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
        if labels is None:
            raise InputError("the trainer gave no references. Give the evaluation dataset a column `labels`.")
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


def reward(metric: str, *, fault_penalty: float = 0.0, **options: Any) -> Callable[..., list[float | None]]:
    """A reward function for TRL's ``GRPOTrainer``, from 0 to 1. The gold is the dataset's column ``reference``.

    Completions may be text or chat messages, and are read as a run reads them. One that cannot be read gets 0. A row
    whose ``reference`` is ``None`` gets ``None``, which is how TRL mixes tasks.

    Args:
        metric: For graphs, ``smatch``, ``align_smatch`` or ``camr_coref``. For tasks, ``classification`` (also called
            ``accuracy``), ``exact_match``, ``numeric``, ``record``, ``entity_f1``, ``bleu`` or ``sql_match``.
        fault_penalty: For ``smatch`` and ``align_smatch``, the share of its score that a graph loses if it had to be
            mended, or has a name or a concept that neither its prompt nor its reference has.
        options: ``labels``, for ``classification`` and ``entity_f1``, if the prompts are not those of
            :func:`build_dataset`, which list them; ``schemas``, the ``tables.json`` of ``sql_match``; ``time_limit``,
            the seconds that a pair of graphs may take (1 by default); ``skip_broken``, to give ``None`` where the
            reference is a broken graph, in place of an error.

    >>> smatch = srllm.reward("smatch")
    >>> smatch(completions=["( hunt-01 :ARG0 ( cat))", "No idea."], reference=["(h / hunt-01 :ARG0 (o / owl))"] * 2)
    [0.75, 0.0]
    >>> srllm.reward("smatch", fault_penalty=0.5)(completions=["( owl)", "( owl"], reference=["(o / owl)"] * 2)
    [1.0, 0.5]
    """
    return _Reward(metric, options, fault_penalty)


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
