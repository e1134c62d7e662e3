"""The counts for micro-averaged F1 of typed mentions that are given by name, as a language model gives them."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

#: Each mention's type and name.
Mentions: TypeAlias = Sequence[tuple[str, str]]


def entity_counts(predicted: Mentions | None, gold: Mentions, sentence: str) -> list[int]:
    """Matched, predicted and gold. Names match without regard to letter case and spacing.

    A list in the sentence's order shows which occurrence of a name it means, so it is matched in order. Any other is
    matched by name alone. No answer at all counts as one wrong mention, even where there was nothing to find.
    """
    if predicted is None:
        return [0, 1, len(gold)]
    found, wanted = ([(kind, squeezed(name)) for kind, name in mentions] for mentions in (predicted, gold))
    if _in_order(found, squeezed(sentence)):
        return [_longest_common(found, wanted), len(found), len(wanted)]
    return [(Counter(found) & Counter(wanted)).total(), len(found), len(wanted)]


def squeezed(text: str) -> str:
    return "".join(text.casefold().split())


def _in_order(mentions: Mentions, sentence: str) -> bool:
    rest = sentence
    for _, name in mentions:
        if name and name in sentence:
            _, there, rest = rest.partition(name)
            if not there:
                return False
    return True


def _longest_common(first: Mentions, second: Mentions) -> int:
    lengths = [0] * (len(second) + 1)
    for mention in first:
        before = lengths.copy()
        for at, other in enumerate(second):
            lengths[at + 1] = before[at] + 1 if mention == other else max(before[at + 1], lengths[at])
    return lengths[-1]
