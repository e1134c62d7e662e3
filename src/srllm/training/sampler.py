"""Batching rows of like length, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from torch.utils.data import Sampler
from transformers import Trainer, TrainerCallback

_BATCHES_SORTED_TOGETHER = 50


class LengthBuckets(Sampler, TrainerCallback):
    """Shuffles the rows, sorts each stretch by length, cuts it into batches, and shuffles the batches.

    The last step is what ``group_by_length`` in transformers lacks. Without it a small Gen-SR mixture would be taught
    all its structures first and all its plain text last.
    """

    def __init__(self, lengths: Sequence[int], batch_size: int, seed: int) -> None:
        self._lengths = np.asarray(lengths)
        self._batch_size, self._seed, self.epoch = batch_size, seed, 0

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # The usual `set_epoch` does not reach a sampler when several processes resume in the middle of an epoch.
        self.epoch = int(state.epoch)

    def __len__(self) -> int:
        return len(self._lengths)

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self._seed, self.epoch])
        rows = random.permutation(len(self))
        whole = len(rows) - len(rows) % self._batch_size
        stretch = np.arange(whole) // (self._batch_size * _BATCHES_SORTED_TOGETHER)
        batches = rows[np.lexsort((self._lengths[rows[:whole]], stretch))].reshape(-1, self._batch_size)
        return iter([*random.permutation(batches).ravel().tolist(), *rows[whole:].tolist()])


class Bucketing(Trainer):
    """Mixed into a trainer whose rows have a ``length``."""

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        rows = self.train_dataset
        if "length" not in rows.column_names:  # packed rows are all of one length
            return super()._get_train_sampler(train_dataset)
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        sampler = LengthBuckets(rows.data["length"].to_numpy(), self._train_batch_size, seed)
        self.remove_callback(LengthBuckets)
        self.add_callback(sampler)
        return sampler
