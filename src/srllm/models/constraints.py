"""Keeping a local model's answer within a grammar, with llguidance."""

from typing import Any

import llguidance
import llguidance.hf
import numpy as np
import torch

from srllm.core.errors import ModelError

# The defaults guard a shared server, and refuse the grammar of a sentence with several hundred words.
_LIMITS = llguidance.LLParserLimits(
    initial_lexer_fuel=100_000_000, step_lexer_fuel=10_000_000, max_lexer_states=1_000_000, verbose_errors=False
)


def grammar_vocabulary(tokenizer: Any, size: int, stop_id: int) -> llguidance.LLTokenizer:
    """Index a tokenizer for matching. This takes about a second, so keep the result."""
    return llguidance.hf.from_tokenizer(tokenizer, n_vocab=max(size, len(tokenizer)), eos_token=stop_id)


class Constraint:
    """One answer's place in its grammar."""

    def __init__(self, vocabulary: llguidance.LLTokenizer, grammar: str) -> None:
        self._stop_id = vocabulary.eos_token
        self._matcher = llguidance.LLMatcher(
            vocabulary, llguidance.LLMatcher.grammar_from_lark(grammar), log_level=0, limits=_LIMITS
        )
        self._check()

    def allows(self, token: int) -> bool:
        """Whether one token can come next, which is far cheaper to find than all that can."""
        if token == self._stop_id:
            return self._matcher.is_accepting()
        return self._matcher.validate_tokens([token]) == 1

    def ends_with(self, tokens: list[int]) -> bool:
        """Follow the tokens as far as they are allowed, and say whether they all were and the answer can end."""
        return self._matcher.try_consume_tokens(tokens) == len(tokens) and self._matcher.is_accepting()

    def restrict(self, scores: torch.Tensor) -> torch.Tensor:
        """Rule out the tokens that cannot come next."""
        allowed = np.unpackbits(np.frombuffer(self._matcher.compute_bitmask(), np.uint8), bitorder="little")
        self._check()
        return torch.from_numpy(np.where(allowed[: len(scores)].view(bool), scores.numpy(), np.float32("-inf")))

    def advance(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._check()

    def _check(self) -> None:
        """A matcher that has failed allows only the stop token, which would pass for a finished answer."""
        if self._matcher.is_error():
            raise ModelError(f"the grammar cannot be used: {self._matcher.get_error()}")


def accepts(grammar: str, text: str) -> bool:
    """Whether the whole text is in the grammar."""
    return Constraint(llguidance.LLTokenizer("byte"), grammar).ends_with(list(text.encode()))
