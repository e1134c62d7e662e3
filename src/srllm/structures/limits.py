"""The largest graph that is read. Past these, text is a runaway generation or the wrong file."""

from srllm.core.errors import InputError

MAX_CHARACTERS = 500_000
MAX_NODES = 2_000
MAX_EDGES = 10_000
MAX_DEPTH = 200  # penman recurses a few frames for each level, and Python allows 1,000


def too_large(limit: int, unit: str) -> InputError:
    return InputError(f"the graph is past the limit of {limit:,} {unit}. Split it, or leave it out.")
