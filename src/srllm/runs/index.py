"""The index of a run's predictions."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from srllm.core.digest import digest
from srllm.core.records import read_record, write_record
from srllm.core.tables import read_jsonl
from srllm.scoring.summary import TrialName

_INDEX = "index.json"


class PredictionIndex:
    """Says what each predictions file was made from, so that only those whose inputs changed are made again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        stored = read_record(folder / _INDEX).get("trials", [])
        self.entries = {TrialName(**trial["trial"]): trial["inputs"] for trial in stored}
        self.entries = {name: entry for name, entry in self.entries.items() if self.file(name).is_file()}
        #: What a comparison needs to know of each trial.
        self.about: dict[TrialName, dict[str, Any]] = {
            TrialName(**trial["trial"]): trial["about"] for trial in stored if trial.get("about")
        }
        #: Equal for trials that give equal predictions, whatever else their runs hold.
        self.keys: dict[TrialName, str | None] = {TrialName(**trial["trial"]): trial.get("key") for trial in stored}

    def file(self, name: TrialName) -> Path:
        model = re.sub(r"[^\w.-]+", "_", name.model).strip("._")
        if model != name.model:  # keep names apart that differ only in what was replaced
            model = f"{model[-60:]}-{digest(name.model)[:6]}"
        return self._folder / f"{model}.{name.task}.{name.condition}.{name.mode}.jsonl"

    def file_with(self, key: str) -> Path | None:
        return next((self.file(name) for name in self.entries if self.keys[name] == key and self._is_whole(name)), None)

    def draft(self, name: TrialName, entry: Mapping[str, str]) -> Path:
        self._folder.mkdir(exist_ok=True)
        return self._folder / f".{digest(asdict(name), entry)}.partial"

    def is_done(self, name: TrialName, entry: Mapping[str, str]) -> bool:
        return self.entries.get(name) == entry and self._is_whole(name)

    def finish(self, name: TrialName, entry: Mapping[str, str], key: str) -> None:
        self.entries.pop(name, None)
        self.about.pop(name, None)
        self._save()
        self.draft(name, entry).replace(self.file(name))
        self.entries[name], self.keys[name] = entry, key
        self._save()

    def describe(self, name: TrialName, about: dict[str, Any]) -> None:
        """The trial also moves behind its task's other modes, so that the last mode is the one last asked for."""
        self.about[name], names = about, list(self.entries)
        if any(later.task == name.task and later.mode != name.mode for later in names[names.index(name) :]):
            self.entries[name] = self.entries.pop(name)
        self._save()

    def outdated_by(self, current: set[TrialName]) -> set[TrialName]:
        """Trials on other test rows, and trials of an earlier model that had the name of a current one."""
        test_rows = {self.entries[name]["test_rows"] for name in current}
        models = {name.model: self.entries[name]["model"] for name in current}
        return {
            name
            for name, entry in self.entries.items()
            if entry["test_rows"] not in test_rows or entry["model"] != models.get(name.model, entry["model"])
        }

    def remove(self, names: set[TrialName]) -> None:
        for name in names:
            del self.entries[name]
            self.file(name).unlink()
        for draft in self._folder.glob(".*.partial"):
            draft.unlink()
        self._save()

    def _is_whole(self, name: TrialName) -> bool:
        """A request that failed is worth asking again."""
        return all(row.get("fault") != "failed" for _, row in read_jsonl(self.file(name)))

    def _save(self) -> None:
        trials = [
            {"file": self.file(name).name, "trial": asdict(name), "inputs": entry}
            | {"key": self.keys[name], "about": self.about.get(name)}
            for name, entry in self.entries.items()
        ]
        write_record(self._folder / _INDEX, {"trials": trials})
