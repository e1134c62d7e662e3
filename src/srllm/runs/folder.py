"""A run folder: where its parts are, and keeping two runs out of one."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock

from srllm.core.atomic import restore_folder, write_text
from srllm.core.errors import InputError
from srllm.core.records import read_record, write_record
from srllm.core.yaml_text import dump_yaml
from srllm.runs.recipe import Recipe

#: The records that mark a folder as a run's or a study's.
RUN, STUDY = "run.json", "study.json"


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
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def scratch(self) -> Path:
        """Unfinished work, which is deleted when the command ends."""
        return self.path / ".scratch"

    def save_recipe(self, recipe: Recipe) -> None:
        write_text(self.recipe, dump_yaml(recipe.model_dump(mode="json", exclude_none=True)))

    def other_cells(self) -> list["RunFolder"]:
        """The runs beside this one, if it is a cell of a study. Those that the grid no longer names count too."""
        study = self.path.parent
        cells = sorted(marker.parent for marker in study.glob(f"*/{RUN}")) if (study / STUDY).is_file() else []
        return [RunFolder(cell) for cell in cells if cell.name != self.path.name]

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only run that writes here."""
        with locked(self.path, self.refuse_other_files):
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

    @property
    def _marker(self) -> Path:
        return self.path / RUN

    def refuse_other_files(self) -> None:
        if (self.path / STUDY).exists():
            raise InputError("holds a study, and this recipe has no `grid`. Change `output_dir`.", self.path)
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
            self.report,
        )
        for part in (*made, self.scratch):
            if part.exists():
                problem = f"holds {part.name}, which srllm did not write and would replace. Change `output_dir`."
                raise InputError(problem, self.path)


@contextmanager
def locked(folder: Path, check: Callable[[], None]) -> Iterator[None]:
    """Be the only writer of a folder that passes ``check``. A failing write becomes an :class:`InputError`."""
    try:
        check()
        folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / ".lock", timeout=0):
            yield
    except filelock.Timeout:
        raise InputError("another run is writing here. Wait for it, or change `output_dir`.", folder) from None
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}.", error.filename or folder) from error
