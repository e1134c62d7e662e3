"""Dataset rows as tokens and labels, checked before training starts, and batched by length."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeAlias

import datasets
import numpy as np
from datasets.arrow_writer import ArrowWriter
from torch.utils.data import Sampler
from transformers import Trainer, TrainerCallback

from srllm.core.errors import InputError
from srllm.core.logging import progress, warn
from srllm.data.dataset import DatasetRow
from srllm.models.checkpoint import context_length
from srllm.training.config import TrainingJob

IGNORED = -100
_IDS = datasets.List(datasets.Value("int32"))
_FEATURES = datasets.Features({"input_ids": _IDS, "labels": _IDS, "length": datasets.Value("int32")})
_BATCHES_SORTED_TOGETHER = 50
#: A silver row is seen once in this many epochs.
_SILVER_PERIOD = 3


@dataclass(frozen=True)
class Limit:
    tokens: int
    #: Where the limit comes from, in words.
    origin: str
    skip_overlong: bool
    skip_unspellable: bool
    #: Under GRPO, the longest reply that is sampled. A row with a longer answer could never be answered well.
    answer_tokens: int | None = None

    @classmethod
    def of(cls, job: TrainingJob, config: Any) -> Self:
        context, asked = context_length(config), (job.train or {}).get("max_length")
        tokens, origin = (asked, "train.max_length") if asked and asked < context else (context, "the model's context")
        return cls(tokens, origin, job.skip_overlong, job.skip_unspellable)

    def fault(self, row: "Encoded") -> str | None:
        is_cut = self.answer_tokens and len(row.labels) - row.labels.count(IGNORED) > self.answer_tokens
        return "unspellable" if row.unspelt else "overlong" if row.length > self.tokens or is_cut else None

    def __str__(self) -> str:
        whole = f"{self.origin}, {self.tokens:,} tokens"
        if self.answer_tokens:
            return f"{whole}, or have an answer longer than grpo.max_completion_length, {self.answer_tokens:,}"
        return whole


@dataclass(frozen=True, slots=True)
class Encoded:
    input_ids: list[int]
    labels: list[int]
    #: What has to be within the limit.
    length: int
    #: The characters of the answer that the tokenizer loses.
    unspelt: str


Encode: TypeAlias = Callable[[Sequence[DatasetRow]], Iterator[Encoded]]


@dataclass(frozen=True)
class TokenisedSplit:
    rows: datasets.Dataset
    overlong: int
    unspellable: int


def tokenise(
    chunks: Iterable[Sequence[DatasetRow]],
    total: int,
    split: str,
    encode: Encode,
    limit: Limit,
    scratch: Path,
    *,
    keep_rows: bool = False,
) -> TokenisedSplit:
    """The rows are kept in a file in ``scratch``, not in memory. ``keep_rows`` adds each as JSON, under ``row``."""
    features = datasets.Features(_FEATURES | ({"row": datasets.Value("string")} if keep_rows else {}))
    file = scratch / f"{split}.arrow"
    overlong: list[tuple[int, str]] = []
    unspellable: list[tuple[str, str]] = []
    with ArrowWriter(features=features, path=str(file)) as writer, progress(f"Tokenising {split}", total) as advance:
        for chunk in chunks:
            kept = []
            for row, found in zip(chunk, encode(chunk), strict=True):
                name = f"{row['id']} of {row['task']}"
                if (fault := limit.fault(found)) == "unspellable":
                    unspellable.append((found.unspelt, name))
                elif fault:
                    overlong.append((found.length, name))
                else:
                    kept.append((row, found))
            columns = {name: [getattr(found, name) for _, found in kept] for name in _FEATURES}
            writer.write_batch(columns | ({"row": [json.dumps(row) for row, _ in kept]} if keep_rows else {}))
            advance(len(chunk))
        writer.finalize()
    is_empty = len(overlong) + len(unspellable) == total
    if unspellable:
        characters, name = unspellable[0]
        problem = (
            f"the tokenizer cannot spell {characters!r} in the answer to {name}, so the model could never write it. "
            f"{len(unspellable):,} of {total:,} {split} rows have such an answer."
        )
        _raise_or_warn(problem, "Use another model", "unspellable", limit.skip_unspellable, is_empty and not overlong)
    if overlong:
        length, name = max(overlong)
        problem = (
            f"{len(overlong):,} of {total:,} {split} rows are longer than {limit}. "
            f"The longest is {name}, with {length:,}."
        )
        problem = f"for GRPO, {problem}" if limit.answer_tokens else problem
        _raise_or_warn(problem, "Raise the limit", "overlong", limit.skip_overlong, is_empty)
    return TokenisedSplit(datasets.Dataset.from_file(str(file)), len(overlong), len(unspellable))


def _raise_or_warn(problem: str, fix: str, key: str, skip: bool, leaves_none: bool) -> None:
    if leaves_none:
        raise InputError(f"{problem} {fix} or change the rows.")
    if not skip:
        raise InputError(f"{problem} {fix}, or set `{key}: skip` to leave them out.")
    warn(f"{problem} They are left out.", once=True)


def silver_an_epoch(silver: int, epochs: int) -> int:
    """How many of the silver rows an epoch has on average. However short the training, each is seen."""
    return math.ceil(silver / min(epochs, _SILVER_PERIOD))


class LengthBuckets(Sampler, TrainerCallback):
    """Shuffles the rows, sorts each stretch by length, cuts it into batches, and shuffles the batches.

    The last step is what ``group_by_length`` in transformers lacks. Without it a small Gen-SR mixture would be taught
    all its structures first and all its plain text last.
    """

    def __init__(
        self, lengths: Sequence[int], batch_size: int, seed: int, silver: Sequence[int] = (), epochs: int = 1
    ) -> None:
        """The ``silver`` rows, unless there are no others, are spread over all but the end of training.

        The others are seen ``epochs`` times, and the last quarter of that comes after all the silver ones.
        """
        self._lengths, self._batch_size, self._seed, self.epoch = np.asarray(lengths), batch_size, seed, 0
        self._epochs = np.arange(len(lengths))[None]
        if 0 < len(silver) < len(lengths):
            random, others = np.random.default_rng(seed), np.setdiff1d(self._epochs, silver)
            passes = np.concatenate([random.permutation(others) for _ in range(epochs)])
            spread = np.concatenate([random.permutation(silver) for _ in range(epochs)])
            spread = spread[: silver_an_epoch(len(silver), epochs) * epochs]
            places = np.sort(random.integers(len(passes) * 3 // 4, size=len(spread), endpoint=True))
            self._epochs = np.insert(passes, places, spread).reshape(epochs, -1)

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # The usual `set_epoch` does not reach a sampler when several processes resume in the middle of an epoch.
        self.epoch = int(state.epoch)

    def __len__(self) -> int:
        return self._epochs.shape[1]

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self._seed, self.epoch])
        rows = random.permutation(self._epochs[self.epoch % len(self._epochs)])
        whole = len(rows) - len(rows) % self._batch_size
        stretch = np.arange(whole) // (self._batch_size * _BATCHES_SORTED_TOGETHER)
        batches = rows[np.lexsort((self._lengths[rows[:whole]], stretch))].reshape(-1, self._batch_size)
        return iter([*random.permutation(batches).ravel().tolist(), *rows[whole:].tolist()])


class Bucketing(Trainer):
    """Mixed into a trainer whose rows have a ``length``."""

    #: The training rows that are spread over the whole of training, and not seen in each epoch.
    silver: Sequence[int] = ()

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        rows = self.train_dataset
        if "length" not in rows.column_names:  # packed rows are all of one length
            return super()._get_train_sampler(train_dataset)
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        lengths, epochs = rows.data["length"].to_numpy(), math.ceil(self.args.num_train_epochs) or 1
        sampler = LengthBuckets(lengths, self._train_batch_size, seed, self.silver, epochs)
        self.remove_callback(LengthBuckets)
        self.add_callback(sampler)
        return sampler
