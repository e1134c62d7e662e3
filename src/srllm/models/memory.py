"""The hardware that a run has, and the memory that a model takes on it, worked out from the model's config alone."""

import copy
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import psutil
import torch
import transformers

from srllm.core import distributed
from srllm.core.config import home_path, load_yaml
from srllm.core.errors import InputError, unknown
from srllm.core.package import shipped
from srllm.core.reading import read_text
from srllm.models import checkpoint
from srllm.models.config import LocalSpec

GB = 10**9
#: What a process takes before it has a model: Python with its libraries, or a GPU's context and workspaces.
_PROCESS, _CONTEXT = 0.7 * GB, 1.5 * GB
#: An allocator holds more than the tensors in it, since batches differ in size.
_SLACK = 1.1
_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2}
_NETWORKS: dict[str, Any] = {
    "causal": "AutoModelForCausalLM",
    "seq2seq": "AutoModelForSeq2SeqLM",
    "encoder": "AutoModel",
}


@dataclass(frozen=True)
class Hardware:
    #: How many the run can use. With none it runs on the CPU.
    gpus: int
    processes: int = 1
    #: How several processes divide the weights while they train. Otherwise each has a whole copy.
    sharding: Literal["FSDP", "ZeRO-3"] | None = None
    #: The bytes that each GPU has, or that each process has of the CPU's memory, if that is known.
    memory: float | None = None

    @classmethod
    def here(cls) -> Self:
        """This machine, as this process was launched on it."""
        processes = distributed.count()
        sharding: Any = "FSDP" if _is_set("ACCELERATE_USE_FSDP") else None
        if _is_set("ACCELERATE_USE_DEEPSPEED") and os.environ.get("ACCELERATE_DEEPSPEED_ZERO_STAGE", "3") == "3":
            sharding = "ZeRO-3"
        if _is_set("ACCELERATE_USE_CPU") or not torch.accelerator.is_available():
            return cls(0, processes, sharding, _main_memory() / int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
        gpus = processes if processes > 1 else torch.accelerator.device_count()
        memory = torch.cuda.get_device_properties(0).total_memory if torch.cuda.is_available() else None
        return cls(gpus, processes, sharding, _main_memory() if torch.mps.is_available() else memory)

    @classmethod
    def of_launcher(cls, name: str) -> Self:
        """What ``accelerate launch`` would start with a config, which is a file or the name of a shipped one."""
        known = {file.stem: file for file in shipped("accelerate_configs").glob("*.yaml")}
        short = name.removeprefix("accelerate_configs/").removesuffix(".yaml")
        if not (file := home_path(name)).is_file() and short not in known:
            raise InputError(f"no such file, and an {unknown('shipped config', short, known)}", name)
        config = load_yaml(read_text(file := file if file.is_file() else known[short]), file)
        processes = config.get("num_processes") if isinstance(config, dict) else None
        if not isinstance(processes, int) or processes < 1:
            raise InputError("is not a config of `accelerate launch`, which has a `num_processes` of 1 or more.", file)
        kind, gpus = config.get("distributed_type"), 0 if config.get("use_cpu") else processes
        if kind == "DEEPSPEED" and (config.get("deepspeed_config") or {}).get("zero_stage") == 3:
            return cls(gpus, processes, "ZeRO-3")
        return cls(gpus, processes, "FSDP" if kind == "FSDP" else None)

    def __str__(self) -> str:
        size = f" of {self.memory / GB:,.0f} GB" if self.memory else ""
        if not self.gpus:
            each = f"{self.processes} CPU processes, each" if self.processes > 1 else "the CPU"
            return f"{each} with {self.memory / GB:,.0f} GB" if self.memory else each.removesuffix(", each")
        if self.gpus == 1:
            return f"one GPU{size}"
        return f"{self.gpus} GPUs{size} " + (
            f"under {self.sharding or 'DDP'}" if self.processes > 1 else "in one process"
        )

    def on_each_device(self, tensors: float, *, is_spread: bool = True) -> float:
        """The bytes that a device needs for a process's ``tensors``. One process may spread them over all GPUs."""
        devices = self.gpus if self.gpus and self.processes == 1 and is_spread else 1
        return (_CONTEXT if self.gpus else _PROCESS) + _SLACK * tensors / devices


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() == "true"


def _main_memory() -> int:
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # a container may have less
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text(encoding="ascii")))
    return total


