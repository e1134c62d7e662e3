from pathlib import Path

import pytest
import trl

from srllm.models.chat_template import ChatFormat
from tests.support.tiny import CHATML, FAMILIES, tiny_tokenizer

PROMPT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]


def prompt_text(chat):
    return chat.tokenizer.decode(chat.prompt_ids([PROMPT])[0])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_prompt_opens_the_template_s_own_rendering_of_the_answered_turn(family):
    chat = ChatFormat(tiny_tokenizer(FAMILIES[family]))
    whole = chat.tokenizer.apply_chat_template([*PROMPT, {"role": "assistant", "content": "So."}])["input_ids"]
    row = chat.prompt_ids([PROMPT])[0] + chat.answer_ids(["So."])[0] + [chat.stop_id]
    assert whole[: len(row)] == row


@pytest.mark.parametrize(
    ("name", "stop", "ending"),
    [
        ("llama3_1", "<|eot_id|>", "<|end_header_id|>\n\n"),
        ("llama3_2", "<|eot_id|>", "<|end_header_id|>\n\n"),
        ("qwen2_5", "<|im_end|>", "assistant\n"),
        ("qwen3", "<|im_end|>", "assistant\n<think>\n\n</think>\n\n"),
        ("qwen3_thinking_2507", "<|im_end|>", "assistant\n<think>\n\n</think>\n\n"),
        ("glm4moe", "<|user|>", "<think></think>"),
        ("gemma", "<end_of_turn>", "Be brief.\n\nWhy?<end_of_turn>\n<start_of_turn>model\n"),
    ],
)
def test_published_templates(name, stop, ending):
    tokenizer = tiny_tokenizer((Path(trl.__file__).parent / "chat_templates" / f"{name}.jinja").read_text())
    tokenizer.add_tokens([stop], special_tokens=True)
    chat = ChatFormat(tokenizer)
    assert tokenizer.convert_ids_to_tokens(chat.stop_id) == stop
    assert prompt_text(chat).endswith(ending)
    assert ("26 Jul 2024" in prompt_text(chat)) == name.startswith("llama")
    pinned = tokenizer.chat_template
    assert ChatFormat(tokenizer).tokenizer.chat_template == pinned


def test_a_model_without_a_template_gets_a_plain_one():
    chat = ChatFormat(tiny_tokenizer(None))
    assert prompt_text(chat) == "<s>Be brief.\n\nWhy?\n\nAnswer:\n"
    assert chat.stop_id == chat.tokenizer.eos_token_id


def test_an_answer_that_spells_the_stop_token_stays_text():
    chat = ChatFormat(tiny_tokenizer(CHATML))
    assert chat.stop_id not in chat.answer_ids(["a <|end|> b"])[0]
