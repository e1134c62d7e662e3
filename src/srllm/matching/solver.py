"""The node mapping that matches the most triples of two graphs, with a proof that none matches more."""

import time
from collections.abc import Hashable

from srllm.matching.graph import UNMAPPED, Alignment, LabelledGraph, count_matched

#: Seconds for one pair.
TIME_LIMIT = 10.0
# Past this many pairs of edges the integer solver overruns its time limit and takes gigabytes.
_MAX_LINKS = 50_000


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


def align(first: LabelledGraph, second: LabelledGraph, time_limit: float = TIME_LIMIT) -> Alignment:
    """Try three methods, cheapest first, and stop once the mapping reaches its bound.

    A proven result is the same on every run. Past the time limit the result is the best so far, and is not ``proven``.
    """
    deadline = time.monotonic() + time_limit
    best = align_greedily(first, second)
    if best.proven:
        return best

    # NumPy and SciPy take longer to import than most corpora take to score, so each waits until a pair needs it.
    from srllm.matching.exact import pose, relax

    problem = pose(first, second)
    best = relax(problem, best, deadline)
    if best.proven or time.monotonic() > deadline or problem.cells.shape[1] > _MAX_LINKS:
        return best

    from srllm.matching.exact import solve

    return solve(problem, best, deadline)
