"""The train stage. Every process trains; the main one decides what, and writes the result."""

import functools
import gc
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from srllm.builders.dataset import BuiltDataset
from srllm.core import processes
from srllm.core.atomic import remove_folder, replace_folder
from srllm.core.console import inform
from srllm.core.digest import digest
from srllm.core.errors import InputError, RecipeError
from srllm.core.records import MANIFEST, read_record, write_record
from srllm.core.version import VERSION
from srllm.runs.folder import RunFolder
from srllm.runs.processes import join
from srllm.runs.provenance import provenance
from srllm.runs.recipe import Recipe
from srllm.training.job import TrainingJob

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


def is_trained(key: str, folder: RunFolder) -> bool:
    return read_record(folder.model / MANIFEST).get("key") == key


def check_folder(key: str, recipe: Recipe, folder: RunFolder) -> None:
    """Refuse training that would replace its own base model, or resume with another batch size."""
    base = Path((recipe.model or {})["model_name_or_path"])
    if any(base.is_relative_to(part.resolve()) for part in (folder.model, folder.checkpoints)):
        raise RecipeError(f"training would replace {base}, the model that it starts from. Change `output_dir`.")
    begun = read_record(folder.checkpoints / MANIFEST)
    is_resumed = begun.get("key") == key and not is_trained(key, folder) and any(folder.checkpoints.glob("*/"))
    if is_resumed and begun.get("processes", 1) != processes.count():
        raise InputError(
            f"was begun by {begun.get('processes', 1)} process(es), and another number would change the batch size. "
            "Launch as many, or delete this folder to start again.",
            folder.checkpoints,
        )


def train_model(
    recipe: Recipe, dataset: BuiltDataset, folder: RunFolder, adopt: Callable[[], BuiltDataset]
) -> BuiltDataset:
    """Train, unless that is done. No earlier result is touched before all is checked and ``adopt`` is called."""
    from srllm.models.in_process import release_copies

    key = training_key(recipe, dataset)
    check_folder(key, recipe, folder)
    if is_trained(key, folder):
        inform("The model is up to date.")
        return adopt()
    release_copies()
    join(recipe)
    draft = folder.scratch / "model"
    work = functools.partial(_steps, recipe.training_job(), dataset, folder, draft)
    steps = processes.rounds(work(), work, is_joint=True)
    list(next(steps))
    dataset, origin = adopt(), provenance(recipe, dataset)
    if read_record(folder.checkpoints / MANIFEST).get("key") != key:
        remove_folder(folder.checkpoints)
    write_record(folder.checkpoints / MANIFEST, {"key": key, "processes": processes.count()})
    inform("Training.")
    summary, *_ = (summary for step in steps for summary in step)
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
    return dataset


def _steps(job: TrainingJob, dataset: BuiltDataset, folder: RunFolder, draft: Path) -> Iterator[Iterable[Any]]:
    """What every process does: it checks and loads everything, and in the next round trains."""
    from srllm.training.tunings import prepare

    scratch = folder.scratch / f"process-{processes.rank()}"
    scratch.mkdir()
    tuning = prepare(job, dataset, folder.checkpoints, scratch)
    yield ()
    yield [tuning.run(draft)]
    del tuning
    gc.collect()  # a trainer is full of cycles, and its weights must go before the next model's come
