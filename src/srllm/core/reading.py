"""Reading files and pipes as people save them, and fingerprinting what was read."""

import codecs
import functools
import hashlib
import io
import itertools
import json
import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, BinaryIO, TypeVar

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.core.packed import MAGIC_BYTES, is_packed, unpack

_BLOCK = 1 << 20
_PARQUET = b"PAR1"
_COLOUR = re.compile(r"\x1b\[[0-9;]*+[mK]")
_LINES_SAMPLED = 2_000
Member = TypeVar("Member")
#: What opens and closes a block of code in Markdown.
FENCE = "```"
_UNICODE = ["utf_8", "utf_16", "utf_16_be", "utf_16_le", "utf_32"]
#: Left to choose among all encodings, the library misreads short texts. Shift JIS would pass for GB18030 if unlisted.
_LEGACY = ["gb18030", "cp1252", "cp932"]
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def is_input(path: Path) -> bool:
    """Whether the file has been read, under any name, within :func:`tracking_inputs`."""
    inputs = _inputs.get()
    with suppress(OSError):
        return inputs is not None and path.is_file() and _identity(path.stat()) in inputs.files
    return False


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    # The number of a file that was deleted is soon given to another.
    return status.st_dev, status.st_ino, status.st_mtime_ns


def read_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """Stream ``(line number, text)`` without line endings, byte-order marks or a terminal's colour codes.

    ``-`` is standard input. A file may be compressed, or be a workbook, as :func:`open_content` says.
    """
    encoding = _encoding(path)
    with io.TextIOWrapper(open_content(path), encoding=encoding, newline=None) as stream:
        try:
            for number, line in enumerate(stream, 1):
                if "\x1b" in line and _COLOUR.search(line):
                    warn(f"{path} has a terminal's colour codes; reading it without them.", once=True)
                    line = _COLOUR.sub("", line)
                # Joining files with `cat` leaves marks in the middle.
                yield number, line.removesuffix("\n").lstrip("\ufeff")
        except UnicodeError as error:
            raise InputError(f"is damaged {encoding} text ({error}). Save it again as UTF-8.", path) from error


def read_text(path: str | Path) -> str:
    """The whole of :func:`read_lines`, each line ended by a newline."""
    return "".join(line + "\n" for _, line in read_lines(path))


def unfenced_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """As :func:`read_lines`, less a code fence round the whole file, such as comes with text copied from a chat."""
    lines = read_lines(path)
    opening = next((pair for pair in read_lines(path) if pair[1].strip()), None)
    if opening is None or not re.fullmatch(rf"{FENCE}\w*", opening[1].strip()):
        return lines
    last, text = deque((pair for pair in read_lines(path) if pair[1].strip()), maxlen=1)[0]
    end = last if text.strip() == FENCE else last + 1
    return (pair for pair in lines if opening[0] < pair[0] < end)


def first_lines(path: str | Path, count: int = 20) -> list[str]:
    """The first lines that are not blank, stripped, from which to tell what a file holds."""
    return list(itertools.islice(filter(None, (line.strip() for _, line in read_lines(path))), count))


def is_parquet(path: str | Path) -> bool:
    with open_content(path) as stream:
        return stream.read(len(_PARQUET)) == _PARQUET


def open_content(path: str | Path) -> BinaryIO:
    """As :func:`open_bytes`, but a compressed file is unpacked, and a workbook gives its sheet as a TSV file."""
    stream = open_bytes(path)
    if not is_packed(stream.read(MAGIC_BYTES)):
        stream.seek(0)
        return stream
    with stream:
        version = stream.getvalue() if isinstance(stream, io.BytesIO) else _version(os.fstat(stream.fileno()))
    copy, note = _unpacked(str(path), version)
    if note:
        warn(f"{path} {note}", once=True)
    return Path(copy.name).open("rb")


def _version(status: os.stat_result) -> tuple[int, ...]:
    return *_identity(status), status.st_size


