"""What a checkpoint says of how it was trained."""

from pathlib import Path
from typing import Any

from srllm.core.records import MANIFEST, read_record
from srllm.models.base import Model
from srllm.models.cache import uncached


def checkpoint_file(model: Model, name: str) -> Path | None:
    """One of a local model's files, if it has it."""
    checkpoint = getattr(uncached(model), "checkpoint", None)
    return checkpoint.file(name) if checkpoint else None


def trained_task(model: Model, task: str) -> dict[str, Any]:
    """The description of a task that one of our recipes taught the model. It is empty for any other model."""
    manifest = checkpoint_file(model, MANIFEST)
    return read_record(manifest).get("tasks", {}).get(task, {}) if manifest else {}


def knows_amr_natively(model: Model) -> bool:
    """Whether it is AMRBART, which takes a sentence or a PENMAN graph alone."""
    return getattr(uncached(model), "is_amrbart", False)
