import llguidance
import pytest
import torch
from transformers import AutoModelForCausalLM, TopPLogitsWarper

from srllm.core.errors import ModelError
from srllm.models.base import Decoding
from srllm.models.generation import Constraint, Generation, _sampled, accepts, sample_tokens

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


@pytest.mark.parametrize(("temperature", "top_p"), [(1, 1), (0.5, 1), (1, 0.8), (2, 0.05)])
def test_a_batch_is_sampled_at_once_as_each_row_would_be_alone(temperature, top_p):
    logits = 3 * torch.randn(200, 50, generator=torch.Generator().manual_seed(0))
    shares = TopPLogitsWarper(top_p)(None, logits / temperature).softmax(-1)
    alone = [int(row.multinomial(1, generator=torch.Generator().manual_seed(at))) for at, row in enumerate(shares)]
    drafts = [Generation(1, seed) for seed in range(200)]
    assert _sampled(logits, drafts, Decoding(temperature=temperature, top_p=top_p)) == alone


def test_repeated_prompts_get_their_own_replies_in_order(tiny):
    network = AutoModelForCausalLM.from_pretrained(tiny())
    prompts = [[5, 6], [5, 7, 8, 9], [5, 6], [5, 40, 3]]
    with torch.no_grad():
        greedy = [network.generate(torch.tensor([ids]), max_new_tokens=5)[0, len(ids) :].tolist() for ids in prompts]
        stop = greedy[1][2]
        found = sample_tokens(network, prompts, Decoding(max_new_tokens=5), 0, {stop})
        assert found == [ids[: ids.index(stop) + 1] if stop in ids else ids for ids in greedy]
        torch.manual_seed(0)
        first, _, again, _ = sample_tokens(network, prompts, Decoding(max_new_tokens=5, temperature=1), 0, ())
    assert first != again
