"""The first try at an alignment. It needs no numerical library, and is proven best for most pairs of like graphs."""

from collections.abc import Hashable

from srllm.matching.graph import UNMAPPED, Alignment, LabelledGraph, count_matched


def align_greedily(first: LabelledGraph, second: LabelledGraph) -> Alignment:
    """Pair the nodes with most in common first. The bound is the number of labels that the graphs share."""
    width = second.size
    support: dict[int, int] = {}
    bound = _support_labels(first, second, support) + _support_edges(first, second, support)
    mapping, taken = [UNMAPPED] * first.size, set()
    for pair in sorted(support, key=support.__getitem__, reverse=True):
        node, partner = divmod(pair, width)
        if mapping[node] == UNMAPPED and partner not in taken:
            mapping[node] = partner
            taken.add(partner)
    return Alignment(tuple(mapping), count_matched(first, second, mapping), bound)


def _support_labels(first: LabelledGraph, second: LabelledGraph, support: dict[int, int]) -> int:
    holders: dict[Hashable, list[int]] = {}
    for node, label in second.labels:
        holders.setdefault(label, []).append(node)
    used: dict[Hashable, int] = {}
    shared, width = 0, second.size
    for node, label in first.labels:
        if partners := holders.get(label):
            used[label] = count = used.get(label, 0) + 1
            shared += count <= len(partners)
            for partner in partners:
                pair = node * width + partner
                # An edge counts at both its ends, so a label counts double.
                support[pair] = support.get(pair, 0) + 2
    return shared


def _support_edges(first: LabelledGraph, second: LabelledGraph, support: dict[int, int]) -> int:
    holders: dict[Hashable, list[tuple[int, int]]] = {}
    for source, label, target in second.edges:
        holders.setdefault(label, []).append((source, target))
    used: dict[Hashable, int] = {}
    shared, width = 0, second.size
    for source, label, target in first.edges:
        if partners := holders.get(label):
            used[label] = count = used.get(label, 0) + 1
            shared += count <= len(partners)
            for other_source, other_target in partners:
                pair = source * width + other_source
                support[pair] = support.get(pair, 0) + 1
                pair = target * width + other_target
                support[pair] = support.get(pair, 0) + 1
    return shared
