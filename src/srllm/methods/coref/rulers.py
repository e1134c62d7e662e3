"""Measuring prompts and answers in a model's own tokens."""

from collections.abc import Sequence
from typing import Protocol

from srllm.models.base import Conversation

#: More than the usual chat templates put round a message.
_TEMPLATE_TOKENS = 16


class Ruler(Protocol):
    """A local model's ``ChatFormat`` is one."""

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]: ...

    def answer_ids(self, answers: Sequence[str]) -> list[list[int]]: ...


class ByteRuler:
    """For a model whose tokenizer is not known. No token is shorter than a byte, so what fits by this measure fits."""

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        return [
            [byte for message in prompt for byte in bytes(_TEMPLATE_TOKENS) + message["content"].encode()]
            for prompt in prompts
        ]

    def answer_ids(self, answers: Sequence[str]) -> list[list[int]]:
        return [list(answer.encode()) for answer in answers]


def open_ruler(tokenizer: str | None) -> Ruler:
    """``tokenizer`` is a model's folder or Hub id. Its weights are not loaded."""
    if tokenizer is None:
        return ByteRuler()
    from srllm.models.chat import ChatFormat
    from srllm.models.checkpoint import find_checkpoint, load_tokenizer

    return ChatFormat(load_tokenizer(find_checkpoint(tokenizer)))
