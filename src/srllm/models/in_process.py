"""What causal models and encoder-decoders share when they run in this process."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from srllm.core.digest import digest
from srllm.models import checkpoint
from srllm.models.base import Conversation, Decoding, OnReply, Reply, Request
from srllm.models.spec import LocalSpec


class InProcess(ABC):
    """Returns rows in their order. The weights load when they are first needed."""

    def __init__(self, spec: LocalSpec, source: checkpoint.Checkpoint, config: Any) -> None:
        self.spec, self.checkpoint = spec, source
        self.context = checkpoint.context_length(config)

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
            yield from self._replies(requests, fitting, decoding)

    @abstractmethod
    def _replies(
        self, requests: Sequence[Request], prompts: dict[int, list[int]], decoding: Decoding
    ) -> Iterator[tuple[int, Reply]]:
        """The reply to each request that has its tokens in ``prompts``, in any order."""
