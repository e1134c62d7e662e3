"""Reading the steps that a model wrote for AMRCoC. They are only ever read, never run."""

import itertools
import re
from dataclasses import dataclass, replace

from srllm.structures.replies import bracketed

_HEADING = r"^[ \t]*+(?:[#*]++[ \t]*+(?:final )?{0}\b|(?:final )?{0}(?=:|[ \t]*+$))[*: \t]*+"
_STEPS = re.compile(_HEADING.format("steps"), re.IGNORECASE | re.MULTILINE)
_OUTPUT = re.compile(_HEADING.format("output"), re.IGNORECASE | re.MULTILINE)
_CALL = re.compile(
    r"(?:\b\w++ *+= *+)?(?:print *+\()?\b(?:(?P<extraction>subgraph_at)|to_english) *+\([^()\n]*+\)++", re.IGNORECASE
)
_ARROW = re.compile(r"[\s`*#-]*?(?:=>|->|[→⇒=:])\s*+")
_OPENING = re.compile(r"\(")


@dataclass(frozen=True, slots=True)
class Step:
    """One turn of the program's loop, as it was written. A call that was skipped leaves ``None``."""

    graph: str | None = None
    text: str | None = None


@dataclass(frozen=True, slots=True)
class Trace:
    """``output`` is what follows the last Output heading, if there is one."""

    steps: tuple[Step, ...]
    output: str | None


def read_trace(reply: str) -> Trace:
    """A call with no value after it, as in a copy of the program, is no step."""
    *before, last = _OUTPUT.split(reply)
    body = _STEPS.split("\n".join(before) if before else last, maxsplit=1)[-1]
    steps: list[Step] = []
    for call, following in itertools.pairwise([*_CALL.finditer(body), None]):
        assert call is not None
        after = body[call.end() : following.start() if following else None]
        if not (arrow := _ARROW.match(after)):
            continue
        value = after[arrow.end() :]
        if call["extraction"]:
            steps.append(Step(next(bracketed(value, _OPENING, strings=True), value).strip()))
        elif text := value.partition("\n")[0].strip("` "):
            opened = steps.pop() if steps and steps[-1].text is None else Step()
            steps.append(replace(opened, text=text))
    return Trace(tuple(steps), last if before else None)
