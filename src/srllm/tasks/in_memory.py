"""Rows that a Python caller gives as a ``Dataset``, and the copy of them that lets a saved recipe run again."""

import hashlib
import json
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError
from srllm.core.writing import replace_folder

#: Where the copy is, from the saved recipe's folder. Runs on the same rows thus have the same settings.
_PLACE = re.compile(r"\./inputs/[0-9a-f]{32}")
_ROWS_AT_ONCE = 2000


def as_splits(value: Any) -> dict[str, Any] | None:
    """The splits of a mapping of ``Dataset``s, or one ``Dataset`` as ``train``. ``None`` for any other value."""
    datasets = sys.modules.get("datasets")  # whoever has a Dataset has imported it
    splits = dict(value) if isinstance(value, Mapping) else {"train": value}
    if datasets and splits and all(isinstance(rows, datasets.Dataset) for rows in splits.values()):
        return {str(name): rows.with_format(None) for name, rows in splits.items()}
    return None


def place_of(splits: Mapping[str, Any]) -> str:
    """The same for the same rows and class names, however they were made."""
    content = hashlib.sha256()
    for name, rows in sorted(splits.items()):
        content.update(json.dumps([name, rows.features.to_dict()]).encode())
        for table in rows.with_format("arrow").iter(_ROWS_AT_ONCE):
            content.update(json.dumps(table.to_pylist(), default=str).encode())
    return f"./inputs/{content.hexdigest()[:32]}"


def is_place(path: str) -> bool:
    return bool(_PLACE.fullmatch(path))


def save_splits(splits: Mapping[str, Any], folder: Path) -> None:
    """Write a Parquet file for each split. The folder appears only when it is whole."""
    import pyarrow.parquet

    draft = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    for name, rows in splits.items():
        schema = rows.features.arrow_schema
        with pyarrow.parquet.ParquetWriter(draft / f"{name}.parquet", schema) as writer:
            for table in rows.with_format("arrow").iter(_ROWS_AT_ONCE):
                writer.write_table(table.select(schema.names).cast(schema))
    replace_folder(draft, folder)


def load_splits(folder: Path) -> dict[str, Any]:
    import datasets
    import pyarrow.parquet

    advice = "It held the rows that the run was given from Python. Restore it, or give the task its rows again."
    try:
        splits = {file.stem: datasets.Dataset(pyarrow.parquet.read_table(file)) for file in folder.glob("*.parquet")}
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"is damaged. {advice}", folder) from error
    if not splits:
        raise InputError(f"is missing. {advice}", folder)
    return splits
