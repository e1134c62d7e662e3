"""Turning messages into tokens, in the one way that training, ranking and generation share."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import jinja2

from srllm.core.errors import ModelError
from srllm.models.base import Conversation, Message
from srllm.structures.model_output import THINKING_START

#: For models that have no chat template of their own.
_PLAIN_TEMPLATE = (
    "{{ bos_token or '' }}"
    "{% for message in messages %}"
    "{% if message.role == 'assistant' %}{{ 'Answer:\\n' + message.content + eos_token }}"
    "{% else %}{{ message.content + '\\n\\n' }}{% endif %}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ 'Answer:\\n' }}{% endif %}"
)
#: Llama 3.2 would otherwise write today's date into each prompt. This is the date that Llama 3.1 writes.
_PINNED = {"enable_thinking": "false", "date_string": "'26 Jul 2024'"}
_CLOSE_THINKING = "{%- if add_generation_prompt %}{{- '\\n</think>\\n\\n' }}{%- endif %}"
_QUESTION: Message = {"role": "user", "content": "question"}


class ChatFormat:
    """A training row is ``prompt_ids + answer_ids + [stop_id]``, so its prefix is the inference prompt exactly.

    The tokenizer's template is changed in place to switch thinking off and pin the date. A model saved with it is
    therefore prompted as it was trained by any other tool too.
    """

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._pin_template()
        self._takes_system = self._renders_system()
        self.stop_id = self._end_of_turn()
        self.pad_id: int = self.stop_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        # The template writes any BOS itself.
        return self._encode([self._render(prompt, answer_next=True) for prompt in prompts])

    def answer_ids(self, answers: Sequence[str]) -> list[list[int]]:
        return self._encode(answers, split_special_tokens=True)

    def _encode(self, texts: Sequence[str], **options: Any) -> list[list[int]]:
        if not texts:
            return []
        return self.tokenizer(list(texts), add_special_tokens=False, verbose=False, **options)["input_ids"]

    def _render(self, messages: Conversation, *, answer_next: bool) -> str:
        if messages[0]["role"] == "system" and not self._takes_system:
            system, first, *rest = messages
            messages = [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
        try:
            return self.tokenizer.apply_chat_template(list(messages), tokenize=False, add_generation_prompt=answer_next)
        except jinja2.TemplateError as error:
            raise ModelError(f"the chat template of {self.tokenizer.name_or_path} fails: {error}") from error

    def _pin_template(self) -> None:
        template = self.tokenizer.get_chat_template() if self.tokenizer.chat_template else _PLAIN_TEMPLATE
        for name, value in _PINNED.items():
            pin = f"{{%- set {name} = {value} %}}"
            if name in template and pin not in template:
                template = pin + template
        self.tokenizer.chat_template = template
        if self._render([_QUESTION], answer_next=True).rstrip().endswith(THINKING_START):
            self.tokenizer.chat_template = template + _CLOSE_THINKING

    def _renders_system(self) -> bool:
        messages = [{"role": "system", "content": "INSTRUCTION"}, _QUESTION]
        try:
            return "INSTRUCTION" in self.tokenizer.apply_chat_template(messages, tokenize=False)
        except jinja2.TemplateError:
            return False

    def _end_of_turn(self) -> int:
        """The token that the template puts after an answer, which often is not the tokenizer's EOS."""
        text = self._render([_QUESTION, {"role": "assistant", "content": "ANSWER"}, _QUESTION], answer_next=False)
        after = self._encode([text.partition("ANSWER")[2].lstrip()])[0]
        if after and after[0] in self.tokenizer.added_tokens_decoder:
            return after[0]
        if self.tokenizer.eos_token_id is None:
            raise ModelError(f"{self.tokenizer.name_or_path} has no token that ends an answer. Set its eos_token.")
        return self.tokenizer.eos_token_id


def unspellable(tokenizer: Any, answer: str, ids: list[int]) -> str:
    """The characters that an answer loses on its way to ``ids`` and back."""
    kept = set(unicodedata.normalize("NFKC", tokenizer.decode(ids, skip_special_tokens=True)))
    return "".join(sorted(set("".join(unicodedata.normalize("NFKC", answer).split())) - kept))
