"""How documents are cut into windows. A dataset records this, and so does every model that is trained on it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from srllm.core.config import Section, SettingError


class WindowSettings(Section):
    #: Tokens for a prompt and its answer together.
    window: int = Field(default=8192, ge=16)
    #: The part of them that is kept for the answer. By default, a quarter.
    answer_tokens: int | None = Field(default=None, gt=0)
    #: The most earlier entities that a window lists.
    carry: int = Field(default=32, ge=0)
    #: The paper's method: one window a document.
    whole_documents: bool = False
    #: What to do with a sentence, or a whole document, that no window holds.
    overlong: Literal["refuse", "skip"] = "refuse"

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.prompt_room <= 0:
            raise SettingError("answer_tokens", f"leaves nothing of the window's {self.window:,} tokens. Lower it.")
        return self

    @property
    def answer_room(self) -> int:
        return self.answer_tokens or self.window // 4

    @property
    def prompt_room(self) -> int:
        return self.window - self.answer_room

    def resized(self, window: int) -> Self:
        """The answer keeps its share."""
        answer = self.answer_tokens and max(1, self.answer_tokens * window // self.window)
        return self.model_validate(self.model_dump() | {"window": window, "answer_tokens": answer})
