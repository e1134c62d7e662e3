"""Batching rows of like length, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch.utils.data import Sampler

_BATCHES_SORTED_TOGETHER = 50


class LengthBuckets(Sampler):
    """Shuffles the rows, sorts each stretch by length, cuts it into batches, and shuffles the batches.

    The last step is what ``group_by_length`` in transformers lacks. Without it a small Gen-SR mixture would be taught
    all its structures first and all its plain text last.
    """

    def __init__(self, lengths: Sequence[int], batch_size: int, seed: int) -> None:
        self._lengths = np.asarray(lengths)
        self._batch_size, self._seed, self._epoch = batch_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __len__(self) -> int:
        return len(self._lengths)

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self._seed, self._epoch])
        rows = random.permutation(len(self))
        whole = len(rows) - len(rows) % self._batch_size
        stretch = np.arange(whole) // (self._batch_size * _BATCHES_SORTED_TOGETHER)
        batches = rows[np.lexsort((self._lengths[rows[:whole]], stretch))].reshape(-1, self._batch_size)
        return iter([*random.permutation(batches).ravel().tolist(), *rows[whole:].tolist()])
