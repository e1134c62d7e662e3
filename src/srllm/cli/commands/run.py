"""``srllm run``."""

from srllm.cli.output import Output, results_to
from srllm.cli.recipes import Overrides, RecipeName, print_results
from srllm.cli.submissions import print_submission


def run(recipe: RecipeName, overrides: Overrides = None, output: Output = None) -> None:
    """Build, train, score and predict. Stages whose inputs have not changed are reused."""
    from srllm.runs import stages
    from srllm.runs.recipe import load_recipe

    results = stages.run(load_recipe(recipe, overrides or []))
    with results_to(output) as stream:
        if "scores" in results:
            print_results(results, stream)
        if "submission" in results:
            print_submission(results["submission"], stream, after_scores="scores" in results)
