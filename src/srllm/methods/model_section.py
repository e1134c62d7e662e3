"""The base of a recipe section that puts a model to work, and may be written as that model alone."""

from typing import Any, Self

from pydantic import Field, model_validator

from srllm.core.config import Section
from srllm.models.base import Decoding
from srllm.models.server import ServerSpec


class LongDecoding(Decoding):
    """For replies that are several times as long as a sentence."""

    max_new_tokens: int = Field(default=1024, gt=0)

    @classmethod
    def of(cls, decoding: Decoding) -> Self:
        """What was set in ``decoding``, with these defaults for the rest."""
        return cls(**decoding.model_dump(exclude_unset=True))


class ModelSection(Section):
    """``parser: NAME`` and ``parser: {server: ..., name: ...}`` stand for ``parser: {model: ...}``."""

    @model_validator(mode="before")
    @classmethod
    def _model_alone(cls, value: Any) -> Any:
        if isinstance(value, dict) and "model" not in value and {"server", "model_name_or_path"} & set(value):
            # A key that both have, such as `retries`, is the model's.
            own = cls.model_fields.keys() - ServerSpec.model_fields.keys() if "server" in value else cls.model_fields
            model = {key: item for key, item in value.items() if key not in own}
            return {key: item for key, item in value.items() if key in own} | {"model": model}
        return {"model": value} if isinstance(value, str) else value
