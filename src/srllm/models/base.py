"""The interface that every model offers, wherever it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias, runtime_checkable

from pydantic import Field

from srllm.core.config import Section
from srllm.core.errors import ModelError, RecipeError

Message: TypeAlias = dict[str, str]
Conversation: TypeAlias = Sequence[Message]


class Decoding(Section):
    """How a model writes. A checkpoint's own sampling defaults are ignored."""

    #: The longest reply, in tokens.
    max_new_tokens: int = Field(default=256, gt=0)
    #: At 0 the likeliest token is always taken. Above it, tokens are sampled.
    temperature: float = Field(default=0.0, ge=0)
    #: Sample only from the likeliest tokens that together have this probability.
    top_p: float = Field(default=1.0, gt=0, le=1)
    #: Only an encoder-decoder searches with beams. By default AMRBART has 5, and any other 1.
    num_beams: int | None = Field(default=None, gt=0)


def require_one_beam(decoding: Decoding, model: str) -> None:
    if (decoding.num_beams or 1) > 1:
        raise ModelError(f"decoding.num_beams is only for a local encoder-decoder, which {model} is not. Remove it.")


@dataclass(frozen=True)
class Request:
    """One reply to ask for. Several samples of one prompt are several requests that differ in ``seed``."""

    messages: Conversation
    seed: int = 0
    #: A grammar in llguidance's Lark syntax that the reply must follow.
    grammar: str | None = None


@dataclass(frozen=True)
class Reply:
    """A model's answer, without any thinking block.

    ``finish`` is ``length`` if the answer was cut off, ``overlong`` if the prompt did not fit the context,
    and ``failed`` if no answer came; ``error`` then says why.
    """

    text: str
    finish: Literal["stop", "length", "overlong", "failed"] = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    error: str | None = None

    @property
    def is_unanswered(self) -> bool:
        """Whether a server failed the request. A prompt that is too long for a local model has been counted."""
        return self.finish == "failed" or (self.finish == "overlong" and not self.prompt_tokens)


#: Called with a request's position and its reply as soon as that is known, in any order, on the caller's thread.
OnReply: TypeAlias = Callable[[int, Reply], None]


class Model(Protocol):
    @property
    def fingerprint(self) -> str:
        """Differs between any two models that may answer differently. Holds no secret."""

    def generate(self, requests: Sequence[Request], decoding: Decoding, on_reply: OnReply | None = None) -> list[Reply]:
        """One reply for each request, in their order."""


class NoModel:
    """Stands where a recipe has no model, and so scores only its baselines."""

    ADVICE = "the recipe has no `model`. Add one, such as `model: HuggingFaceTB/SmolLM2-135M-Instruct`."
    fingerprint = "none"

    def generate(self, requests: Sequence[Request], decoding: Decoding, on_reply: OnReply | None = None) -> list[Reply]:
        raise RecipeError(self.ADVICE)


@runtime_checkable
class Ranker(Protocol):
    """A model that can score given answers. A server cannot."""

    def likelihoods(
        self, prompts: Sequence[Conversation], answers: Sequence[str], advance: Callable[[int], None] | None = None
    ) -> list[list[float] | None]:
        """For each prompt, the log-probability of each answer; ``None`` where they do not fit the context."""

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]: ...
