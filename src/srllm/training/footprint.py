"""The memory and the disk that training takes, worked out from the recipe and the model's config alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import peft
import torch
import trl

from srllm.models import checkpoint
from srllm.models.config import LocalSpec
from srllm.models.memory import Hardware, Shape, bytes_of, empty_network, linear_maps
from srllm.training.config import inference_spec

#: TRL computes the loss on this many logits at a time, or fewer.
_LOGITS_AT_ONCE = 1 << 26
#: The encoder parser scores every pair of a sentence's words.
_BYTES_A_PAIR = 4000


@dataclass(frozen=True)
class Footprint:
    """In bytes."""

    #: On each device.
    memory: float
    checkpoint: float
    model: float


class TrainedNetwork:
    """A recipe's ``model`` section, with what one stage's ``settings`` make of it on some hardware."""

    def __init__(self, model: Mapping[str, Any], config: Any, settings: Mapping[str, Any], hardware: Hardware) -> None:
        spec = inference_spec(model)
        assert isinstance(spec, LocalSpec)
        network = empty_network(config, trust_remote_code=spec.trust_remote_code)
        self.shape, self.settings, maps = Shape.of(network), settings, linear_maps(network)
        if settings.get("use_cpu"):
            hardware = replace(Hardware.here(), gpus=0) if hardware.memory else replace(hardware, gpus=0)
        if settings.get("fsdp") or settings.get("deepspeed"):
            hardware = replace(hardware, sharding=hardware.sharding or ("FSDP" if settings.get("fsdp") else "ZeRO-3"))
        self.hardware = hardware
        self._shards = hardware.processes if hardware.sharding else 1

        adapter = trl.get_peft_config(
            trl.ModelConfig(**{key: model[key] for key in model if key != "trust_remote_code"})
        )
        self.has_adapter = adapter is not None
        self._dropout = bool(adapter and adapter.lora_dropout)
        if adapter:
            with torch.device("meta"):
                peft.inject_adapter_in_model(adapter, network)
            maps = {name: sizes for name, sizes in maps.items() if hasattr(network.get_submodule(name), "lora_A")}
        self._trained_inputs = sum(inputs for inputs, _ in maps.values())
        self._trained = sum(weights.numel() for weights in network.parameters() if weights.requires_grad)

        is_trl, on_cpu = self.shape.kind == "causal", not hardware.gpus
        dtype = checkpoint.training_dtype(model.get("dtype"), config, on_cpu=on_cpu, has_adapter=self.has_adapter)
        #: The bytes of a loaded weight, of a number that is computed, and of a weight that is trained.
        self._loaded = 4 if self.shape.kind == "encoder" else bytes_of(dtype)
        is_mixed = settings.get("fp16") or settings.get("bf16", checkpoint.has_bfloat16() if on_cpu else is_trl)
        self._computed = 2 if is_mixed else self._loaded
        self._master = 4 if self.has_adapter or hardware.sharding else self._loaded
        self._frozen = self.shape.weights(spec, self._loaded) if self.has_adapter else 0
        self._is_quantized = spec.load_in_4bit or spec.load_in_8bit
        self._recomputes = settings.get("activation_checkpointing", is_trl and not on_cpu)
        # T5 adds a learnt bias to every pair, and on a CPU attention with dropout has no fused kernel.
        self._keeps_pairs = spec.attn_implementation == "eager" or self.shape.kind == "seq2seq"

    @property
    def _optimizer(self) -> float:
        """The bytes of its state for each trained weight."""
        name = str(self.settings.get("optim", "adamw"))
        return 0 if name in ("sgd", "adafactor") else 2 if "8bit" in name else 2 * self._master

    def resting(self) -> float:
        """What a process holds between two steps."""
        frozen = self._frozen / (1 if self._is_quantized else self._shards)
        return frozen + self._trained * (self._master + self._optimizer) / self._shards

    def updating(self, rows: int, length: int) -> float:
        """What a process holds at the height of a step on rows of ``length`` tokens."""
        shape = self.shape
        gradients = self._trained * self._master / self._shards
        if self.hardware.sharding:
            # Two layers, the embeddings and the head are whole at a time, with their gradients.
            whole = 2 * shape.linear / shape.layers + shape.parameters - shape.linear
            copies = whole * (self._computed if self.has_adapter else 2 * self._computed)
            if self.hardware.sharding == "FSDP" and self.settings.get("gradient_accumulation_steps", 1) > 1:
                gradients += self._trained * self._computed  # which are not scattered until the last batch
        else:
            copies = shape.linear * self._computed if self._loaded > self._computed else 0
            gradients *= 2 if self.hardware.processes > 1 else 1  # DDP's buckets
        # Unless it is fused, AdamW on a GPU works out all its denominators at once.
        is_unfused = self.hardware.gpus and self.settings.get("optim") == "adamw_torch"
        stepping = self._trained * self._master / self._shards if is_unfused else 0
        passes = copies + self.activations(rows, length) + self._loss(rows, length)
        return self.resting() + gradients + max(passes, stepping)

    def activations(self, rows: int, length: int) -> float:
        """What the forward pass keeps for the backward pass."""
        shape, size = self.shape, self._computed
        # The outputs of the linear maps, the activation's, the inputs of the maps that learn, and two norms.
        token: float = size * (shape.outputs + shape.layers * shape.widest + self._trained_inputs)
        token += self._trained_inputs * self._dropout * (1 if self.hardware.gpus else self._master)
        token += shape.layers * shape.width * (8 if self.has_adapter else 8 + 2 * self._loaded)
        # For a pair of tokens: the softmax in float32, its copy in fewer bits, and T5's dropout. Or only the mask.
        pair = 4 + size * (size < 4) + 2 * size * (shape.kind == "seq2seq")
        token += shape.layers * length * (shape.heads * pair if self._keeps_pairs else size)
        if self._recomputes:  # each layer's input, and one layer with the gradients that pass through it
            token = shape.layers * shape.width * self._loaded + 1.5 * token / shape.layers
        return rows * length * token

    def _loss(self, rows: int, length: int) -> float:
        shape = self.shape
        if shape.kind == "encoder":
            return rows * length**2 * _BYTES_A_PAIR
        logits = rows * length * shape.vocabulary
        if shape.kind == "seq2seq":
            return logits * (self._computed + 8)
        return min(logits, _LOGITS_AT_ONCE) * 12 + (0 if self.has_adapter else shape.vocabulary * shape.width * 4)

    def footprint(self, tensors: float) -> Footprint:
        return Footprint(
            memory=self.hardware.on_each_device(tensors, is_spread=self.shape.kind == "causal"),
            checkpoint=self._trained * (self._master + self._optimizer),
            model=self._trained * (4 if self.has_adapter else self._loaded),
        )

    def supervised(self, length: int) -> Footprint:
        """For pretraining or fine-tuning, where the longest row has ``length`` tokens."""
        return self.footprint(self.updating(self.settings.get("per_device_train_batch_size", 8), length))

    def grpo(self, args: Any, prompt: int) -> Footprint:
        """``args`` is the ``GRPOConfig``, and ``prompt`` the length of the longest one."""
        rows, reply = args.per_device_train_batch_size, args.max_completion_length
        sampling = self.resting() + self.shape.decoding(rows * args.steps_per_generation, prompt, reply, self._loaded)
        tensors = max(sampling, self.updating(rows, prompt + reply))
        if args.beta:  # the policy that it must stay near
            tensors += self._trained * self._master / self._shards
        if args.use_vllm and args.vllm_mode == "colocate":
            tensors += args.vllm_gpu_memory_utilization * (self.hardware.memory or 0)
        return self.footprint(tensors)
