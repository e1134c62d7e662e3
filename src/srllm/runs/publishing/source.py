"""A finished run, read for publishing. Nothing here needs a network."""

import functools
from dataclasses import dataclass
from typing import Any, Self

from srllm.builders.dataset import BuiltDataset
from srllm.core.errors import InputError
from srllm.core.files import read_text
from srllm.core.yaml_text import dump_yaml, load_yaml
from srllm.runs.folder import RunFolder
from srllm.runs.publishing.licences import restrictions
from srllm.runs.publishing.privacy import impersonal


@dataclass(frozen=True)
class FinishedRun:
    folder: RunFolder
    #: As it was saved. It is not validated again, because its inputs may be gone.
    recipe: dict[str, Any]
    dataset: BuiltDataset

    @classmethod
    def open(cls, folder: RunFolder) -> Self:
        dataset = BuiltDataset.open(folder.dataset)
        if not dataset.manifest:
            raise InputError("has no dataset yet. Run its recipe first.", folder.path)
        if not dataset.is_whole():
            raise InputError("has changed since it was built. Run `srllm build` again.", folder.dataset)
        return cls(folder, saved_recipe(folder), dataset)

    @functools.cached_property
    def restrictions(self) -> list[str]:
        return restrictions(self.dataset, self.recipe["data"])


def saved_recipe(folder: RunFolder) -> dict[str, Any]:
    recipe = load_yaml(read_text(folder.recipe), folder.recipe)
    if not isinstance(recipe, dict) or "data" not in recipe:
        raise InputError("is not the recipe that the run saved. Run the recipe again.", folder.recipe)
    return recipe


def shown_recipe(recipe: dict[str, Any], repo: str) -> str:
    """For a card. It has no ``hub`` section, so that a reader who runs it pushes nothing."""
    kept = {key: value for key, value in recipe.items() if key != "hub" and value is not None}
    return dump_yaml(impersonal(kept) | {"output_dir": f"runs/{repo.partition('/')[2]}"})
