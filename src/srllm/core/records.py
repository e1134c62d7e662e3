"""The JSON files that srllm stores for itself, each with a format version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from srllm.core.atomic import write_json
from srllm.core.errors import InputError
from srllm.core.files import read_text

FORMAT = 1
#: The record in a dataset folder or a model folder that says what it holds.
MANIFEST = "srllm.json"


def write_record(path: Path, values: Mapping[str, Any]) -> None:
    write_json(path, {"format": FORMAT, **values})


def read_record(path: Path) -> dict[str, Any]:
    """A record's values, which are none if the file is not there."""
    if not path.is_file():
        return {}
    try:
        record = json.loads(read_text(path))
        version = int(record.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("is damaged, or was not written by srllm. Restore it or move it away.", path) from None
    if version > FORMAT:
        raise InputError(f"has format {version}, and this srllm reads up to {FORMAT}. Upgrade srllm.", path)
    return record
