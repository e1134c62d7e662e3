"""What causal models and encoder-decoders share when they run in this process."""

import functools
import itertools
import weakref
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import torch

from srllm.core import processes
from srllm.core.digest import digest
from srllm.models import checkpoint
from srllm.models.base import Conversation, Decoding, OnReply, Reply, Request
from srllm.models.spec import LocalSpec, open_local

_serials = itertools.count()
#: By serial number, the models that are still open; and in a worker, its copies of the main process's.
_open: "weakref.WeakValueDictionary[int, InProcess]" = weakref.WeakValueDictionary()
_copies: "dict[int, InProcess]" = {}


class InProcess(ABC):
    """Returns rows in their order. The weights load when they are first needed."""

    def __init__(self, spec: LocalSpec, source: checkpoint.Checkpoint, config: Any) -> None:
        self.spec, self.checkpoint = spec, source
        self.context = checkpoint.context_length(config)
        self._serial = next(_serials)
        _open[self._serial] = self

    @property
    def fingerprint(self) -> str:
        return digest(self.checkpoint.fingerprint, self.spec.model_dump(exclude={"model_name_or_path", "batch_size"}))

    @functools.cached_property
    def network(self) -> Any:
        return checkpoint.load_for_inference(self.checkpoint, self.spec)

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
            yield from self._shared("_replies", requests, fitting, decoding)

    def _shared(self, method: str, *arguments: Any) -> Iterator[Any]:
        """The results of a method that gives this process's batches, with those of every other process."""
        if processes.count() > 1:
            processes.require_whole_models()
        theirs = functools.partial(_on_copy, self._serial, self.spec, set(_open), method, arguments)
        return itertools.chain.from_iterable(processes.rounds(getattr(self, method)(*arguments), theirs))

    @abstractmethod
    def _replies(
        self, requests: Sequence[Request], prompts: dict[int, list[int]], decoding: Decoding
    ) -> Iterator[Iterable[tuple[int, Reply]]]:
        """Batch by batch, this process's share of the replies to the requests that have tokens in ``prompts``."""


def release_copies() -> None:
    """Have the workers drop the models that the main process no longer holds. Any call to a model does that too."""
    processes.everywhere(functools.partial(_keep_only, set(_open)))


def _keep_only(serials: Collection[int]) -> None:
    for serial in _copies.keys() - serials:
        del _copies[serial]


@torch.inference_mode()
def _on_copy(
    serial: int, spec: LocalSpec, still_open: Collection[int], method: str, arguments: Sequence[Any]
) -> Iterator[list[Any]]:
    _keep_only(still_open)
    if serial not in _copies:
        _copies[serial] = open_local(spec)
    yield from map(list, getattr(_copies[serial], method)(*arguments))


def row_seed(request: Request, prompt: Sequence[int]) -> int:
    """The prompt is part of the seed, so that rows with one seed do not all draw the same numbers."""
    return int(digest(request.seed, prompt)[:8], 16)
