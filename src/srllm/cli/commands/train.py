"""``srllm train``."""

from srllm.cli.output import Output, results_to
from srllm.cli.recipes import Overrides, RecipeName, print_training


def train(recipe: RecipeName, overrides: Overrides = None, output: Output = None) -> None:
    """Fine-tune a recipe's model, resuming from its last checkpoint."""
    from srllm.runs import stages
    from srllm.runs.studies import running
    from srllm.runs.studies.grid import Study, load_plan

    plan = load_plan(recipe, overrides or [])
    trained = running.train(plan) if isinstance(plan, Study) else [(plan, stages.train(plan))]
    with results_to(output) as stream:
        for settings, summary in trained:
            print_training(summary, stages.run_folder(settings).model, stream)
