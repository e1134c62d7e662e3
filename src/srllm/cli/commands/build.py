"""``srllm build``."""

from srllm.cli.output import Output, results_to
from srllm.cli.recipes import Overrides, RecipeName, print_counts


def build(recipe: RecipeName, overrides: Overrides = None, output: Output = None) -> None:
    """Build a recipe's dataset, with its card."""
    from srllm.runs import stages
    from srllm.runs.recipe import load_recipe

    dataset = stages.build(load_recipe(recipe, overrides or []))
    with results_to(output) as stream:
        print_counts(dataset.manifest, stream)
        print(f"\nThe dataset is in {dataset.folder}.", file=stream)
