"""The train stage. Every process trains; the main one decides what, and writes the result."""

import functools
import gc
import platform
import shutil
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from srllm.core import distributed
from srllm.core.errors import InputError, RecipeError
from srllm.core.logging import inform
from srllm.core.package import VERSION
from srllm.core.reading import digest
from srllm.core.writing import MANIFEST, read_record, remove_folder, replace_folder, write_record
from srllm.data.dataset import BuiltDataset
from srllm.runs.folder import RunFolder
from srllm.runs.recipe import Recipe
from srllm.training.config import TrainingJob

_LIBRARIES = ("torch", "transformers", "trl", "peft", "accelerate", "datasets", "tokenizers")
#: Changing these changes no weight, so it is no reason to train again.
_BOOKKEEPING = {"dataloader_num_workers", "log_level", "logging_steps", "report_to", "run_name", "save_total_limit"}
#: This process's trainer, between checking everything and training.
_prepared: list[Any] = []


def provenance(recipe: Recipe, dataset: BuiltDataset) -> dict[str, Any]:
    from srllm.training.base import base_checkpoint

    return {
        "libraries": {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}},
        "base_commit": base_checkpoint(recipe.training_job()).commit,
        "rows": training_rows(dataset),
    }


def training_rows(dataset: BuiltDataset) -> dict[str, str]:
    """A fingerprint of each split that training reads."""
    return {split: str(dataset.training_digest(split)) for split in dataset.manifest["splits"] if split != "test"}


def training_key(recipe: Recipe, dataset: BuiltDataset) -> str:
    from srllm.training.base import base_checkpoint
    from srllm.training.pretraining import corpus_fingerprints

    job = recipe.training_job()
    rows = [dataset.training_digest(split) for split in ("train", "validation")]
    model = sorted(item for item in job.model.items() if item[0] != "model_name_or_path")
    train, pretrain = (
        None if section is None else sorted(item for item in section.items() if item[0] not in _BOOKKEEPING)
        for section in (job.train, job.pretrain)
    )
    corpus = job.pretrain is not None and [pretrain, corpus_fingerprints(job)]
    stopping = job.early_stopping and job.early_stopping.model_dump()
    return digest(rows, base_checkpoint(job).fingerprint, model, train, stopping, job.seed, *(corpus or ()))


def is_trained(key: str, folder: RunFolder) -> bool:
    return read_record(folder.model / MANIFEST).get("key") == key


def check_folder(key: str, recipe: Recipe, folder: RunFolder) -> None:
    """Refuse training that would replace its own base model, or resume with another batch size."""
    base = Path((recipe.model or {})["model_name_or_path"])
    if any(base.is_relative_to(part.resolve()) for part in (folder.model, folder.checkpoints)):
        raise RecipeError(f"training would replace {base}, the model that it starts from. Change `output_dir`.")
    begun = read_record(folder.checkpoints / MANIFEST)
    is_resumed = begun.get("key") == key and not is_trained(key, folder) and any(folder.checkpoints.glob("*/"))
    if is_resumed and begun.get("processes", 1) != distributed.count():
        raise InputError(
            f"was begun by {begun.get('processes', 1)} process(es), and another number would change the batch size. "
            "Launch as many, or delete this folder to start again.",
            folder.checkpoints,
        )


def train_model(
    recipe: Recipe, dataset: BuiltDataset, folder: RunFolder, adopt: Callable[[], BuiltDataset]
) -> BuiltDataset:
    """Train, unless that is done. No earlier result is touched before all is checked and ``adopt`` is called."""
    from srllm.models.local import release_copies
    from srllm.training.saving import clear_checkpoints, keeps_optimizer

    key = training_key(recipe, dataset)
    check_folder(key, recipe, folder)
    if is_trained(key, folder):
        inform("The model is up to date.")
        return adopt()
    release_copies()
    draft = folder.scratch / "model"
    _prepared.clear()
    distributed.everywhere(functools.partial(_prepare, recipe.training_job(), dataset, folder), is_joint=True)
    dataset, origin = adopt(), provenance(recipe, dataset)
    if read_record(folder.checkpoints / MANIFEST).get("key") != key:
        remove_folder(folder.checkpoints)
    write_record(folder.checkpoints / MANIFEST, {"key": key, "processes": distributed.count()})
    inform("Training.")
    summary, *_ = distributed.everywhere(functools.partial(_run, draft), is_joint=True)
    for name in dataset.manifest["assets"]:
        shutil.copyfile(dataset.folder / name, draft / name)
    record: dict[str, Any] = {
        "builder": dataset.manifest["builder"],
        "version": VERSION,
        "key": key,
        "tasks": dataset.manifest["tasks"],
        "settings": recipe.model_dump(mode="json", include={"seed", "model", "pretrain", "train", "early_stopping"}),
        "training": summary,
        "provenance": origin,
    }
    write_record(draft / MANIFEST, record)
    replace_folder(draft, folder.model)
    if not keeps_optimizer(recipe.training_job()):
        clear_checkpoints(folder.checkpoints, folder.model)
    return dataset


def _prepare(job: TrainingJob, dataset: BuiltDataset, folder: RunFolder) -> None:
    from srllm.training.methods import prepare

    scratch = folder.scratch / f"process-{distributed.rank()}"
    scratch.mkdir()
    _prepared.append(prepare(job, dataset, folder.checkpoints, scratch))


def _run(draft: Path) -> dict[str, Any]:
    try:
        return _prepared.pop().run(draft)
    finally:
        gc.collect()  # a trainer is full of cycles, and its weights must go before the next model's come
