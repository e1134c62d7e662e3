"""The settings that tell the systems of a comparison apart, which head the columns of its table."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from srllm.runs.observations import Observation
from srllm.runs.systems import PARSING, TRAINING, TUNED, System

#: By system, its value. A system to which the setting does not apply has none.
_Column: TypeAlias = dict[System, str]
#: Rows have columns of their own for these, or are averaged over them.
_SHOWN_ANYWAY = ("seed", "data.structure", "data.sr_ratio", "eval.conditions")
_TRAINING = (*TRAINING, "model.use_peft", "model.lora_")


def headings(observations: Sequence[Observation]) -> dict[str, _Column]:
    """A study's own axes come first, and then whichever recipe keys it takes."""
    systems = list(dict.fromkeys(one.system for one in observations))
    pairs = list(itertools.combinations(systems, 2))
    pairs = [(first, second) for first, second in pairs if first.stage == second.stage]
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
