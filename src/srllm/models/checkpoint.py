"""Finding a checkpoint in a folder or on the Hub, and loading its parts with errors that name the cause."""

import functools
import json
import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, RepositoryNotFoundError, RevisionNotFoundError
from safetensors import SafetensorError
from torch.nn.attention import SDPBackend, sdpa_kernel

from srllm.core import distributed
from srllm.core.config import home_path, split_revision
from srllm.core.errors import ModelError, SrllmError
from srllm.core.reading import digest
from srllm.core.writing import MANIFEST
from srllm.models.config import LocalSpec

_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "adapter_model.safetensors",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
    "adapter_model.bin",
)
_LEAN_LOADING = "FSDP_CPU_RAM_EFFICIENT_LOADING"
_NO_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory|ALLOC_FAILED|bad_alloc")


def has_bfloat16() -> bool:
    return any(_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def _capabilities() -> Mapping[str, Any]:
    return getattr(torch.cpu, "get_capabilities", dict)()  # older releases of PyTorch do not say


@dataclass(frozen=True)
class Checkpoint:
    """Where a model's files are. ``base`` is the model that an adapter was trained on."""

    name: str
    revision: str | None
    fingerprint: str
    trust_remote_code: bool
    base: "Checkpoint | None" = None
    #: What ``revision`` stood for on the Hub when it was found. A folder has none.
    commit: str | None = None

    @property
    def options(self) -> dict[str, Any]:
        return {"revision": self.revision, "trust_remote_code": self.trust_remote_code}

    def file(self, name: str) -> Path | None:
        """One of its files, downloaded if need be, or ``None`` if it has no such file."""
        return _file(self.name, self.revision, name)


def find_checkpoint(name: str, revision: str | None = None, *, trust_remote_code: bool = False) -> Checkpoint:
    """``name`` is a folder, ``owner/name`` or ``owner/name@revision``."""
    try:
        name, revision = split_revision(name, revision)
    except ValueError as error:
        raise ModelError(f"the model {error}") from None
    folder = home_path(name)
    if folder.is_dir():
        name = str(folder.resolve())
    elif folder.is_absolute() or name.startswith(".") or name.count("/") > 1:
        raise ModelError(f"the model folder {name} does not exist. Give a folder, or a Hub id such as owner/name.")
    adapter = _file(name, revision, "adapter_config.json")
    config = adapter or _file(name, revision, "config.json")
    if config is None:
        if folder.is_dir():
            raise ModelError(f"{name} has no config.json or adapter_config.json. In a run's folder, name its model/.")
        raise ModelError(
            f"could not download {name}, and no folder has that name. Check the name and the connection. "
            "A private or gated model also needs `hf auth login`."
        )
    base = None
    if adapter:
        with as_model_error(name):
            settings = json.loads(adapter.read_text(encoding="utf-8"))
            base_name = str(settings["base_model_name_or_path"])
        if Path(base_name, "adapter_config.json").is_file():
            raise ModelError(f"the base of the adapter {name} is {base_name}, which is an adapter too. Merge that one.")
        base = find_checkpoint(base_name, settings.get("revision"), trust_remote_code=trust_remote_code)
    # A Hub file lies in a folder named for its commit.
    commit = None if folder.is_dir() else config.parent.name
    state = [name, commit] if commit else _folder_state(folder)
    return Checkpoint(name, revision, digest(state, base and base.fingerprint), trust_remote_code, base, commit)


def checkpoint_of(spec: LocalSpec) -> Checkpoint:
    return find_checkpoint(spec.model_name_or_path, spec.model_revision, trust_remote_code=spec.trust_remote_code)


def require_weights(checkpoint: Checkpoint) -> None:
    """Fail now, before any work is done, if the weights are not there."""
    if not any(checkpoint.file(name) for name in _WEIGHTS):
        raise ModelError(f"{checkpoint.name} has a config but no weights, such as {_WEIGHTS[0]}.")
    if checkpoint.base:
        require_weights(checkpoint.base)


def _folder_state(folder: Path) -> list[Any]:
    files = sorted(file for file in folder.iterdir() if file.is_file() and file.name != "README.md")
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _file(name: str, revision: str | None, file: str) -> Path | None:
    with as_model_error(name):
        found = transformers.utils.cached_file(
            name,
            file,
            revision=revision,
            _raise_exceptions_for_missing_entries=False,
            _raise_exceptions_for_connection_errors=False,
        )
    return Path(found) if found else None


def load_config(checkpoint: Checkpoint) -> Any:
    source = checkpoint.base or checkpoint
    with as_model_error(source.name):
        return transformers.AutoConfig.from_pretrained(source.name, **source.options)


def context_length(config: Any) -> int:
    """How many tokens the model can take; in effect unlimited where its config names no limit."""
    positions = getattr(config.get_text_config(), "max_position_embeddings", None) or 1 << 30
    # These number their positions from after the padding token's.
    return positions - 2 * config.model_type.endswith(("roberta", "camembert", "longformer", "mpnet"))


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    source = checkpoint.base if checkpoint.base and not checkpoint.file("tokenizer_config.json") else checkpoint
    with as_model_error(source.name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.name, **source.options)
    # A model that srllm tuned knows its prompts as its saved template writes them, whichever release that was.
    tokenizer.is_as_trained = source.file(MANIFEST) is not None
    return tokenizer


def training_dtype(asked: str | None, config: Any, *, on_cpu: bool, has_adapter: bool) -> str:
    """``auto``, the default, is as in inference. But AdamW cannot update weights that are stored in float16."""
    if asked not in (None, "auto"):
        return str(asked)
    own = str(config.dtype or "float32").removeprefix("torch.")
    return "float32" if on_cpu or (own == "float16" and not has_adapter) else own


@contextmanager
def unsharded() -> Iterator[None]:
    """Within the block a process loads and runs whole models, though it was launched with FSDP or DeepSpeed.

    Otherwise transformers leaves the weights of all but the main process empty, or waits for the others.
    """
    from transformers.integrations import deepspeed

    with ExitStack() as undo:
        if (lean := os.environ.pop(_LEAN_LOADING, None)) is not None:
            undo.callback(os.environ.__setitem__, _LEAN_LOADING, lean)
        undo.callback(setattr, deepspeed, "_hf_deepspeed_config_weak_ref", deepspeed._hf_deepspeed_config_weak_ref)
        deepspeed.unset_hf_deepspeed_config()
        yield


@unsharded()
def load_for_inference(checkpoint: Checkpoint, spec: LocalSpec, *, on_cpu: bool = False) -> Any:
    accelerated = torch.accelerator.is_available() and not on_cpu
    dtype = "float32" if spec.dtype == "auto" and not accelerated else spec.dtype
    quantization = _quantization(spec, dtype)
    source = checkpoint.base or checkpoint
    is_causal = not load_config(checkpoint).is_encoder_decoder
    kind: Any = transformers.AutoModelForCausalLM if is_causal else transformers.AutoModelForSeq2SeqLM
    # A new adapter draws its first weights from the caller's generator.
    with as_model_error(checkpoint.name), torch.random.fork_rng(devices=[]):
        network = kind.from_pretrained(
            source.name,
            dtype=dtype,
            attn_implementation=spec.attn_implementation,
            device_map=_own_devices() if accelerated else "cpu",
            **({"quantization_config": quantization} if quantization else {}),
            **source.options,
        )
        if checkpoint.base:
            from peft import PeftModel

            network = PeftModel.from_pretrained(network, checkpoint.name, revision=checkpoint.revision)
            # Merging is quicker to run, but in fewer bits it would round much of the adapter away.
            if dtype == "float32" and not quantization:
                network = network.merge_and_unload()
    return network.eval()


def stop_at(generation: Any, stop_id: int) -> None:
    """Make a model that is saved with this generation config stop at the token that it was taught to end with."""
    declared = generation.eos_token_id
    stops = [] if declared is None else [declared] if isinstance(declared, int) else declared
    generation.eos_token_id = list(dict.fromkeys([*stops, stop_id]))


def _own_devices() -> Any:
    """One process spreads a model over the devices that it sees. Each of several keeps a whole copy on its own."""
    return "auto" if distributed.count() == 1 else {"": torch.accelerator.current_device_index()}


def _quantization(spec: LocalSpec, dtype: str) -> Any:
    if not (spec.load_in_4bit or spec.load_in_8bit):
        return None
    require_bitsandbytes()
    return transformers.BitsAndBytesConfig(
        load_in_4bit=spec.load_in_4bit,
        load_in_8bit=spec.load_in_8bit,
        bnb_4bit_compute_dtype="bfloat16" if dtype == "auto" else dtype,
        bnb_4bit_quant_type=spec.bnb_4bit_quant_type,
        bnb_4bit_use_double_quant=spec.use_bnb_nested_quant,
    )


def require_bitsandbytes() -> None:
    if not transformers.utils.is_bitsandbytes_available():
        raise ModelError("load_in_4bit and load_in_8bit need bitsandbytes: pip install bitsandbytes")


def _is_actionable(record: logging.LogRecord) -> bool:
    """T5's config always says that its head is tied, so every Flan-T5 gets advice that cannot be followed."""
    return "so we will NOT tie them" not in record.getMessage()


@contextmanager
def out_of_memory_as(message: SrllmError) -> Iterator[None]:
    """Raise ``message`` if memory runs out. On a CPU and on Apple's GPUs, PyTorch says so in a plain error."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, torch.OutOfMemoryError | MemoryError) or _NO_MEMORY.search(str(error)):
            raise message from error
        raise


@contextmanager
def as_model_error(name: str, action: str = "load the model") -> Iterator[None]:
    """Turn the many ways in which loading fails into a :class:`ModelError`."""
    advice = "Set model.dtype to bfloat16, or model.load_in_4bit, or name a smaller model."
    try:
        with quiet_libraries(), out_of_memory_as(ModelError(f"cannot {action} {name}: memory ran out. {advice}")):
            yield
    except (OSError, ValueError, KeyError, ImportError, SafetensorError, HfHubHTTPError) as error:
        cause = error.__cause__ or error
        if isinstance(cause, GatedRepoError):
            advice = f"It is gated: accept its terms at https://huggingface.co/{name}, then run `hf auth login`."
        elif isinstance(cause, RepositoryNotFoundError):
            advice = "It is not a folder, and the Hub shows no such model. If it is private, run `hf auth login`."
        elif isinstance(cause, RevisionNotFoundError):
            advice = "It has no such branch, tag or commit on the Hub. Check the revision."
        else:
            advice = " ".join(str(error).strip().splitlines()[:2])
        raise ModelError(f"cannot {action} {name}. {advice}") from error


@contextmanager
def fast_matmul() -> Iterator[None]:
    """Within the block, multiply float32 with oneDNN on AMD processors with AVX-512, where MKL is much slower.

    PyTorch's only switch for it is the permission to round, which oneDNN takes up only where there is AMX. A trial
    product shows that nothing is rounded, or else the switch is put back.
    """
    switch = torch.backends.mkldnn.matmul
    before = switch.fp32_precision
    try:
        if "AMD" in _capabilities().get("cpu_name", "") and has_bfloat16() and before == "none":
            switch.fp32_precision = "bf16"
            needs_every_bit = torch.full((128, 128), 1 + 2**-20)
            if not torch.equal(needs_every_bit @ torch.eye(128), needs_every_bit):
                switch.fp32_precision = before
        yield
    finally:
        switch.fp32_precision = before


def one_token_attention(network: Any) -> AbstractContextManager[Any]:
    """For a step of decoding. Under :func:`fast_matmul` the fused kernel would call oneDNN for every row and head."""
    is_onednn = torch.backends.mkldnn.matmul.fp32_precision == "bf16" and network.device.type == "cpu"
    return sdpa_kernel(SDPBackend.MATH) if is_onednn and network.dtype == torch.float32 else nullcontext()


def stored_by_column(network: Any) -> Any:
    """The network, with its float32 linear maps in the layout by which a CPU multiplies a few rows fastest.

    Their values are the same, but safetensors will no longer save them.
    """
    for module in network.modules():
        if type(module) is torch.nn.Linear and module.weight.is_cpu and module.weight.dtype == torch.float32:
            module.weight.data = module.weight.data.T.contiguous().T
            # Given a slice of its rows, as the output layer is, PyTorch would copy such weights once for each row.
            module.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())
    return network


def prepacked(network: Any) -> Any:
    """The network, for inference only, with its bfloat16 linear maps laid out once for oneDNN and not on every call."""
    onednn = torch.ops.mkldnn
    for module in network.modules() if has_bfloat16() else ():
        if type(module) is torch.nn.Linear and module.weight.is_cpu and module.weight.dtype == torch.bfloat16:
            weights = onednn._reorder_linear_weight(module.weight.detach(), 256)
            module.forward = functools.partial(
                onednn._linear_pointwise, W=weights, B=module.bias, attr="none", scalars=[], algorithm=""
            )
    for module in network.modules():  # in BERT's feed-forward layer, oneDNN applies the GELU too
        is_bert = type(getattr(module, "intermediate_act_fn", None)) is transformers.activations.GELUActivation
        if is_bert and len(list(module.children())) == 2 and isinstance(module.dense.forward, functools.partial):
            module.forward = functools.partial(module.dense.forward, attr="gelu", algorithm="none")
    return network


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Within the block, transformers shows no progress bar, since srllm reports its own progress."""
    bars, logger = transformers.utils.logging, logging.getLogger("transformers.modeling_utils")
    hook = bars.set_tqdm_hook(lambda factory, arguments, options: factory(*arguments, **options | {"disable": True}))
    logger.addFilter(own := functools.partial(_is_actionable))
    try:
        yield
    finally:
        logger.removeFilter(own)
        bars.set_tqdm_hook(hook)


def architecture(config: Any) -> str:
    """``causal``, ``seq2seq`` or ``encoder``."""
    if config.is_encoder_decoder:
        return "seq2seq"
    is_masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False)
    return "encoder" if is_masked else "causal"


@unsharded()
def load_encoder(checkpoint: Checkpoint, config: Any) -> Any:
    """The encoder alone, in float32 and on the CPU. ``config`` may ask for fewer layers than the checkpoint has."""
    # transformers would list the weights of every head and layer that is left out.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        with as_model_error(checkpoint.name):
            network, report = transformers.AutoModel.from_pretrained(
                checkpoint.name, config=config, dtype="float32", output_loading_info=True, **checkpoint.options
            )
    finally:
        transformers.logging.set_verbosity(verbosity)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(("pooler.", "decoder."))):
        raise ModelError(f"{checkpoint.name} lacks weights that its config needs, such as {missing[0]}. Get it again.")
    return network.get_encoder() if config.is_encoder_decoder else network
