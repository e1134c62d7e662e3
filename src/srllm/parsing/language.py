"""Telling that a text is not in the language that a parser was trained on."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

import simplemma

from srllm.parsing.triggers import FUNCTION_WORDS

#: Not a part of an address, a hashtag or a compound.
_WORD = re.compile(r"(?<![\w.@#/-])[^\W\d_]{2,}+(?![.@/-]?\w)")
#: A script counts as learnt if it has this share of the training letters.
_LEAST_SHARE = 0.01
_LEAST_FOREIGN_WORDS = 4
#: These are also among the commonest words of Dutch, German or the Romance languages.
_ENGLISH_WORDS = FUNCTION_WORDS - {
    "in",
    "is",
    "was",
    "an",
    "am",
    "so",
    "me",
    "no",
    "do",
    "as",
    "on",
    "we",
    "of",
    "will",
}


def scripts_of(texts: Iterable[str]) -> frozenset[str]:
    """The scripts, such as ``LATIN``, ``CJK`` and ``HANGUL``, that training on these texts teaches."""
    counts = _letters_by_script("".join(texts))
    return frozenset(script for script, count in counts.items() if count >= _LEAST_SHARE * counts.total())


def script_problem(text: str, scripts: Collection[str]) -> str | None:
    """Why a parser that knows only these scripts cannot read the text, if most of its letters are in others."""
    counts = _letters_by_script(text)
    unknown = Counter({script: count for script, count in counts.items() if script not in scripts})
    if 2 * unknown.total() <= counts.total():
        return None
    return (
        f"the text is in {_named(max(unknown, key=unknown.__getitem__))} script, which the parser was not trained on."
    )


def english_problem(text: str) -> str | None:
    """Why a parser of English cannot read the text, if it is plainly in another language."""
    if script_problem(text, ["LATIN"]) or _has_foreign_words(text):
        return "the text is not English, and the parser knows no other language."
    return None


def _has_foreign_words(text: str) -> bool:
    """Names say nothing of the language, and English jargon comes with English grammar."""
    words = [word for word in _WORD.findall(unicodedata.normalize("NFC", text)) if word.islower()]
    english = sum(word in _ENGLISH_WORDS for word in words)
    if english > 1:
        return False
    foreign = sum(not simplemma.is_known(word, "en") for word in words)
    return foreign >= _LEAST_FOREIGN_WORDS * (1 + english) and foreign > 0.4 * len(words)


def _letters_by_script(text: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for letter, count in Counter(unicodedata.normalize("NFKC", text)).items():
        if letter.isalpha():
            counts[unicodedata.name(letter, "UNNAMED").split()[0]] += count
    return counts


def _named(script: str) -> str:
    return "Chinese" if script == "CJK" else script.title()
