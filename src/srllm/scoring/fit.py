"""Checking that the test rows fit a model's context, before any training or scoring starts."""

from collections.abc import Collection

from srllm.builders.dataset import BuiltDataset
from srllm.core.console import warn
from srllm.core.errors import InputError
from srllm.models.in_process import InProcess


def check_test_rows_fit(dataset: BuiltDataset, model: InProcess, conditions: Collection[str], *, skip: bool) -> None:
    # A task that fits itself has a scorer that cuts its rows into windows.
    tasks = {name: task for name, task in dataset.manifest["tasks"].items() if not task.get("fits_itself")}
    room = {name: model.room(task.get("labels", [])) for name, task in tasks.items()}
    overlong = []
    for chunk in dataset.chunks("test"):
        rows = [row for row in chunk if row["condition"] in conditions and row["task"] in tasks]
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
