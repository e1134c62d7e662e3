"""Keeping the processes of ``accelerate launch`` or ``torchrun`` in step. With one process all of it does nothing."""

import os
from typing import Any

from srllm.core.errors import InputError
from srllm.runs.recipe import Recipe


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def require_one() -> None:
    if count() > 1:
        raise InputError("only training runs in several processes: launch `-m srllm.train`, then run `srllm eval`.")


def join(recipe: Recipe) -> None:
    """Join the group in the way that the trainer will, which DeepSpeed and CPU runs both depend on."""
    if count() > 1:
        from srllm.training.arguments import join_group

        join_group(recipe.training_job(), recipe.output_dir)


def from_main(value: Any) -> Any:
    """Wait for the main process, and return the value that it gave."""
    if count() == 1:
        return value
    from accelerate.utils import broadcast_object_list

    return broadcast_object_list([value])[0]


def wait_for_all() -> None:
    if count() > 1:
        from accelerate import PartialState

        PartialState().wait_for_everyone()
