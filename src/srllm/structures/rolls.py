"""Which item of one file goes with which item of another."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from srllm.core.errors import InputError
from srllm.structures.graph_files import read_items
from srllm.structures.items import Item


@dataclass(frozen=True)
class Roll:
    """The id and line of each item of a file: enough to pair it without holding its graphs."""

    path: str | Path
    ids: list[str | None]
    lines: list[int]


@dataclass(frozen=True)
class Pairing:
    """For each item of the roll its partner, or None; and the items whose ids the roll lacks."""

    partners: Sequence[Item | None]
    extra: Sequence[Item] = ()


def read_roll(path: str | Path, expected: int | None = None) -> Roll:
    """``expected`` is as for ``read_items``."""
    places = [(item.id, item.line) for item in read_items(path, expected)]
    if not places:
        raise InputError("holds no graphs. Check the path.", path)
    return Roll(path, [item_id for item_id, _ in places], [line for _, line in places])


def pair_file(path: str | Path, roll: Roll) -> Pairing:
    """Pair by id where both files have ids, otherwise by position."""
    items = list(read_items(path, expected=len(roll.ids)))
    if not items:
        raise InputError("holds no graphs. Check the path.", path)
    ids = [item.id for item in items]
    by_id = _has_ids(ids) and _has_ids(roll.ids)
    in_step = all(a == b or not a or not b for a, b in zip(ids, roll.ids, strict=False))
    if len(ids) == len(roll.ids) and (in_step or not by_id):
        return Pairing(items)
    if not by_id:
        count = "1 graph" if len(ids) == 1 else f"{len(ids):,} graphs"
        raise InputError(
            f"has {count} and {roll.path} has {len(roll.ids):,}, and without ids in both there is no "
            "telling which are missing. Add `# ::id` lines, or leave an empty line for each missing graph.",
            path,
        )
    if None in roll.ids:
        line = roll.lines[roll.ids.index(None)]
        raise InputError("this graph has no id, though others have. Add a `# ::id` line.", roll.path, line)
    wanted = _positions(roll)
    found = _positions(Roll(path, ids, [item.line for item in items]))
    if wanted.keys().isdisjoint(found):
        raise InputError(
            f"shares no id with {roll.path}: its first is {next(iter(found))!r}, and that file's is {roll.ids[0]!r}. "
            "Make the ids agree, or remove them from one file to pair by position.",
            path,
        )
    partners = [items[found[item_id]] if item_id in found else None for item_id in wanted]
    return Pairing(partners, [item for item in items if item.id not in wanted])


def _has_ids(ids: Sequence[str | None]) -> bool:
    """A stray id, such as one that holds a missing graph's place, is not enough."""
    return 2 * ids.count(None) <= len(ids)


def _positions(roll: Roll) -> dict[str, int]:
    positions: dict[str, int] = {}
    for position, item_id in enumerate(roll.ids):
        if item_id and (first := positions.setdefault(item_id, position)) != position:
            problem = f"the id {item_id!r} is also on line {roll.lines[first]}. Give each graph an id of its own."
            raise InputError(problem, roll.path, roll.lines[position])
    return positions
