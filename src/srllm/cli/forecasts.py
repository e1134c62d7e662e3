"""What ``srllm run --dry-run`` prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from srllm.cli.output import print_table, results_to
from srllm.core.errors import RecipeError

if TYPE_CHECKING:
    from srllm.runs.forecast import Forecast
    from srllm.runs.recipe import Recipe
    from srllm.runs.studies.grid import Study
    from srllm.training.survey import Phase

_PARTIAL = (
    "The build needs a parser or a refiner, and a dry run asks no model. These rows lack the structures and silver\n"
    "pairs that it would add. For the true figures, run `srllm build` and then this command again."
)
_UNLIMITED = 1 << 30


def write_forecast(plan: "Recipe | Study", output: Path | None) -> None:
    """After printing, raises if the run would be refused."""
    from srllm.runs.forecast import forecast
    from srllm.runs.studies.grid import Study

    cells = {cell.name: cell.recipe for cell in plan.cells} if isinstance(plan, Study) else {"the run": plan}
    found = dict(zip(cells, forecast(list(cells.values())), strict=True))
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


def _print_run(run: "Forecast", stream: TextIO) -> None:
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


def _print_cells(cells: "dict[str, Forecast]", stream: TextIO) -> None:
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
