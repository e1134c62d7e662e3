"""Running a study cell by cell. Each cell is an ordinary run, so a study that is cut off resumes as a run does."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from srllm.core.errors import InputError, RecipeError
from srllm.core.logging import under_heading, warn
from srllm.core.writing import write_record
from srllm.data.dataset import BuiltDataset
from srllm.runs import pipeline
from srllm.runs.compare import compare
from srllm.runs.folder import RUN, STUDY, RunFolder, locked
from srllm.runs.grid import Cell, Study
from srllm.runs.observations import row_identities
from srllm.runs.recipe import Recipe
from srllm.runs.report.page import REPORT
from srllm.runs.report.pages import write_comparison_report
from srllm.runs.servers import probe_servers
from srllm.scoring.unanswered import WithheldError

Outcome = TypeVar("Outcome")
COMPARISON = "comparison.json"


def build(study: Study) -> list[BuiltDataset]:
    with _claimed(study):
        _list_cells(study)
        return [dataset for _, dataset in _each(study.cells, pipeline.build)]


def train(study: Study) -> list[tuple[Recipe, dict[str, Any]]]:
    """Train the cells that train, one after another."""
    cells = [cell for cell in study.cells if cell.recipe.trains]
    if not cells:
        raise RecipeError("no cell has a `train` section. Add one; `train: {}` takes the defaults.")
    pipeline.check_settings([cell.recipe for cell in cells])
    with _claimed(study):
        _list_cells(study)
        return _each(cells, pipeline.train)


def score(study: Study) -> dict[str, Any]:
    return _compared(study, pipeline.score, keeps_scores=True)


def run(study: Study) -> dict[str, Any]:
    return _compared(study, pipeline.run, keeps_scores=False)


def _compared(study: Study, stage: Callable[[Recipe], Any], *, keeps_scores: bool) -> dict[str, Any]:
    """Returns the comparison, which is also saved."""

    def as_far_as_answered(recipe: Recipe) -> None:
        with suppress(WithheldError):  # the comparison names them all, once the other cells have run
            stage(recipe)

    pipeline.check_settings([cell.recipe for cell in study.cells])
    probe_servers([cell.recipe for cell in study.cells])
    with _claimed(study):
        if not (study.folder / STUDY).exists():  # else a grid that is refused would hide the earlier one's cells
            _list_cells(study)
        with under_heading(f"Building and checking the rows of {len(study.cells)} cell(s)"):
            _require_comparable(study, keeps_scores)
        _list_cells(study)
        _each(study.cells, as_far_as_answered)
        comparison = compare([study.folder])
        write_record(study.folder / COMPARISON, comparison)
        write_comparison_report(comparison, study.folder / REPORT)
        if "withheld" in comparison:
            raise WithheldError(comparison["withheld"], study.folder / REPORT)
        return comparison


def _require_comparable(study: Study, keeps_scores: bool) -> None:
    """Build every dataset first, so that what would spoil the comparison is found before any training or scoring."""
    first: dict[str, tuple[str, str, str]] = {}
    for cell in study.cells:

        def check(dataset: BuiltDataset, modes: Mapping[str, str], name: str = cell.name) -> None:
            if keeps_scores:
                _require_same_rows(dataset, RunFolder(study.folder / name))
            for task, rows in row_identities(dataset).items():
                other, other_rows, mode = first.setdefault(task, (name, rows, modes[task]))
                if rows != other_rows:
                    raise RecipeError(f"grid: {other} and {name} have different test rows of {task}. Vary another key.")
                if mode != modes[task]:
                    raise RecipeError(
                        f"grid: {other} would score {task} by {mode}, and {name} by {modes[task]}, which cannot be "
                        "compared. Set `eval.mode: generate` for all cells."
                    )

        pipeline.prepare(cell.recipe, check)


def _require_same_rows(dataset: BuiltDataset, folder: RunFolder) -> None:
    earlier = BuiltDataset.open(folder.dataset)
    is_scored = folder.results.exists() and earlier.manifest and not earlier.manifest["provisional"]
    if is_scored and earlier.test_key != dataset.test_key:
        problem = "has scores on other test rows than this recipe gives."
        raise InputError(f"{problem} To keep them, change `output_dir`; to replace them, use `srllm run`.", folder.path)


def _list_cells(study: Study) -> None:
    cells = [{"name": cell.name, "labels": cell.labels} for cell in study.cells]
    write_record(study.folder / STUDY, {"kind": "study", "cells": cells})


def _each(cells: list[Cell], stage: Callable[[Recipe], Outcome]) -> list[tuple[Recipe, Outcome]]:
    outcomes = []
    for number, cell in enumerate(cells, 1):
        with under_heading(f"Cell {number} of {len(cells)}: {cell.name}"):
            outcomes.append((cell.recipe, stage(cell.recipe)))
    return outcomes


@contextmanager
def _claimed(study: Study) -> Iterator[None]:
    def refuse_run_folder() -> None:
        if (study.folder / RUN).exists():
            raise InputError("holds a single run, and this recipe has a `grid`. Change `output_dir`.", study.folder)

    with locked(study.folder, refuse_run_folder):
        if any(cell.recipe.early_stopping for cell in study.cells):
            warn("with early stopping a control has the same limit and rule, but may stop at another step.")
        yield
