"""Comparing runs from their saved predictions: every system's scores, and its tests against its controls."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np

from srllm.core.errors import InputError, option, unknown
from srllm.core.package import VERSION
from srllm.data.dataset import PLAIN
from srllm.metrics.seed_significance import Estimate, mean
from srllm.metrics.verdict import CONFIDENCE, holm, verdict_of
from srllm.runs.evaluate import PARSING, TRAINING, TUNED, System
from srllm.runs.observations import Observation, read_observations
from srllm.scoring.unanswered import WithheldError, why_withheld

#: By system, its value. A system to which the setting does not apply has none.
_Column: TypeAlias = dict[System, str]
#: Rows have columns of their own for these, or are averaged over them.
_SHOWN_ANYWAY = ("seed", "data.structure", "data.sr_ratio", "eval.conditions")
_TRAINING = (*TRAINING, "model.use_peft", "model.lora_")
#: The name of the mean over tasks. No task can be called so.
MEAN = "(mean)"
_ANY = "*"


def stage(system: System) -> str:
    settings = json.loads(system.settings)
    if "pretrain" not in settings:
        return system.model
    return f"pretrained, {TUNED}" if "train" in settings else "pretrained"


def headings(observations: Sequence[Observation]) -> dict[str, _Column]:
    """A study's own axes come first, and then whichever recipe keys it takes."""
    systems = list(dict.fromkeys(one.system for one in observations))
    pairs = list(itertools.combinations(systems, 2))
    pairs = [(first, second) for first, second in pairs if stage(first) == stage(second)]
    kept = {}
    for name, column in itertools.chain(_axes(observations), _settings(systems)):
        alike = [pair for pair in pairs if len({column[system] for system in pair if system in column}) < 2]
        if len(alike) < len(pairs):
            kept[name + "'" * (name in kept)], pairs = column, alike
    return kept


def _axes(observations: Sequence[Observation]) -> Iterator[tuple[str, _Column]]:
    for axis in dict.fromkeys(axis for one in observations for axis in one.labels if axis not in _SHOWN_ANYWAY):
        labels: dict[System, dict[str, None]] = {}
        for one in observations:
            if axis in one.labels:
                labels.setdefault(one.system, {})[one.labels[axis]] = None
        every = {label for found in labels.values() for label in found}
        yield axis, {system: ", ".join(found) for system, found in labels.items() if found.keys() != every}


def _settings(systems: Sequence[System]) -> Iterator[tuple[str, _Column]]:
    flat = {system: dict(_flattened(json.loads(system.settings))) for system in systems}
    keys = dict.fromkeys(key for settings in flat.values() for key in settings)
    for key in sorted(keys, key=lambda key: not key.endswith("name")):
        yield key, {system: flat[system].get(key, "default") for system in systems if _applies(key, system)}


def _applies(key: str, system: System) -> bool:
    if key.startswith(tuple(f"data.{name}" for name in PARSING)):
        return system.is_parsed or not system.is_structural
    return system.model == TUNED or not key.startswith(_TRAINING)


def _flattened(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and any(isinstance(member, dict) for member in value):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        if not value and key.endswith(("early_stopping", *PARSING)):
            yield key, "on"
        for name, member in value.items():
            # A local model and a served one share a column.
            yield from _flattened(member, f"{key}.{'name' if name == 'model_name_or_path' else name}".lstrip("."))
    else:
        yield key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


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
    tasks = _tasks(observations, metric)
    observations, withheld = _answered(observations)
    if not observations:
        raise WithheldError(withheld)
    rows = _with_means(_rows(_distinct(observations, notes), tasks))
    columns = headings(observations)
    numbers = {system: number for number, system in enumerate(rows, 1)}
    tests: list[dict[str, Any]] = []
    for system, kind, control in _pairs(rows) if baseline is None else _baseline_pairs(rows, observations, baseline):
        row, other = rows[system], rows[control]
        for task in (task for task in row.estimates if task in other.estimates):
            gap = row.estimates[task] - other.estimates[task]
            tests.append(
                {"system": numbers[system], "against": numbers[control], "control": kind, "task": task}
                | {"difference": gap.value, "interval": gap.interval(-1), "p_value": gap.p_value()}
                | {"one_seed": row.lacks_seeds or other.lacks_seeds}
            )
    for test, corrected in zip(tests, holm([test["p_value"] for test in tests]), strict=True):
        test |= {"p_holm": corrected, "verdict": verdict_of(test["difference"], corrected)}
    return {
        "version": VERSION,
        "confidence": CONFIDENCE,
        "tasks": list(tasks.values()),
        "settings": list(columns),
        "systems": [{"id": numbers[system], **_described(row, columns)} for system, row in rows.items()],
        "tests": tests,
        "notes": [*map(why_withheld, withheld), *notes, *_caveats(rows, numbers)],
        **({"withheld": withheld} if withheld else {}),
    }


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


def _baseline_pairs(
    rows: Mapping[System, _Row], observations: Sequence[Observation], baseline: Path
) -> Iterator[tuple[System, str, System]]:
    """Each other system with the baseline's that is most like it: by stage, then by what its test rows carry."""
    own = [one.system for one in observations if one.file.parents[1].resolve() == baseline.resolve()]
    if not own:
        problem = f"is not one run with scores. Give {option('baseline')} a run, or one cell of a study."
        raise InputError(problem, baseline)
    for system in (system for system in rows if system not in own):
        likeness = {
            other: (stage(other) == stage(system), other.condition == system.condition, other.condition != PLAIN)
            for other in own
        }
        yield system, "baseline", max(likeness, key=likeness.__getitem__)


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
