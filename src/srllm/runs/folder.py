"""A run folder: where its parts are, and keeping two runs out of one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock

from srllm.core.atomic import restore_folder, write_text
from srllm.core.errors import InputError
from srllm.core.records import read_record, write_record
from srllm.core.yaml_text import dump_yaml
from srllm.runs.recipe import Recipe


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def recipe(self) -> Path:
        return self.path / "recipe.yaml"

    @property
    def dataset(self) -> Path:
        return self.path / "dataset"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def predictions(self) -> Path:
        return self.path / "predictions"

    @property
    def submissions(self) -> Path:
        return self.path / "submissions"

    @property
    def results(self) -> Path:
        return self.path / "results.json"

    @property
    def scratch(self) -> Path:
        """Unfinished work, which is deleted when the command ends."""
        return self.path / ".scratch"

    def save_recipe(self, recipe: Recipe) -> None:
        write_text(self.recipe, dump_yaml(recipe.model_dump(mode="json", exclude_none=True)))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only run that writes here. A failing write in the block becomes an :class:`InputError`."""
        try:
            self._refuse_other_files()
            self.path.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self.path / ".lock", timeout=0):
                if not read_record(self._marker):
                    write_record(self._marker, {"kind": "run"})
                restore_folder(self.dataset)
                restore_folder(self.model)
                shutil.rmtree(self.scratch, ignore_errors=True)
                self.scratch.mkdir()
                try:
                    yield
                finally:
                    shutil.rmtree(self.scratch, ignore_errors=True)
        except filelock.Timeout:
            raise InputError("another run is writing here. Wait for it, or change `output_dir`.", self.path) from None
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror or error}.", error.filename or self.path) from error

    @property
    def _marker(self) -> Path:
        return self.path / "run.json"

    def _refuse_other_files(self) -> None:
        if self._marker.exists():
            return
        made = (
            self.recipe,
            self.dataset,
            self.checkpoints,
            self.model,
            self.predictions,
            self.submissions,
            self.results,
        )
        for part in (*made, self.scratch):
            if part.exists():
                problem = f"holds {part.name}, which srllm did not write and would replace. Change `output_dir`."
                raise InputError(problem, self.path)
