"""The systems of a comparison by names that fit in a sentence, such as "tuning with AMR"."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

_PLAIN, _STAGES = "none", ("untuned", "tuned")


def system_names(comparison: Mapping[str, Any], *, with_settings: bool = True) -> dict[int, str]:
    """By each system's number. With their settings, no two are the same."""
    systems = comparison["systems"]
    shows_ratio = len({system["sr_ratio"] for system in systems if system["trained_on"]}) > 1
    stages, conditions = ({str(system[key]) for system in systems} for key in ("model", "conditions"))
    names = {}
    for system in systems:
        if system.get("is_structural"):
            name, details = _of_structure(system, shows_ratio)
        elif len(stages) == 1 < len(conditions):
            name, details = system["conditions"][0], []
        else:
            name = f"the {system['model']} model"
            details = list(system["conditions"]) if len(conditions) > 1 else []
        if with_settings:
            details += [f"{key}: {value}" for key, value in system["settings"].items() if value is not None]
        names[system["id"]] = f"{name} ({'; '.join(details)})" if details else name
    uses = Counter(names.values())
    return {number: name + f", row {number}" * (with_settings and uses[name] > 1) for number, name in names.items()}


def _of_structure(system: Mapping[str, Any], shows_ratio: bool) -> tuple[str, list[str]]:
    details = [] if system["model"] in _STAGES else [system["model"]]
    tested = _carrying(system["conditions"])
    if system["sr_ratio"] is None:
        return f"prompting {tested}", details
    trained = _carrying(system["trained_on"] or [_PLAIN])
    details += [f"{100 * system['sr_ratio']:.4g}% of rows"] if shows_ratio and system["trained_on"] else []
    return f"tuning {trained}", details + ([] if tested == trained else [f"tested {tested}"])


def _carrying(conditions: Sequence[str]) -> str:
    if list(conditions) == [_PLAIN]:
        return "on text alone"
    names = [re.sub(r"[^+, ]+", lambda part: _structure(part[0]), condition) for condition in conditions]
    return f"with {names[0]}" if len(names) == 1 else f"with {listed(names, 'or')}, on average"


def _structure(part: str) -> str:
    own = part.removesuffix("_shuffled")
    kind = own.removesuffix("_nld")
    # A longer name is a word, such as a user's column.
    return "shuffled " * (own != part) + "described " * (kind != own) + (kind.upper() if len(kind) <= 3 else kind)


def metric_name(key: str) -> str:
    return key.replace("_", " ").replace("f1", "F1").replace("macro ", "macro-")


def listed(names: Sequence[str], joint: str = "and", most: int | None = None) -> str:
    if most and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} others"]
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
