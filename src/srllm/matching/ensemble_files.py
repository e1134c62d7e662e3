"""Voting on whole items and files: pairing the systems' graphs, and keeping what stands round them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError, option
from srllm.core.logging import progress, warn
from srllm.matching.ensemble import ensemble_amr, ensemble_camr
from srllm.structures.amr.codec import plain, repair_amr
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.camr.reader import repair_camr
from srllm.structures.camr.sentences import read_lengths
from srllm.structures.camr.tuples import HEADER
from srllm.structures.convert import (
    COMMENTS,
    Target,
    amr_text,
    camr_text,
    count_comments,
    header_lines,
    left_out,
    warn_of_losses,
)
from srllm.structures.graph_files import GraphFormat, other_fields, recognise
from srllm.structures.items import NAMING_KEYS, PATH_KEYS, Item, read_metadata, withheld
from srllm.structures.pairing import ItemIndex, graph_column, pair_file, read_index
from srllm.structures.repairs import Reading

#: These keys name a graph's nodes, and so would be wrong for any other graph.
_GRAPH_KEYS = PATH_KEYS | {"alignment", "document"}


@dataclass(frozen=True, slots=True)
class VotedItem:
    """The ``text`` to write for an item, and each system's reading: None where its file lacks the item.

    If there is a ``problem``, the text holds the item's place and no graph. ``lost`` names what the text leaves out.
    """

    id: str
    text: str
    readings: Sequence[Reading[Any] | None]
    problem: str | None
    lost: Sequence[str]


def ensemble_files(
    paths: Sequence[Path], max_len: Path | None = None, *, by_position: bool = False, column: str | None = None
) -> list[VotedItem]:
    """One outcome for each item that any file has, in the format of the first file."""
    if len(paths) < 2:
        raise InputError("an ensemble needs two or more files. Name one for each system.")
    names = [graph_column(path, "prediction", column) for path in paths]
    indexes = _indexes(paths, names)
    index = indexes[0] if by_position else _common_index(indexes)
    formats = [recognise(path, len(index.ids), column=name) for path, name in zip(paths, names, strict=True)]
    columns = [
        pair_file(path, index, column=name, by_position=by_position).partners
        for path, name in zip(paths, names, strict=True)
    ]
    is_camr = are_camr(list(map(str, paths)), [form.is_camr for form in formats], columns)
    if max_len is not None and not is_camr:
        raise InputError("--max-len is for CAMR, and these files hold AMR. Leave it out.")
    lengths = {} if max_len is None else read_lengths(max_len)
    to, outcomes = _target(formats[0], indexes[0]), []
    with progress("Voting", len(index.ids)) as advance:
        for position, items in enumerate(zip(*columns, strict=True), 1):
            header = _shared(items)
            length = lengths.get(header.id or str(position))
            if max_len is not None and length is None and not header.tokens:
                raise InputError(f"has no length for sentence {header.id or position}. Add a line for it.", max_len)
            outcomes.append(vote(items, position, length, is_camr, to))
            advance(1)
    if all(outcome.problem for outcome in outcomes):
        raise InputError("no file has a graph that can be read. Give AMR or CAMR graphs.", paths[0])
    lost = Counter(kind for outcome in outcomes for kind in outcome.lost)
    if formats[0].has_comments:
        lost[COMMENTS] += count_comments(paths[0]) - sum(len(header_lines(item)) for item in columns[0] if item)
    warn_of_losses(lost)
    return [replace(outcomes[0], text=HEADER * (to == "tuples") + outcomes[0].text), *outcomes[1:]]


def _indexes(paths: Sequence[Path], columns: Sequence[str | None]) -> list[ItemIndex]:
    """Each file's index. Those without ids are read to one length if they can be, as an empty line may be an item."""

    def read(length: int | None) -> list[ItemIndex]:
        return [read_index(path, length, column=column) for path, column in zip(paths, columns, strict=True)]

    indexes = read(None)
    lengths = sorted({len(index.ids) for index in indexes}, reverse=True)
    if len(lengths) > 1 and not all(all(index.ids) for index in indexes):
        for length in lengths:
            again = read(length)
            if all(len(index.ids) == length for index in again):
                return again
    return indexes


def are_camr(names: Sequence[str], marked: Sequence[bool], systems: Sequence[Sequence[Item | None]]) -> bool:
    """Whether the systems are CAMR. Raises if one is CAMR and another is English AMR.

    A system that shows no mark of CAMR, such as one that only refuses, is not for that reason English.
    """
    for name, is_marked, items in zip(names, marked, systems, strict=True) if any(marked) else ():
        graphs = [] if is_marked else [item for item in items if item and repair_amr(item).graph]
        if 2 * sum(repair_camr(item).graph is None for item in graphs) > len(graphs):
            raise InputError(f"holds AMR, and {names[marked.index(True)]} holds CAMR. Give files of one kind.", name)
    return any(marked)


