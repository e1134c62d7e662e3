import pytest
import torch

from srllm import ModelError
from srllm.models.base import Decoding, Request
from srllm.models.causal import CausalModel
from srllm.models.config import LocalSpec
from srllm.structures.model_output import without_thinking
from tests.support.tiny import FAMILIES

TEXTS = ["a", "a rather longer question than the rest", "middling one", "a", "猫在睡觉"]
PROMPTS = [[{"role": "system", "content": "Answer briefly."}, {"role": "user", "content": text}] for text in TEXTS]
REQUESTS = [Request(prompt) for prompt in PROMPTS]


def opened(folder, **settings):
    return CausalModel(LocalSpec(model_name_or_path=folder, **{"batch_size": 3} | settings))


def plain_likelihood(model, prompt, answer):
    with torch.no_grad():
        scores = model.network(torch.tensor([prompt + answer])).logits[0].log_softmax(-1)
    return sum(scores[len(prompt) - 1 + at, token].item() for at, token in enumerate(answer))


def assert_likelihoods_are_plain(model, answers, ending):
    for prompt, found in zip(model.chat.prompt_ids(PROMPTS), model.likelihoods(PROMPTS, answers), strict=True):
        expected = [plain_likelihood(model, prompt, answer + ending) for answer in model.chat.answer_ids(answers)]
        assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_likelihoods_equal_those_of_one_unpadded_pass_an_answer(tiny, family):
    assert_likelihoods_are_plain(opened(tiny(family)), ["0", "yes", "perhaps"], [])


def test_likelihoods_hold_with_a_sliding_window(tiny):
    folder = tiny("qwen2", use_sliding_window=True, sliding_window=24, max_window_layers=0)
    assert_likelihoods_are_plain(opened(folder), ["0", "yes"], [])


def test_an_answer_that_opens_another_is_scored_with_its_end(tiny):
    model = opened(tiny())
    assert_likelihoods_are_plain(model, ["1", "10"], [model.chat.stop_id])


def test_the_shared_instruction_is_computed_once(tiny):
    model = opened(tiny(), batch_size=1)
    read = []
    model.network.get_input_embeddings().register_forward_hook(lambda _, given, __: read.append(given[0].numel()))
    model.likelihoods(PROMPTS, ["0", "1"])
    assert read[0] > len("Answer briefly.")
    assert sum(read) == sum(map(len, model.chat.prompt_ids(PROMPTS))) - read[0] * (len(PROMPTS) - 1)


@pytest.mark.parametrize("family", FAMILIES)
def test_batched_replies_equal_those_of_transformers_in_order(tiny, family):
    model = opened(tiny(family))
    tokenizer = model.chat.tokenizer
    replies = model.generate(REQUESTS, Decoding(max_new_tokens=8))
    for prompt, reply in zip(model.chat.prompt_ids(PROMPTS), replies, strict=True):
        stops = [model.chat.stop_id, tokenizer.eos_token_id]
        written = model.network.generate(torch.tensor([prompt]), max_new_tokens=8, eos_token_id=stops)[0, len(prompt) :]
        assert reply.text == without_thinking(tokenizer.decode(written, skip_special_tokens=True))
        assert (reply.prompt_tokens, reply.completion_tokens) == (len(prompt), len(written))


def test_a_sample_depends_on_its_seed_and_not_on_its_batch(tiny):
    decoding = Decoding(max_new_tokens=12, temperature=1, top_p=0.9)
    requests = [Request(prompt, seed) for prompt in PROMPTS[:3] for seed in (0, 1)]
    together = opened(tiny()).generate(requests, decoding)
    assert together == opened(tiny(), batch_size=1).generate(requests, decoding)
    assert together[0].text != together[1].text


def test_each_row_follows_its_own_grammar_and_ends_on_its_own(tiny):
    words = ["no", "a much longer reply", "猫", "yes", "so so"]
    requests = [Request(prompt, grammar=f'start: "{word}"') for prompt, word in zip(PROMPTS, words, strict=True)]
    replies = opened(tiny()).generate(requests, Decoding(max_new_tokens=40))
    assert [(reply.text, reply.finish) for reply in replies] == [(word, "stop") for word in words]


def test_a_prompt_past_the_context_is_flagged_and_keeps_its_place(tiny):
    model = opened(tiny(max_position_embeddings=80))
    assert [found is None for found in model.likelihoods(PROMPTS, ["0", "1"])] == [False, True, False, False, False]
    replies = model.generate(REQUESTS, Decoding(max_new_tokens=100))
    assert [reply.finish == "overlong" for reply in replies] == [False, True, False, False, False]
    assert replies[0].prompt_tokens + replies[0].completion_tokens <= 80


@pytest.mark.parametrize(
    ("text", "answer"),
    [("<think>no?</think>\n\nyes", "yes"), ("hmm</think>yes", "yes"), ("<think>it is yes", ""), (" yes", "yes")],
)
def test_thinking_never_reaches_an_answer(text, answer):
    assert without_thinking(text) == answer


def test_a_missing_or_empty_folder_is_named(tmp_path):
    with pytest.raises(ModelError, match="nowhere does not exist"):
        opened(str(tmp_path / "nowhere"))
    with pytest.raises(ModelError, match=r"no config\.json"):
        opened(str(tmp_path))
