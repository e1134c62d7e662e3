"""The node mapping that matches the most triples of two graphs, with a proof that none matches more."""

import time

from srllm.matching.graph import Alignment, LabelledGraph
from srllm.matching.greedy import align_greedily

#: Seconds for one pair.
TIME_LIMIT = 10.0
# Past this many pairs of edges the integer solver overruns its time limit and takes gigabytes.
_MAX_LINKS = 50_000


def align(first: LabelledGraph, second: LabelledGraph, time_limit: float = TIME_LIMIT) -> Alignment:
    """Try three methods, cheapest first, and stop once the mapping reaches its bound.

    A proven result is the same on every run. Past the time limit the result is the best so far, and is not ``proven``.
    """
    deadline = time.monotonic() + time_limit
    best = align_greedily(first, second)
    if best.proven:
        return best

    # NumPy and SciPy take longer to import than most corpora take to score, so each waits until a pair needs it.
    from srllm.matching.problem import pose
    from srllm.matching.relaxation import relax

    problem = pose(first, second)
    best = relax(problem, best, deadline)
    if best.proven or time.monotonic() > deadline or problem.cells.shape[1] > _MAX_LINKS:
        return best

    from srllm.matching.integer_program import solve

    return solve(problem, best, deadline)
