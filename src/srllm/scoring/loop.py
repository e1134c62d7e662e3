"""From a model and its test rows to saved predictions, and from those to scores with intervals and tests."""

import itertools
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from srllm.core.errors import InputError
from srllm.core.logging import progress, warn
from srllm.core.tables import read_jsonl
from srllm.data.dataset import BuiltDataset, DatasetRow, Prediction, Task
from srllm.data.format_1 import upgraded_prediction
from srllm.data.rows import source_columns
from srllm.metrics.significance import Array, bootstrap_interval, paired_test
from srllm.metrics.verdict import CONFIDENCE
from srllm.scoring.scorer import EvalJob, ItemStats, Scorer
from srllm.scoring.unanswered import refusing_overlong

if TYPE_CHECKING:
    from srllm.models.local import LocalModel

_ROWS_AT_ONCE = 512
#: The name under which the rows of several classification tasks are scored together. No task can be called so.
POOLED = "(all)"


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


def summarise(
    tallies: Mapping[EvalName, ItemStats], withheld: Collection[EvalName] = ()
) -> dict[str, list[dict[str, Any]]]:
    """Each later model or condition is compared with the first, so give the controls first.

    What rests on a ``withheld`` trial is left out: its scores, its comparisons, and any pool that it is part of.
    """
    tallies = {**tallies, **_pooled(tallies)}
    out = {*withheld, *(replace(name, task=POOLED) for name in withheld if "accuracy" in tallies[name].scores)}
    pairs = (pair for pair in _pairs(list(tallies)) if out.isdisjoint(pair))
    return {
        "scores": [asdict(name) | _scores(tally) for name, tally in tallies.items() if name not in out],
        "comparisons": [_comparison(name, control, tallies) for name, control in pairs],
    }


def _scores(tally: ItemStats) -> dict[str, Any]:
    totals = tally.counts.sum(axis=0, keepdims=True)
    metrics = {
        name: {"score": float(score(totals)[0]), "interval": bootstrap_interval(tally.counts, score)}
        for name, score in tally.scores.items()
    }
    ratios = {name: metrics.pop(name) | {"ratio": True} for name in tally.ratios}
    medians = {name: _median(values) for name, values in tally.medians.items()}
    return {"rows": len(tally.counts), "metrics": metrics | medians | ratios, "faults": dict(tally.faults)}


def _median(values: Array) -> dict[str, Any]:
    """The interval runs between the two ranks that the binomial distribution gives, whatever the values' own."""
    from scipy.stats import binom

    ordered = np.sort(values)
    outside = max(0, int(binom.ppf((1 - CONFIDENCE) / 2, len(ordered), 0.5)) - 1)
    return {"score": float(np.median(ordered)), "interval": (float(ordered[outside]), float(ordered[-1 - outside]))}


def _pairs(names: list[EvalName]) -> Iterator[tuple[EvalName, EvalName]]:
    for name in names:
        for varied in ("model", "condition"):
            control = next(other for other in names if replace(other, **{varied: getattr(name, varied)}) == name)
            if control != name:
                yield name, control


def _comparison(name: EvalName, control: EvalName, tallies: Mapping[EvalName, ItemStats]) -> dict[str, Any]:
    metric, score = next(iter(tallies[name].scores.items()))
    outcome = paired_test(tallies[name].counts, tallies[control].counts, score)
    against = {"model": control.model, "condition": control.condition}
    return asdict(name) | {"against": against, "metric": metric} | asdict(outcome)


def _pooled(tallies: Mapping[EvalName, ItemStats]) -> dict[EvalName, ItemStats]:
    """Accuracy over the rows of all tasks, for each model and condition that has them all."""
    classified = {name: tally for name, tally in tallies.items() if "accuracy" in tally.scores}
    tasks = list(dict.fromkeys(name.task for name in classified))
    pooled = {}
    for name in classified:
        members = [classified.get(replace(name, task=task)) for task in tasks]
        if len(tasks) > 1 and name.task == tasks[0] and all(members):
            pooled[replace(name, task=POOLED)] = _pool(list(filter(None, members)))
    return pooled


def _pool(tallies: list[ItemStats]) -> ItemStats:
    right = np.concatenate([tally.scores["accuracy"](tally.counts) for tally in tallies])
    kinds = dict.fromkeys(itertools.chain.from_iterable(tally.faults for tally in tallies))
    faults = {kind: sum(tally.faults.get(kind, 0) for tally in tallies) for kind in kinds}
    counts = np.column_stack([right, np.ones_like(right)])
    return ItemStats(counts, {"accuracy": lambda totals: totals[:, 0] / totals[:, 1]}, faults)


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
