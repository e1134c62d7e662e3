"""What a prompting strategy is, and running many rows' dialogues so that each round is one batch."""

import functools
import math
import re
from abc import abstractmethod
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

from pydantic import Field

from srllm.core.config import Section
from srllm.core.logging import progress
from srllm.core.reading import digest, file_digest
from srllm.core.templates import render
from srllm.models.base import Conversation, Decoding, Message, Model, Ranker, Reply, Request

PROMPTS = Path(__file__).parent / "prompts"
#: Going on without such a step would pass another method off as the one that was asked for.
_FATAL = ("failed", "overlong", "not_finite")


@dataclass(frozen=True)
class Question:
    """One row, without its answer."""

    prompt: Conversation
    #: Empty where the answer is free text.
    labels: Sequence[str] = ()
    #: The inputs that are language, by their headings in the prompt. Given if the strategy ``needs_texts``.
    texts: Mapping[str, str] = field(default_factory=dict)
    #: A training row's user turn and its answer. Given if the strategy ``needs_example``.
    example: Conversation = ()


@dataclass(frozen=True)
class Call:
    """An intermediate reply to ask for."""

    name: str
    messages: Conversation
    #: The keys of ``eval.decoding`` that differ for this call.
    decoding: Mapping[str, float] = field(default_factory=dict)
    #: Tells apart several samples of one prompt.
    sample: int = 0
    #: If given, the reply is a rating from 1 to this, which is at most 9.
    scale: int | None = None


@dataclass(frozen=True)
class Step:
    """What came of a call."""

    name: str
    output: str
    prompt_tokens: int
    completion_tokens: int
    #: ``cut``, ``empty`` or ``unreadable``; or ``failed``, ``overlong`` or ``not_finite``, which end the dialogue.
    fault: str | None = None
    rating: float | None = None
    #: Why there was no reply.
    error: str | None = None


#: Yields calls that can be made together, and is sent their steps.
Dialogue: TypeAlias = Generator[list[Call], list[Step], Conversation]


class Strategy(Section):
    """A way to put a row to a model. The fields are its options in a recipe."""

    #: The strategy's name.
    name: str

    needs_example: ClassVar[bool] = False
    needs_texts: ClassVar[bool] = False
    #: Rows that lack this raw structure are asked zero-shot.
    needs_structure: ClassVar[str | None] = None

    @abstractmethod
    def converse(self, question: Question) -> Dialogue | Conversation:
        """The conversation whose next turn is the bare answer; a generator, if it takes calls to get there."""


class Stepwise(Strategy):
    """A strategy that has the model write something before it answers."""

    #: The most tokens in each intermediate step. The answer has ``eval.decoding``.
    max_new_tokens: int = Field(default=512, gt=0)

    def write(self, name: str, messages: Conversation) -> Generator[list[Call], list[Step], Conversation]:
        """The conversation with the model's next turn."""
        (step,) = yield [Call(name, messages, {"max_new_tokens": self.max_new_tokens})]
        return [*messages, assistant(step.output)]


def wording(template: str, /, **values: Any) -> str:
    return render(PROMPTS / f"{template}.jinja", **values)


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


def extended(messages: Conversation, text: str) -> Conversation:
    """Add to the last turn, because many chat templates refuse two user turns in a row."""
    return [*messages[:-1], {**messages[-1], "content": f"{messages[-1]['content']}\n\n{text}"}]


def concluded(messages: Conversation, question: Question) -> Conversation:
    """Add a turn that asks for the answer alone, so that it can be ranked and no thought is mistaken for it."""
    return [*messages, user(wording("conclude", labels=question.labels))]


@dataclass(frozen=True)
class Respondent:
    model: Model
    #: The same model, if it can score given answers. Ratings then come from likelihoods.
    ranker: Ranker | None
    decoding: Decoding
    seed: int


@dataclass
class Transcript:
    """One row's dialogue. ``conversation`` asks for its answer, and is empty if a ``fault`` ended it."""

    steps: list[Step] = field(default_factory=list)
    conversation: Conversation = ()
    fault: str | None = None


