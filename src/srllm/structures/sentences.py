"""Tokenised sentences, written ``x1_猫 x2_睡`` or with spaces alone."""

import re
from collections.abc import Sequence

_NUMBERED = re.compile(r"(?:^|\s)x([1-9][0-9]{0,3})_")


def without_zero_width(text: str) -> str:
    """Corpora carry byte-order marks and zero-width spaces inside their lines."""
    return text.replace("\ufeff", "").replace("\u200b", "")


def read_tokens(sentence: str) -> tuple[str, ...]:
    """Split a sentence in either spelling. A number that is skipped gives an empty token, so the rest keep theirs."""
    sentence = without_zero_width(sentence).strip()
    if not sentence.startswith("x1_"):
        return tuple(sentence.split())
    parts = _NUMBERED.split(sentence)
    words = {int(number): word.strip() for number, word in zip(parts[1::2], parts[2::2], strict=True)}
    return tuple(words.get(number, "") for number in range(1, max(words) + 1))


def write_tokens(tokens: Sequence[str]) -> str:
    """The numbered spelling, which prompts and ``# ::wid`` lines use."""
    return " ".join(f"x{number}_{token}" for number, token in enumerate(tokens, 1))
