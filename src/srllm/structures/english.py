"""The small pieces of English that all descriptions need."""

import re
from collections.abc import Sequence

NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?")
_VOWEL_SOUND = re.compile(r"(?!uni[^mn]|us[eu]|ut[ei]|eu|one\b|U[A-Z])(?i:[aeiou]|hour|hon[eo]|heir)|[FHLMNRSX][A-Z]")


def word_list(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = word_set("not n't n’t no never neither nor none nobody nothing nowhere cannot without")


def listed(items: Sequence[str], conjunction: str = "and", *, comma: bool = False) -> str:
    """``a, b and c``. ``comma`` puts one before the conjunction, for items that hold conjunctions themselves."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])}{',' * comma} {conjunction} {items[-1]}"


def indefinite(phrase: str) -> str:
    return f"{'an' if _VOWEL_SOUND.match(phrase.lstrip('-')) else 'a'} {phrase}"


def with_s(word: str) -> str:
    """A regular noun's plural, or a regular verb's third person."""
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search(r"(s|x|z|ch|sh|[gd]o)$", word) else "s")


def ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
