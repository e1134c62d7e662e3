"""Voting on files of graphs, item by item."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from srllm.core.console import progress, warn
from srllm.core.errors import InputError
from srllm.matching.ensemble import ensemble_amr, ensemble_camr
from srllm.structures.amr.text import repair_amr
from srllm.structures.camr.reader import repair_camr
from srllm.structures.camr.sentences import read_lengths
from srllm.structures.camr.tuples import HEADER
from srllm.structures.conversion import Target, amr_text, camr_text
from srllm.structures.graph_files import Format, read_items, recognise
from srllm.structures.items import Item
from srllm.structures.repairs import Reading
from srllm.structures.rolls import Roll, pair_file, read_roll

# Other metadata, such as alignments, describes one system's graph and would be wrong for the ensemble's.
_SENTENCE_KEYS = ("id", "snt", "tok", "wid")


@dataclass(frozen=True, slots=True)
class Outcome:
    """The ``text`` to write for an item, and each system's reading: None where its file lacks the item.

    If there is a ``problem``, the text holds the item's place and no graph.
    """

    id: str
    text: str
    readings: Sequence[Reading[Any] | None]
    problem: str | None


def ensemble_files(paths: Sequence[Path], max_len: Path | None = None) -> Iterator[Outcome]:
    """One outcome for each item that any file has, in the format of the first file."""
    if len(paths) < 2:
        raise InputError("an ensemble needs two or more files. Name one for each system.")
    rolls = _rolls(paths)
    roll = _common_roll(rolls)
    formats = [recognise(path, len(roll.ids)) for path in paths]
    is_camr = _is_camr(paths, formats)
    if max_len is not None and not is_camr:
        raise InputError("--max-len is for CAMR, and these files hold AMR. Leave it out.")
    lengths = {} if max_len is None else read_lengths(max_len)
    columns = [pair_file(path, roll).partners for path in paths]
    to = _target(formats[0], rolls[0])
    with progress("Voting", len(roll.ids)) as advance:
        for position, items in enumerate(zip(*columns, strict=True), 1):
            header = _header(items)
            length = _length(header, position, lengths, max_len) if is_camr else None
            outcome = _outcome(items, header, position, length, is_camr, to)
            yield replace(outcome, text=HEADER + outcome.text) if to == "tuples" and position == 1 else outcome
            advance(1)


def _rolls(paths: Sequence[Path]) -> list[Roll]:
    """An empty line may be a missing graph, so files without ids are read to one length if they can be."""
    rolls = [read_roll(path) for path in paths]
    lengths = sorted({len(roll.ids) for roll in rolls}, reverse=True)
    if len(lengths) > 1 and not all(all(roll.ids) for roll in rolls):
        for length in lengths:
            again = [read_roll(path, length) for path in paths]
            if all(len(roll.ids) == length for roll in again):
                return again
    return rolls


def _is_camr(paths: Sequence[Path], formats: Sequence[Format]) -> bool:
    """A file that shows no mark of CAMR, such as one of refusals, is not for that reason English."""
    chinese = [path for path, found in zip(paths, formats, strict=True) if found.is_camr]
    for path in paths if chinese else ():
        if path not in chinese and _is_english(path):
            raise InputError(f"holds AMR, and {chinese[0]} holds CAMR. Give files of one kind.", path)
    return bool(chinese)


def _is_english(path: Path) -> bool:
    graphs = [item for item in read_items(path) if repair_amr(item).graph]
    return 2 * sum(repair_camr(item).graph is None for item in graphs) > len(graphs)


def _common_roll(rolls: Sequence[Roll]) -> Roll:
    """With ids, the items of the longest file and then those that only others have."""
    if not all(all(roll.ids) for roll in rolls):
        usual = Counter(len(roll.ids) for roll in rolls).most_common(1)[0][0]
        return max(rolls, key=lambda roll: (all(roll.ids), len(roll.ids) == usual))
    longest = max(rolls, key=lambda roll: len(roll.ids))
    known = set(longest.ids)
    # A file that shares no id is a mistake, which pairing reports.
    related = [roll for roll in rolls if not known.isdisjoint(roll.ids)]
    more = list(dict.fromkeys(item_id for roll in related for item_id in roll.ids if item_id not in known))
    return Roll(longest.path, longest.ids + more, longest.lines + [0] * len(more))


def _target(found: Format, roll: Roll) -> Target:
    if found.layout == "jsonl":
        return "jsonl"
    if found.layout == "lines" or (found.notation == "linear" and not any(roll.ids)):
        return "linear"
    return "penman" if found.notation == "linear" else found.notation


def _header(items: Sequence[Item | None]) -> Item:
    metadata = {key: value for item in reversed(items) if item for key, value in item.metadata.items()}
    return Item("", {key: metadata[key] for key in _SENTENCE_KEYS if key in metadata})


def _length(header: Item, position: int, lengths: dict[str, int], max_len: Path | None) -> int | None:
    item_id = header.id or str(position)
    if item_id not in lengths and not header.tokens:
        if max_len is not None:
            raise InputError(f"has no length for sentence {item_id}. Add a line for it.", max_len)
        warn("without sentences, the number of an abstract node is taken for an anchor. Add --max-len FILE.", once=True)
    return lengths.get(item_id)


def _outcome(
    items: Sequence[Item | None], header: Item, position: int, length: int | None, is_camr: bool, to: Target
) -> Outcome:
    item_id, tokens = header.id or str(position), header.tokens
    readings: list[Reading[Any] | None] = [
        None if item is None else repair_camr(item, tokens) if is_camr else repair_amr(item) for item in items
    ]
    graphs = [reading.graph for reading in readings if reading and reading.graph is not None]

    def written(has_graph: bool) -> str:
        if is_camr:
            return camr_text(ensemble_camr(graphs, length) if has_graph else None, header, position, to)
        tree = ensemble_amr(graphs) if has_graph else None
        if tree is not None:
            tree.metadata = dict(header.metadata)
        return amr_text(tree, header, position, to)

    try:
        return Outcome(item_id, written(bool(graphs)), readings, None if graphs else "no system has a readable graph.")
    except InputError as error:
        return Outcome(item_id, written(False), readings, error.problem)