def run_dialogues(dialogues: Sequence[Dialogue | Conversation], respondent: Respondent) -> list[Transcript]:
    """One transcript for each dialogue, in order."""
    transcripts = [Transcript() for _ in dialogues]
    waiting: list[tuple[Dialogue, Transcript, list[Step] | None]] = []
    for dialogue, transcript in zip(dialogues, transcripts, strict=True):
        if isinstance(dialogue, Generator):
            waiting.append((dialogue, transcript, None))
        else:
            transcript.conversation = dialogue
    while waiting:
        asking = []
        for dialogue, transcript, steps in waiting:
            try:
                asking.append((dialogue, transcript, next(dialogue) if steps is None else dialogue.send(steps)))
            except StopIteration as end:
                transcript.conversation = end.value
        answered = iter(_answer([call for *_, calls in asking for call in calls], respondent))
        waiting = []
        for dialogue, transcript, calls in asking:
            steps = [next(answered) for _ in calls]
            transcript.steps += steps
            transcript.fault = next((step.fault for step in steps if step.fault in _FATAL), None)
            if transcript.fault is None:
                waiting.append((dialogue, transcript, steps))
    return transcripts


def prompt_lengths(ranker: Ranker, prompts: Sequence[Conversation]) -> list[int]:
    return [len(ids) for ids in ranker.prompt_ids(prompts)]


def ranking_fault(likelihoods: Sequence[float] | None) -> str | None:
    return "overlong" if likelihoods is None else None if all(map(math.isfinite, likelihoods)) else "not_finite"


def _answer(calls: Sequence[Call], respondent: Respondent) -> list[Step]:
    batches: dict[str, list[int]] = {}
    for position, call in enumerate(calls):
        batches.setdefault(digest(call.decoding, call.scale), []).append(position)
    steps: dict[int, Step] = {}
    for positions in batches.values():
        steps.update(zip(positions, _answer_alike([calls[at] for at in positions], respondent), strict=True))
    return [steps[position] for position in range(len(calls))]


def _answer_alike(calls: Sequence[Call], respondent: Respondent) -> list[Step]:
    first, ranker = calls[0], respondent.ranker
    with progress(f"Step: {first.name.split()[0]}", len(calls)) as advance:
        if ranker and first.scale:
            prompts = [call.messages for call in calls]
            found = ranker.likelihoods(prompts, [str(mark + 1) for mark in range(first.scale)], advance)
            return list(map(_rated, calls, found, prompt_lengths(ranker, prompts)))
        requests = [Request(call.messages, _seed(respondent.seed, call.sample)) for call in calls]
        decoding = respondent.decoding.model_copy(update=first.decoding)
        return list(map(_written, calls, respondent.model.generate(requests, decoding, lambda *_: advance(1))))


def _seed(seed: int, sample: int) -> int:
    """A sample's seed. It is no sum, with which runs of neighbouring seeds would share samples."""
    return int(digest(seed, sample)[:7], 16) if sample else seed


def _written(call: Call, reply: Reply) -> Step:
    rating = _rating_in(reply.text, call.scale) if call.scale else None
    fault: str | None
    if reply.finish in _FATAL:
        fault = reply.finish
    elif call.scale:
        fault = None if rating else "unreadable"
    else:
        fault = "cut" if reply.finish == "length" else None if reply.text.strip() else "empty"
    return Step(call.name, reply.text, reply.prompt_tokens, reply.completion_tokens, fault, rating, reply.error)


def _rating_in(reply: str, scale: int) -> float | None:
    """The one number on the scale that a reply gives. It may also recite the scale."""
    recited = rf"\b1\s*(?:to|-|–)\s*{scale}\b|(?:/|\bout of)\s*{scale}\b"
    numbers = set(map(float, re.findall(r"\d+(?:\.\d+)?", re.sub(recited, " ", reply))))
    return numbers.pop() if len(numbers) == 1 and 1 <= min(numbers) <= scale else None


def _rated(call: Call, likelihoods: Sequence[float] | None, prompt_tokens: int) -> Step:
    """The expected rating, which still ranks thoughts where a weak model would write one number for them all."""
    if (fault := ranking_fault(likelihoods)) or likelihoods is None:
        return Step(call.name, "", prompt_tokens, 0, fault)
    weights = [math.exp(one - max(likelihoods)) for one in likelihoods]
    rating = sum(mark * weight for mark, weight in enumerate(weights, 1)) / sum(weights)
    return Step(call.name, "", prompt_tokens, 0, rating=rating)


@functools.cache
def wording_fingerprint() -> str:
    """A digest of the prompt templates, which changes when a release rewords one."""
    return digest({file.name: file_digest(file) for file in sorted(PROMPTS.glob("*.jinja"))})
