"""``srllm build``."""

from srllm.cli.output import Output, results_to
from srllm.cli.recipes import Overrides, RecipeName, print_counts


def build(recipe: RecipeName, overrides: Overrides = None, output: Output = None) -> None:
    """Build a recipe's dataset, with its card."""
    from srllm.runs import stages
    from srllm.runs.studies import running
    from srllm.runs.studies.grid import Study, load_plan

    plan = load_plan(recipe, overrides or [])
    datasets = running.build(plan) if isinstance(plan, Study) else [stages.build(plan)]
    with results_to(output) as stream:
        for number, dataset in enumerate(datasets):
            stream.write("\n" if number else "")
            print_counts(dataset.manifest, stream)
            print(f"\nThe dataset is in {dataset.folder}.", file=stream)
