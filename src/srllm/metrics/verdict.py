"""The level at which a difference counts as found, and the words for it. Quick commands import this without NumPy."""

from collections.abc import Sequence

CONFIDENCE = 0.95
NO_DIFFERENCE = "no detectable difference"


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false finding among them all is the level that they are held to."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[at] = highest = max(highest, min(1.0, p_values[at] * (len(p_values) - rank)))
    return adjusted


def verdict_of(difference: float, p_value: float) -> str:
    """``better``, ``worse`` or ``NO_DIFFERENCE``."""
    if p_value >= round(1 - CONFIDENCE, 9):
        return NO_DIFFERENCE
    return "better" if difference > 0 else "worse"