def empty_network(config: Any, *, trust_remote_code: bool = False) -> Any:
    """The network with the shapes of its weights, which take no memory."""
    kind = getattr(transformers, _NETWORKS[checkpoint.architecture(config)])
    with torch.device("meta"), checkpoint.quiet_libraries():
        return kind.from_config(copy.deepcopy(config), trust_remote_code=trust_remote_code)


@dataclass(frozen=True)
class Shape:
    """The sizes of a network that decide its memory."""

    kind: str
    parameters: int
    #: Those in the layers' linear maps, which are the ones that are quantized.
    linear: int
    #: Summed over those maps.
    outputs: int
    widest: int
    layers: int
    width: int
    heads: int
    #: The keys and values of one token in one layer.
    cached: int
    vocabulary: int

    @classmethod
    def of(cls, network: Any) -> Self:
        config, kind = network.config.get_text_config(), checkpoint.architecture(network.config)
        maps = list(linear_maps(network).values())
        heads = getattr(config, "num_attention_heads", 1)
        head = getattr(config, "head_dim", None) or config.hidden_size // heads
        return cls(
            kind=kind,
            parameters=sum(weights.numel() for weights in network.parameters()),
            linear=sum(inputs * outputs for inputs, outputs in maps),
            outputs=sum(outputs for _, outputs in maps),
            widest=max(inputs for inputs, _ in maps),
            layers=config.num_hidden_layers * (2 if kind == "seq2seq" else 1),
            width=config.hidden_size,
            heads=heads,
            cached=2 * head * (getattr(config, "num_key_value_heads", None) or heads),
            vocabulary=config.vocab_size,
        )

    def weights(self, spec: LocalSpec, size: int) -> float:
        """Their bytes, where one that is not quantized takes ``size``."""
        # Each 64 numbers of 4 bits share a scale, which may itself be quantized.
        four_bits = 0.5 + (1 if spec.use_bnb_nested_quant else 4) / 64
        linear = four_bits if spec.load_in_4bit else 1 if spec.load_in_8bit else size
        return self.linear * linear + (self.parameters - self.linear) * size

    def decoding(self, rows: int, prompt: int, reply: int, size: int) -> float:
        """The bytes, beside the weights, that it takes to read a batch of prompts and write the replies."""
        reading = rows * prompt * (size * (3 * self.widest + 6 * self.width) + prompt * (1 + size))
        if self.kind == "encoder":
            return reading
        return reading + rows * (prompt + reply) * self.layers * self.cached * size + rows * self.vocabulary * 12


def linear_maps(network: Any) -> dict[str, tuple[int, int]]:
    """By name, the inputs and outputs of each but the head. GPT-2 calls them convolutions."""
    head, maps = network.get_output_embeddings(), {}
    for name, module in network.named_modules():
        if isinstance(module, torch.nn.Linear) and module is not head:
            maps[name] = (module.in_features, module.out_features)
        elif isinstance(module, transformers.Conv1D):
            maps[name] = (module.nx, module.nf)
    return maps


def bytes_of(dtype: str) -> int:
    return _BYTES[dtype]


def inference_memory(spec: LocalSpec, config: Any, hardware: Hardware, prompt: int, reply: int) -> float:
    """The bytes that each device needs for a batch of prompts and replies of so many tokens."""
    shape = Shape.of(empty_network(config, trust_remote_code=spec.trust_remote_code))
    size = bytes_of(checkpoint.training_dtype(spec.dtype, config, on_cpu=not hardware.gpus, has_adapter=True))
    return hardware.on_each_device(shape.weights(spec, size) + shape.decoding(spec.batch_size, prompt, reply, size))
