"""Naming a model in a recipe or a flag."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from srllm.core.config import Section
from srllm.models.base import Decoding
from srllm.models.server import ServerSpec


class LocalSpec(Section):
    """A model or an adapter, in a folder or on the Hub, that runs in this process. The keys follow TRL's."""

    #: A folder, or a Hub id with an optional ``@revision``.
    model_name_or_path: str = Field(min_length=1)
    #: A branch, a tag or a commit on the Hub.
    model_revision: str | None = None
    #: ``auto`` is the checkpoint's own type on an accelerator, and float32 on a CPU.
    dtype: Literal["auto", "bfloat16", "float16", "float32"] = "auto"
    #: The attention kernel, as transformers names it, such as ``sdpa``.
    attn_implementation: str | None = None
    #: Run the Python code in the model's repository.
    trust_remote_code: bool = False
    #: Quantize the weights to four bits. It needs the ``qlora`` extra.
    load_in_4bit: bool = False
    #: Quantize the weights to eight bits. It needs the ``qlora`` extra.
    load_in_8bit: bool = False
    #: The number format of four-bit weights.
    bnb_4bit_quant_type: Literal["nf4", "fp4"] = "nf4"
    #: Quantize the constants of four-bit weights too, which saves a little more memory.
    use_bnb_nested_quant: bool = False
    #: Prompts that are run at once.
    batch_size: int = Field(default=16, gt=0)


ModelSpec: TypeAlias = LocalSpec | ServerSpec


def model_spec(value: Any) -> ModelSpec:
    """Read a folder or Hub id, a mapping with ``server``, or a mapping with ``model_name_or_path``."""
    if isinstance(value, LocalSpec | ServerSpec):
        return value
    if isinstance(value, str):
        return LocalSpec(model_name_or_path=value)
    if isinstance(value, dict) and "server" in value:
        return ServerSpec.model_validate(value)
    return LocalSpec.model_validate(value)


ModelRef = Annotated[ModelSpec, BeforeValidator(model_spec)]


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
