"""``srllm eval``."""

from typing import Annotated

import typer

from srllm.cli.output import Output, results_to
from srllm.cli.recipes import Overrides, RecipeName, print_results


def eval(
    recipe: RecipeName,
    overrides: Overrides = None,
    model: Annotated[
        str | None, typer.Option(help="A checkpoint, adapter or Hub id to score beside those already scored.")
    ] = None,
    output: Output = None,
) -> None:
    """Score a recipe's models on its test rows, under each condition."""
    from srllm.runs import stages
    from srllm.runs.recipe import load_recipe

    results = stages.score(load_recipe(recipe, overrides or []), model)
    with results_to(output) as stream:
        print_results(results, stream)
