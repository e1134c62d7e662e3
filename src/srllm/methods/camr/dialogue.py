"""What the three agents are asked, and how their replies are read."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from srllm.core.files import read_text
from srllm.core.templates import render
from srllm.core.yaml_text import load_yaml
from srllm.models.base import Message, Reply
from srllm.structures.replies import bracketed

Agent = Literal["error_detector", "hallucination_detector", "corrector"]
DETECTORS: tuple[Agent, ...] = ("error_detector", "hallucination_detector")

_FOLDER = Path(__file__).parents[1] / "prompts" / "agents"
# Chat models put Markdown around the marks that they are asked for, and may use a Chinese colon.
_VERDICT = re.compile(r"VERDICT[\s*_`]*[:：][\s*_`]*(PASS|FAIL)(?:E[DS])?(?![a-z])[\s*_`.,:;。，：-]*", re.IGNORECASE)
_GRAPH = re.compile(r"(?:\A|GRAPH[\s*_`]*[:：])[\s*_]*(?:`+(?:\w+\n)?\s*)?(?=\()", re.IGNORECASE)
_OPENING = re.compile(r"\(")


def agent_prompt(agent: Agent, sentence: str, graph: str, reports: Sequence[str]) -> list[Message]:
    return [*_opening(agent), _case(sentence, graph, reports)]


def reported_faults(reply: Reply) -> list[str] | None:
    """What a detector's last verdict reports, which is nothing if the graph passes. None if it gave no verdict."""
    verdicts = list(_VERDICT.finditer(reply.text))
    if reply.finish != "stop" or not verdicts:
        return None
    last = verdicts[-1]
    if last[1].upper() == "PASS":
        return []
    report = reply.text[last.end() :].strip() or reply.text[: last.start()].strip(" \n*_`#")
    return [" ".join(report.split()) or "The graph has a fault."]


def corrected_graph(reply: Reply) -> str | None:
    """The graph after the corrector's last mark, or that is its whole reply. One that it only quotes is no answer."""
    marks = list(_GRAPH.finditer(reply.text))
    if reply.finish != "stop" or not marks:
        return None
    answer = reply.text[marks[-1].end() :]
    graph = next(bracketed(answer.partition("```")[0], _OPENING, strings=True))
    is_marked = marks[-1][0].strip(" \n*_`").upper().startswith("GRAPH")
    return graph if is_marked or not answer[len(graph) :].strip(" \n*_`") else None


@functools.cache
def _opening(agent: Agent) -> tuple[Message, ...]:
    messages = [{"role": "system", "content": render(_FOLDER / f"{agent}.jinja")}]
    for example in load_yaml(read_text(_FOLDER / "examples.yaml"))[agent]:
        messages.append(_case(example["sentence"], example["graph"], example.get("reports", [])))
        messages.append({"role": "assistant", "content": example["reply"]})
    return tuple(messages)


def _case(sentence: str, graph: str, reports: Sequence[str]) -> Message:
    return {"role": "user", "content": render(_FOLDER / "case.jinja", sentence=sentence, graph=graph, reports=reports)}
