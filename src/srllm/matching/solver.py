"""The node mapping that matches the most triples of two graphs, with a proof that none matches more."""

from collections.abc import Hashable, Iterator, Sequence

from srllm.matching.graph import UNMAPPED, Alignment, Edge, Label, LabelledGraph, Pair, count_matched

#: The work allowed for one pair, in nominal seconds.
TIME_LIMIT = 10.0
#: Aligning by labels is given up once it has failed this much more often than not.
_MISSES = 2
_FEW = 16
# A batch's memory grows with the products of its pairs' sizes.
_BATCH_LOAD = 4_000_000


def align_by_labels(first: LabelledGraph, second: LabelledGraph) -> Alignment | None:
    """Pair nodes that share a label, the last labels first. None unless no two triples left over could match.

    That settles most CAMR pairs, in which an anchor names one node and a relation names the concepts at its ends.
    """
    holders = {label: node for node, label in second.labels}
    mapping, taken = [UNMAPPED] * first.size, set()
    for node, label in reversed(first.labels):
        if mapping[node] == UNMAPPED and (partner := holders.get(label)) is not None and partner not in taken:
            mapping[node] = partner
            taken.add(partner)
    mapped: list[Label | Edge] = [(mapping[node], label) for node, label in first.labels]
    mapped += [(mapping[source], label, mapping[target]) for source, label, target in first.edges]
    missed: dict[Label | Edge, bool] = dict.fromkeys(second.labels + second.edges, True)
    extra = [triple for triple in mapped if not missed.pop(triple, False)]
    if extra and not {triple[1] for triple in extra}.isdisjoint([triple[1] for triple in missed]):
        return None
    matched = first.triples - len(extra)
    return Alignment(tuple(mapping), matched, matched)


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
    """As :func:`align_all`, for one pair."""
    return align_all([(first, second)], time_limit)[0]


def align_all(pairs: Sequence[Pair], time_limit: float = TIME_LIMIT) -> list[Alignment]:
    """Try ever dearer methods on each pair, until its mapping reaches its bound. Many pairs at once are quickest.

    ``time_limit`` allows a pair the work that one core does in about so many seconds. No clock is read, so the result
    is the same on a busy machine. A pair that needs more gets the best mapping found, and is not ``proven``.
    """
    found: dict[int, Alignment] = {}
    for at, pair in enumerate(pairs):
        if at > 2 * len(found) + _MISSES:
            break
        if alignment := align_by_labels(*pair):
            found[at] = alignment
    waiting = [at for at in range(len(pairs)) if at not in found]
    # The relaxation is slow to import and to set up, so a few pairs try the greedy search first.
    if len(waiting) <= _FEW:
        found |= {at: align_greedily(*pairs[at]) for at in waiting}
        waiting = [at for at in waiting if not found[at].proven]
    for batch in _batches(waiting, pairs):
        from srllm.matching.relaxation import pose, relax

        for at, best in zip(batch, relax(pose([pairs[at] for at in batch]), time_limit), strict=True):
            if at in found or not best.proven:
                best = (found.get(at) or align_greedily(*pairs[at])).improved_by(best)
            if not best.proven:
                from srllm.matching.exact import solve

                best = solve(pairs[at], best, time_limit)
            found[at] = best
    return [found[at] for at in range(len(pairs))]


def _batches(places: Sequence[int], pairs: Sequence[Pair]) -> Iterator[list[int]]:
    batch: list[int] = []
    load = 0
    for at in places:
        first, second = pairs[at]
        own = (first.size + first.triples) * (second.size + second.triples)
        if batch and load + own > _BATCH_LOAD:
            yield batch
            batch, load = [], 0
        batch.append(at)
        load += own
    if batch:
        yield batch
