"""Reading text files as people save them: any common encoding, any line ending, or a pipe."""

import codecs
import functools
import io
import itertools
import re
import sys
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from srllm.core.console import warn
from srllm.core.errors import InputError
from srllm.core.inputs import note_input

_BLOCK = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_PARQUET = b"PAR1"
_PACKED = {b"PK\x03\x04": "a zip archive or an Excel workbook", b"\x1f\x8b": "gzip-compressed", _PARQUET: "Parquet"}
_COLOUR = re.compile(r"\x1b\[[0-9;]*+[mK]")
_LINES_SAMPLED = 2_000


def read_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """Stream ``(line number, text)`` without line endings, byte-order marks or a terminal's colour codes.

    ``-`` is standard input. A path can be read more than once, even a pipe.
    """
    encoding = _encoding(path)
    with io.TextIOWrapper(open_bytes(path), encoding=encoding, newline=None) as stream:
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
    if opening is None or not re.fullmatch(r"```\w*", opening[1].strip()):
        return lines
    last, text = deque((pair for pair in read_lines(path) if pair[1].strip()), maxlen=1)[0]
    end = last if text.strip() == "```" else last + 1
    return (pair for pair in lines if opening[0] < pair[0] < end)


def first_lines(path: str | Path, count: int = 20) -> list[str]:
    """The first lines that are not blank, stripped, from which to tell what a file holds."""
    return list(itertools.islice(filter(None, (line.strip() for _, line in read_lines(path))), count))


def is_parquet(path: str | Path) -> bool:
    with open_bytes(path) as stream:
        return stream.read(len(_PARQUET)) == _PARQUET


def open_bytes(path: str | Path) -> BinaryIO:
    """Open a file for reading, or raise an :class:`InputError` that says why not."""
    note_input(path)
    try:
        if str(path) != "-" and Path(path).is_file():
            return Path(path).open("rb")
        return io.BytesIO(_drain(str(path)))
    except FileNotFoundError:
        raise InputError("no such file. Check the path.", path) from None
    except IsADirectoryError:
        raise InputError("is a folder. Name a file in it.", path) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.", path) from error


@functools.cache
def _drain(pipe: str) -> bytes:
    return sys.stdin.buffer.read() if pipe == "-" else Path(pipe).read_bytes()


def _encoding(path: str | Path) -> str:
    with open_bytes(path) as stream:
        head = stream.read(_BLOCK)
    for magic, kind in _PACKED.items():
        if head.startswith(magic):
            raise InputError(f"is {kind}, not text. Unpack it, or export it as text.", path)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(1, len(head) // 20):
        return "utf-16-be" if even > odd else "utf-16-le"
    broken_at = _first_undecodable_line(path, "utf-8")
    return "utf-8" if broken_at is None else _legacy_encoding(path, broken_at)


def _legacy_encoding(path: str | Path, broken_at: int) -> str:
    """Tell GB18030 from Windows-1252, and both from UTF-8 with a damaged byte."""
    with open_bytes(path) as stream:
        sample = b"".join(itertools.islice((line for line in stream if not line.isascii()), _LINES_SAMPLED))[:_BLOCK]
    as_utf8 = _non_ascii(sample.decode("utf-8", "replace"))
    broken = as_utf8.count("\ufffd") / max(len(as_utf8), 1)
    # Many Chinese characters are valid UTF-8 by chance, so less of a GB18030 file looks broken.
    for encoding, least_broken, fits in (("gb18030", 0.15, _seems_gb18030), ("cp1252", 0.5, _seems_western)):
        if broken >= least_broken and fits(sample) and _first_undecodable_line(path, encoding) is None:
            warn(f"{path} is not UTF-8; reading it as {encoding}.", once=True)
            return encoding
    raise InputError("has bytes that are not UTF-8, GB18030 or Windows-1252. Save it again as UTF-8.", path, broken_at)


def _seems_gb18030(sample: bytes) -> bool:
    """Accented Latin letters often decode as GB18030 too, but to rare characters, or to one inside a Latin word."""
    text = sample.decode("gb18030", "ignore")
    counts = Counter(_non_ascii(re.sub(r"(?<=[A-Za-z])[\u4e00-\u9fff](?=[a-z])", "", text)))
    return sum(count for character, count in counts.items() if _is_common(character)) > 0.8 * len(_non_ascii(text))


def _is_common(character: str) -> bool:
    """Letters, signs and emoji, and the everyday characters of simplified or traditional Chinese."""
    is_sign = character < "\u3000" or character == "\ufeff" or "\U0001f300" <= character <= "\U0001faff"
    is_traditional = b"\xa4\x40" <= character.encode("big5", "ignore") <= b"\xc6\x7e"
    return is_sign or is_traditional or bool(character.encode("gb2312", "ignore"))


def _seems_western(sample: bytes) -> bool:
    """Accents stand alone or in pairs. Long runs are another script, in an encoding that is not guessed at."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    return sum(length for length in runs if length > 2) <= sum(runs) / 2


def _non_ascii(text: str) -> str:
    return re.sub(r"[\x00-\x7f]+", "", text)


def _first_undecodable_line(path: str | Path, encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    with open_bytes(path) as stream:
        try:
            while block := stream.read(_BLOCK):
                decoder.decode(block)
                line += block.count(b"\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].count(b"\n")
    return None
