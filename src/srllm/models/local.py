"""A causal language model that runs in this process."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from srllm.core.digest import digest
from srllm.models import checkpoint
from srllm.models.base import Conversation, Decoding, OnReply, Reply, Request, without_thinking
from srllm.models.batches import Tokens, read_prompts
from srllm.models.chat import ChatFormat
from srllm.models.constraints import Constraint, grammar_vocabulary
from srllm.models.decoding import Draft, decode
from srllm.models.ranking import answer_likelihoods, distinguish
from srllm.models.spec import LocalSpec


class LocalModel:
    """Sorts prompts by length, runs them in batches, and returns rows in their order."""

    def __init__(self, spec: LocalSpec) -> None:
        self.spec = spec
        self.checkpoint = checkpoint.find_checkpoint(
            spec.model_name_or_path, spec.model_revision, trust_remote_code=spec.trust_remote_code
        )
        self.context = checkpoint.context_length(checkpoint.load_config(self.checkpoint))
        self.chat = ChatFormat(checkpoint.load_tokenizer(self.checkpoint))

    @property
    def fingerprint(self) -> str:
        return digest(self.checkpoint.fingerprint, self.spec.model_dump(exclude={"model_name_or_path", "batch_size"}))

    @functools.cached_property
    def network(self) -> Any:
        return checkpoint.load_for_inference(self.checkpoint, self.spec)

    @torch.inference_mode()
    def generate(self, requests: Sequence[Request], decoding: Decoding, on_reply: OnReply | None = None) -> list[Reply]:
        replies: dict[int, Reply] = {}
        for row, reply in self._replies(requests, decoding):
            replies[row] = reply
            if on_reply:
                on_reply(row, reply)
        return [replies[row] for row in range(len(requests))]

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
        for batch, logits in read_prompts(self.network, fitting, self.spec.batch_size, self.chat.pad_id):
            found.update(zip(batch.rows, answer_likelihoods(batch, logits, choices), strict=True))
            if advance:
                advance(len(batch.rows))
        return [found.get(row) for row in range(len(prompts))]

    def _replies(self, requests: Sequence[Request], decoding: Decoding) -> Iterator[tuple[int, Reply]]:
        fitting: dict[int, Tokens] = {}
        for row, ids in enumerate(self.chat.prompt_ids([request.messages for request in requests])):
            if len(ids) < self.context:
                fitting[row] = ids
            else:
                problem = f"the prompt has {len(ids):,} tokens and the model's context holds {self.context:,}"
                yield row, Reply("", "overlong", len(ids), error=problem)
        if not fitting:
            return
        for batch, logits in read_prompts(self.network, fitting, self.spec.batch_size, self.chat.pad_id):
            drafts = {row: self._draft(requests[row], fitting[row], decoding) for row in batch.rows}
            for row in decode(batch, logits, drafts, decoding, self._stop_ids):
                yield row, self._reply(drafts[row], len(fitting[row]))

    def _draft(self, request: Request, prompt: Tokens, decoding: Decoding) -> Draft:
        return Draft(
            budget=min(decoding.max_new_tokens, self.context - len(prompt)),
            # The prompt is part of the seed, so that rows with one seed do not all draw the same numbers.
            random=torch.Generator().manual_seed(int(digest(request.seed, prompt)[:8], 16)),
            constraint=Constraint(self._vocabulary, request.grammar) if request.grammar else None,
        )

    def _reply(self, draft: Draft, prompt_tokens: int) -> Reply:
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
        return {added[tag] for tag in ("<think>", "</think>") if tag in added}

    @functools.cached_property
    def _stop_ids(self) -> set[int]:
        declared = self.network.generation_config.eos_token_id
        stops = [*(declared if isinstance(declared, list) else [declared]), self.chat.tokenizer.eos_token_id]
        return {self.chat.stop_id, *(token for token in stops if token is not None)}

    @functools.cached_property
    def _vocabulary(self) -> Any:
        size = self.network.config.get_text_config().vocab_size
        return grammar_vocabulary(self.chat.tokenizer, size, self.chat.stop_id)
