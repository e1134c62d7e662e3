"""Finding the graph in a model's reply."""

import re

from srllm.core.errors import InputError
from srllm.structures.repairs import Faults, quoted

_NAME = r'[^\s"()/:]++'
_OPENING = re.compile(rf"\s*+(?:\(\s*+)++{_NAME}\s*+(?:/|:[a-zA-Z])")
_UNOPENED = re.compile(rf"\s*+[a-z][0-9x_]*+\s*+/\s*+{_NAME}\s*+(?::[a-zA-Z]|\))")
# Prose has brackets and slashes too, "(and/or)", so the likeliest shape of a root is looked for first.
_ROOTS = (
    re.compile(rf"\(\s*+{_NAME}(?:\s++/\s|\s*+/\s*+{_NAME}\s*+:[a-zA-Z]|\s++:[a-zA-Z]{_NAME}\s*+\()"),
    re.compile(r"\(\s*+[a-z][0-9x_]*+\s*+/"),
    re.compile(r"\A\s*+\(\s*+x[0-9]"),
)
_FENCE = "```"
_STRING_OR_FENCE = re.compile(r'"(?:[^"\\\n]++|\\.){0,200}+"|```')


def graph_span(faults: Faults) -> tuple[int, int]:
    """Where the graph starts in the item's text, and where it must end. What lies outside is reported."""
    text = faults.item.text
    start = 0 if _OPENING.match(text) else _start(text)
    pieces = _STRING_OR_FENCE.finditer(text, start) if _FENCE in text else ()
    end = next((piece.start() for piece in pieces if piece[0] == _FENCE), len(text))
    for at, outside in ((0, text[:start]), (end, text[end:])):
        if outside.strip():
            is_row = text.startswith('{"')
            problem = "the row is not valid JSON" if is_row else f"{quoted(outside)} stands outside the graph"
            faults.add("chatter", problem, "read the graph in it" if is_row else "left it out", at)
    return start, end


def _start(text: str) -> int:
    if _UNOPENED.match(text):
        return 0
    before, thought, _ = text.rpartition("</think>")
    answer = len(before) + len(thought)
    if text[answer:].lstrip().startswith("<think>"):
        raise InputError(f"{quoted(text)} ends before its answer. Allow the model more tokens.")
    # A fenced graph is the answer, even if the prose before it quotes a piece of one.
    for begin in (text.find(_FENCE, answer), answer):
        for root in _ROOTS if begin >= 0 else ():
            if found := root.search(text, begin):
                return found.start()
    raise InputError(f"{quoted(text)} holds no graph. A graph opens with (variable / concept.")
