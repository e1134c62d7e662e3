"""A dataset folder: a Parquet file for each split, a card, and a manifest that says what the rows are."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from srllm.core.package import VERSION
from srllm.core.reading import chunks, digest, file_digest
from srllm.core.templates import render
from srllm.core.writing import FORMAT, MANIFEST, read_record_and_format, write_record, write_text
from srllm.data.format_1 import upgraded_row
from srllm.data.rows import DatasetRow as DatasetRow
from srllm.data.rows import Prediction as Prediction
from srllm.data.rows import Task as Task
from srllm.data.rows import from_stored, published, source_columns
from srllm.models.base import Message
from srllm.tasks.config import SPLITS, Split

PLAIN = "none"
_ROWS_AT_ONCE = 2000
#: All that a model is shown of a row, or is scored against.
_ASKED = ("task", "structure", "condition", "prompt", "completion", "references")


def plain_row(name: str, task: str, prompt: list[Message], answer: str) -> DatasetRow:
    """A row whose prompt carries no structure beside its input."""
    completion = [{"role": "assistant", "content": answer}]
    return DatasetRow(id=name, task=task, structure=PLAIN, condition=PLAIN, prompt=prompt, completion=completion)


@dataclass(frozen=True)
class Manifest:
    """What a builder says of its dataset."""

    #: By name, what it takes to prompt and score a task: ``instruction``, ``metric``, ``conditions`` and the
    #: builder's own keys. A model trained on the dataset keeps a copy.
    tasks: dict[str, dict[str, Any]]
    #: By task, what was left out or mended, for the card and the results.
    report: dict[str, Any] = field(default_factory=dict)
    #: A server may have failed for the moment, so the next run should build again, from the cache where it can.
    provisional: bool = False


class DatasetWriter:
    """Streams rows to disk, so that memory does not grow with the dataset."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.counts: Counter[tuple[Split, str, str]] = Counter()
        self._writers: dict[Split, Any] = {}
        self._assets: list[str] = []
        self._columns: list[str] = []
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._open.close()

    def keep_columns(self, names: Iterable[str]) -> None:
        """Before the first row is written, name every column that rows have from their sources, as it is stored."""
        self._columns = list(dict.fromkeys(names))

    def write(self, split: Split, rows: Iterable[DatasetRow]) -> None:
        names = list(self._features())
        for chunk in chunks(rows, _ROWS_AT_ONCE):
            self.counts.update((split, row["task"], row["structure"]) for row in chunk)
            stored = [{**source_columns(row), **row} for row in chunk]
            self._writer(split).write_batch({name: [row.get(name) for row in stored] for name in names})

    def asset(self, name: str) -> Path:
        """Where to write a further file that belongs with the dataset and with every model trained on it."""
        self._assets.append(name)
        return self.folder / name

    def close_splits(self) -> dict[Split, str]:
        """Returns each file's digest."""
        for writer in self._writers.values():
            writer.finalize()
        return {split: file_digest(_split_file(self.folder, split)) for split in SPLITS if split in self._writers}

    def finish(self, manifest: Manifest, *, builder: str, card: Path, seed: int, key: str) -> None:
        splits = self.close_splits()
        counts = [
            {"split": split, "task": task, "structure": structure, "rows": rows}
            for (split, task, structure), rows in self.counts.items()
        ]
        record = {"builder": builder, "version": VERSION, "seed": seed, "key": key, "splits": splits}
        values = record | {"counts": counts, "assets": self._assets, "columns": self._columns} | asdict(manifest)
        write_record(self.folder / MANIFEST, values)
        write_text(self.folder / "README.md", render(card, **values) + "\n")

    def _features(self) -> Any:
        from datasets import Features, List, Value

        text = Value("string")
        messages = List({"role": text, "content": text})
        columns: dict[str, Any] = dict.fromkeys(("id", "task", "structure", "condition"), text)
        columns |= {"prompt": messages, "completion": messages}
        if self._columns:
            columns |= {"origin": text, "references": List(text)} | dict.fromkeys(self._columns, text)
        return Features(columns)

    def _writer(self, split: Split) -> Any:
        if split not in self._writers:
            from datasets.arrow_writer import ParquetWriter

            features = self._features()
            path = _split_file(self.folder, split)
            path.parent.mkdir(exist_ok=True)
            self._writers[split] = self._open.enter_context(ParquetWriter(features=features, path=str(path)))
        return self._writers[split]


@dataclass(frozen=True)
class BuiltDataset:
    """A finished dataset folder. Its manifest is empty if there is none."""

    folder: Path
    manifest: dict[str, Any]
    format: int = FORMAT

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder, *read_record_and_format(folder / MANIFEST))

    def is_whole(self) -> bool:
        files = {_split_file(self.folder, split): known for split, known in self.manifest["splits"].items()}
        return all(file.is_file() and file_digest(file) == known for file, known in files.items())

    @property
    def test_key(self) -> str:
        """The same for two datasets on which a model would get the same predictions."""
        assets = [file_digest(self.folder / name) for name in self.manifest["assets"]]
        return digest(self.manifest["splits"].get("test"), self.manifest["tasks"], *assets)

    def training_digest(self, split: Split) -> str | None:
        """What a model's training key holds of a split. It outlasts a change that the model would not see."""
        return self.manifest.get("trained_as", {}).get(split) or self.manifest["splits"].get(split)

    def asks_the_same(self, other: "BuiltDataset", split: Split) -> bool:
        """Whether the split has the same prompts and answers in the same order, whatever its ids and other columns."""
        if self.manifest["splits"].get(split) == other.manifest["splits"].get(split):
            return True
        asked = (
            ([row.get(key) for key in _ASKED] for chunk in dataset.chunks(split) for row in chunk)
            for dataset in (self, other)
        )
        return all(ours == theirs for ours, theirs in itertools.zip_longest(*asked))

    def for_publishing(self, folder: Path) -> "BuiltDataset":
        """The dataset with each row :func:`published`, whose splits are written to ``folder`` if any row differs."""
        splits: list[Split] = list(self.manifest["splits"])
        stored = (row for split in splits for chunk in self.chunks(split) for row in chunk)
        if not self.manifest.get("columns") or all(published(row) == row for row in stored):
            return self

        def rows(split: Split) -> Iterator[DatasetRow]:
            return (published(row) for chunk in self.chunks(split) for row in chunk)

        used = {name for split in splits for row in rows(split) for name in source_columns(row)}
        columns = [name for name in self.manifest["columns"] if name in used]
        folder.mkdir(parents=True, exist_ok=True)
        with DatasetWriter(folder) as writer:
            writer.keep_columns(columns)
            for split in splits:
                writer.write(split, rows(split))
            digests = writer.close_splits()
        return BuiltDataset(folder, self.manifest | {"columns": columns, "splits": digests})

    def file(self, split: Split) -> Path | None:
        return _split_file(self.folder, split) if split in self.manifest["splits"] else None

    def count(self, split: Split) -> int:
        return sum(count["rows"] for count in self.manifest["counts"] if count["split"] == split)

    def chunks(self, split: Split) -> Iterator[list[DatasetRow]]:
        import pyarrow.parquet

        read, tasks = upgraded_row if self.format == 1 else from_stored, self.manifest["tasks"]
        if file := self.file(split):
            with pyarrow.parquet.ParquetFile(file) as table:
                for batch in table.iter_batches(_ROWS_AT_ONCE):
                    yield [read(row, tasks.get(row["task"], {})) for row in batch.to_pylist()]


def _split_file(folder: Path, split: Split) -> Path:
    return folder / "data" / f"{split}.parquet"
