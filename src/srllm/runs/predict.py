"""Asking a finished run's model about new rows."""

from collections.abc import Sequence
from pathlib import Path

from srllm.core.errors import InputError, worded
from srllm.core.tables import Row
from srllm.data.dataset import BuiltDataset
from srllm.jobs.base import Answer, Asking
from srllm.runs import pipeline
from srllm.runs.folder import RUN, STUDY, RunFolder
from srllm.runs.recipe import load_recipe
from srllm.runs.systems import TUNED, UNTUNED


class Predicting:
    """A run that is ready to be asked. Nothing is written to its folder, and its source tables are not read."""

    def __init__(self, path: Path) -> None:
        self._folder = folder = RunFolder(path)
        if (path / STUDY).is_file():
            cells = ", ".join(sorted(marker.parent.name for marker in path.glob(f"*/{RUN}"))[:3])
            raise InputError(f"holds a study. Name the folder of one of its cells, such as {cells}.", path)
        self._dataset = BuiltDataset.open(folder.dataset)
        if not (folder.recipe.is_file() and self._dataset.manifest):
            raise InputError("is not a run's folder. Name the `output_dir` of a recipe that has run.", path)
        self._recipe = recipe = load_recipe(folder.recipe)
        if recipe.trains and not folder.model.is_dir():
            finish = worded(shell="`srllm run`", python="`srllm.run`")
            raise InputError(f"has no trained model yet. Finish the run with {finish}.", path)
        if recipe.job.new_rows is None:
            raise InputError(f"is a run of {recipe.data.builder}, which labels no rows. {self._other_route}", path)
        self._new_rows = recipe.job.new_rows

    @property
    def _other_route(self) -> str:
        parses, model = self._recipe.job.parses, self._folder.model
        if kind := next((parses[task] for task in self._dataset.manifest["tasks"] if task in parses), None):
            return f"Use `srllm parse FILE --structure {kind} --model {model}`."
        return f"Give `--model {model}` to the command that does its job, such as `srllm generate` or `srllm simplify`."

    @property
    def columns(self) -> list[str]:
        """The names that a table's header may be expected to have."""
        return self._new_rows.columns(self._recipe.data)

    def answers(self, rows: Sequence[Row | str], source: str, task: str | None, condition: str | None) -> list[Answer]:
        """One for each row. ``source`` names the rows in messages."""
        recipe, name = self._recipe, TUNED if self._recipe.trains else UNTUNED
        scored = recipe.model_copy(update={"eval": recipe.eval.model_copy(update={"baseline": False})})
        spec = pipeline.own_models(scored, self._folder)[name]
        assert spec is not None
        asking = Asking(
            name, spec, self._dataset, recipe.data, recipe.eval, recipe.seed, recipe.trains, source, task, condition
        )
        return self._new_rows.answer(asking, rows) if rows else []
