"""From a model and its test rows to saved predictions."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from srllm.core.errors import InputError
from srllm.core.logging import progress, warn
from srllm.core.tables import read_jsonl
from srllm.data.dataset import BuiltDataset, DatasetRow, Prediction, Task
from srllm.data.format_1 import upgraded_prediction
from srllm.data.rows import source_columns
from srllm.scoring.scorer import EvalJob, Scorer
from srllm.scoring.unanswered import refusing_overlong

if TYPE_CHECKING:
    from srllm.models.local import LocalModel

_ROWS_AT_ONCE = 512


def write_predictions(
    scorer: Scorer, job: EvalJob, rows: Sequence[DatasetRow], draft: Path, label: str, *, refuse_overlong: bool = False
) -> None:
    """Append to ``draft`` a line for each row that it lacks. With ``refuse_overlong``, such a row is unanswered."""
    done = _keep_whole_chunks(draft)
    with progress(label, len(rows)) as advance, draft.open("a", encoding="utf-8", newline="\n") as stream:
        advance(done)
        for start in range(done, len(rows), _ROWS_AT_ONCE):
            chunk = rows[start : start + _ROWS_AT_ONCE]
            for row, prediction in zip(chunk, scorer.predict(job, chunk, advance), strict=True):
                line = _line(row, refusing_overlong(prediction) if refuse_overlong else prediction)
                stream.write(json.dumps(line, ensure_ascii=False) + "\n")
            stream.flush()


def read_predictions(file: Path, task: Task) -> list[Prediction]:
    """The lines of a predictions file of any format."""
    return [upgraded_prediction(line, task) for _, line in read_jsonl(file)]


def _line(row: DatasetRow, prediction: Prediction) -> Prediction:
    return {
        "id": row["id"],
        "task": row["task"],
        "structure": row["structure"],
        **source_columns(row),
        **{key: value for key in ("origin", "references") if (value := row.get(key))},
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


@dataclass(frozen=True)
class EvalName:
    task: str
    model: str
    condition: str
    mode: str


def room_by_task(dataset: BuiltDataset, model: "LocalModel") -> dict[str, int]:
    """The longest prompt that can be scored. A task whose scorer cuts its rows into windows has none."""
    tasks = dataset.manifest["tasks"].items()
    return {name: model.room(task.get("labels", [])) for name, task in tasks if not task.get("fits_itself")}


def check_test_rows_fit(dataset: BuiltDataset, model: "LocalModel", conditions: Collection[str], *, skip: bool) -> None:
    room, overlong = room_by_task(dataset, model), []
    for chunk in dataset.chunks("test"):
        rows = [row for row in chunk if row["condition"] in conditions and row["task"] in room]
        if not rows:
            continue
        for row, prompt in zip(rows, model.prompt_ids([row["prompt"] for row in rows]), strict=True):
            if len(prompt) > room[row["task"]]:
                overlong.append((len(prompt), f"{row['id']} of {row['task']}"))
    if overlong:
        length, name = max(overlong)
        problem = (
            f"{len(overlong):,} test row(s) leave no room for an answer in the model's context, {model.context:,} "
            f"tokens. The longest is {name}, with {length:,}."
        )
        if not skip:
            raise InputError(f"{problem} Shorten them, or set `overlong: skip` to score them as wrong.")
        warn(f"{problem} They are scored as wrong.", once=True)
