"""Merging an adapter into its base."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from srllm.core.console import inform
from srllm.models import checkpoint
from srllm.models.chat import ChatFormat
from srllm.models.spec import LocalSpec


def save_merged(adapter: Path, model: Mapping[str, Any], base_commit: str | None, target: Path) -> None:
    """Save weights and configs, and no tokenizer. ``model`` is the section of the recipe that trained the adapter.

    The sum is taken in float32 on the CPU, whatever the base was quantized to, and stored in the recipe's ``dtype``.
    """
    inform("Merging the adapter into its base.")
    spec = LocalSpec(
        model_name_or_path=str(adapter), dtype="float32", trust_remote_code=model.get("trust_remote_code", False)
    )
    source = checkpoint.checkpoint_of(spec)
    if source.base and base_commit:
        source = replace(source, base=replace(source.base, revision=base_commit))
    network = checkpoint.load_for_inference(source, spec, on_cpu=True)
    if not network.config.is_encoder_decoder:
        checkpoint.stop_at(network.generation_config, ChatFormat(checkpoint.load_tokenizer(source)).stop_id)
    if model.get("dtype") in ("bfloat16", "float16"):
        network.to(getattr(torch, model["dtype"]))
    with checkpoint.explaining_failure(str(adapter), "save the merged weights of"):
        network.save_pretrained(target)
