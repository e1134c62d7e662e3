"""Comparing runs from their saved predictions: every system's scores, and its tests against its controls."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from srllm.core.errors import InputError, option, unknown
from srllm.core.package import VERSION
from srllm.metrics.seed_significance import Estimate, judge, mean
from srllm.metrics.verdict import CONFIDENCE
from srllm.runs import pairs
from srllm.runs.answer import answer_of
from srllm.runs.doubts import doubts_of
from srllm.runs.headings import headings
from srllm.runs.observations import Observation, read_observations
from srllm.runs.report.tables import MEAN, POOLED
from srllm.runs.systems import TUNED, System
from srllm.scoring.unanswered import WithheldError, why_withheld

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


def compare(paths: Sequence[Path], metric: str | None = None, baseline: Path | None = None) -> dict[str, Any]:
    """``paths`` are run folders and study folders. A task without ``metric`` is compared on its own first score.

    With a ``baseline`` run, the other runs' rows are tested against its rows, and not against their controls.
    """
    notes: list[str] = []
    known = baseline is None or any(baseline.resolve().is_relative_to(path.resolve()) for path in paths)
    everything = [baseline, *paths] if baseline and not known else paths
    return tabulate(read_observations(everything, notes), metric, notes, baseline)


def tabulate(
    observations: Sequence[Observation], metric: str | None, notes: list[str], baseline: Path | None = None
) -> dict[str, Any]:
    """The comparison, as it is saved. Its tests are corrected together, and a run's own results are taken from it."""
    tasks = _tasks(observations, metric)
    answered, withheld = _answered(observations)
    if not answered:
        raise WithheldError(withheld)
    pooled = _pooled_tasks(tasks) if _is_one_run(observations) else []
    rows = _with_means(_rows(_distinct(answered, notes), tasks, pooled))
    columns = headings(answered)
    numbers = {system: number for number, system in enumerate(rows, 1)}
    tested = [
        (pair, task, estimate - rows[pair.against].estimates[task])
        for pair in _pairs(rows, observations, baseline)
        for task, estimate in rows[pair.system].estimates.items()
        if task in rows[pair.against].estimates
    ]
    tests = [
        {"system": numbers[system], "against": numbers[against], "control": control, "task": task}
        | asdict(finding)
        | {"one_seed": rows[system].lacks_seeds or rows[against].lacks_seeds}
        for ((system, control, against), task, _), finding in zip(
            tested, judge([gap for *_, gap in tested]), strict=True
        )
    ]
    comparison = {
        "version": VERSION,
        "confidence": CONFIDENCE,
        "tasks": list(tasks.values()),
        "settings": list(columns),
        "systems": [
            {"id": numbers[system], **_described(row, columns, rows.get(system.text_only()))}
            | {"lacks_control": system.has_structure and system.text_only() not in rows}
            for system, row in rows.items()
        ],
        "tests": tests,
        "notes": [*map(why_withheld, withheld), *notes, *_caveats(rows, numbers)],
        **({"withheld": withheld} if withheld else {}),
    }
    descriptions = dict.fromkeys(one.description for one in answered if one.description)
    return comparison | {"answer": {"description": " ".join(descriptions), **answer_of(comparison)}}


def _answered(observations: Sequence[Observation]) -> tuple[list[Observation], list[Mapping[str, Any]]]:
    """A system's score on a task is a mean over seeds, so one seed's unanswered rows withhold it whole."""
    whole = {(one.system, one.task, one.seed) for one in observations if not one.withheld}
    lacking = [one for one in observations if (one.system, one.task, one.seed) not in whole]
    out = {(one.system, one.task) for one in lacking}
    kept = [one for one in observations if not one.withheld and (one.system, one.task) not in out]
    return kept, [one.withheld for one in lacking if one.withheld]


