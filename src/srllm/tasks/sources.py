"""The raw rows of a task's splits, from files or from a Hub dataset."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from srllm.core.config import expand
from srllm.core.digest import digest, file_digest
from srllm.core.errors import InputError, unknown
from srllm.core.tables import Row, column_key, keyed_row, read_table
from srllm.tasks.config import SPLITS, HubDataset, Split, TaskConfig
from srllm.tasks.labels import Labels
from srllm.tasks.layouts.registry import LAYOUTS, is_table


class Source(Protocol):
    @property
    def name(self) -> str: ...

    def fingerprint(self) -> str: ...

    def rows(self, expected: Collection[str]) -> Iterator[Row]: ...


@dataclass(frozen=True)
class FileSource:
    name: str
    task: TaskConfig

    def fingerprint(self) -> str:
        partner = LAYOUTS[self.task.layout].partner(Path(self.name), self.task)
        return file_digest(self.name) + (file_digest(partner) if partner and partner.is_file() else "")

    def rows(self, expected: Collection[str]) -> Iterator[Row]:
        path, read = Path(self.name), LAYOUTS[self.task.layout].read
        return read(path, self.task) if read and not is_table(path, self.task) else read_table(self.name, expected)


@dataclass(frozen=True)
class HubSource:
    name: str
    dataset: Any
    task: TaskConfig

    def fingerprint(self) -> str:
        return digest(self.dataset._fingerprint)

    def rows(self, expected: Collection[str]) -> Iterator[Row]:
        features = self.dataset.features.items()
        classes = {name: kind.names for name, kind in features if hasattr(kind, "names")}
        tags = {name: kind.feature.names for name, kind in features if hasattr(getattr(kind, "feature", None), "names")}
        renamed = {column_key(old): new for old, new in self.task.columns.items()}
        for column, names in classes.items():
            if column_key(renamed.get(column_key(column), column)) == column_key(self.task.label):
                classes[column] = Labels(self.task.labels).of_classes(names, self.name)
        for position, row in enumerate(self.dataset, 1):
            for column, names in classes.items():
                if row[column] is not None:
                    row[column] = names[row[column]] if row[column] >= 0 else None
            for column, names in tags.items():
                row[column] = [names[tag] if tag is not None and tag >= 0 else None for tag in row[column] or []]
            yield keyed_row(row, self.name, position)


def open_sources(task: TaskConfig) -> dict[Split, list[Source]]:
    """The sources of each split that the task has, training first."""
    if task.dataset:
        return _hub_sources(task.dataset, task)
    files = task.files or {}
    found = {split: find_files(files[split]) for split in SPLITS if split in files}
    return {split: [FileSource(str(file), task) for file in paths] for split, paths in found.items()}


def find_files(patterns: list[str]) -> list[Path]:
    for pattern in patterns:
        if not expand(pattern):
            problem = "is a folder. Name its files, with * if need be." if Path(pattern).is_dir() else "no such file."
            raise InputError(f"{problem} Paths start from the working folder, or from the recipe's.", pattern)
    return list(dict.fromkeys(file for pattern in patterns for file in expand(pattern)))


def _hub_sources(hub: HubDataset, task: TaskConfig) -> dict[Split, list[Source]]:
    import datasets

    try:
        loaded = datasets.load_dataset(hub.path, hub.name, revision=hub.revision)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        advice = "Check its name and the connection, or give the task `files`."
        raise InputError(
            f"cannot load the dataset {hub.path}: {str(error).strip().splitlines()[0]} {advice}"
        ) from error
    splits = hub.splits or {split: split for split in SPLITS if split in loaded} or {"train": "train"}
    for name in splits.values():
        if name not in loaded:
            raise InputError(f"{unknown('split', name, loaded)} Name them under `dataset.splits`.", hub.path)
    return {
        split: [HubSource(f"{hub.path}[{splits[split]}]", loaded[splits[split]], task)]
        for split in SPLITS
        if split in splits
    }
