"""Which system of a comparison is tested against which. Every test makes the others harder to pass, so they are few."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from srllm.core.errors import InputError, option
from srllm.data.dataset import PLAIN
from srllm.runs.observations import Observation, in_order
from srllm.runs.systems import TUNED, System

#: By each row of the table, the systems that it stands for: itself, or those that it is the mean of.
Members: TypeAlias = Mapping[System, Sequence[System]]


class Pair(NamedTuple):
    system: System
    #: What ``against`` is to it: text, shuffled, parser, first, condition, model or baseline.
    control: str
    against: System


def with_controls(rows: Members) -> Iterator[Pair]:
    for at, system in enumerate(rows):
        earlier = list(rows)[:at]
        if not system.has_structure:
            peers = [other for other in earlier if (other.stage, other.condition) == (system.stage, system.condition)]
            peers = [other for other in peers if not other.has_structure]
            peers += [] if any(other.has_structure for other in rows) else earlier
            yield from (Pair(system, "first", other) for other in peers[:1])
        elif not system.is_shuffled:
            if system.text_only() in rows:
                yield Pair(system, "text", system.text_only())
            if system.is_parsed and set(rows.get(system.shuffled(), ())) == {one.shuffled() for one in rows[system]}:
                yield Pair(system, "shuffled", system.shuffled())
            unparsed = {member.without_parser() for member in rows[system]}
            peers = [other for other in earlier if {one.without_parser() for one in rows[other]} == unparsed]
            yield from (Pair(system, "parser", other) for other in peers[:1])


def within_run(observations: Sequence[Observation]) -> Iterator[Pair]:
    """Each of a run's models with its first and with its earlier stages, and each condition with its task's first."""
    ordered = in_order(observations)
    for at, one in enumerate(ordered):
        earlier = [other for other in ordered[:at] if other.task == one.task]
        models = [other.system for other in earlier if other.system.condition == one.system.condition]
        stages = [other for other in models if other.model == one.system.model == TUNED]
        yield from (Pair(one.system, "model", other) for other in [*models[:1], *stages])
        conditions = [other.system for other in earlier if other.model == one.model]
        yield from (Pair(one.system, "condition", other) for other in conditions[:1])


def with_baseline(rows: Members, observations: Sequence[Observation], baseline: Path) -> Iterator[Pair]:
    """Each other system with the baseline's that is most like it. ``baseline`` is a run, a cell or a study."""
    own = [one.system for one in observations if one.file.resolve().is_relative_to(baseline.resolve())]
    if not own:
        raise InputError(f"has no scores. Give {option('baseline')} a run, a study, or one of its cells.", baseline)
    others = [system for system, members in rows.items() if set(members).isdisjoint(own)]
    if not others:
        raise InputError(f"has every system that is compared. Name a run beside {option('baseline')}.", baseline)
    for system in others:
        likeness = {other: _likeness(system, other) for other in own}
        yield Pair(system, "baseline", max(likeness, key=likeness.__getitem__))


def _likeness(system: System, other: System) -> tuple[bool, ...]:
    """What matters most comes first."""
    return (
        other.stage == system.stage,
        bool(other.trained_on) == bool(system.trained_on),
        other.is_shuffled == system.is_shuffled,
        other.condition == system.condition,
        other.condition != PLAIN,
        other.settings == system.settings,
        other.sr_ratio == system.sr_ratio,
    )