def _tasks(observations: Sequence[Observation], metric: str | None) -> dict[str, dict[str, Any]]:
    shares: dict[str, list[str]] = {}
    for one in observations:
        offered = [name for name in one.tally.scores if name not in one.tally.ratios]
        shares[one.task] = [name for name in shares.get(one.task, offered) if name in offered]
        if not shares[one.task]:
            raise InputError(f"scores {one.task} by another metric than the other runs. Use one for all.", one.file)
    if metric and metric not in (known := {name for names in shares.values() for name in names}):
        raise InputError(f"{option('metric')}: {unknown('metric', metric, known)}")
    chosen = {task: metric if metric in names else names[0] for task, names in shares.items()}
    return {task: _task(one, chosen[task]) for task, one in {one.task: one for one in observations}.items()}


def _task(one: Observation, metric: str) -> dict[str, Any]:
    task = {"name": one.task, "metric": metric, "mode": one.mode, "rows": len(one.tally.counts)}
    if guessing := one.guessing:
        floor = Estimate.of(one.task, {0: guessing.tally.counts}, guessing.tally.scores[metric])
        task["majority"] = {"label": guessing.commonest_label, "score": floor.value}
    return task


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


def _pooled_tasks(tasks: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Those over whose rows one accuracy is also given."""
    modes = {name: task["mode"] for name, task in tasks.items() if task["metric"] == "accuracy"}
    return list(modes) if len(modes) > 1 and len(set(modes.values())) == 1 else []


def _rows(
    observations: Sequence[Observation], tasks: Mapping[str, Mapping[str, Any]], pooled: Sequence[str]
) -> dict[System, _Row]:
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
        if pooled and estimates.keys() >= set(pooled):
            estimates[POOLED] = mean([estimates[task] for task in pooled], [tasks[task]["rows"] for task in pooled])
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


def _pairs(rows: Mapping[System, _Row], observations: Sequence[Observation], baseline: Path | None) -> list[pairs.Pair]:
    members = {system: row.members for system, row in rows.items()}
    if baseline:
        found = list(pairs.with_baseline(members, observations, baseline))
    else:
        found = [*pairs.with_controls(members), *(pairs.within_run(observations) if _is_one_run(observations) else ())]
    distinct: dict[frozenset[System], pairs.Pair] = {}
    for pair in found:
        if pair.system != pair.against and pair.system in rows and pair.against in rows:
            distinct.setdefault(frozenset([pair.system, pair.against]), pair)
    return sorted(distinct.values(), key=lambda pair: list(rows).index(pair.system))


def _is_one_run(observations: Sequence[Observation]) -> bool:
    return len({one.file.parent.resolve() for one in observations}) == 1


def _described(row: _Row, columns: Mapping[str, Mapping[System, str]], control: _Row | None) -> dict[str, Any]:
    first = row.members[0]
    doubts = doubts_of(row.observations, control.observations if control else ()) if len(row.members) == 1 else ()
    settings = {name: {column.get(member) for member in row.members} for name, column in columns.items()}
    counted = [one.tokens for one in row.observations if one.tokens]
    faults: Counter[str] = Counter()
    for one in {one.key: one for one in row.observations}.values():
        faults.update(one.tally.faults)
    return {
        "settings": {name: found.pop() if len(found) == 1 else None for name, found in settings.items()},
        "model": first.stage,
        "model_name": first.model_name,
        "is_structural": first.is_structural,
        "has_structure": first.has_structure,
        "is_shuffled": first.is_shuffled,
        "is_mean": len(row.members) > 1,
        "trained_on": list(dict.fromkeys(", ".join(member.trained_on) for member in row.members if member.trained_on)),
        "sr_ratio": first.sr_ratio if first.reads_training_rows and first.is_structural else None,
        "conditions": list(dict.fromkeys(member.condition for member in row.members)),
        "seeds": row.seeds,
        "steps": row.amounts("steps"),
        "training_rows": row.amounts("rows"),
        "tokens": {kind: fmean(one[kind] for one in counted) for kind in counted[0]} if counted else None,
        "faults": dict(+faults),
        "scores": {
            task: {"score": one.value, "interval": one.interval(0), "spread": one.spread}
            for task, one in row.estimates.items()
        },
        "one_seed": row.lacks_seeds,
        "doubts": list(map(asdict, doubts)),
        "trials": [{"task": one.task, "model": one.model, "key": one.key} for one in row.observations],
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
        "trained with one seed, so intervals cover only the test rows. Give a `grid` three values of `seed`.": [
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
