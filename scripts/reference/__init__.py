"""The pages of the manual that are written from the code. ``make reference`` writes them."""

from pathlib import Path

from scripts.reference import commands, python, recipes

FOLDER = Path(__file__).resolve().parents[2] / "docs/reference"
SOURCES = {"commands.md": commands, "python.md": python, "recipes.md": recipes}
_NOTICE = "<!-- Written from the code by `make reference`. Edit the code, and not this page. -->"


def pages() -> dict[Path, str]:
    return {FOLDER / name: "\n\n".join([*source.blocks(), _NOTICE]) + "\n" for name, source in SOURCES.items()}
