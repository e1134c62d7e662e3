"""Finding a structure in a model's output, among thinking, code fences and remarks."""

import re
from collections.abc import Iterator

from srllm.core.errors import InputError
from srllm.core.reading import FENCE
from srllm.structures.repairs import Faults, quoted

_FENCED = re.compile(rf"{FENCE}(?:[\w+-]*[ \t]*\n)?(.*?)(?:{FENCE}|\Z)", re.DOTALL)
_BRACKET = re.compile(r"[()]")
BRACKET_OR_STRING = re.compile(r'[()]|"(?:[^"\\\n]|\\.)*"')
_NAME = r'[^\s"()/:]++'
#: A lone node without a variable has a space after its bracket, as an aside in prose has not.
_LONE_NODE = rf'\( (?:{_NAME}|"[^"\n]*+") ?(?:\)|\Z)'
_OPENING = re.compile(rf'\s*+(?:(?:\(\s*+)++(?:{_NAME}|"[^"\n]*+")\s*+(?:/|:[a-zA-Z])|{_LONE_NODE}\s*+\Z)')
_UNOPENED = re.compile(rf"\s*+[a-z][0-9x_]*+\s*+/\s*+{_NAME}\s*+(?::[a-zA-Z]|\))")
# Prose has brackets and slashes too, "(and/or)", so the likeliest shape of a root is looked for first.
_ROOTS = (
    re.compile(rf"\(\s*+{_NAME}(?:\s++/\s|\s*+/\s*+{_NAME}\s*+:[a-zA-Z]|\s++:[a-zA-Z]{_NAME}\s*+\()"),
    re.compile(r"\(\s*+[a-z][0-9x_]*+\s*+/"),
    re.compile(r"\A\s*+\(\s*+x[0-9]"),
    re.compile(rf"\( {_NAME} :[a-zA-Z]|(?<![^\n:`>]) ?{_LONE_NODE}"),
)
_STRING_OR_FENCE = re.compile(r'"(?:[^"\\\n]++|\\.){0,200}+"|' + FENCE)
THINKING_START, THINKING_END = "<think>", "</think>"


def without_thinking(text: str) -> str:
    """The answer that follows the last thinking block, whose opening tag may have been part of the prompt.

    A block that never closes holds no answer.
    """
    return text[answer_start(text) :].partition(THINKING_START)[0].strip()


def answer_part(reply: str, sign: re.Pattern[str]) -> str:
    """The fenced blocks in which ``sign`` is found, or else the whole reply. Thinking is left out."""
    reply = without_thinking(reply)
    return "\n".join(block for block in fenced_blocks(reply) if sign.search(block)) or reply.replace(FENCE, "\n")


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


def graph_span(faults: Faults) -> tuple[int, int]:
    """Where the graph starts in the item's text, and where it must end. What lies outside is reported."""
    text = faults.item.text
    start = graph_start(text)
    pieces = _STRING_OR_FENCE.finditer(text, start) if FENCE in text else ()
    end = next((piece.start() for piece in pieces if piece[0] == FENCE), len(text))
    for at, outside in ((0, text[:start]), (end, text[end:])):
        if outside.strip():
            is_row = text.startswith('{"')
            problem = "the row is not valid JSON" if is_row else f"{quoted(outside)} stands outside the graph"
            faults.add("chatter", problem, "read the graph in it" if is_row else "left it out", at)
    return start, end


def graph_start(text: str) -> int:
    """The offset at which the graph starts. Raises :class:`InputError` if there is none."""
    if _OPENING.match(text) or _UNOPENED.match(text):
        return 0
    answer = answer_start(text)
    if text[answer:].lstrip().startswith(THINKING_START):
        raise InputError(f"{quoted(text)} ends before its answer. Allow the model more tokens.")
    # A fenced graph is the answer, even if the prose before it quotes a piece of one.
    for begin in (text.find(FENCE, answer), answer):
        for root in _ROOTS if begin >= 0 else ():
            if found := root.search(text, begin):
                return found.start()
    raise InputError(f"{quoted(text)} holds no graph. A graph opens with (variable / concept.")


def answer_start(text: str) -> int:
    """The offset at which the last thinking block ends, or 0."""
    return len(text) - len(text.rpartition(THINKING_END)[2])


def fenced_blocks(text: str) -> list[str]:
    """What each code fence holds, without the name of its language. The last may lack its end."""
    return _FENCED.findall(text)
