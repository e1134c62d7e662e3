"""Comparing runs: every system's scores, and its tests against its controls, as plain data."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from srllm.core.errors import InputError, unknown
from srllm.core.version import VERSION
from srllm.metrics.estimates import Estimate, holm, mean
from srllm.metrics.intervals import CONFIDENCE
from srllm.runs.studies.headings import headings, stage
from srllm.runs.studies.observations import Observation, read_observations
from srllm.runs.systems import TUNED, System

#: The name of the mean over tasks. No task can be called so.
MEAN = "(mean)"
NO_DIFFERENCE = "no detectable difference"
_ANY = "*"


@dataclass(frozen=True)
class _Row:
    """One system, or the mean of several that differ only in their structure."""

    members: list[System]
    observations: list[Observation]
    estimates: dict[str, Estimate]

    @property
    def seeds(self) -> int:
        """How many it rests on, where it rests on fewest. Seeds that cannot change a prediction count as one."""
        keys: dict[tuple[System, str], set[str]] = {}
        for one in self.observations:
            keys.setdefault((one.system, one.task), set()).add(one.key)
        return min(map(len, keys.values()))

    @property
    def lacks_seeds(self) -> bool:
        return self.members[0].model == TUNED and self.seeds == 1

    def amounts(self, of: str) -> list[int]:
        return sorted({one.training[of] for one in self.observations if one.training})


def compare(paths: Sequence[Path], metric: str | None = None) -> dict[str, Any]:
    """``paths`` are run folders and study folders. A task without ``metric`` is compared on its own first score."""
    notes: list[str] = []
    return tabulate(read_observations(paths, notes), metric, notes)


def tabulate(observations: Sequence[Observation], metric: str | None, notes: list[str]) -> dict[str, Any]:
    tasks = _tasks(observations, metric)
    rows = _with_means(_rows(_distinct(observations, notes), tasks))
    columns = headings(observations)
    numbers = {system: number for number, system in enumerate(rows, 1)}
    tests: list[dict[str, Any]] = []
    for system, kind, control in _pairs(rows):
        row, other = rows[system], rows[control]
        for task in (task for task in row.estimates if task in other.estimates):
            gap = row.estimates[task] - other.estimates[task]
            tests.append(
                {"system": numbers[system], "against": numbers[control], "control": kind, "task": task}
                | {"difference": gap.value, "interval": gap.interval(-1), "p_value": gap.p_value()}
                | {"one_seed": row.lacks_seeds or other.lacks_seeds}
            )
    for test, corrected in zip(tests, holm([test["p_value"] for test in tests]), strict=True):
        direction = "better" if test["difference"] > 0 else "worse"
        test |= {"p_holm": corrected, "verdict": direction if corrected < 1 - CONFIDENCE else NO_DIFFERENCE}
    return {
        "version": VERSION,
        "confidence": CONFIDENCE,
        "tasks": list(tasks.values()),
        "settings": list(columns),
        "systems": [{"id": numbers[system], **_described(row, columns)} for system, row in rows.items()],
        "tests": tests,
        "notes": [*notes, *_caveats(rows, numbers)],
    }


def _tasks(observations: Sequence[Observation], metric: str | None) -> dict[str, dict[str, Any]]:
    shares: dict[str, list[str]] = {}
    for one in observations:
        offered = [name for name in one.tally.scores if name not in one.tally.ratios]
        shares[one.task] = [name for name in shares.get(one.task, offered) if name in offered]
        if not shares[one.task]:
            raise InputError(f"scores {one.task} by another metric than the other runs. Use one for all.", one.file)
    if metric and metric not in (known := {name for names in shares.values() for name in names}):
        raise InputError(f"--metric: {unknown('metric', metric, known)}")
    chosen = {task: metric if metric in names else names[0] for task, names in shares.items()}
    return {
        one.task: {"name": one.task, "metric": chosen[one.task], "mode": one.mode, "rows": len(one.tally.counts)}
        for one in observations
    }


def _distinct(observations: Sequence[Observation], notes: list[str]) -> list[Observation]:
    """Several cells may hold one system at one seed, as each holds the untuned model. It counts once."""
    first: dict[tuple[System, str, int], Observation] = {}
    unlike = []
    for one in observations:
        if not np.array_equal(first.setdefault((one.system, one.task, one.seed), one).tally.counts, one.tally.counts):
            unlike.append(one.file)
    if unlike:
        notes.append(
            f"{len(unlike)} predictions file(s) differ from an earlier one with the same settings and seed, and are "
            f"left out. The first is {unlike[0].name} of {unlike[0].parents[1].name}."
        )
    return list(first.values())


def _rows(observations: Sequence[Observation], tasks: Mapping[str, Mapping[str, Any]]) -> dict[System, _Row]:
    rows = {}
    for system in dict.fromkeys(one.system for one in observations):
        own = [one for one in observations if one.system == system]
        estimates = {}
        for task, settings in tasks.items():
            if found := [one for one in own if one.task == task]:
                score = found[0].tally.scores[settings["metric"]]
                estimates[task] = Estimate.of(task, {one.seed: one.tally.counts for one in found}, score)
        if len(estimates) == len(tasks) > 1:
            estimates[MEAN] = mean(list(estimates.values()))
        rows[system] = _Row([system], own, estimates)
    return rows


def _family(system: System) -> System:
    """What systems have in common that differ only in which structure they use. Descriptions stay apart."""
    if not system.has_structure:
        return system
    general = system.renamed(lambda name: re.sub(r"(^|\+)[^_+]+", rf"\1{_ANY}", name))
    return replace(general, trained_on=system.trained_on) if len(system.trained_on) > 1 else general


def _with_means(rows: Mapping[System, _Row]) -> dict[System, _Row]:
    """In the table's order: each control, then its structures with their mean, then the shuffled ones."""
    families: dict[System, list[System]] = {}
    for system in rows:
        families.setdefault(_family(system), []).append(system)
    controls = [family.text_only() if family.is_structural else family for family in families]
    place = dict(zip(families, map(controls.index, controls), strict=True))
    table: dict[System, _Row] = {}
    for family in sorted(families, key=lambda family: (place[family], family.has_structure, family.is_shuffled)):
        members = {system: rows[system] for system in families[family]}
        table |= members
        if len(members) > 1:
            table[family] = _mean_row(list(members.values()))
    return table


