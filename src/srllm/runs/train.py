"""The train stage. Every process trains; the main one decides what, and writes the result."""

import functools
import gc
import platform
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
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
_SETTINGS = {"seed", "model", "pretrain", "train", "early_stopping", "grpo"}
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
    train, pretrain, grpo = (
        None if section is None else sorted(item for item in section.items() if item[0] not in _BOOKKEEPING)
        for section in (job.train, job.pretrain, job.grpo)
    )
    corpus = job.pretrain is not None and [pretrain, corpus_fingerprints(job)]
    stopping = job.early_stopping and job.early_stopping.model_dump()
    supervised = digest(rows, base_checkpoint(job).fingerprint, model, train, stopping, job.seed, *(corpus or ()))
    return supervised if grpo is None else digest(supervised, grpo)


def is_trained(key: str, folder: RunFolder) -> bool:
    return read_record(folder.model / MANIFEST).get("key") == key


def _checkpoints(recipe: Recipe, folder: RunFolder) -> Path:
    """Those of the recipe's last stage."""
    return folder.checkpoints if recipe.grpo is None else folder.checkpoints / "grpo"


def resume_point(recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> Path | None:
    """The checkpoint from which the recipe's training would go on."""
    from srllm.training.base import last_whole_checkpoint

    if recipe.grpo is not None and not is_supervised(recipe, dataset, folder):
        recipe = recipe.without_grpo()
    checkpoints = _checkpoints(recipe, folder)
    if read_record(checkpoints / MANIFEST).get("key") != training_key(recipe, dataset):
        return None
    found = (last_whole_checkpoint(one, distributed.count()) for one in (checkpoints, checkpoints / "pretraining"))
    return next(filter(None, found), None)


def is_supervised(recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> bool:
    """Whether the run has the model from which the recipe's GRPO starts."""
    return read_record(folder.supervised / MANIFEST).get("key") == training_key(recipe.without_grpo(), dataset)


def check_folder(key: str, recipe: Recipe, folder: RunFolder) -> None:
    """Refuse training that would replace its own base model, or resume with another batch size."""
    base, checkpoints = Path((recipe.model or {})["model_name_or_path"]), _checkpoints(recipe, folder)
    if any(base.is_relative_to(part.resolve()) for part in (folder.model, folder.supervised, folder.checkpoints)):
        raise RecipeError(f"training would replace {base}, the model that it starts from. Change `output_dir`.")
    begun = read_record(checkpoints / MANIFEST)
    is_resumed = begun.get("key") == key and not is_trained(key, folder) and any(checkpoints.glob("*/"))
    if is_resumed and begun.get("processes", 1) != distributed.count():
        raise InputError(
            f"was begun by {begun.get('processes', 1)} process(es), and another number would change the batch size. "
            "Launch as many, or delete this folder to start again.",
            checkpoints,
        )


def check_grpo(recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> None:
    distributed.everywhere(functools.partial(_check_grpo, recipe.training_job(), dataset, folder), is_joint=True)


def train_model(
    recipe: Recipe, dataset: BuiltDataset, folder: RunFolder, adopt: Callable[[], BuiltDataset]
) -> BuiltDataset:
    """Train, unless that is done. No earlier result is touched before all is checked and ``adopt`` is called.

    For a recipe with GRPO this is that stage alone, which starts from the run's supervised model.
    """
    from srllm.models.local import release_copies
    from srllm.training.saving import clear_checkpoints, keeps_optimizer

    key, checkpoints = training_key(recipe, dataset), _checkpoints(recipe, folder)
    check_folder(key, recipe, folder)
    if is_trained(key, folder):
        inform("The model is up to date.")
        return adopt()
    release_copies()
    job = replace(recipe.training_job(), start_from=None if recipe.grpo is None else folder.supervised)
    draft = folder.scratch / "model"
    _prepared.clear()
    distributed.everywhere(functools.partial(_prepare, job, dataset, checkpoints, folder), is_joint=True)
    dataset, origin = adopt(), provenance(recipe, dataset)
    if read_record(checkpoints / MANIFEST).get("key") != key:
        remove_folder(checkpoints)
    write_record(checkpoints / MANIFEST, {"key": key, "processes": distributed.count()})
    inform("Training." if recipe.grpo is None else "Training with GRPO.")
    summary, *_ = distributed.everywhere(functools.partial(_run, draft), is_joint=True)
    (draft / "README.md").unlink(missing_ok=True)  # PEFT's blank card
    for name in dataset.manifest["assets"]:
        shutil.copyfile(dataset.folder / name, draft / name)
    record: dict[str, Any] = {
        "builder": dataset.manifest["builder"],
        "version": VERSION,
        "key": key,
        "tasks": dataset.manifest["tasks"],
        "settings": recipe.model_dump(mode="json", include=_SETTINGS),
        "training": summary,
        "provenance": origin,
    }
    if recipe.grpo is not None:
        supervised = read_record(folder.supervised / MANIFEST)
        record |= {"follows": supervised["key"], "training": supervised["training"] | {"grpo": summary}}
    write_record(draft / MANIFEST, record)
    replace_folder(draft, folder.model)
    if not keeps_optimizer(recipe.training_job()):
        clear_checkpoints(folder.checkpoints, folder.model)
    return dataset


def _own_scratch(folder: RunFolder) -> Path:
    return Path(tempfile.mkdtemp(prefix=f"process-{distributed.rank()}-", dir=folder.scratch))


def _check_grpo(job: TrainingJob, dataset: BuiltDataset, folder: RunFolder) -> None:
    from srllm.training import methods

    methods.check_grpo(job, dataset, _own_scratch(folder))


def _prepare(job: TrainingJob, dataset: BuiltDataset, checkpoints: Path, folder: RunFolder) -> None:
    from srllm.training.methods import prepare

    _prepared.append(prepare(job, dataset, checkpoints, _own_scratch(folder)))


def _run(draft: Path) -> dict[str, Any]:
    try:
        return _prepared.pop().run(draft)
    finally:
        gc.collect()  # a trainer is full of cycles, and its weights must go before the next model's come
