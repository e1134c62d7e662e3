"""The commands that take a recipe: ``run``, ``build``, ``train`` and ``eval``."""

from collections.abc import Mapping
from typing import Annotated, Any, TextIO

import typer

from srllm.api.hub import push_after_run
from srllm.api.printing import print_results, print_run, print_whole
from srllm.cli.compare import write_comparison
from srllm.cli.output import Output, results_to
from srllm.core.errors import InputError
from srllm.core.logging import inform
from srllm.runs.report import tables

RecipeName = Annotated[
    str, typer.Argument(metavar="RECIPE", help="A YAML file, or the name of a shipped recipe such as demo.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Values to use instead of the recipe's, such as train.max_steps=2."),
]


def print_counts(manifest: Mapping[str, Any], stream: TextIO) -> None:
    print_whole(tables.rows_table(manifest), stream)


def print_training(summary: Mapping[str, Any], model: object, stream: TextIO) -> None:
    print(*tables.training_sentences(summary), sep="\n", file=stream)
    print(f"The model is in {model}.", file=stream)


def run(
    recipe: RecipeName,
    overrides: Overrides = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Show the stages, rows, steps, memory, disk and paid requests. Run no model."),
    ] = False,
    launcher: Annotated[
        str | None,
        typer.Option(metavar="CONFIG", help="With --dry-run, estimate for an accelerate config, such as ddp or fsdp."),
    ] = None,
    output: Output = None,
) -> None:
    """Carry out a recipe: build its dataset, train its model, score it and write a report.

    Everything goes to the recipe's `output_dir`. Run the command again to resume; a finished stage is not repeated.
    A recipe with a `grid` is a study, which runs every combination of its settings and then compares them.
    """
    from srllm.runs import pipeline, study
    from srllm.runs.grid import Study, load_plan

    if launcher and not dry_run:
        raise InputError(
            "--launcher is for --dry-run. To run so, start with `accelerate launch --config_file FILE -m srllm`."
        )
    plan = load_plan(recipe, overrides or [])
    if dry_run:
        from srllm.cli.dry_run import write_dry_run

        write_dry_run(plan, launcher, output)
        return
    if isinstance(plan, Study):
        write_comparison(study.run(plan), output)
        return
    results = pipeline.run(plan)
    with results_to(output) as stream:
        print_run(results, stream)
    push_after_run(plan)


def build(recipe: RecipeName, overrides: Overrides = None, output: Output = None) -> None:
    """Only build a recipe's dataset, with its card."""
    from srllm.runs import pipeline, study
    from srllm.runs.grid import Study, load_plan

    plan = load_plan(recipe, overrides or [])
    datasets = study.build(plan) if isinstance(plan, Study) else [pipeline.build(plan)]
    with results_to(output) as stream:
        for number, dataset in enumerate(datasets):
            stream.write("\n" if number else "")
            print_counts(dataset.manifest, stream)
            print(f"\nThe dataset is in {dataset.folder}.", file=stream)


def train(recipe: RecipeName, overrides: Overrides = None, output: Output = None) -> None:
    """Only fine-tune a recipe's model, resuming from its last checkpoint."""
    from srllm.runs import pipeline, study
    from srllm.runs.grid import Study, load_plan

    plan = load_plan(recipe, overrides or [])
    trained = study.train(plan) if isinstance(plan, Study) else [(plan, pipeline.train(plan))]
    with results_to(output) as stream:
        for settings, summary in trained:
            print_training(summary, pipeline.run_folder(settings).model, stream)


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
    """Only score a recipe's models on its test rows."""
    from srllm.runs import pipeline, study
    from srllm.runs.grid import Study, load_plan
    from srllm.runs.hub.push import CardUpdate

    plan = load_plan(recipe, overrides or [])
    card = CardUpdate.prepare(model) if update_card else None
    if not isinstance(plan, Study):
        results = pipeline.score(plan, model)
        with results_to(output) as stream:
            print_results(results, stream)
        if card:
            inform(f"The scores are on the card of {card.scored.repo}@{card.write(pipeline.run_folder(plan))}.")
    elif model:
        raise InputError("--model adds a checkpoint to one run. Name a cell's recipe.yaml in place of the study's.")
    else:
        write_comparison(study.score(plan), output)
