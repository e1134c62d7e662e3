"""``srllm run``."""

from typing import Annotated

import typer

from srllm.cli.comparisons import write_comparison
from srllm.cli.forecasts import write_forecast
from srllm.cli.output import Output, results_to
from srllm.cli.pushes import push_after_run
from srllm.cli.recipes import Overrides, RecipeName, print_results
from srllm.cli.submissions import print_submission


def run(
    recipe: RecipeName,
    overrides: Overrides = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Show the stages, rows, lengths and steps. Run no model, and save nothing."),
    ] = False,
    output: Output = None,
) -> None:
    """Build, train, score, predict and push. Stages whose inputs have not changed are reused.

    A recipe with a grid runs each cell, and ends by comparing them.
    """
    from srllm.runs import stages
    from srllm.runs.studies import running
    from srllm.runs.studies.grid import Study, load_plan

    plan = load_plan(recipe, overrides or [])
    if dry_run:
        write_forecast(plan, output)
        return
    if isinstance(plan, Study):
        write_comparison(running.run(plan), output)
        return
    results = stages.run(plan)
    with results_to(output) as stream:
        if "scores" in results:
            print_results(results, stream)
        if "submission" in results:
            print_submission(results["submission"], stream, after_scores="scores" in results)
    push_after_run(plan)