def _mean_row(rows: Sequence[_Row]) -> _Row:
    tasks = [task for task in rows[0].estimates if all(task in row.estimates for row in rows)]
    estimates = {task: mean([row.estimates[task] for row in rows]) for task in tasks}
    return _Row([row.members[0] for row in rows], [one for row in rows for one in row.observations], estimates)


def _pairs(rows: Mapping[System, _Row]) -> Iterator[tuple[System, str, System]]:
    """Each system with what it is tested against. Every test makes the others harder to pass, so they are few."""
    for at, system in enumerate(rows):
        earlier = list(rows)[:at]
        if not system.has_structure:
            peers = [other for other in earlier if (stage(other), other.condition) == (stage(system), system.condition)]
            peers = [other for other in peers if not other.has_structure]
            peers += [] if any(other.has_structure for other in rows) else earlier
            yield from ((system, "first", other) for other in peers[:1])
        elif not system.is_shuffled:
            if system.text_only() in rows:
                yield system, "text", system.text_only()
            shuffled = rows.get(system.shuffled()) if system.is_parsed else None
            if shuffled and set(shuffled.members) == {member.shuffled() for member in rows[system].members}:
                yield system, "shuffled", system.shuffled()
            unparsed = {member.without_parser() for member in rows[system].members}
            peers = [other for other in earlier if {one.without_parser() for one in rows[other].members} == unparsed]
            yield from ((system, "parser", other) for other in peers[:1])


def _described(row: _Row, columns: Mapping[str, Mapping[System, str]]) -> dict[str, Any]:
    first = row.members[0]
    settings = {name: {column.get(member) for member in row.members} for name, column in columns.items()}
    counted = [one.tokens for one in row.observations if one.tokens]
    faults: Counter[str] = Counter()
    for one in {one.key: one for one in row.observations}.values():
        faults.update(one.tally.faults)
    return {
        "settings": {name: found.pop() if len(found) == 1 else None for name, found in settings.items()},
        "model": stage(first),
        "is_mean": len(row.members) > 1,
        "trained_on": list(dict.fromkeys(", ".join(member.trained_on) for member in row.members if member.trained_on)),
        "sr_ratio": first.sr_ratio if first.reads_training_rows and first.is_structural else None,
        "conditions": list(dict.fromkeys(member.condition for member in row.members)),
        "seeds": row.seeds,
        "steps": row.amounts("steps"),
        "training_rows": row.amounts("rows"),
        "tokens": {kind: fmean(one[kind] for one in counted) for kind in counted[0]} if counted else None,
        "faults": dict(+faults),
        "scores": {task: {"score": one.value, "interval": one.interval(0)} for task, one in row.estimates.items()},
    }


def _caveats(rows: Mapping[System, _Row], numbers: Mapping[System, int]) -> Iterator[str]:
    structured = {system: rows.get(system.text_only()) for system in rows if system.has_structure}
    unmatched = [
        system
        for system, control in structured.items()
        if control and system.model == control.members[0].model
        if any(rows[system].amounts(of) != control.amounts(of) for of in ("steps", "rows"))
    ]
    caveats = {
        "trained with one seed, so intervals and tests cover the test rows only. Add `seed` to a `grid`.": [
            system for system, row in rows.items() if row.lacks_seeds
        ],
        "no text-only control with the same settings is among these runs. A `grid` adds one.": [
            system for system, control in structured.items() if not control
        ],
        "trained on other numbers of rows or steps than the control, by early stopping or rows left out.": unmatched,
    }
    for caveat, systems in caveats.items():
        if systems:
            yield f"Row{'s' * (len(systems) > 1)} {', '.join(str(numbers[system]) for system in systems)}: {caveat}"