@functools.lru_cache(maxsize=8)
def _unpacked(path: str, version: object) -> tuple[IO[bytes], str]:
    """The result of ``unpack``, cached because readers open a file several times."""
    with open_bytes(path) as stream:
        return unpack(stream, path)


def open_bytes(path: str | Path) -> BinaryIO:
    """Open a file for reading, or raise an :class:`InputError` that says why not. ``-`` is standard input."""
    name, inputs = str(path), _inputs.get()
    if inputs:
        with suppress(OSError, ValueError, AttributeError):  # standard input may be a file too, or have no number
            inputs.files.add(_identity(os.fstat(sys.stdin.fileno()) if name == "-" else Path(path).stat()))
    try:
        if name != "-" and not (Path(path).is_fifo() or Path(path).is_char_device()):
            return Path(path).open("rb")
        if inputs is None:
            raise InputError("is a pipe, which can be read only once. Save what it holds to a file.", path)
        if name not in inputs.pipes:
            inputs.pipes[name] = sys.stdin.buffer.read() if name == "-" else Path(path).read_bytes()
        return io.BytesIO(inputs.pipes[name])
    except FileNotFoundError:
        raise InputError("no such file. Check the path.", path) from None
    except IsADirectoryError:
        raise InputError("is a folder. Name a file in it.", path) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.", path) from error


def _encoding(path: str | Path) -> str:
    with open_content(path) as stream:
        head = stream.read(_BLOCK)
    if head.startswith(_PARQUET):
        raise InputError("is Parquet, not text. Export it as text.", path)
    # UTF-16 and UTF-32 have zero bytes, and so may be valid UTF-8 too.
    is_wide = b"\0" in head or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    broken_at = _first_line_not_utf8(path)
    if broken_at is None and not is_wide:
        return "utf-8"
    import charset_normalizer

    with open_content(path) as stream:
        sample = b"".join(itertools.islice((line for line in stream if not line.isascii()), _LINES_SAMPLED))
    found = charset_normalizer.from_bytes(
        head if is_wide else sample, cp_isolation=_UNICODE if is_wide else _LEGACY
    ).best()
    if found is None or found.encoding == "cp932":
        problem = "has bytes that are not UTF-8, UTF-16, GB18030 or Windows-1252. Save it again as UTF-8."
        raise InputError(problem, path, broken_at)
    if (encoding := codecs.lookup(found.encoding).name) != "utf-8":
        warn(f"{path} is not UTF-8; reading it as {encoding}.", once=True)
    return encoding


def _first_line_not_utf8(path: str | Path) -> int | None:
    with open_content(path) as stream:
        for number, line in enumerate(stream, 1):
            try:
                line.decode()
            except UnicodeDecodeError:
                return number
    return None


def digest(*values: Any) -> str:
    """A fingerprint of JSON-like values. The order of keys counts."""
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:32]


def file_digest(path: str | Path) -> str:
    with open_bytes(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]  # type: ignore[call-overload]


def chunks(members: Iterable[Member], size: int = 1024) -> Iterator[list[Member]]:
    remaining = iter(members)
    while chunk := list(itertools.islice(remaining, size)):
        yield chunk


@dataclass
class _Inputs:
    #: The identity of each file that was read.
    files: set[tuple[int, int, int]] = field(default_factory=set)
    pipes: dict[str, bytes] = field(default_factory=dict)


_inputs: ContextVar[_Inputs | None] = ContextVar("inputs", default=None)


@contextmanager
def tracking_inputs() -> Iterator[None]:
    """Within the block a pipe can be read, as often as need be, and :func:`is_input` knows the files that were."""
    token = _inputs.set(_inputs.get() or _Inputs())
    try:
        yield
    finally:
        _inputs.reset(token)


def well_formed(text: str) -> str:
    """The text without any half of a surrogate pair, which JSON can spell and UTF-8 cannot store."""
    return text if text.isascii() else _SURROGATE.sub("", text)
