"""A metric as a Space, which ``evaluate.load`` finds by its id."""

import io
import re
import zipfile
from pathlib import Path

from srllm.core.errors import InputError, unknown
from srllm.core.files import read_text
from srllm.core.shipped import PACKAGE, shipped
from srllm.core.templates import render
from srllm.core.version import VERSION
from srllm.metrics.catalogue import MODULES
from srllm.runs.publishing.cards import CARD, Card, section
from srllm.runs.publishing.config import repo_id
from srllm.runs.publishing.parcel import Parcel

_ARCHIVE = f"srllm-{VERSION}.zip"
_OUR_IMPORTS = re.compile(r"(?:^from srllm\b.*\n)+", re.MULTILINE)
_ABOUT_THE_SPACE = re.compile(r"^## As a Space\n.*?(?=^## |\Z)", re.DOTALL | re.MULTILINE)
_SOURCE_FILES = (".py", ".jinja", ".yaml", ".txt")
#: A Space's own default is older than srllm allows.
_PYTHON = "3.11"


def space_parcel(metric: str, repo: str) -> Parcel:
    """srllm is on no package index, so the Space carries its source."""
    if metric not in MODULES:
        raise InputError(unknown("metric", metric, MODULES))
    try:
        name = repo_id(repo).partition("/")[2]
    except ValueError as error:
        raise InputError(str(error)) from None
    if "." in name or name == "app":
        raise InputError(f"evaluate cannot load a Space called {name}. Choose a name without dots, other than app.")
    folder = shipped("evaluation") / metric
    texts = {file: read_text(folder / file) for file in (CARD, f"{metric}.py", "app.py", "requirements.txt")}
    fallback = Path(__file__).with_name("space_imports.py.jinja")
    script = _OUR_IMPORTS.sub(
        lambda found: render(fallback, imports=found[0].strip(), repo=repo, archive=_ARCHIVE) + "\n",
        texts[f"{metric}.py"],
    )
    files = {
        f"{name}.py": script.encode(),  # evaluate looks for a script with the Space's own name
        "app.py": texts["app.py"].replace(f'"{metric}.py"', f'"{name}.py"').encode(),
        "requirements.txt": texts["requirements.txt"].encode(),
        _ARCHIVE: _source(),
    }
    card = Card.read(texts[CARD])
    about = section("space", repo=repo, archive=_ARCHIVE, python=_PYTHON) + "\n\n"
    card = Card(card.metadata | {"python_version": _PYTHON}, _ABOUT_THE_SPACE.sub(lambda _: about, card.body))
    return Parcel("space", repo, card, {"metric": metric, "version": VERSION}, files)


def _source() -> bytes:
    """The package without recipes, which in a checkout may be the user's. The same code gives the same bytes."""
    files = (file for file in PACKAGE.rglob("*") if file.suffix in _SOURCE_FILES and file.is_file())
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for path in sorted(file.relative_to(PACKAGE.parent) for file in files):
            if "_shipped" not in path.parts:
                content = (PACKAGE.parent / path).read_bytes()
                archive.writestr(zipfile.ZipInfo(path.as_posix()), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
