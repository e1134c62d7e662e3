"""Taking what is already made from the same inputs: by another cell of a study, or by a run before its GRPO."""

import os
import shutil
from pathlib import Path

from srllm.core.config import home_path
from srllm.core.logging import inform
from srllm.core.writing import MANIFEST, read_record, replace_folder, write_record
from srllm.data.dataset import PLAIN, BuiltDataset
from srllm.runs.folder import RUN, STUDY, PredictionIndex, RunFolder
from srllm.runs.recipe import Recipe, load_recipe
from srllm.runs.systems import UNTUNED, System, structures_of
from srllm.runs.train import is_trained


def is_reusable(dataset: BuiltDataset, key: str) -> bool:
    return dataset.manifest.get("key") == key and not dataset.manifest["provisional"] and dataset.is_whole()


def share_dataset(key: str, folder: RunFolder, draft: Path) -> bool:
    """Fill ``draft`` with another cell's dataset, if one has this key."""
    for other in _others(folder):
        if is_reusable(BuiltDataset.open(other.dataset), key):
            inform(f"The dataset is that of {other.path.name}.")
            shutil.copytree(other.dataset, draft, copy_function=_link)
            return True
    return False


def share_model(key: str, recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> None:
    """Give the run a model with this training key, if it lacks one and there is one: a cell's, or one before GRPO."""
    if is_trained(key, folder):
        return
    for source in (part for run in (folder, *_others(folder)) for part in (run.model, run.supervised)):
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
    for other in _others(folder):
        if file := PredictionIndex(other.predictions).file_with(key):
            shutil.copyfile(file, draft)
            return True
    return False


def with_examples(recipe: Recipe, dataset: BuiltDataset) -> BuiltDataset:
    """The dataset whose training rows are the one-shot examples: the run's own, or for a text-only control its cell's.

    Examples are drawn from the rows that carry a structure, and only that cell's dataset says which those are.
    """
    if recipe.eval.prompting.needs_example and not structures_of(recipe):
        study = home_path(recipe.output_dir).parent
        for listed in read_record(study / STUDY).get("cells", []):
            if (cell := RunFolder(study / listed["name"])).recipe.is_file():
                other = load_recipe(cell.recipe)
                control = System.of(other, UNTUNED, PLAIN), other.seed
                if structures_of(other) and control == (System.of(recipe, UNTUNED, PLAIN), recipe.seed):
                    rows = BuiltDataset.open(cell.dataset)
                    if any(one["split"] == "train" and one["structure"] != PLAIN for one in rows.manifest["counts"]):
                        return rows
    return dataset


def _others(folder: RunFolder) -> list[RunFolder]:
    """The other cells of its study, and the run that the study lies in, if there is one."""
    cells, outer = folder.other_cells(), folder.path.parent.parent
    return [*cells, RunFolder(outer)] if cells and (outer / RUN).is_file() else cells


def _link(source: str, target: str) -> None:
    """A link takes no room, and is safe because these files are only ever replaced whole."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
