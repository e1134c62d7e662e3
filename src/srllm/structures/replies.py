"""Finding the part of a chat model's reply that holds a structure."""

import re
from collections.abc import Iterator

_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_FENCED = re.compile(r"```(?:[\w+-]*[ \t]*\n)?(.*?)(?:```|\Z)", re.DOTALL)
_BRACKET = re.compile(r"[()]")
BRACKET_OR_STRING = re.compile(r'[()]|"(?:[^"\\\n]|\\.)*"')


def answer_part(reply: str, sign: re.Pattern[str]) -> str:
    """The fenced blocks in which ``sign`` is found, or else the whole reply. Thinking is left out."""
    reply = _THINKING.sub("", reply)
    return "\n".join(block for block in _FENCED.findall(reply) if sign.search(block)) or reply.replace("```", "\n")


def bracketed(text: str, opening: re.Pattern[str], *, strings: bool = False) -> Iterator[str]:
    """Each stretch from a match of ``opening`` to its closing bracket. With ``strings``, quoted brackets do not count.

    A broken structure comes out whole, for its reader to refuse, so that no part of it passes for the answer: one that
    is never closed runs to the end, and one that is closed too early runs to its last bracket.
    """
    brackets = BRACKET_OR_STRING if strings else _BRACKET
    position = 0
    while start := opening.search(text, position):
        depth, position = 0, len(text)
        for bracket in brackets.finditer(text, start.start()):
            depth += (bracket[0] == "(") - (bracket[0] == ")")
            if depth == 0:
                position = bracket.end()
                break
        if re.match(r"\s*(\)|:\w)", text[position : position + 200]):
            position = max(position, text.rfind(")") + 1)
        yield text[start.start() : position]
