"""What causal models and encoder-decoders share when they run in this process."""

import functools
import gc
import itertools
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import torch

from srllm.core import distributed
from srllm.core.errors import BatchTooLargeError
from srllm.core.logging import warn
from srllm.core.reading import digest
from srllm.models import checkpoint
from srllm.models.base import Conversation, Decoding, OnReply, Reply, Request
from srllm.models.config import LocalSpec

_serials = itertools.count()
#: By serial number, the models that are still open; and in a worker, its copies of the main process's.
_open: "weakref.WeakValueDictionary[int, LocalModel]" = weakref.WeakValueDictionary()
_copies: "dict[int, LocalModel]" = {}


class LocalModel(ABC):
    """A model that runs in this process. It returns rows in their order, and loads its weights on first use."""

    def __init__(self, spec: LocalSpec) -> None:
        self.spec, self.checkpoint = spec, checkpoint.checkpoint_of(spec)
        self.config = checkpoint.load_config(self.checkpoint)
        self.context = checkpoint.context_length(self.config)
        self._serial = next(_serials)
        _open[self._serial] = self

    @property
    def fingerprint(self) -> str:
        return digest(self.checkpoint.fingerprint, self.spec.model_dump(exclude={"model_name_or_path", "batch_size"}))

    @functools.cached_property
    def network(self) -> Any:
        return checkpoint.stored_by_column(checkpoint.load_for_inference(self.checkpoint, self.spec))

    @abstractmethod
    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]: ...

    @abstractmethod
    def room(self, answers: Sequence[str] = ()) -> int:
        """The longest prompt that leaves space for any of these answers, or for one token."""

    @torch.inference_mode()
    def generate(self, requests: Sequence[Request], decoding: Decoding, on_reply: OnReply | None = None) -> list[Reply]:
        replies: dict[int, Reply] = {}
        for row, reply in self._all_replies(requests, decoding):
            replies[row] = reply
            if on_reply:
                on_reply(row, reply)
        return [replies[row] for row in range(len(requests))]

    def _all_replies(self, requests: Sequence[Request], decoding: Decoding) -> Iterator[tuple[int, Reply]]:
        fitting, room = {}, self.room()
        for row, ids in enumerate(self.prompt_ids([request.messages for request in requests])):
            if len(ids) <= room:
                fitting[row] = ids
            else:
                problem = f"the prompt has {len(ids):,} tokens and the model's context holds {self.context:,}"
                yield row, Reply("", "overlong", len(ids), error=problem)
        if fitting:
            yield from self._shared("_replies", fitting, requests=requests, decoding=decoding)

    def _shared(self, method: str, prompts: Mapping[int, Sequence[int]], **arguments: Any) -> Iterator[tuple[int, Any]]:
        """Each row with its result, by a method that gives this process's batches, and by every other process.

        If memory runs out, the rows that are left go on in batches of half the size.
        """
        left = dict(prompts)
        while left:
            call = (type(self), self.spec, set(_open), method, {"prompts": dict(left), **arguments})
            try:
                for row, result in distributed.in_rounds(functools.partial(_own_batches, self._serial, *call)):
                    del left[row]
                    yield row, result
                return
            except BatchTooLargeError:
                if not (half := min(self.spec.batch_size, len(left)) // 2):
                    raise
            warn(f"memory ran out, so {self.checkpoint.name} goes on with a batch_size of {half}.")
            self.spec = self.spec.model_copy(update={"batch_size": half})
            gc.collect()  # the error's frames hold the batch

    @abstractmethod
    def _replies(
        self, requests: Sequence[Request], prompts: dict[int, list[int]], decoding: Decoding
    ) -> Iterator[Iterable[tuple[int, Reply]]]:
        """Batch by batch, this process's share of the replies to the requests that have tokens in ``prompts``."""


def release_copies() -> None:
    """Have the workers drop the models that the main process no longer holds. Any call to a model does that too."""
    distributed.everywhere(functools.partial(_keep_only, set(_open)))


def _keep_only(serials: Collection[int]) -> None:
    for serial in _copies.keys() - serials:
        del _copies[serial]


def row_seed(request: Request, prompt: Sequence[int]) -> int:
    """A row's sampling seed. It depends on the prompt, so that rows with one seed do not draw the same numbers."""
    return int(digest(request.seed, prompt)[:8], 16)


@torch.inference_mode()
def _own_batches(
    serial: int,
    kind: Callable[[LocalSpec], LocalModel],
    spec: LocalSpec,
    still_open: Collection[int],
    method: str,
    arguments: Mapping[str, Any],
) -> Iterator[Iterable[Any]]:
    """This process's share of a method's batches. A worker keeps its own copy of the model for the next call."""
    _keep_only(still_open)
    if distributed.rank() and serial not in _copies:
        _copies[serial] = kind(spec)
    model = (_copies if distributed.rank() else _open)[serial]
    model.spec = spec
    too_large = BatchTooLargeError(
        f"{model.checkpoint.name} runs out of memory even on one row. Set model.dtype to bfloat16 or "
        "model.load_in_4bit, lower decoding.max_new_tokens, or shorten the longest rows."
    )
    with checkpoint.fast_matmul(), checkpoint.unsharded(), checkpoint.out_of_memory_as(too_large):
        for batch in getattr(model, method)(**arguments):
            yield _guarded(batch, too_large)


def _guarded(batch: Iterable[Any], too_large: BatchTooLargeError) -> Iterator[Any]:
    """A batch may do its work only as its rows are taken."""
    with checkpoint.out_of_memory_as(too_large):
        yield from batch
