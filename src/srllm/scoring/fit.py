"""Checking that the test rows fit a model's context, before any training or scoring starts."""

from collections.abc import Collection

from srllm.builders.dataset import BuiltDataset
from srllm.core.console import warn
from srllm.core.errors import InputError
from srllm.models.in_process import InProcess


def room_by_task(dataset: BuiltDataset, model: InProcess) -> dict[str, int]:
    """The longest prompt that can be scored. A task whose scorer cuts its rows into windows has none."""
    tasks = dataset.manifest["tasks"].items()
    return {name: model.room(task.get("labels", [])) for name, task in tasks if not task.get("fits_itself")}


def check_test_rows_fit(dataset: BuiltDataset, model: InProcess, conditions: Collection[str], *, skip: bool) -> None:
    room, overlong = room_by_task(dataset, model), []
    for chunk in dataset.chunks("test"):
        rows = [row for row in chunk if row["condition"] in conditions and row["task"] in room]
        if not rows:
            continue
        for row, prompt in zip(rows, model.prompt_ids([row["prompt"] for row in rows]), strict=True):
            if len(prompt) > room[row["task"]]:
                overlong.append((len(prompt), f"{row['id']} of {row['task']}"))
    if overlong:
        length, name = max(overlong)
        problem = (
            f"{len(overlong):,} test row(s) leave no room for an answer in the model's context, {model.context:,} "
            f"tokens. The longest is {name}, with {length:,}."
        )
        if not skip:
            raise InputError(f"{problem} Shorten them, or set `overlong: skip` to score them as wrong.")
        warn(f"{problem} They are scored as wrong.", once=True)
