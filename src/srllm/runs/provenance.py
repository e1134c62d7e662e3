"""What a trained model's record keeps of its making, beyond the recipe, so that its card can be written later."""

import platform
from importlib.metadata import version
from typing import Any

from srllm.builders.dataset import BuiltDataset
from srllm.runs.recipe import Recipe

_LIBRARIES = ("torch", "transformers", "trl", "peft", "accelerate", "datasets", "tokenizers")


def provenance(recipe: Recipe, dataset: BuiltDataset) -> dict[str, Any]:
    from srllm.training.base import base_checkpoint

    return {
        "libraries": {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}},
        "base_commit": base_checkpoint(recipe.training_job()).commit,
        "rows": training_rows(dataset),
    }


def training_rows(dataset: BuiltDataset) -> dict[str, str]:
    """A fingerprint of each split that training reads."""
    return {split: known for split, known in dataset.manifest["splits"].items() if split != "test"}
