"""The commands that take a recipe: ``run``, ``build``, ``train`` and ``eval``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from srllm.api.hub import push_after_run
from srllm.api.printing import print_results, print_run, print_table, print_whole
from srllm.cli.compare import write_comparison
from srllm.cli.output import Output, results_to
from srllm.core.errors import InputError, RecipeError
from srllm.core.logging import inform
from srllm.runs.report import tables

if TYPE_CHECKING:
    from srllm.runs.dry_run import DryRun
    from srllm.runs.grid import Study
    from srllm.runs.recipe import Recipe
    from srllm.training.methods import Phase

_PARTIAL = (
    "The build needs a parser or a refiner, and a dry run asks no model. These rows lack the structures and silver\n"
    "pairs that it would add. For the true figures, run `srllm build` and then this command again."
)
_UNLIMITED = 1 << 30
RecipeName = Annotated[str, typer.Argument(metavar="RECIPE", help="A YAML file, or a shipped name such as quickstart.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Dotted recipe keys, such as train.max_steps=2.")
]


def write_dry_run(plan: "Recipe | Study", output: Path | None) -> None:
    """After printing, raises if the run would be refused."""
    from srllm.runs.dry_run import dry_run
    from srllm.runs.grid import Study

    cells = {cell.name: cell.recipe for cell in plan.cells} if isinstance(plan, Study) else {"the run": plan}
    found = dict(zip(cells, dry_run(list(cells.values())), strict=True))
    with results_to(output) as stream:
        if isinstance(plan, Study):
            _print_cells(found, stream)
        else:
            _print_run(found["the run"], stream)
        if any(one.is_partial for one in found.values()):
            print(f"\n{_PARTIAL}", file=stream)
    for name, one in found.items():
        if one.refusal:
            raise RecipeError(f"{name} would be refused: {one.refusal}")


def _print_run(run: "DryRun", stream: TextIO) -> None:
    print_table(["stage", "state"], list(run.stages.items()), stream, names=2)
    if not run.groups:
        return
    print("\nRows, and their lengths in tokens\n", file=stream)
    rows = [
        [one.split, one.task, one.structure, f"{one.rows:,}"]
        + (_numbers(one.median, one.longest, one.overlong, one.unspellable) if one.longest else [""] * 4)
        for one in run.groups
    ]
    header = ["split", "task", "structure", "rows", "median", "longest", "overlong", "unspellable"]
    print_table(header, rows, stream, names=3)
    notes = [
        f"{phase.name}: {_steps([phase])} steps of {phase.rows_a_step:,} rows."
        + _limit("A row", phase.limit.tokens, phase.limit.origin)
        for phase in run.phases
    ]
    if limit := _limit("A prompt with its answer", run.context or _UNLIMITED, "the model's context"):
        notes.append(f"eval:{limit}")
    if notes:
        print("", *notes, sep="\n", file=stream)


def _print_cells(cells: "dict[str, DryRun]", stream: TextIO) -> None:
    stages = [name for name in ("build", "train", "eval") if any(name in cell.stages for cell in cells.values())]
    rows = [
        [
            name,
            *(cell.stages.get(stage, "") for stage in stages),
            *_numbers(
                *(sum(one.rows for one in cell.groups if one.split == split) for split in ("train", "test")),
                max((one.longest for one in cell.groups if one.longest), default=None),
                sum(one.overlong for one in cell.groups),
                sum(one.unspellable for one in cell.groups),
            ),
            _steps(cell.phases) if cell.phases else "",
        ]
        for name, cell in cells.items()
    ]
    header = ["cell", *stages, "train rows", "test rows", "longest", "overlong", "unspellable", "steps"]
    print_table(header, rows, stream, names=1 + len(stages))


def _steps(phases: "Sequence[Phase]") -> str:
    return f"{'up to ' if any(phase.may_be_fewer for phase in phases) else ''}{sum(one.steps for one in phases):,}"


def _limit(subject: str, tokens: int, origin: str) -> str:
    return f" {subject} may have {tokens:,} tokens ({origin})." if tokens < _UNLIMITED else ""


def _numbers(*values: int | None) -> list[str]:
    return ["" if value is None else f"{value:,}" for value in values]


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
        typer.Option("--dry-run", help="Show the stages, rows, lengths and steps. Run no model, and save nothing."),
    ] = False,
    output: Output = None,
) -> None:
    """Build, train, score, predict and push. Stages whose inputs have not changed are reused.

    A recipe with a grid runs each cell, and ends by comparing them.
    """
    from srllm.runs import pipeline, study
    from srllm.runs.grid import Study, load_plan

    plan = load_plan(recipe, overrides or [])
    if dry_run:
        write_dry_run(plan, output)
        return
    if isinstance(plan, Study):
        write_comparison(study.run(plan), output)
        return
    results = pipeline.run(plan)
    with results_to(output) as stream:
        print_run(results, stream)
    push_after_run(plan)


def build(recipe: RecipeName, overrides: Overrides = None, output: Output = None) -> None:
    """Build a recipe's dataset, with its card."""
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
    """Fine-tune a recipe's model, resuming from its last checkpoint."""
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
    """Score a recipe's models on its test rows, under each condition."""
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
