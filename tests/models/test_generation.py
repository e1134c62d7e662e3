import llguidance
import pytest
import torch

from srllm.core.errors import ModelError
from srllm.models.generation import Constraint, accepts

BYTES = llguidance.LLTokenizer("byte")
GRAMMAR = 'start: "a" ("b" | "c")+'


def test_the_mask_and_the_check_of_one_token_agree():
    constraint = Constraint(BYTES, GRAMMAR)
    for byte, expected in zip(b"ab", [set(b"bc"), {*b"bc", BYTES.eos_token}], strict=True):
        constraint.advance(byte)
        scores = constraint.restrict(torch.ones(BYTES.vocab_size))
        assert set((scores == 1).nonzero().flatten().tolist()) == expected
        assert set(filter(constraint.allows, range(BYTES.vocab_size))) == expected


def test_only_a_whole_text_is_accepted():
    assert [accepts(GRAMMAR, text) for text in ("abc", "a", "abd", "")] == [True, False, False, False]


def test_a_failure_is_raised_and_does_not_pass_for_the_end():
    with pytest.raises(ModelError, match="grammar cannot be used"):
        Constraint(BYTES, "start: missing")
    with pytest.raises(ModelError, match="grammar cannot be used"):
        Constraint(BYTES, GRAMMAR).advance(ord("z"))
