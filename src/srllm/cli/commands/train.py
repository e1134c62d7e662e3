"""``srllm train``."""

from srllm.cli.output import Output, results_to
from srllm.cli.recipes import Overrides, RecipeName, print_training
from srllm.core.console import is_main_process


def train(recipe: RecipeName, overrides: Overrides = None, output: Output = None) -> None:
    """Fine-tune a recipe's model, resuming from its last checkpoint."""
    from srllm.runs import stages
    from srllm.runs.recipe import load_recipe

    loaded = load_recipe(recipe, overrides or [])
    summary = stages.train(loaded)
    if is_main_process():
        with results_to(output) as stream:
            print_training(summary, stages.run_folder(loaded).model, stream)
