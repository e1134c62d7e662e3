"""The build stage."""

from dataclasses import replace
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.logging import inform
from srllm.core.reading import digest
from srllm.core.writing import MANIFEST, replace_folder, write_record
from srllm.data.dataset import BuiltDataset, DatasetWriter
from srllm.runs.folder import RunFolder
from srllm.runs.recipe import Recipe
from srllm.runs.reuse import is_reusable, share_dataset
from srllm.tasks.config import SPLITS


def draft_dataset(recipe: Recipe, folder: RunFolder) -> BuiltDataset:
    """The run's dataset if its inputs have not changed; otherwise a new one, which has not replaced it yet."""
    key = dataset_key(recipe)
    earlier = BuiltDataset.open(folder.dataset)
    if is_reusable(earlier, key):
        inform("The dataset is up to date.")
        return earlier
    draft = folder.scratch / "dataset"
    if not share_dataset(key, folder, draft):
        inform("Building the dataset.")
        build_dataset(recipe, key, draft)
    return _with_training_digests(BuiltDataset.open(draft), earlier)


def _with_training_digests(draft: BuiltDataset, earlier: BuiltDataset) -> BuiltDataset:
    """A new format, other ids or another column change a split's file, and are no reason to train again."""
    if draft.format == 1 or not earlier.manifest or not earlier.is_whole():
        return draft
    kept = {
        split: earlier.training_digest(split)
        for split in SPLITS
        if split != "test"
        and earlier.training_digest(split) != draft.training_digest(split)
        and draft.asks_the_same(earlier, split)
    }
    if kept:
        trained_as = draft.manifest.get("trained_as", {}) | kept
        write_record(draft.folder / MANIFEST, draft.manifest | {"trained_as": trained_as})
    return BuiltDataset.open(draft.folder)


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
        if earlier.test_key == draft.test_key or _is_only_a_new_format(draft, earlier):
            return earlier
        if folder.results.exists():
            raise InputError(
                "has scores on other test rows than this recipe gives. To keep them, add "
                f"`output_dir=OTHER --model {folder.model}`; to replace them, use `srllm run`.",
                folder.path,
            )
    return adopt_dataset(draft, folder)


def _is_only_a_new_format(draft: BuiltDataset, earlier: BuiltDataset) -> bool:
    if earlier.format == draft.format:
        return False
    tasks = {
        name: {key: value for key, value in task.items() if key != "inputs"}
        for name, task in draft.manifest["tasks"].items()
    }
    as_before = replace(draft, manifest=draft.manifest | {"tasks": tasks, "splits": earlier.manifest["splits"]})
    return as_before.test_key == earlier.test_key and draft.asks_the_same(earlier, "test")
