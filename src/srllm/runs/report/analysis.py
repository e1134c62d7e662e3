"""Behind an answer: the labels that were confused, the rows fixed and broken, and the scores of parts of the rows."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from srllm.core.errors import InputError, unknown
from srllm.core.tables import column_key
from srllm.data.dataset import BuiltDataset, Prediction, Task
from srllm.data.rows import stored_name
from srllm.jobs.registry import scorer_of
from srllm.metrics.seed_significance import Estimate
from srllm.runs.folder import PredictionIndex
from srllm.runs.observations import runs_in
from srllm.runs.report.examples import row_scores
from srllm.runs.report.tables import Record
from srllm.scoring.loop import read_predictions

#: A table, as a dict for each row.
Records: TypeAlias = list[dict[str, Any]]
LENGTH = "length"
NO_ANSWER = "(no answer)"
OF_A_CHANGE = ("task", "system", "against", "change", "id", "input", "reference", "prediction", "control_prediction")
_MOST_VALUES, _MOST_NUMBERS = 50, 10
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+")


@dataclass(frozen=True)
class Analysis:
    """Of the systems that an answer speaks of. Their predictions are read when they are needed."""

    #: Each with the names of its ``system`` and of what that is ``against``, and its ``task``.
    tests: Sequence[Record]
    #: By system and then by task, a predictions file for each seed.
    files: Mapping[str, Mapping[str, Sequence[Path]]]
    tasks: Mapping[str, Task]
    metrics: Mapping[str, str]

    @classmethod
    def of(cls, answer: Record, paths: Sequence[Path], *, main_only: bool = False) -> "Analysis":
        """``paths`` are the runs and studies that were compared. ``main_only`` keeps to the answer's first system."""
        tests = [test for test in answer["tests"] if not main_only or test["system"] == answer["tests"][0]["system"]]
        names = [test[side] for test in tests for side in ("system", "against")] or answer["systems"]
        saved: dict[str, Path] = {}
        tasks: dict[str, Task] = {}
        for folder in (folder for path in paths for folder, _ in runs_in(path, [])):
            index = PredictionIndex(folder.predictions)
            saved |= {str(index.keys[name]): index.file(name) for name in index.entries}
            tasks |= BuiltDataset.open(folder.dataset).manifest.get("tasks", {})
        files: dict[str, dict[str, list[Path]]] = {name: {} for name in names}
        for name, own in files.items():
            for key, task in {trial["key"]: trial["task"] for trial in answer["systems"][name]}.items():
                if key not in saved:
                    raise InputError("has other predictions than when it was compared. Compare it again.", paths[0])
                own.setdefault(task, []).append(saved[key])
        return cls(tests, files, tasks, answer["metrics"])

    def _read(self, system: str, task: str) -> list[list[Prediction]]:
        return [read_predictions(file, self.tasks[task]) for file in self.files[system][task]]

    def _systems_of(self, task: str) -> list[str]:
        return [system for system, own in self.files.items() if task in own]

    @property
    def labelled(self) -> list[str]:
        """The tasks that have labels."""
        return [name for name, task in self.tasks.items() if "labels" in task and self._systems_of(name)]

    def confusion(self) -> Records:
        """How many rows with each label got each label, as a mean over seeds."""
        if not self.labelled:
            raise InputError("a confusion matrix needs a task with labels, and these runs have none.")
        records = []
        for task in self.labelled:
            labels = self.tasks[task]["labels"]
            for system in self._systems_of(task):
                seeds = self._read(system, task)
                counts = Counter((line["reference"], line["prediction"]) for lines in seeds for line in lines)
                given = [*labels, *{prediction for _, prediction in counts if prediction is None}]
                records += [
                    {"task": task, "system": system, "reference": reference}
                    | {
                        "prediction": NO_ANSWER if label is None else label,
                        "rows": counts[reference, label] / len(seeds),
                    }
                    for reference in labels
                    for label in given
                ]
        return records

    def changed_rows(self) -> Records:
        """The rows that a system ``fixed`` or ``broke``: those whose median score over seeds is not its control's."""
        pairs = [
            (test["system"], test["against"], task)
            for test in self.tests
            for task in ([test["task"]] if test["task"] in self.metrics else self.metrics)
        ]
        return [record for pair in pairs for record in self._changed(*pair)]

    def _changed(self, system: str, against: str, task: str) -> Iterator[dict[str, Any]]:
        sides = [self._read(name, task) for name in (system, against)]
        scores = [np.array([row_scores(self.tasks[task], lines)[1] for lines in seeds]) for seeds in sides]
        # Of an even number of seeds the lower middle one is taken, so that a row is right only if most get it right.
        middles = [np.argsort(side, axis=0, kind="stable")[(len(side) - 1) // 2] for side in scores]
        for at in range(scores[0].shape[1]):
            own, other = (seeds[middle[at]][at] for seeds, middle in zip(sides, middles, strict=True))
            if gap := scores[0][middles[0][at], at] - scores[1][middles[1][at], at]:
                row = own["id"], own["input"], own["reference"], own["prediction"], other["prediction"]
                yield dict(
                    zip(OF_A_CHANGE, (task, system, against, "fixed" if gap > 0 else "broken", *row), strict=True)
                )

    def scores_by(self, column: str) -> Records:
        """Each system's score on the rows with each value of a column, or in each quarter by their length in words."""
        records, known = [], {LENGTH, "label"}
        for name, task in self.tasks.items():
            if not (systems := self._systems_of(name)):
                continue
            read = {system: self._read(system, name) for system in systems}
            # Where lines do not have their inputs apart, the shortest prompt is the one without a structure.
            first = min((seeds[0] for seeds in read.values()), key=lambda lines: len(lines[0]["input"]))
            known |= {name for name in first[0] if stored_name(name) == name or name.startswith("source_")}
            for value, places in _parts(_values(task, first, column), column).items():
                for system, seeds in read.items():
                    tallies = [scorer_of(task).tally(task, [lines[at] for at in places]) for lines in seeds]
                    counts = {seed: tally.counts for seed, tally in enumerate(tallies)}
                    estimate = Estimate.of(name, counts, tallies[0].scores[self.metrics[name]])
                    low, high = estimate.interval(0)
                    records.append(
                        {"task": name, "metric": self.metrics[name], "by": column, "value": value, "rows": len(places)}
                        | {"system": system, "score": estimate.value, "low": low, "high": high}
                    )
        if not records:
            raise InputError(f"the test rows have no such column: {unknown('column', column, known)}")
        return records


def _values(task: Task, lines: Sequence[Prediction], column: str) -> list[str]:
    """None at all if the task has no such column."""
    key = stored_name(column_key(column))
    key = "reference" if key not in lines[0] and column in ("label", "reference") else key
    if any(key in line for line in lines):
        return [str(line.get(key, "")) for line in lines]
    if column != LENGTH:
        return []
    inputs = [name for name in map(stored_name, task.get("inputs", ())) if name in lines[0]] or ["input"]
    return [str(sum(len(_WORD.findall(line[name])) for name in inputs)) for line in lines]


def _parts(values: Sequence[str], column: str) -> dict[str, list[int]]:
    """The places of each value. Lengths, and a column of many numbers, are cut into quarters."""
    distinct = set(values) - {""}
    try:
        numbers = {value: float(value) for value in distinct}
    except ValueError:
        numbers = {}
    order = sorted(distinct, key=lambda value: (numbers.get(value, 0), value))
    names = {value: value for value in order}
    if numbers and (column == LENGTH or len(numbers) > _MOST_NUMBERS):
        cuts = np.quantile([numbers[value] for value in values if value], [0.25, 0.5, 0.75, 1], method="lower")
        for low, high in pairwise([-np.inf, *cuts]):
            within = [value for value in order if low < numbers[value] <= high]
            names |= dict.fromkeys(within, " to ".join(dict.fromkeys(within[:1] + within[-1:])))
    elif len(distinct) > _MOST_VALUES:
        raise InputError(f"the column {column} has {len(distinct):,} values. Choose one with {_MOST_VALUES} at most.")
    parts: dict[str, list[int]] = {name: [] for name in names.values()}
    for at, value in enumerate(values):
        parts.setdefault(names.get(value, "(empty)"), []).append(at)
    return parts
