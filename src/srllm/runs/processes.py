"""Keeping the processes of ``accelerate launch`` or ``torchrun`` in step. With one process all of it does nothing."""

import os
from typing import Any

from srllm.core.errors import InputError
from srllm.runs.recipe import Recipe


def _are_several() -> bool:
    return int(os.environ.get("WORLD_SIZE", "1")) > 1


def require_one() -> None:
    if _are_several():
        raise InputError("only training runs in several processes: launch `-m srllm.train`, then run `srllm eval`.")


def join(recipe: Recipe) -> None:
    """Join the group in the way that the trainer will, which DeepSpeed and CPU runs both depend on."""
    if _are_several():
        from srllm.runs.tuning import training_job
        from srllm.training.arguments import sft_config

        sft_config(training_job(recipe), recipe.output_dir, has_validation=True)


def from_main(value: Any) -> Any:
    """Wait for the main process, and return the value that it gave."""
    if not _are_several():
        return value
    from accelerate.utils import broadcast_object_list

    return broadcast_object_list([value])[0]


def wait_for_all() -> None:
    if _are_several():
        from accelerate import PartialState

        PartialState().wait_for_everyone()
