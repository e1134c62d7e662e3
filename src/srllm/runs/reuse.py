"""Taking what is already made from the same inputs: by another cell of a study, or by a run before its GRPO."""

import os
import shutil
from pathlib import Path

from srllm.core.logging import inform
from srllm.core.writing import MANIFEST, read_record, replace_folder, write_record
from srllm.data.dataset import BuiltDataset
from srllm.runs.folder import PredictionIndex, RunFolder
from srllm.runs.recipe import Recipe
from srllm.runs.train import is_trained


def is_reusable(dataset: BuiltDataset, key: str) -> bool:
    return dataset.manifest.get("key") == key and not dataset.manifest["provisional"] and dataset.is_whole()


def share_dataset(key: str, folder: RunFolder, draft: Path) -> bool:
    """Fill ``draft`` with another cell's dataset, if one has this key."""
    for other in folder.other_cells():
        if is_reusable(BuiltDataset.open(other.dataset), key):
            inform(f"The dataset is that of {other.path.name}.")
            shutil.copytree(other.dataset, draft, copy_function=_link)
            return True
    return False


def share_model(key: str, recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> None:
    """Give the run a model with this training key, if it lacks one and there is one: a cell's, or one before GRPO."""
    if is_trained(key, folder):
        return
    for source in (part for run in (folder, *folder.other_cells()) for part in (run.model, run.supervised)):
        record = read_record(source / MANIFEST)
        if record.get("key") == key:
            is_own = source == folder.supervised
            inform(f"The model is that of {'supervised tuning' if is_own else source.parent.name}.")
            draft = folder.scratch / "shared-model"
            shutil.copytree(source, draft, copy_function=_link)
            settings = recipe.model_dump(mode="json", include=set(record["settings"]))
            write_record(draft / MANIFEST, record | {"tasks": dataset.manifest["tasks"], "settings": settings})
            replace_folder(draft, folder.model)
            return


def keep_as_supervised(folder: RunFolder) -> None:
    """Keep the run's model, which GRPO is about to replace."""
    draft = folder.scratch / "supervised"
    shutil.copytree(folder.model, draft, copy_function=_link)
    replace_folder(draft, folder.supervised)


def share_predictions(key: str, folder: RunFolder, draft: Path) -> bool:
    """Fill ``draft`` with another cell's predictions, if some have this key."""
    for other in folder.other_cells():
        if file := PredictionIndex(other.predictions).file_with(key):
            shutil.copyfile(file, draft)
            return True
    return False


def _link(source: str, target: str) -> None:
    """A link takes no room, and is safe because these files are only ever replaced whole."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
