"""The train stage. Under ``accelerate launch`` every process runs it, and the main one writes."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from srllm.builders.dataset import BuiltDataset
from srllm.core.atomic import replace_folder
from srllm.core.console import inform, is_main_process
from srllm.core.digest import digest
from srllm.core.errors import InputError, RecipeError
from srllm.core.records import MANIFEST, read_record, write_record
from srllm.core.version import VERSION
from srllm.runs import processes
from srllm.runs.folder import RunFolder
from srllm.runs.recipe import Recipe

if TYPE_CHECKING:
    from srllm.training.tunings import Training

#: Changing these changes no weight, so it is no reason to train again.
_BOOKKEEPING = {"dataloader_num_workers", "log_level", "logging_steps", "report_to", "run_name", "save_total_limit"}


def training_key(recipe: Recipe, dataset: BuiltDataset) -> str:
    from srllm.training.base import base_checkpoint
    from srllm.training.pretraining import corpus_fingerprints

    job = recipe.training_job()
    rows = [dataset.manifest["splits"].get(split) for split in ("train", "validation")]
    model = sorted(item for item in job.model.items() if item[0] != "model_name_or_path")
    train, pretrain = (
        None if section is None else sorted(item for item in section.items() if item[0] not in _BOOKKEEPING)
        for section in (job.train, job.pretrain)
    )
    corpus = job.pretrain is not None and [pretrain, corpus_fingerprints(job)]
    stopping = job.early_stopping and job.early_stopping.model_dump()
    return digest(rows, base_checkpoint(job).fingerprint, model, train, stopping, job.seed, *(corpus or ()))


def prepare_training(recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> "Training | None":
    """Check everything that training needs, without touching earlier results. ``None`` if it is already done."""
    from srllm.training.tunings import prepare

    base = Path((recipe.model or {})["model_name_or_path"])
    if any(base.is_relative_to(part.resolve()) for part in (folder.model, folder.checkpoints)):
        raise RecipeError(f"training would replace {base}, the model that it starts from. Change `output_dir`.")
    key = training_key(recipe, dataset)
    if read_record(folder.model / MANIFEST).get("key") == key:
        inform("The model is up to date.")
        return None
    begun = read_record(folder.checkpoints / MANIFEST)
    if (
        begun.get("key") == key
        and begun.get("processes", 1) != processes.count()
        and any(folder.checkpoints.glob("*/"))
    ):
        raise InputError(
            f"was begun by {begun.get('processes', 1)} process(es), and another number would change the batch size. "
            "Launch as many, or delete this folder to start again.",
            folder.checkpoints,
        )
    scratch = folder.scratch / f"process-{os.environ.get('RANK', '0')}"
    scratch.mkdir()
    return prepare(recipe.training_job(), dataset, folder.checkpoints, scratch)


def run_training(tuning: "Training", recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> None:
    key = training_key(recipe, dataset)
    if is_main_process():
        if read_record(folder.checkpoints / MANIFEST).get("key") != key:
            shutil.rmtree(folder.checkpoints, ignore_errors=True)
        write_record(folder.checkpoints / MANIFEST, {"key": key, "processes": processes.count()})
    processes.wait_for_all()
    inform("Training.")
    draft = folder.scratch / "model"
    summary = tuning.run(draft)
    if is_main_process():
        for name in dataset.manifest["assets"]:
            shutil.copyfile(dataset.folder / name, draft / name)
        record: dict[str, Any] = {
            "builder": dataset.manifest["builder"],
            "version": VERSION,
            "key": key,
            "tasks": dataset.manifest["tasks"],
            "settings": recipe.model_dump(
                mode="json", include={"seed", "model", "pretrain", "train", "early_stopping"}
            ),
            "training": summary,
        }
        write_record(draft / MANIFEST, record)
        replace_folder(draft, folder.model)
    processes.wait_for_all()
