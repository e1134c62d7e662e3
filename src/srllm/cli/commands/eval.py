"""``srllm eval``."""

from typing import Annotated

import typer

from srllm.cli.comparisons import write_comparison
from srllm.cli.output import Output, results_to
from srllm.cli.recipes import Overrides, RecipeName, print_results
from srllm.core.console import inform
from srllm.core.errors import InputError


def eval(
    recipe: RecipeName,
    overrides: Overrides = None,
    model: Annotated[
        str | None, typer.Option(help="A checkpoint, adapter or Hub id to score beside those already scored.")
    ] = None,
    update_card: Annotated[
        bool, typer.Option("--update-card", help="Write the scores to the card of --model, on the Hub.")
    ] = False,
    output: Output = None,
) -> None:
    """Score a recipe's models on its test rows, under each condition."""
    from srllm.runs import stages
    from srllm.runs.publishing.card_scores import CardUpdate
    from srllm.runs.studies import running
    from srllm.runs.studies.grid import Study, load_plan

    plan = load_plan(recipe, overrides or [])
    card = CardUpdate.prepare(model) if update_card else None
    if not isinstance(plan, Study):
        results = stages.score(plan, model)
        with results_to(output) as stream:
            print_results(results, stream)
        if card:
            inform(f"The scores are on the card of {card.scored.repo}@{card.write(stages.run_folder(plan))}.")
    elif model:
        raise InputError("--model adds a checkpoint to one run. Name a cell's recipe.yaml in place of the study's.")
    else:
        write_comparison(running.score(plan), output)
