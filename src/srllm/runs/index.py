"""The index of a run's predictions."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from srllm.core.digest import digest
from srllm.core.records import read_record, write_record
from srllm.core.tables import read_jsonl
from srllm.scoring.summary import TrialName

_INDEX = "index.json"


class PredictionIndex:
    """Says what each predictions file was made from, so that only those whose inputs changed are made again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)
        stored = read_record(folder / _INDEX).get("trials", [])
        self.entries = {TrialName(**trial["trial"]): trial["inputs"] for trial in stored}
        self.entries = {name: entry for name, entry in self.entries.items() if self.file(name).is_file()}

    def file(self, name: TrialName) -> Path:
        model = re.sub(r"[^\w.-]+", "_", name.model).strip("._")
        if model != name.model:  # keep names apart that differ only in what was replaced
            model = f"{model[-60:]}-{digest(name.model)[:6]}"
        return self._folder / f"{model}.{name.task}.{name.condition}.{name.mode}.jsonl"

    def draft(self, name: TrialName, entry: Mapping[str, str]) -> Path:
        return self._folder / f".{digest(asdict(name), entry)}.partial"

    def is_done(self, name: TrialName, entry: Mapping[str, str]) -> bool:
        """A request that failed is worth asking again."""
        if self.entries.get(name) != entry:
            return False
        return all(row.get("fault") != "failed" for _, row in read_jsonl(self.file(name)))

    def finish(self, name: TrialName, entry: Mapping[str, str]) -> None:
        self.entries.pop(name, None)
        self._save()
        self.draft(name, entry).replace(self.file(name))
        self.entries[name] = entry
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

    def _save(self) -> None:
        trials = [
            {"file": self.file(name).name, "trial": asdict(name), "inputs": entry}
            for name, entry in self.entries.items()
        ]
        write_record(self._folder / _INDEX, {"trials": trials})
