"""Keeping a local model's answer within a grammar, with llguidance."""

from typing import Any

import llguidance
import llguidance.hf
import numpy as np
import torch

from srllm.core.errors import ModelError


def grammar_vocabulary(tokenizer: Any, size: int, stop_id: int) -> llguidance.LLTokenizer:
    """Index a tokenizer for matching. This takes about a second, so keep the result."""
    return llguidance.hf.from_tokenizer(tokenizer, n_vocab=max(size, len(tokenizer)), eos_token=stop_id)


class Constraint:
    """One answer's place in its grammar."""

    def __init__(self, vocabulary: llguidance.LLTokenizer, grammar: str) -> None:
        self._matcher = llguidance.LLMatcher(vocabulary, llguidance.LLMatcher.grammar_from_lark(grammar), log_level=0)
        if self._matcher.is_error():
            raise ModelError(f"the grammar cannot be used: {self._matcher.get_error()}")

    def restrict(self, scores: torch.Tensor) -> torch.Tensor:
        """Rule out the tokens that cannot come next."""
        allowed = np.unpackbits(np.frombuffer(self._matcher.compute_bitmask(), np.uint8), bitorder="little")
        return torch.from_numpy(np.where(allowed[: len(scores)].view(bool), scores.numpy(), np.float32("-inf")))

    def advance(self, token: int) -> None:
        self._matcher.consume_token(token)
