"""Writing so that a crash or a full disk leaves the earlier version whole."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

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
        with draft.open("w", encoding="utf-8", newline="\n") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}.", path) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def replace_folder(finished: Path, path: Path) -> None:
    """Move a finished folder to ``path``. The one that stood there is deleted last."""
    earlier = _set_aside(path)
    if path.exists():
        shutil.rmtree(earlier, ignore_errors=True)
        path.rename(earlier)
    finished.rename(path)
    shutil.rmtree(earlier, ignore_errors=True)


def restore_folder(path: Path) -> None:
    """Put the earlier folder back if a process died in the middle of :func:`replace_folder`."""
    if not path.exists() and _set_aside(path).exists():
        _set_aside(path).rename(path)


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
