"""The build stage."""

from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.logging import inform
from srllm.core.reading import digest
from srllm.core.writing import replace_folder
from srllm.data.dataset import BuiltDataset, DatasetWriter
from srllm.runs.folder import RunFolder
from srllm.runs.recipe import Recipe
from srllm.runs.reuse import is_reusable, share_dataset


def draft_dataset(recipe: Recipe, folder: RunFolder) -> BuiltDataset:
    """The run's dataset if its inputs have not changed; otherwise a new one, which has not replaced it yet."""
    key = dataset_key(recipe)
    earlier = BuiltDataset.open(folder.dataset)
    if is_reusable(earlier, key):
        inform("The dataset is up to date.")
        return earlier
    draft = folder.scratch / "dataset"
    if share_dataset(key, folder, draft):
        return BuiltDataset.open(draft)
    inform("Building the dataset.")
    return build_dataset(recipe, key, draft)


def dataset_key(recipe: Recipe) -> str:
    return digest(recipe.data.model_dump(mode="json", exclude_defaults=True), recipe.seed, recipe.data.fingerprints())


def build_dataset(recipe: Recipe, key: str, draft: Path) -> BuiltDataset:
    draft.mkdir()
    with DatasetWriter(draft) as writer:
        manifest = recipe.data.build(writer, recipe.seed)
        writer.finish(manifest, builder=recipe.data.builder, card=recipe.job.card, seed=recipe.seed, key=key)
    return BuiltDataset.open(draft)


def adopt_dataset(dataset: BuiltDataset, folder: RunFolder) -> BuiltDataset:
    if dataset.folder != folder.dataset:
        replace_folder(dataset.folder, folder.dataset)
    return BuiltDataset.open(folder.dataset)


def dataset_to_score(draft: BuiltDataset, folder: RunFolder) -> BuiltDataset:
    """Scoring alone keeps the record of what was trained on where it can, and never discards earlier scores."""
    earlier = BuiltDataset.open(folder.dataset)
    if earlier.manifest and earlier.is_whole() and not draft.manifest["provisional"]:
        if earlier.test_key == draft.test_key:
            return earlier
        if folder.results.exists():
            raise InputError(
                "has scores on other test rows than this recipe gives. To keep them, add "
                f"`output_dir=OTHER --model {folder.model}`; to replace them, use `srllm run`.",
                folder.path,
            )
    return adopt_dataset(draft, folder)
