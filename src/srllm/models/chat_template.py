"""Turning messages into tokens, in the one way that training, ranking and generation share."""

import itertools
import json
import re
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
#: For a template that has no such setting, as gpt-oss's has not.
_PINNED_CLOCK = (
    "{%- macro strftime_now(format) %}"
    "{{- format | replace('%Y', '2024') | replace('%m', '07') | replace('%d', '26') | replace('%b', 'Jul')"
    " | replace('%B', 'July') }}"
    "{%- endmacro %}"
)
_SYSTEM_IN_FIRST_TURN = (
    "{%- if messages[0]['role'] == 'system' %}"
    "{%- set first = messages[0]['content'] + '\\n\\n' + messages[1]['content'] %}"
    "{%- set messages = [{'role': messages[1]['role'], 'content': first}] + messages[2:] %}"
    "{%- endif %}"
)
_QUESTION: Message = {"role": "user", "content": "question"}
_ANSWER: Message = {"role": "assistant", "content": "ANSWER"}


#: A noncharacter, which Unicode keeps for a program's own use.
_CUT = "\ufdd0"
_MARKUP = re.compile(r"<.+>|\[.+\]")


class TextEncoder:
    """Encodes users' text so that nothing in it becomes a control token, such as the one that ends a turn.

    ``split_special_tokens`` is not enough: it would split a template's own tokens too, it passes over added tokens
    such as ``<think>``, and T5 has ``</s>`` among its ordinary pieces.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder.values()
        controls = {token.content for token in added if token.special or _MARKUP.fullmatch(token.content)}
        self._control = re.compile("|".join(re.escape(token) for token in sorted(controls) if token[1:]) or "(?!)")
        self._normalizer = getattr(getattr(tokenizer, "backend_tokenizer", None), "normalizer", None)

    def guarded(self, text: str) -> str:
        """The text with a mark inside each control token, at which :meth:`encode` cuts it."""
        text = self._marked(text.replace(_CUT, ""))
        if self._normalizer is None:
            return text
        # To T5, a control token in full-width characters is that token too.
        pieces = ((piece, self._normalizer.normalize_str(piece)) for piece in text.split(_CUT))
        return _CUT.join(self._marked(normal) if self._control.search(normal) else piece for piece, normal in pieces)

    def _marked(self, text: str) -> str:
        found = 1
        while found:  # one may lie within another
            text, found = self._control.subn(lambda token: f"{token[0][0]}{_CUT}{token[0][1:]}", text)
        return text

    def encode(self, texts: Sequence[str], *, framed: bool = False) -> list[list[int]]:
        """Control tokens that are not :meth:`guarded` stay whole. ``framed`` adds the tokenizer's own BOS and EOS."""
        pieces = [text.split(_CUT) for text in texts]
        rows = self._ids([first for first, *_ in pieces], framed=framed)
        for ids, (first, *rest) in zip(rows, pieces, strict=True):
            if rest:
                end = len(ids) - self._closing_tokens(first) * framed
                ids[end:end] = itertools.chain.from_iterable(map(self._continuation, rest))
        return rows

    def _ids(self, texts: list[str], *, framed: bool = False) -> list[list[int]]:
        return self._tokenizer(texts, add_special_tokens=framed, verbose=False)["input_ids"] if texts else []

    def _closing_tokens(self, text: str) -> int:
        added = self._tokenizer(text, return_special_tokens_mask=True, verbose=False)["special_tokens_mask"]
        return sum(itertools.takewhile(bool, reversed(added)))

    def _continuation(self, piece: str) -> list[int]:
        """SentencePiece puts a space before a text, but not after a line break."""
        line_break, joined, alone = self._ids(["\n", f"\n{piece}", piece])
        return joined[len(line_break) :] if joined[: len(line_break)] == line_break else alone


class ChatFormat:
    """A training row is ``prompt_ids + answer_ids + [stop_id]``, so its prefix is the inference prompt exactly.

    The tokenizer's template is changed in place: thinking is off, the date is pinned, a system message is always
    taken, and a prompt runs up to the answer's first token. A model saved with it is therefore prompted as it was
    trained by any other tool too.
    """

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._text = TextEncoder(tokenizer)
        self._pin_template()
        if not self._renders_system():
            tokenizer.chat_template = _SYSTEM_IN_FIRST_TURN + tokenizer.chat_template
        if not getattr(tokenizer, "is_as_trained", False):
            self._extend_prompt(self._before_answer())
        if self._render([_QUESTION], answer_next=True).rstrip().endswith(THINKING_START):
            self._extend_prompt("\n</think>\n\n")
        self.stop_id = self._end_of_turn()
        self.pad_id: int = self.stop_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        """Only the template's own control tokens are encoded as such. It writes any BOS itself."""
        guarded = ([{**turn, "content": self._text.guarded(turn["content"])} for turn in prompt] for prompt in prompts)
        return self._text.encode([self._render(prompt, answer_next=True) for prompt in guarded])

    def answer_ids(self, answers: Sequence[str]) -> list[list[int]]:
        return self._text.encode([self._text.guarded(answer) for answer in answers])

    def _render(self, messages: Conversation, *, answer_next: bool) -> str:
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
        if "strftime_now" in template and "date_string" not in template and _PINNED_CLOCK not in template:
            template = _PINNED_CLOCK + template
        self.tokenizer.chat_template = template

    def _before_answer(self) -> str:
        """What the template puts between its prompt and an answer: GLM a line break, and gpt-oss a channel."""
        prompt = self._render([_QUESTION], answer_next=True)
        opening, answer, _ = self._render([_QUESTION, _ANSWER], answer_next=False).partition(_ANSWER["content"])
        prompt_ids, answer_ids, whole_ids = self._text.encode([prompt, answer, opening + answer])
        # SentencePiece itself opens an answer with the space that Mistral's template has there.
        is_lacking = answer and opening.startswith(prompt) and prompt_ids + answer_ids != whole_ids
        return opening[len(prompt) :] if is_lacking else ""

    def _extend_prompt(self, text: str) -> None:
        if text:
            literal = json.dumps(text, ensure_ascii=False)
            self.tokenizer.chat_template += "{%- if add_generation_prompt %}{{- " + literal + " }}{%- endif %}"

    def _renders_system(self) -> bool:
        messages = [{"role": "system", "content": "INSTRUCTION"}, _QUESTION]
        try:
            return "INSTRUCTION" in self.tokenizer.apply_chat_template(messages, tokenize=False)
        except jinja2.TemplateError:
            return False

    def _end_of_turn(self) -> int:
        """The token that the template puts after a last answer, or else before the next turn. Often it is not EOS."""
        for turns in ([_QUESTION, _ANSWER], [_QUESTION, _ANSWER, _QUESTION]):
            text = self._render(turns, answer_next=False)
            after = self._text.encode([text.partition(_ANSWER["content"])[2].lstrip()])[0]
            if after and after[0] in self.tokenizer.added_tokens_decoder:
                return after[0]
        if self.tokenizer.eos_token_id is None:
            raise ModelError(f"{self.tokenizer.name_or_path} has no token that ends an answer. Set its eos_token.")
        return self.tokenizer.eos_token_id


def unspellable(tokenizer: Any, answer: str, ids: list[int]) -> str:
    """The characters that an answer loses on its way to ``ids`` and back."""
    kept = set(unicodedata.normalize("NFKC", tokenizer.decode(ids, skip_special_tokens=True)))
    return "".join(sorted(set("".join(unicodedata.normalize("NFKC", answer).split())) - kept))
