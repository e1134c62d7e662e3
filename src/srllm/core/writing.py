"""Writing files and folders so that a crash or a full disk leaves the earlier version whole."""

import io
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from srllm.core.errors import InputError
from srllm.core.packed import packing
from srllm.core.reading import read_text

FORMAT = 2
#: The record in a dataset folder or a model folder that says what it holds.
MANIFEST = "srllm.json"


@contextmanager
def atomic_file(path: str | Path) -> Iterator[TextIO]:
    """Write UTF-8 text that replaces ``path`` only if the block finishes. A name such as ``x.gz`` compresses it."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        if Path(path).exists() and not Path(path).is_file():  # a device or a pipe must not be replaced
            with Path(path).open("w", encoding="utf-8", newline="\n") as stream:
                yield stream
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_dead_drafts(target)
        with _lock(draft), draft.open("wb") as file:
            with suppress(OSError):
                shutil.copymode(target, draft)
            # A compressed stream is whole only once it is closed, and the file has to stay open for fsync.
            with (
                open(file.fileno(), "wb", closefd=False) as raw,
                io.TextIOWrapper(packing(raw, Path(path).suffix), encoding="utf-8", newline="\n") as stream,
            ):
                yield stream
            os.fsync(file.fileno())
            file.close()
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}.", path) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _remove_dead_drafts(target: Path) -> None:
    """Delete the temporary files of dead processes, which no longer hold their locks."""
    name = re.compile(rf"\.{re.escape(target.name)}\.\d+\.partial")
    for draft in (draft for draft in target.parent.glob(".*.partial") if name.fullmatch(draft.name)):
        with suppress(OSError), _lock(draft):
            draft.unlink()


def replace_folder(finished: Path, path: Path) -> None:
    """Move a finished folder to ``path``. The one that stood there is deleted last."""
    restore_folder(path)
    try:
        if path.exists():
            path.rename(_set_aside(path))
        finished.rename(path)
    finally:
        restore_folder(path)


def restore_folder(path: Path) -> None:
    """Undo a :func:`replace_folder` that was cut off before the new folder came, and finish one cut off after."""
    if _set_aside(path).exists() and not path.exists():
        _set_aside(path).rename(path)
    remove_folder(_set_aside(path))


def remove_folder(path: Path) -> None:
    """Delete a folder so that a part of it is never left under its name."""
    doomed = path.with_name(f".{path.name.lstrip('.')}.removed")
    shutil.rmtree(doomed, ignore_errors=True)
    if path.exists():
        shutil.rmtree(path.rename(doomed), ignore_errors=True)


def _set_aside(path: Path) -> Path:
    return path.with_name(f".{path.name}.replaced")


def write_text(path: str | Path, text: str) -> None:
    with atomic_file(path) as stream:
        stream.write(text)


def write_json(path: str | Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def write_jsonl(path: str | Path, values: Iterable[Any]) -> None:
    with atomic_file(path) as stream:
        for value in values:
            stream.write(json.dumps(value, ensure_ascii=False) + "\n")


def write_record(path: Path, values: Mapping[str, Any]) -> None:
    write_json(path, {"format": FORMAT, **values})


def read_record(path: Path) -> dict[str, Any]:
    """A record's values, which are none if the file is not there."""
    return read_record_and_format(path)[0]


def read_record_and_format(path: Path) -> tuple[dict[str, Any], int]:
    if not path.is_file():
        return {}, FORMAT
    try:
        record = json.loads(read_text(path))
        version = int(record.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("is damaged, or was not written by srllm. Restore it or move it away.", path) from None
    if version > FORMAT:
        raise InputError(f"has format {version}, and this srllm reads up to {FORMAT}. Upgrade srllm.", path)
    return record, version


@contextmanager
def _lock(draft: Path) -> Iterator[None]:
    """Hold a draft's lock, or raise an ``OSError`` if another process does."""
    import filelock

    file = draft.with_suffix(".lock")
    with filelock.FileLock(file, timeout=0):
        try:
            yield
        finally:
            with suppress(OSError):
                file.unlink()
