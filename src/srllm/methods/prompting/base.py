"""What a strategy is: a dialogue about one row, which ends in the conversation that asks for its answer."""

from abc import abstractmethod
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

from pydantic import Field

from srllm.core.config import Section
from srllm.core.templates import render
from srllm.models.base import Conversation, Message

PROMPTS = Path(__file__).parent / "prompts"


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


#: Yields calls that can be made together, and is sent their steps.
Dialogue: TypeAlias = Generator[list[Call], list[Step], Conversation]


class Strategy(Section):
    """The fields are the strategy's options in a recipe."""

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

    #: For each intermediate step. The answer has ``eval.decoding``.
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
    """The answer gets a turn of its own, so that it can be ranked, and no reader mistakes a thought for it."""
    return [*messages, user(wording("conclude", labels=question.labels))]
