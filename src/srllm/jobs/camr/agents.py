"""The multi-agent loop for CAMR: two detectors report faults and a corrector mends them, round after round."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from srllm.core.config import load_yaml
from srllm.core.logging import progress
from srllm.core.reading import FENCE, read_text
from srllm.core.templates import render
from srllm.jobs.camr.parser import Draft, checked_draft
from srllm.models.base import Message, Reply, Request
from srllm.models.config import LongDecoding, ModelRef, ModelSection
from srllm.models.loading import open_model
from srllm.structures.camr.checks import Lexicon
from srllm.structures.camr.graph import is_aligned
from srllm.structures.camr.reader import repair_reply
from srllm.structures.items import write_tokens
from srllm.structures.model_output import bracketed

Agent = Literal["error_detector", "hallucination_detector", "corrector"]
DETECTORS: tuple[Agent, ...] = ("error_detector", "hallucination_detector")
_FOLDER = Path(__file__).parent / "prompts"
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
    graph = next(bracketed(answer.partition(FENCE)[0], _OPENING, strings=True))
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


class _Reasoning(LongDecoding):
    #: The corrector reasons, and then writes a whole graph.
    max_new_tokens: int = Field(default=2048, gt=0)


class AgentsConfig(ModelSection):
    """Two detectors and a corrector, which are one chat model with three prompts."""

    #: The chat model. The sentences are sent to it, so see that your corpus's licence allows that.
    model: ModelRef
    #: Which graphs to send. ``unsettled`` ones have a finding that no rule can mend, or could not be read at all.
    graphs: Literal["unsettled", "all"] = "unsettled"
    #: The most rounds. In each, both detectors read the graph, and the corrector answers what they report.
    rounds: int = Field(default=3, ge=1)
    #: How the agents write.
    decoding: _Reasoning = _Reasoning()


class ReviewOutcome(StrEnum):
    """The ways in which the loop ends. From ``UNCHANGED`` on, the graph stays as it was before that round."""

    PASSED = "passed"
    CORRECTED = "corrected"
    ROUND_LIMIT = "round_limit"
    UNCHANGED = "unchanged"
    WORSE = "worse"
    UNREADABLE_VERDICT = "unreadable_verdict"
    UNREADABLE_CORRECTION = "unreadable_correction"
    NO_REPLY = "no_reply"


@dataclass(frozen=True, slots=True)
class Turn:
    """``question`` is the last message of the prompt. Those before it are the same for every graph."""

    round: int
    agent: Agent
    question: str
    reply: Reply


@dataclass(frozen=True, slots=True)
class Review:
    before: Draft
    after: Draft
    outcome: ReviewOutcome
    turns: tuple[Turn, ...]

    def transcript(self) -> dict[str, Any]:
        turns = [
            {"round": turn.round, "agent": turn.agent, "question": turn.question, "reply": turn.reply.text}
            | {key: getattr(turn.reply, key) for key in ("finish", "error", "prompt_tokens", "completion_tokens")}
            for turn in self.turns
        ]
        return {"outcome": self.outcome.value, "before": self.before.text, "after": self.after.text, "turns": turns}


@dataclass
class _Case:
    before: Draft
    draft: Draft
    #: What the detectors reported in this round.
    reports: list[str] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    outcome: ReviewOutcome | None = None

    def review(self) -> Review:
        return Review(self.before, self.draft, self.outcome or ReviewOutcome.ROUND_LIMIT, tuple(self.turns))


class Agents:
    """One model plays all three parts. Its replies are kept on disk, so a job that was cut off resumes."""

    def __init__(self, config: AgentsConfig, lexicon: Lexicon | None = None, seed: int = 0) -> None:
        self._config, self._lexicon, self._seed = config, lexicon, seed
        self._model = open_model(config.model)

    def review(self, drafts: Sequence[Draft]) -> list[Review | None]:
        """One result for each draft, which is None if the agents do not take it. All advance together."""
        cases = [_Case(draft, draft) if self._takes(draft) else None for draft in drafts]
        going = [case for case in cases if case]
        for number in range(1, self._config.rounds + 1):
            # Where there is no graph, it takes no detector to say so.
            self._detect([case for case in going if case.draft.graph], number)
            self._correct([case for case in going if not case.outcome], number)
            if not (going := [case for case in going if not case.outcome]):
                break
        return [case.review() if case else None for case in cases]

    def _takes(self, draft: Draft) -> bool:
        return bool(draft.text and any(draft.tokens) and (self._config.graphs == "all" or draft.unsettled))

    def _detect(self, cases: Sequence[_Case], number: int) -> None:
        for case in cases:
            case.reports = []
        # A local model reads the opening that a batch shares only once, so each detector has batches of its own.
        answers = [self._ask(agent, cases, number) for agent in DETECTORS]
        for case, *replies in zip(cases, *answers, strict=True):
            verdicts = [reported_faults(reply) for reply in replies]
            case.reports = [fault for faults in verdicts for fault in faults or ()]
            if any(map(_is_missing, replies)):
                case.outcome = ReviewOutcome.NO_REPLY
            elif None in verdicts:
                case.outcome = ReviewOutcome.UNREADABLE_VERDICT
            elif not case.reports:
                case.outcome = ReviewOutcome.PASSED if case.draft.text == case.before.text else ReviewOutcome.CORRECTED

    def _correct(self, cases: Sequence[_Case], number: int) -> None:
        for case, reply in zip(cases, self._ask("corrector", cases, number), strict=True):
            text, tokens = corrected_graph(reply) or "", case.draft.tokens
            correction = checked_draft(text, repair_reply(text, tokens), tokens, self._lexicon)
            if _is_missing(reply):
                case.outcome = ReviewOutcome.NO_REPLY
            elif correction.graph is None:
                case.outcome = ReviewOutcome.UNREADABLE_CORRECTION
            elif len(correction.findings) > len(case.draft.unsettled) or _loses_most(case.draft, correction):
                case.outcome = ReviewOutcome.WORSE
            elif correction.text == case.draft.text:
                case.outcome = ReviewOutcome.UNCHANGED
            else:
                case.draft = correction

    def _ask(self, agent: Agent, cases: Sequence[_Case], number: int) -> list[Reply]:
        if not cases:
            return []
        prompts = [
            agent_prompt(agent, write_tokens(case.draft.tokens), case.draft.text, [*_notes(case.draft), *case.reports])
            for case in cases
        ]
        with progress(f"round {number}, {agent.replace('_', ' ')}", len(cases)) as advance:
            requests = [Request(prompt, self._seed) for prompt in prompts]
            replies = self._model.generate(requests, self._config.decoding, lambda *_: advance(1))
        for case, prompt, reply in zip(cases, prompts, replies, strict=True):
            case.turns.append(Turn(number, agent, prompt[-1]["content"], reply))
        return replies


def _loses_most(before: Draft, after: Draft) -> bool:
    """Deleting nodes is the easiest way to have fewer findings."""
    anchored = [
        {node.anchor for node in draft.graph.nodes if is_aligned(node.anchor, len(draft.tokens))}
        if draft.graph
        else set()
        for draft in (before, after)
    ]
    return len(anchored[1]) < len(anchored[0]) / 2


def _notes(draft: Draft) -> list[str]:
    return [f"The rule-based checker says: {finding.problem}." for finding in draft.unsettled]


def _is_missing(reply: Reply) -> bool:
    return reply.finish in ("overlong", "failed")
