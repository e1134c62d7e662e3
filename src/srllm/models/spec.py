"""Naming a model in a recipe or a flag, and opening it."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field

from srllm.core.config import Section
from srllm.models.base import Model
from srllm.models.cache import Cached
from srllm.models.server import ServerModel, ServerSpec

if TYPE_CHECKING:
    from srllm.models.in_process import InProcess


class LocalSpec(Section):
    """A model or an adapter, in a folder or on the Hub, that runs in this process. The keys follow TRL's."""

    model_name_or_path: str = Field(min_length=1)
    model_revision: str | None = None
    #: ``auto`` is the checkpoint's own type on an accelerator, and float32 on a CPU.
    dtype: Literal["auto", "bfloat16", "float16", "float32"] = "auto"
    attn_implementation: str | None = None
    trust_remote_code: bool = False
    load_in_4bit: bool = False
    load_in_8bit: bool = False
    bnb_4bit_quant_type: Literal["nf4", "fp4"] = "nf4"
    use_bnb_nested_quant: bool = False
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


def open_uncached(spec: ModelSpec) -> Model:
    """Check that the model can be had. A local one's weights load when they are first needed."""
    return ServerModel(spec) if isinstance(spec, ServerSpec) else open_local(spec)


def open_local(spec: LocalSpec) -> "InProcess":
    from srllm.models import checkpoint
    from srllm.models.local import LocalModel
    from srllm.models.seq2seq import Seq2SeqModel

    source = checkpoint.checkpoint_of(spec)
    config = checkpoint.load_config(source)
    return Seq2SeqModel(spec, source, config) if config.is_encoder_decoder else LocalModel(spec)


def open_model(spec: ModelSpec) -> Model:
    """A model whose replies are kept on disk, so that an interrupted job resumes where it stopped."""
    return Cached(open_uncached(spec))


def require_ready(model: ModelSpec | Literal["spacy"]) -> None:
    """A key or the weights are needed only with the first request, which may come after hours of other work."""
    if isinstance(model, ServerSpec):
        ServerModel(model).require_key()
    elif isinstance(model, LocalSpec):
        from srllm.models.checkpoint import require_weights

        require_weights(open_local(model).checkpoint)
