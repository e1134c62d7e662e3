"""Unpacking a compressed file or a workbook, so that every reader takes it as a plain file; and compressing one."""

import bz2
import csv
import datetime
import gzip
import io
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

from srllm.core.errors import InputError

MAGIC_BYTES = 10
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
#: Every workbook that is a zip archive has one of these.
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def _open_zstandard(stream: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(stream, "zstd")


_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": _open_zstandard,
}


def packing(stream: IO[bytes], suffix: str) -> Any:
    """A stream that writes to ``stream`` with the compression that a file name's ``suffix`` promises, if any."""
    match suffix.lower():
        case ".gz":
            return gzip.GzipFile("", "wb", fileobj=stream, mtime=0)
        case ".bz2":
            return bz2.BZ2File(stream, "wb")
        case ".xz":
            return lzma.LZMAFile(stream, "wb")
        case ".zst":
            import pyarrow

            return pyarrow.CompressedOutputStream(stream, "zstd")
    return stream


def is_packed(head: bytes) -> bool:
    """Whether a file whose first ``MAGIC_BYTES`` are ``head`` is compressed or a workbook."""
    return head.startswith((_ZIP, _OLD_EXCEL)) or any(re.match(magic, head) for magic in _COMPRESSIONS)


def unpack(stream: IO[bytes], path: str) -> tuple[IO[bytes], str]:
    """A temporary file with the content, which goes when it is closed, and a note of anything that it leaves out."""
    copy = tempfile.NamedTemporaryFile(prefix="srllm-")  # noqa: SIM115 - the caller keeps it
    try:
        note = _unpack_into(copy, stream, path)
        copy.flush()
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        copy.close()
        problem = f"is a compressed file or an Excel workbook that cannot be unpacked ({error})."
        raise InputError(f"{problem} Download or save it again.", path) from error
    return copy, note


def _unpack_into(copy: IO[bytes], stream: IO[bytes], path: str) -> str:
    head = stream.read(MAGIC_BYTES)
    stream.seek(0)
    for magic, opener in _COMPRESSIONS.items():
        if re.match(magic, head):
            with opener(stream) as content:
                shutil.copyfileobj(content, copy)
            copy.seek(257)
            if copy.read(6) in (b"ustar\0", b"ustar "):
                raise InputError("is a tar archive. Unpack it, and name a file in it.", path)
            return ""
    if head.startswith(_ZIP):
        with zipfile.ZipFile(stream) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX/" not in name]
            if _WORKBOOK_PARTS.isdisjoint(names):
                if len(names) != 1:
                    raise InputError(f"is a zip archive of {len(names)} files. Unpack it, and name one.", path)
                shutil.copyfileobj(archive.open(names[0]), copy)
                return ""
    stream.seek(0)
    return _write_sheet(copy, stream, path)


def _write_sheet(copy: IO[bytes], stream: IO[bytes], path: str) -> str:
    """The first sheet that is shown and not empty, as a spreadsheet would export it with tabs."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(stream)
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == calamine.SheetVisibleEnum.Visible]
        sheets = [sheet for sheet in map(book.get_sheet_by_name, shown) if sheet.height]
    except calamine.CalamineError as error:
        raise InputError(f"is not an Excel workbook that can be read ({error}). Export it as CSV.", path) from error
    text = io.StringIO()
    for sheet in sheets[:1]:
        rows = ([_shown(cell) for cell in row] if any(cell != "" for cell in row) else [] for row in sheet.to_python())
        text.write("\n" * sheet.start[0] if sheet.start else "")  # so that a line's number is its row's
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    copy.write(text.getvalue().encode())
    if len(sheets) < 2:
        return ""
    return f"has {len(sheets)} sheets; reading only {sheets[0].name!r}. To read another, save it as a file of its own."


def _shown(cell: Any) -> str:
    """A cell as a spreadsheet shows it, though it stores 7 as 7.0 and a date as its midnight."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell)
