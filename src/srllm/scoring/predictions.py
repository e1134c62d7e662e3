"""Running a trial over its test rows, saving each prediction so that a run that is cut off resumes."""

import json
from collections.abc import Sequence
from pathlib import Path

from srllm.builders.dataset import DatasetRow
from srllm.core.console import progress
from srllm.scoring.base import Prediction, Scorer, Trial

_ROWS_AT_ONCE = 512


def write_predictions(scorer: Scorer, trial: Trial, rows: Sequence[DatasetRow], draft: Path, label: str) -> None:
    """Append to ``draft`` a line for each row that it lacks."""
    done = _keep_whole_chunks(draft)
    with progress(label, len(rows)) as advance, draft.open("a", encoding="utf-8", newline="\n") as stream:
        advance(done)
        for start in range(done, len(rows), _ROWS_AT_ONCE):
            chunk = rows[start : start + _ROWS_AT_ONCE]
            for row, prediction in zip(chunk, scorer.predict(trial, chunk, advance), strict=True):
                stream.write(json.dumps(_line(row, prediction), ensure_ascii=False) + "\n")
            stream.flush()


def _line(row: DatasetRow, prediction: Prediction) -> Prediction:
    return {
        "id": row["id"],
        "task": row["task"],
        "structure": row["structure"],
        "input": row["prompt"][-1]["content"],
        "reference": row["completion"][0]["content"],
        **prediction,
    }


def _keep_whole_chunks(draft: Path) -> int:
    """Resuming at the start of a chunk gives the same batches, and so the same scores, as an unbroken run."""
    lines = draft.read_bytes().split(b"\n")[:-1] if draft.exists() else []
    kept = lines[: len(lines) - len(lines) % _ROWS_AT_ONCE]
    draft.write_bytes(b"".join(line + b"\n" for line in kept))
    return len(kept)
