"""Forming the group in which several processes train. With one process it does nothing."""

import functools

from srllm.core import processes
from srllm.runs.recipe import Recipe


def join(recipe: Recipe) -> None:
    """Call it before any trainer's arguments are made, since making them waits until every process has."""
    if processes.count() > 1:
        from srllm.training.arguments import join_group

        processes.everywhere(functools.partial(join_group, recipe.training_job(), recipe.output_dir))


def require_whole_models(recipe: Recipe) -> None:
    """The recipe may ask for FSDP or DeepSpeed as well as the launcher."""
    if processes.count() > 1:
        sections = filter(None, (recipe.pretrain, recipe.train))
        processes.require_whole_models(is_sharded=any(one.get("fsdp") or one.get("deepspeed") for one in sections))
