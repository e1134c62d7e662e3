"""PropBank's frames: the senses of each predicate, and what each sense's numbered arguments are."""

import html
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

from srllm.core.errors import InputError
from srllm.core.reading import open_bytes

# Some of the published files are not well-formed XML, among them that of AMR's own -91 frames. The two kinds of tag
# that matter are whole in all of them.
_TAG = re.compile(r"""<!--.*?-->|<(roleset|role)\s((?:[^<>"']++|"[^"]*+"|'[^']*+')*+)>""", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(["'])(.*?)\2""", re.DOTALL)


class Argument(NamedTuple):
    #: In the words of PropBank's editors: "end point, end state of arg1".
    description: str
    #: PropBank's tag for the kind of argument, such as GOL for a goal. It may be empty.
    function: str


#: By frame as AMR spells it, ``give-up-07``, and then by role, ``arg1``.
Frames: TypeAlias = Mapping[str, Mapping[str, Argument]]


def load_frames(path: str | Path) -> Frames:
    """Read the XML frame files in a folder and its subfolders, in a zip or tar archive, or one such file."""
    frames: dict[str, dict[str, Argument]] = {}
    try:
        for content in _xml_files(Path(path)):
            frames |= _rolesets(content.decode(errors="replace"))
    except (OSError, EOFError, zlib.error, tarfile.TarError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot be read to its end ({error}). Download the frames again.", path) from None
    if not frames:
        raise InputError("holds no PropBank frames. Name the folder of XML frame files, or an archive of it.", path)
    return frames


def _xml_files(path: Path) -> Iterator[bytes]:
    if path.is_dir():
        yield from (file.read_bytes() for file in sorted(path.rglob("*.xml")))
        return
    with open_bytes(path) as stream:
        if tarfile.is_tarfile(stream):
            with tarfile.open(fileobj=stream) as tar:
                members = (tar.extractfile(one) for one in tar if one.isfile() and one.name.endswith(".xml"))
                yield from (member.read() for member in members if member)
        elif zipfile.is_zipfile(stream):
            with zipfile.ZipFile(stream) as archive:
                yield from (archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
        else:
            stream.seek(0)
            yield stream.read()


def _rolesets(text: str) -> dict[str, dict[str, Argument]]:
    rolesets: dict[str, dict[str, Argument]] = {}
    arguments: dict[str, Argument] = {}
    for tag, inside in _TAG.findall(text):
        attributes = {name: html.unescape(value) for name, _, value in _ATTRIBUTE.findall(inside)}
        if tag == "roleset" and "id" in attributes:
            arguments = rolesets[re.sub(r"[._]", "-", attributes["id"]).lower()] = {}
        elif tag == "role" and attributes.get("n", "").isdecimal():
            arguments[f"arg{attributes['n']}"] = Argument(attributes.get("descr", ""), attributes.get("f", "").upper())
    return rolesets
