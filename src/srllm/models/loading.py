"""Opening the model that a spec names."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from srllm.core.config import home_path
from srllm.core.registry import Registry
from srllm.models.base import Model
from srllm.models.cache import Cached, uncached
from srllm.models.config import LocalSpec, ModelSpec
from srllm.models.server import ServerModel, ServerSpec

if TYPE_CHECKING:
    from srllm.models.local import LocalModel

#: By :func:`srllm.models.checkpoint.architecture`.
ARCHITECTURES: "Registry[Callable[[LocalSpec], LocalModel]]" = Registry(
    "architecture",
    causal="srllm.models.causal:CausalModel",
    seq2seq="srllm.models.seq2seq:Seq2SeqModel",
    encoder="srllm.parsing.encoder.model:EncoderModel",
)


def open_uncached(spec: ModelSpec) -> Model:
    """Check that the model can be had. A local one's weights load when they are first needed."""
    return ServerModel(spec) if isinstance(spec, ServerSpec) else open_local(spec)


def open_local(spec: LocalSpec) -> "LocalModel":
    from srllm.models import checkpoint

    return ARCHITECTURES[checkpoint.architecture(checkpoint.load_config(checkpoint.checkpoint_of(spec)))](spec)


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


def public_name(spec: ModelSpec) -> str:
    """A model's name for a card. A folder's whole path would say whose machine it is."""
    if isinstance(spec, ServerSpec):
        return spec.name
    name = home_path(spec.model_name_or_path)
    return "/".join(name.parts[-2 if name.name == "model" or not name.is_absolute() else -1 :])


def is_encoder_parser(model: Model) -> bool:
    """Whether it is an encoder, trained to parse or not, which reads no instruction and needs no grammar."""
    return getattr(uncached(model), "is_encoder", False)
