"""Writing so that a crash or a full disk leaves the earlier version whole."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TextIO

from srllm.core.errors import InputError


@contextmanager
def atomic_file(path: str | Path) -> Iterator[TextIO]:
    """Write UTF-8 text that replaces ``path`` only if the block finishes."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        if Path(path).exists() and not Path(path).is_file():  # a device or a pipe must not be replaced
            with Path(path).open("w", encoding="utf-8", newline="\n") as stream:
                yield stream
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_dead_drafts(target)
        with draft.open("w", encoding="utf-8", newline="\n") as stream:
            _hold(stream)
            with suppress(OSError):
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}.", path) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _remove_dead_drafts(target: Path) -> None:
    """A process that was killed leaves its draft, but not its lock on it."""
    name = re.compile(rf"\.{re.escape(target.name)}\.\d+\.partial")
    for draft in (draft for draft in target.parent.glob(".*.partial") if name.fullmatch(draft.name)):
        with suppress(OSError):
            with draft.open("rb+") as stream:
                is_dead = _hold(stream)
            if is_dead:
                draft.unlink()


def _hold(stream: IO[Any]) -> bool:
    """Lock a file until it is closed, unless another process has, or the disk has no locks."""
    if sys.platform != "win32":  # where a file that is open cannot be deleted anyway
        import fcntl

        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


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
