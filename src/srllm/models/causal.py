"""A causal language model that runs in this process."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch

from srllm.models import checkpoint
from srllm.models.base import Conversation, Decoding, Reply, Request, require_one_beam
from srllm.models.chat_template import ChatFormat
from srllm.models.config import LocalSpec
from srllm.models.generation import (
    Constraint,
    Generation,
    Tokens,
    answer_likelihoods,
    decode,
    distinguish,
    grammar_vocabulary,
    read_prompts,
)
from srllm.models.local import LocalModel, row_seed
from srllm.structures.model_output import THINKING_END, THINKING_START, without_thinking


class CausalModel(LocalModel):
    """Sorts prompts by length, and runs them in batches."""

    def __init__(self, spec: LocalSpec) -> None:
        super().__init__(spec)
        self.chat = ChatFormat(checkpoint.load_tokenizer(self.checkpoint))

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        return self.chat.prompt_ids(prompts)

    def room(self, answers: Sequence[str] = ()) -> int:
        return self.context - max(map(len, self.chat.answer_ids(answers)), default=1)

    @torch.inference_mode()
    def likelihoods(
        self, prompts: Sequence[Conversation], answers: Sequence[str], advance: Callable[[int], None] | None = None
    ) -> list[list[float] | None]:
        choices = distinguish(self.chat.answer_ids(answers), self.chat.stop_id)
        room = self.context - max(map(len, choices))
        fitting: dict[int, Tokens] = {
            row: ids for row, ids in enumerate(self.chat.prompt_ids(prompts)) if len(ids) <= room
        }
        found: dict[int, list[float]] = {}
        for row, scores in self._shared("_likelihoods", fitting, choices=choices):
            found[row] = scores
            if advance:
                advance(1)
        return [found.get(row) for row in range(len(prompts))]

    def _likelihoods(
        self, prompts: dict[int, Tokens], choices: Sequence[Tokens]
    ) -> Iterator[Iterable[tuple[int, list[float]]]]:
        for batch, logits in read_prompts(self.network, prompts, self.spec.batch_size, self.chat.pad_id):
            yield zip(batch.rows, answer_likelihoods(batch, logits, choices), strict=True)

    def _replies(
        self, requests: Sequence[Request], prompts: dict[int, list[int]], decoding: Decoding
    ) -> Iterator[Iterable[tuple[int, Reply]]]:
        require_one_beam(decoding, self.checkpoint.name)
        fitting = dict[int, Tokens](prompts)
        for batch, logits in read_prompts(self.network, fitting, self.spec.batch_size, self.chat.pad_id):
            drafts = {row: self._draft(requests[row], fitting[row], decoding) for row in batch.rows}
            ended = decode(batch, logits, drafts, decoding, self._stop_ids)
            yield ((row, self._reply(drafts[row], len(fitting[row]))) for row in ended)

    def _draft(self, request: Request, prompt: Tokens, decoding: Decoding) -> Generation:
        return Generation(
            budget=min(decoding.max_new_tokens, self.context - len(prompt)),
            seed=row_seed(request, prompt),
            constraint=Constraint(self._vocabulary, request.grammar) if request.grammar else None,
        )

    def _reply(self, draft: Generation, prompt_tokens: int) -> Reply:
        # Some tokenizers count <think> as special, and skipping it would pass the thinking off as the answer.
        hidden = set(self.chat.tokenizer.all_special_ids) - self._thinking_ids
        text = self.chat.tokenizer.decode(
            [token for token in draft.tokens if token not in hidden], clean_up_tokenization_spaces=False
        )
        written = len(draft.tokens) + draft.stopped
        return Reply(without_thinking(text), "stop" if draft.stopped else "length", prompt_tokens, written)

    @functools.cached_property
    def _thinking_ids(self) -> set[int]:
        added = self.chat.tokenizer.get_added_vocab()
        return {added[tag] for tag in (THINKING_START, THINKING_END) if tag in added}

    @functools.cached_property
    def _stop_ids(self) -> set[int]:
        declared = self.network.generation_config.eos_token_id
        stops = [*(declared if isinstance(declared, list) else [declared]), self.chat.tokenizer.eos_token_id]
        return {self.chat.stop_id, *(token for token in stops if token is not None)}

    @functools.cached_property
    def _vocabulary(self) -> Any:
        size = self.network.config.get_text_config().vocab_size
        return grammar_vocabulary(self.chat.tokenizer, size, self.chat.stop_id)
