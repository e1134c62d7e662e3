"""What ``srllm run --dry-run`` prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from srllm.api.printing import print_table
from srllm.cli.output import results_to
from srllm.core.errors import RecipeError
from srllm.core.logging import warn
from srllm.models.memory import Hardware
from srllm.runs.dry_run import DryRun, dry_run
from srllm.runs.grid import Study
from srllm.runs.needs import disk_of, gigabytes, largest, shortfalls
from srllm.runs.recipe import Recipe
from srllm.runs.requests import RequestCount
from srllm.training.methods import Phase

_PARTIAL = (
    "The build needs a parser or a refiner, and a dry run asks no model. These rows lack the structures and silver\n"
    "pairs that it would add. For the true figures, run `srllm build` and then this command again."
)
_UNLIMITED = 1 << 30


def write_dry_run(plan: Recipe | Study, launcher: str | None, output: Path | None) -> None:
    """After printing, raises if the run would be refused."""
    hardware = Hardware.of_launcher(launcher) if launcher else Hardware.here()
    cells = {cell.name: cell.recipe for cell in plan.cells} if isinstance(plan, Study) else {"the run": plan}
    runs, requests = dry_run(list(cells.values()), hardware)
    found = dict(zip(cells, runs, strict=True))
    with results_to(output) as stream:
        if isinstance(plan, Study):
            _print_cells(found, stream)
        else:
            _print_run(found["the run"], stream)
        _print_needs(runs, hardware, stream)
        _print_requests(requests, stream)
        if any(one.is_partial for one in found.values()):
            print(f"\n{_PARTIAL}", file=stream)
    for message in shortfalls([run.needs for run in runs], hardware, next(iter(cells.values())).output_dir):
        warn(message)
    for name, one in found.items():
        if one.refusal:
            raise RecipeError(f"{name} would be refused: {one.refusal}")


def _print_run(run: DryRun, stream: TextIO) -> None:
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
        + _limit("An answer", phase.limit.answer_tokens or _UNLIMITED, "grpo.max_completion_length")
        + " Overlong rows are left out." * phase.limit.skip_overlong
        for phase in run.phases
    ]
    if limit := _limit("A prompt with its answer", run.context or _UNLIMITED, "the model's context"):
        notes.append(f"eval:{limit}")
    if notes:
        print("", *notes, sep="\n", file=stream)


def _print_cells(cells: dict[str, DryRun], stream: TextIO) -> None:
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


def _print_needs(runs: Sequence[DryRun], hardware: Hardware, stream: TextIO) -> None:
    needs = [run.needs for run in runs]
    if not any(needs):
        return
    several = ", in the cell that takes most" * (len(runs) > 1)
    print(f"\nEstimated memory on {hardware}{several}\n", file=stream)
    rows = []
    for need in largest(needs):
        batches = sorted({phase.rows_a_step for run in runs for phase in run.phases if phase.name == need.stage})
        sizes = [f"{need.rows:,}", f"{need.tokens:,}" if need.tokens else "", gigabytes(need.memory)]
        rows.append([need.stage, " or ".join(_numbers(*batches)), *sizes])
    device = "GPU" if hardware.gpus else "process"
    print_table(["stage", "rows a step", f"rows a {device}", "tokens a row", f"memory a {device}"], rows, stream)
    most, kept = disk_of(needs)
    if most:
        print(f"\nTraining takes up to {gigabytes(most)} of disk, of which {gigabytes(kept)} stays.", file=stream)


def _print_requests(requests: RequestCount, stream: TextIO) -> None:
    rows = [
        [use, spec.name, spec.server, "not known yet" if count is None else f"{count:,}"]
        for use, spec, count in requests.totals()
    ]
    if rows:
        print("\nEstimated requests to servers, without retries\n", file=stream)
        print_table(["for", "model", "server", "requests"], rows, stream, names=3)


def _steps(phases: Sequence[Phase]) -> str:
    return f"{'up to ' if any(phase.may_be_fewer for phase in phases) else ''}{sum(one.steps for one in phases):,}"


def _limit(subject: str, tokens: int, origin: str) -> str:
    return f" {subject} may have {tokens:,} tokens ({origin})." if tokens < _UNLIMITED else ""


def _numbers(*values: int | None) -> list[str]:
    return ["" if value is None else f"{value:,}" for value in values]
