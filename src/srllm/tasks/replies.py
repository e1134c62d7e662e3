"""Finding the answer in what a chat model writes round it."""

import re

from srllm.models.base import without_thinking
from srllm.structures.replies import answer_part

_MARK = re.compile(
    r"(?:^[ \t#>*-]*+|(?<=[.!?] )\**+)(?:(?:so|therefore|thus),? )?(?:the |my )?(?:final |correct )?"
    r"answer(?: is)?\**+:(?:\*+(?=\s))?|<answer>",
    re.IGNORECASE | re.MULTILINE,
)
_SAID = re.compile(
    r"(?:\b(?:the|my) (?:final |correct )?answer is|@placeholder\W? (?:is|stands for|refers to)):?\s", re.I
)
_LEAD_IN = re.compile(
    r"\A[^\n]{0,160}:\**+[ \t]*+\n"
    r"|\A\**(?:(?:sure|certainly)\W++)?(?:here is |here's )?(?:the )?"
    r"(?:\w++ )?(?:translation|summary)(?: (?:\(|(?:is|of|in|into|to|from|for|would)\b)[^\n:]{0,80})?\**:\**",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(r"\n[ \t]*+\n[*(]*(?:note\b|explanation\b|let me know|i hope|this translation)", re.IGNORECASE)
_QUOTED = re.compile(r'["“„«]([^"“”„«»]*+)["”“»]\.?')
_BOLD = re.compile(r"\*\*([^*]++)\*\*")
_MARKED = re.compile(r"['‘*]([^*]+)['’*]\.?")
_ANYTHING = re.compile(r"\S")


def after_reasoning(reply: str) -> str:
    """What follows the last "Answer:", or else the whole reply."""
    return _MARK.split(without_thinking(reply))[-1].partition("</answer>")[0]


def final_answer(reply: str) -> str:
    """What comes :func:`after_reasoning`, or its fenced blocks if it has any."""
    return answer_part(after_reasoning(reply), _ANYTHING).strip()


def read_text(reply: str, heading: str = "", *, quoted_input: bool = False) -> str | None:
    """A free text without its lead-in, its ``heading`` and closing remarks.

    Quotes round the whole of it go too, unless they may come from the input.
    """
    text = _SIGN_OFF.split(final_answer(reply))[0]
    text = _LEAD_IN.sub("", text, count=1).strip()
    if heading:
        text = re.sub(rf"(?i)\A\**{re.escape(heading)}\**:\**\s*", "", text)
    for wrapping in (_BOLD,) if quoted_input else (_BOLD, _QUOTED):
        if found := wrapping.fullmatch(text):
            text = found[1].strip()
    return text or None


def read_phrase(reply: str) -> str | None:
    """A short answer: one line, or what that line says the answer is."""
    text = _SAID.split(read_text(reply) or "")[-1].strip().partition("\n")[0]
    if found := _BOLD.match(text) or _QUOTED.fullmatch(text) or _MARKED.fullmatch(text):
        text = found[1]
    return text.strip("` \t") or None