def _common_index(indexes: Sequence[ItemIndex]) -> ItemIndex:
    """With ids, the items of the longest file and then those that only others have."""
    if not all(all(index.ids) for index in indexes):
        usual = Counter(len(index.ids) for index in indexes).most_common(1)[0][0]
        return max(indexes, key=lambda index: (all(index.ids), len(index.ids) == usual))
    longest = max(indexes, key=lambda index: len(index.ids))
    known = set(longest.ids)
    # A file that shares no id is a mistake, which pairing reports.
    related = [index for index in indexes if not known.isdisjoint(index.ids)]
    more = list(dict.fromkeys(item_id for index in related for item_id in index.ids if item_id not in known))
    return ItemIndex(longest.path, longest.ids + more, longest.lines + [0] * len(more))


def _target(found: GraphFormat, index: ItemIndex) -> Target:
    if found.layout == "jsonl":
        return "jsonl"
    if found.layout == "lines" or (found.notation == "linear" and not any(index.ids)):
        return "linear"
    return "penman" if found.notation == "linear" else found.notation


def vote(items: Sequence[Item | None], position: int, length: int | None, is_camr: bool, to: Target) -> VotedItem:
    """Vote on the systems' items for one sentence. One whose graph wins unchanged keeps its whole header."""
    header = _shared(items)
    if is_camr and length is None and not header.tokens:
        advice = f"Add {option('lengths', flag='--max-len FILE')}."
        warn(f"without sentences, the number of an abstract node is taken for an anchor. {advice}", once=True)
    readings: list[Reading[Any] | None] = [
        None if item is None else repair_camr(item, header.tokens) if is_camr else repair_amr(item) for item in items
    ]
    for item, reading in zip(items, readings, strict=True):
        if item and reading and reading.graph is None and item.unanswered:
            raise withheld(item.unanswered, item.path, item.line, "vote")
    voters = [(item, one.graph) for item, one in zip(items, readings, strict=True) if item and one and one.graph]
    graphs, write = [graph for _, graph in voters], camr_text if is_camr else amr_text
    problem, lost = None if graphs else "no system has a readable graph.", []
    winner: Any = None
    try:
        if graphs:
            winner = ensemble_camr(graphs, length, connected=to != "tuples") if is_camr else ensemble_amr(graphs)
        if own := next((item for item, graph in voters if _parts(graph) == _parts(winner)), None):
            naming = {key: value for key, value in header.metadata.items() if key in NAMING_KEYS}
            header = replace(header, metadata={**header.metadata, **own.metadata, **naming}, header=own.header)
        elif not is_camr and any(plain(graph.node, wiki=True) != graph.node for graph in graphs):
            lost.append("alignment marks of graphs")
        text = write(winner, header, position, to)
    except InputError as error:
        text, problem = write(None, header, position, to), error.problem
    given = [item for item in items if item]
    lost += dict.fromkeys(f"::{key}" for item in given for key in item.metadata if key not in header.metadata)
    lost += dict.fromkeys(
        f"the field {key}" for item in given for key in other_fields(item) if key not in other_fields(header)
    )
    lost += [COMMENTS for line in header_lines(given[0]) if not read_metadata(line) and line not in header.header]
    return VotedItem(header.id or str(position), text, readings, problem, [*lost, *left_out(header, to, is_camr)])


def _parts(graph: Any) -> Any:
    return (graph.root, graph.nodes, graph.edges) if isinstance(graph, CamrGraph) else graph.node


def _shared(items: Sequence[Item | None]) -> Item:
    """What holds for any graph of the sentence: its id and words, and the keys and fields that no systems dispute."""
    given = [item for item in items if item]
    naming = {key: value for item in reversed(given) for key, value in item.metadata.items() if key in NAMING_KEYS}
    keys = {key: value for key, value in _agreed(item.metadata for item in given).items() if key not in _GRAPH_KEYS}
    metadata = {key: naming[key] for key in ("id", "snt", "tok", "wid") if key in naming} | keys
    comments = "".join(f"{line}\n" for line in header_lines(given[0]) if not read_metadata(line))
    # The field `graph` keeps any other, such as one of gold graphs, from being taken for the item's own.
    return Item("", metadata, header=comments, row={**_agreed(map(other_fields, given)), "graph": None})


def _agreed(mappings: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    values: dict[str, list[Any]] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            values.setdefault(key, []).append(value)
    return {key: first for key, (first, *rest) in values.items() if all(other == first for other in rest)}
