"""The level at which a difference counts as found, and the words for it. Quick commands import this without NumPy."""

CONFIDENCE = 0.95
NO_DIFFERENCE = "no detectable difference"


def verdict_of(difference: float, p_value: float) -> str:
    """``better``, ``worse`` or ``NO_DIFFERENCE``."""
    if p_value >= round(1 - CONFIDENCE, 9):
        return NO_DIFFERENCE
    return "better" if difference > 0 else "worse"
