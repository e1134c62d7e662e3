"""Saving report.html. A page is only a view of saved results, so a fault in drawing one is a warning."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from srllm.core.atomic import write_text
from srllm.core.console import inform, warn
from srllm.core.errors import SrllmError
from srllm.core.records import read_record
from srllm.runs.folder import STUDY, RunFolder
from srllm.runs.report.comparison_page import comparison_page
from srllm.runs.report.run_page import run_page
from srllm.runs.report.tables import Record


def write_run_report(folder: RunFolder) -> None:
    _write(folder.report, lambda: run_page(folder))


def write_comparison_report(comparison: Record, path: Path) -> None:
    """In a study's folder, the page also covers the study's cells."""

    def draw() -> str:
        cells = [path.parent / cell["name"] for cell in read_record(path.parent / STUDY).get("cells", [])]
        return comparison_page(comparison, path.resolve().parent.name, cells)

    _write(path, draw)


def _write(path: Path, draw: Callable[[], str]) -> None:
    try:
        write_text(path, draw())
    except Exception as error:
        with suppress(OSError):
            path.unlink()  # an earlier page would show other scores than those now saved
        cause = str(error) if isinstance(error, SrllmError) else repr(error)
        warn(f"the results are saved, but {path} could not be made: {cause}")
    else:
        inform(f"The report is in {path}.")
