"""The documents of several files or folders, each under its own id."""

from collections.abc import Iterable
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.structures.coref.documents import Document
from srllm.structures.coref.files import read_documents, require_own_ids

_SUFFIXES = (".txt", ".camr", ".amr", ".umr")


def read_corpus(paths: Iterable[str | Path], *, skip_broken: bool = False) -> list[Document]:
    """In the order given, and a folder's files in that of their names. Two documents with one id are refused."""
    files = dict.fromkeys(file for path in map(Path, paths) for file in (_files_in(path) if path.is_dir() else [path]))
    documents = [document for file in files for document in read_documents(file, skip_broken=skip_broken)]
    require_own_ids(documents)
    return documents


def _files_in(folder: Path) -> list[Path]:
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    files = [entry for entry in entries if entry.is_file() and entry.suffix.lower() in _SUFFIXES]
    if not files:
        raise InputError(f"holds no {', '.join(_SUFFIXES)} file. Name the documents' files themselves.", folder)
    if others := [entry.name for entry in entries if entry not in files]:
        warn(f"{folder}: not reading {len(others):,} of its entries, such as {others[0]}. Name any that are documents.")
    return files
