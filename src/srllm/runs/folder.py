"""A run folder: where its parts are, the index of its predictions, and keeping two runs out of one."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import filelock

from srllm.core.config import dump_yaml
from srllm.core.errors import InputError
from srllm.core.reading import digest
from srllm.core.tables import read_jsonl
from srllm.core.writing import read_record, restore_folder, write_record, write_text
from srllm.runs.recipe import Recipe
from srllm.scoring.loop import EvalName

#: The records that mark a folder as a run's or a study's.
RUN, STUDY = "run.json", "study.json"
_INDEX = "index.json"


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
    def supervised(self) -> Path:
        """The model as supervised tuning left it, in a run that went on with GRPO."""
        return self.path / "supervised"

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
        recipe.data.save_inputs(self.path)
        write_text(self.recipe, dump_yaml(recipe.model_dump(mode="json", exclude_none=True)))

    @property
    def is_cell(self) -> bool:
        return (self.path.parent / STUDY).is_file()

    def other_cells(self) -> list["RunFolder"]:
        """The runs beside this one, if it is a cell of a study. Those that the grid no longer names count too."""
        cells = sorted(marker.parent for marker in self.path.parent.glob(f"*/{RUN}")) if self.is_cell else []
        return [RunFolder(cell) for cell in cells if cell.name != self.path.name]

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only run that writes here."""
        with locked(self.path, self.refuse_other_files):
            if not read_record(self._marker):
                write_record(self._marker, {"kind": "run"})
            restore_folder(self.dataset)
            restore_folder(self.model)
            restore_folder(self.supervised)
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
            self.supervised,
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


class PredictionIndex:
    """Says what each predictions file was made from, so that only those whose inputs changed are made again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        stored = read_record(folder / _INDEX).get("trials", [])
        self.entries = {EvalName(**trial["trial"]): trial["inputs"] for trial in stored}
        #: The rows and bytes that each file was written with. The first release did not record them.
        self._sizes = {EvalName(**trial["trial"]): trial.get("size") for trial in stored}
        lost = [name for name in self.entries if not self._has_all_rows(name)]
        self.entries = {name: entry for name, entry in self.entries.items() if name not in lost}
        #: The files that are there and have lost rows.
        self.cut_short = [file for file in map(self.file, lost) if file.is_file()]
        #: What a comparison needs to know of each trial.
        self.about: dict[EvalName, dict[str, Any]] = {
            EvalName(**trial["trial"]): trial["about"] for trial in stored if trial.get("about")
        }
        #: Equal for trials that give equal predictions, whatever else their runs hold.
        self.keys: dict[EvalName, str | None] = {EvalName(**trial["trial"]): trial.get("key") for trial in stored}

    def file(self, name: EvalName) -> Path:
        model = re.sub(r"[^\w.-]+", "_", name.model).strip("._")
        if model != name.model:  # keep names apart that differ only in what was replaced
            model = f"{model[-60:]}-{digest(name.model)[:6]}"
        return self._folder / f"{model}.{name.task}.{name.condition}.{name.mode}.jsonl"

    def file_with(self, key: str) -> Path | None:
        return next((self.file(name) for name in self.entries if self.keys[name] == key and self._is_whole(name)), None)

    def draft(self, name: EvalName, entry: Mapping[str, str]) -> Path:
        self._folder.mkdir(exist_ok=True)
        return self._folder / f".{digest(asdict(name), entry)}.partial"

    def is_done(self, name: EvalName, entry: Mapping[str, str]) -> bool:
        return self.entries.get(name) == entry and self._is_whole(name)

    def finish(self, name: EvalName, entry: Mapping[str, str], key: str) -> None:
        self.entries.pop(name, None)
        self.about.pop(name, None)
        self._save()
        self.draft(name, entry).replace(self.file(name))
        self.entries[name], self.keys[name], self._sizes[name] = entry, key, _size_of(self.file(name))
        self._save()

    def describe(self, name: EvalName, about: dict[str, Any]) -> None:
        """The trial also moves behind its task's other modes, so that the last mode is the one last asked for."""
        self.about[name], names = about, list(self.entries)
        if any(later.task == name.task and later.mode != name.mode for later in names[names.index(name) :]):
            self.entries[name] = self.entries.pop(name)
        self._save()

    def outdated_by(self, current: set[EvalName]) -> set[EvalName]:
        """Trials on other test rows, and trials of an earlier model that had the name of a current one."""
        test_rows = {self.entries[name]["test_rows"] for name in current}
        models = {name.model: self.entries[name]["model"] for name in current}
        return {
            name
            for name, entry in self.entries.items()
            if entry["test_rows"] not in test_rows or entry["model"] != models.get(name.model, entry["model"])
        }

    def remove(self, names: set[EvalName]) -> None:
        for name in names:
            del self.entries[name]
            self.file(name).unlink()
        for draft in self._folder.glob(".*.partial"):
            draft.unlink()
        self._save()

    def _has_all_rows(self, name: EvalName) -> bool:
        """A file that was cut short, as by a copy that broke off, is as good as missing."""
        file, size = self.file(name), self._sizes[name]
        if not file.is_file():
            return False
        return not size or file.stat().st_size == size["bytes"] or _size_of(file)["rows"] >= size["rows"]

    def _is_whole(self, name: EvalName) -> bool:
        """A request that failed is worth asking again."""
        return all(row.get("fault") != "failed" for _, row in read_jsonl(self.file(name)))

    def _save(self) -> None:
        trials = [
            {"file": self.file(name).name, "trial": asdict(name), "inputs": entry}
            | {"key": self.keys[name], "about": self.about.get(name), "size": self._sizes[name]}
            for name, entry in self.entries.items()
        ]
        write_record(self._folder / _INDEX, {"trials": trials})


def _size_of(predictions: Path) -> dict[str, int]:
    with predictions.open("rb") as stream:
        return {"rows": sum(line.rstrip().endswith(b"}") for line in stream), "bytes": stream.tell()}
