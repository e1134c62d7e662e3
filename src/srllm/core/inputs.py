"""The files that a command has read, so that its output can be kept from replacing one."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_read: set[tuple[int, int, int]] = set()


def note_input(path: str | Path) -> None:
    """``-`` is standard input, which may be a file too."""
    with suppress(OSError, ValueError, AttributeError):
        _read.add(_identity(os.fstat(sys.stdin.fileno()) if str(path) == "-" else Path(path).stat()))


def is_input(path: Path) -> bool:
    """Whether it was read under any name."""
    with suppress(OSError):
        return path.is_file() and _identity(path.stat()) in _read
    return False


def forget_inputs() -> None:
    _read.clear()


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    # The number of a file that was deleted is soon given to another.
    return status.st_dev, status.st_ino, status.st_mtime_ns
