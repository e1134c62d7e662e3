"""Finding the real corpora, which cannot ship with the project."""

import os
import sys
from pathlib import Path


def corpora() -> Path:
    """The folder that holds data/ and expected/. Without it the benchmark is skipped."""
    folder = Path(os.environ.get("SRLLM_TEST_DATA", Path(__file__).resolve().parents[2] / "shared"))
    if not (folder / "data").is_dir():
        print("skipped: needs the reference corpora; set SRLLM_TEST_DATA")
        sys.exit(0)
    return folder
