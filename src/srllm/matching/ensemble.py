"""One graph from several systems' graphs of a sentence, and one file from their files."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import penman

from srllm.core.errors import InputError
from srllm.core.logging import progress, warn
from srllm.matching.graph import LabelledGraph, amr_nests, amr_role, amr_triples, amr_value, camr_role, camr_triples
from srllm.matching.solver import align
from srllm.matching.voting import Ballot, Choice, Relation, Vertex, amend
from srllm.structures.amr.codec import repair_amr, without_mark
from srllm.structures.brackets import Node, without_sense
from srllm.structures.camr.graph import CamrEdge, CamrGraph, GraphDraft, is_aligned
from srllm.structures.camr.reader import HEADER, repair_camr
from srllm.structures.camr.sentences import read_lengths
from srllm.structures.convert import Target, amr_text, camr_text
from srllm.structures.graph_files import GraphFormat, read_items, recognise
from srllm.structures.items import Item
from srllm.structures.pairing import ItemIndex, pair_file, read_index
from srllm.structures.repairs import Reading

Graph = TypeVar("Graph")
_ANY_LENGTH = 100_000
# Other metadata, such as alignments, describes one system's graph and would be wrong for the ensemble's.
_SENTENCE_KEYS = ("id", "snt", "tok", "wid")


def ensemble_amr(trees: Sequence[penman.Tree]) -> penman.Tree:
    """Vote on one or more readable graphs. The result has new variables, and no metadata or alignment marks."""
    ballots = [_amr_ballot(tree) for tree in trees]
    return _winner(trees, ballots, _amr_tree, lambda tree: amr_triples(tree).graph)


def ensemble_camr(graphs: Sequence[CamrGraph], length: int | None = None) -> CamrGraph:
    """Vote on one or more readable graphs. Give the sentence's ``length`` if they carry no tokens.

    Where it is unknown, the number of an abstract node is taken for an anchor.
    """
    tokens = next((graph.tokens for graph in graphs if graph.tokens), ())
    limit = length or len(tokens) or _ANY_LENGTH
    ballots = [_camr_ballot(graph, limit) for graph in graphs]
    winner = _winner(
        graphs, ballots, lambda ballot: _camr_graph(ballot, limit), lambda graph: camr_triples(graph, limit).graph
    )
    return replace(winner, tokens=tokens, id=next((graph.id for graph in graphs if graph.id), None))


def _winner(
    graphs: Sequence[Graph],
    ballots: list[Ballot],
    build: Callable[[Ballot], Graph],
    triples: Callable[[Graph], LabelledGraph],
) -> Graph:
    """Amend each graph in turn, and take the one with the highest mean F1 against the inputs; the first, in a tie."""
    if not graphs:
        raise InputError("there are no graphs to vote on. Give at least one.")
    inputs: dict[int, LabelledGraph] = {}
    for at, graph in enumerate(graphs):
        try:
            inputs[at] = triples(graph)
        except InputError as error:
            if not inputs and at == len(graphs) - 1:
                raise
            warn(f"a graph is left out of the vote: {error.problem}")

    def amended(pivot: int) -> tuple[Graph, LabelledGraph]:
        try:
            graph = build(amend(ballots[pivot], [ballots[at] for at in inputs if at != pivot]))
            return graph, triples(graph)
        except InputError:
            warn("some graphs are together too large to vote on, so the most typical one is taken.", once=True)
            return build(amend(ballots[pivot], [])), inputs[pivot]

    def agreement(candidate: tuple[Graph, LabelledGraph]) -> float:
        _, own = candidate
        halves = (align(own, other).matched / (own.triples + other.triples) for other in inputs.values())
        return round(sum(halves), 9)

    return max(map(amended, inputs), key=agreement)[0]


def _amr_ballot(tree: penman.Tree) -> Ballot:
    nests = amr_nests(tree)
    numbers = {variable: node for node, (variable, _) in enumerate(nests)}
    nodes, relations = {}, []
    for node, (_, ((_, concept), *branches)) in enumerate(nests):
        attributes = []
        for marked, target in branches:
            written = without_mark(marked)
            other = numbers.get(without_mark(target) if isinstance(target, str) else target[0])
            if other is None:
                attributes.append((Choice(written.lower(), written), Choice(amr_value(target), without_mark(target))))
            else:
                role, is_reversed = amr_role(written)
                source, end = (other, node) if is_reversed else (node, other)
                relations.append(Relation(source, Choice(role, written), end, is_reversed))
        key = amr_value(concept)
        nodes[node] = Vertex(Choice(key, without_mark(concept)), without_sense(key), attributes=attributes)
    return Ballot(0, nodes, relations)


def _amr_tree(ballot: Ballot) -> penman.Tree:
    """Each node is defined as near the root as it can be, and a role is inverted only where it must be."""
    initials: Counter[str] = Counter()
    nests: dict[int, Node] = {}
    for node, vertex in ballot.nodes.items():
        # Not x: a file whose variables are x2, x3 and so on is taken for CAMR.
        initial = vertex.stem[0] if re.match("[a-wyz]", vertex.stem) else "z"
        initials[initial] += 1
        branches = [
            ("/", vertex.concept.written),
            *((role.written, value.written) for role, value in vertex.attributes),
        ]
        nests[node] = (f"{initial}{initials[initial]}" if initials[initial] > 1 else initial, branches)

    defined, waiting = {ballot.root}, [(*each.written_ends, each.role.written) for each in ballot.relations]
    while waiting:
        ready = [link for link in waiting if link[0] in defined]
        waiting = [link for link in waiting if link[0] not in defined]
        if not ready:
            child, parent, role = waiting.pop(next(at for at, link in enumerate(waiting) if link[1] in defined))
            ready = [(parent, child, _inverse(role))]
        for parent, child, role in ready:
            nests[parent][1].append((role, nests[child][0] if child in defined else nests[child]))
            defined.add(child)
    for _, branches in nests.values():
        _number_order(branches)
    return penman.Tree(nests[ballot.root])


def _inverse(role: str) -> str:
    """``:consist-of`` is no inverse, so its own is ``:consist-of-of``."""
    name, is_reversed = amr_role(role)
    return role[:-3] if role.endswith("-of") and amr_role(role[:-3]) == (name, not is_reversed) else f"{role}-of"


def _number_order(branches: list[tuple[str, object]]) -> None:
    """Put ``:op1``, ``:op2`` and the like in order among themselves, since a name is read from left to right."""
    places = [at for at, (role, _) in enumerate(branches) if re.fullmatch(":(op|snt)[0-9]+", role)]
    ordered = sorted((branches[at] for at in places), key=lambda branch: (len(branch[0]), branch[0]))
    for at, branch in zip(places, ordered, strict=True):
        branches[at] = branch


def _camr_ballot(graph: CamrGraph, length: int) -> Ballot:
    numbers = {node.id: number for number, node in enumerate(graph.nodes)}
    nodes = {
        number: Vertex(
            Choice(node.concept.lower(), node.concept),
            without_sense(node.concept.lower()),
            Choice(node.anchor if is_aligned(node.anchor, length) else None, node),
            antecedent=numbers.get(node.coref or ""),
        )
        for number, node in enumerate(graph.nodes)
    }
    relations = []
    for edge in graph.edges:
        role, is_reversed = camr_role(edge.role)
        source, target = (edge.target, edge.source) if is_reversed else (edge.source, edge.target)
        word = Choice((edge.word_anchor, edge.word) if edge.word_anchor else None, (edge.word_anchor, edge.word))
        relations.append(Relation(numbers[source], Choice(role, edge.role), numbers[target], is_reversed, word))
    return Ballot(numbers[graph.root], nodes, relations)


def _camr_graph(ballot: Ballot, length: int) -> CamrGraph:
    anchors = {node: vertex.anchor.written.anchor for node, vertex in ballot.nodes.items()}
    fresh = (f"x{number}" for number in itertools.count(length + 1) if f"x{number}" not in anchors.values())
    draft, ids, taken = GraphDraft(), {}, set()
    for node in dict.fromkeys([ballot.root, *ballot.nodes]):
        vertex = ballot.nodes[node]
        # Two systems may have given one number to different abstract nodes.
        anchor = next(fresh) if vertex.anchor.key is None and anchors[node] in taken else anchors[node]
        taken.add(anchor)
        ids[node] = draft.mention(anchor, vertex.concept.written)
    for node, vertex in ballot.nodes.items():
        coref = None if vertex.antecedent is None or ids[vertex.antecedent] == ids[node] else ids[vertex.antecedent]
        draft.nodes[ids[node]] = replace(
            draft.nodes[ids[node]], coref=coref, name_parts=vertex.anchor.written.name_parts
        )
    edges = (
        CamrEdge(ids[each.written_ends[0]], each.role.written, ids[each.written_ends[1]], *each.word.written)
        for each in ballot.relations
    )
    kept = dict.fromkeys(edge for edge in edges if edge.source != edge.target)
    return CamrGraph(ids[ballot.root], tuple(draft.nodes.values()), tuple(kept))


@dataclass(frozen=True, slots=True)
class VotedItem:
    """The ``text`` to write for an item, and each system's reading: None where its file lacks the item.

    If there is a ``problem``, the text holds the item's place and no graph.
    """

    id: str
    text: str
    readings: Sequence[Reading[Any] | None]
    problem: str | None


def ensemble_files(paths: Sequence[Path], max_len: Path | None = None) -> Iterator[VotedItem]:
    """One outcome for each item that any file has, in the format of the first file."""
    if len(paths) < 2:
        raise InputError("an ensemble needs two or more files. Name one for each system.")
    indexes = _indexes(paths)
    index = _common_index(indexes)
    formats = [recognise(path, len(index.ids)) for path in paths]
    is_camr = _is_camr(paths, formats)
    if max_len is not None and not is_camr:
        raise InputError("--max-len is for CAMR, and these files hold AMR. Leave it out.")
    lengths = {} if max_len is None else read_lengths(max_len)
    columns = [pair_file(path, index).partners for path in paths]
    to = _target(formats[0], indexes[0])
    with progress("Voting", len(index.ids)) as advance:
        for position, items in enumerate(zip(*columns, strict=True), 1):
            header = _header(items)
            length = _length(header, position, lengths, max_len) if is_camr else None
            outcome = _outcome(items, header, position, length, is_camr, to)
            yield replace(outcome, text=HEADER + outcome.text) if to == "tuples" and position == 1 else outcome
            advance(1)


def _indexes(paths: Sequence[Path]) -> list[ItemIndex]:
    """An empty line may be a missing graph, so files without ids are read to one length if they can be."""
    indexes = [read_index(path) for path in paths]
    lengths = sorted({len(index.ids) for index in indexes}, reverse=True)
    if len(lengths) > 1 and not all(all(index.ids) for index in indexes):
        for length in lengths:
            again = [read_index(path, length) for path in paths]
            if all(len(index.ids) == length for index in again):
                return again
    return indexes


def _is_camr(paths: Sequence[Path], formats: Sequence[GraphFormat]) -> bool:
    """A file that shows no mark of CAMR, such as one of refusals, is not for that reason English."""
    chinese = [path for path, found in zip(paths, formats, strict=True) if found.is_camr]
    for path in paths if chinese else ():
        if path not in chinese and _is_english(path):
            raise InputError(f"holds AMR, and {chinese[0]} holds CAMR. Give files of one kind.", path)
    return bool(chinese)


def _is_english(path: Path) -> bool:
    graphs = [item for item in read_items(path) if repair_amr(item).graph]
    return 2 * sum(repair_camr(item).graph is None for item in graphs) > len(graphs)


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
) -> VotedItem:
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
        return VotedItem(
            item_id, written(bool(graphs)), readings, None if graphs else "no system has a readable graph."
        )
    except InputError as error:
        return VotedItem(item_id, written(False), readings, error.problem)
