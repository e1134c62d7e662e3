"""The labels among which the encoder parser chooses, as learnt from its training graphs.

A unit's label is a rule that makes the concept from one of the unit's stems, such as "the lemma, then -01", or else a
whole concept. Rules let the parser spell the concepts of words that it has never seen.
"""

import functools
import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, Self

from srllm.parsing.encoder.layout import Layout, Notation
from srllm.structures.brackets import without_sense

#: The first label of all: the unit spells no node.
NO_NODE = 0
_MOST_CONCEPTS, _MOST_EXTRAS = 2_500, 400
#: A rule that changes its stem's spelling is kept if it serves this many different texts.
_LEAST_TEXTS = 3
_LONGEST_CUT = 6


class Rule(NamedTuple):
    """Take a stem, drop its last ``cut`` characters and add ``ending``. Without a stem, that is a whole concept."""

    stem: str
    cut: int
    ending: str


class Choices(NamedTuple):
    """What the training graphs say of one text."""

    #: For each of ``Vocabulary.bases``, whether the text has it.
    has_base: list[bool]
    #: By label: how often the text had it, and how often any text had the concept that it gives.
    counts: dict[int, tuple[int, int]]


class Vocabulary:
    """``record`` is plain JSON, which a checkpoint keeps in its config."""

    def __init__(self, notation: Notation, record: Mapping[str, Any]) -> None:
        self.notation, self.record = notation, record
        self.rules = [Rule(*rule) for rule in record["rules"]]
        self.extras: list[str] = record["extras"]
        self.roles: list[str] = record["roles"]
        self.cuts = [tuple(offsets) for offsets in record["cuts"]]
        #: The distinct (stem, cut) of the rules, and for each rule the position of its own.
        self.bases = list(dict.fromkeys(rule[:2] for rule in self.rules))
        self.base_of_rule = [self.bases.index(rule[:2]) for rule in self.rules]
        self._labels = {rule: label for label, rule in enumerate(self.rules)}
        self._seen: Mapping[str, Mapping[str, int]] = record["seen"]
        self._frequency: Counter[str] = Counter()
        for concepts in self._seen.values():
            self._frequency.update(concepts)
        endings = {rule.ending for rule in self.rules if rule.stem}
        self._concepts_by_base: defaultdict[str, list[str]] = defaultdict(list)
        for concept in self._frequency:
            for end in range(1, len(concept) + 1):
                if concept[end:] in endings:
                    self._concepts_by_base[concept[:end]].append(concept)
        self._stems = functools.lru_cache(maxsize=1 << 16)(notation.stems)
        self.choices = functools.lru_cache(maxsize=1 << 16)(self._choices)

    @classmethod
    def learn(cls, notation: Notation, layouts: Sequence[Layout]) -> Self:
        pairs = Counter(pair for layout in layouts for pair in spellings(layout).values())
        stems = functools.cache(notation.stems)
        nearest = {(text, concept): _nearest_rule(stems(text), concept) for text, concept in pairs if concept}
        served = Counter(nearest.values())
        rules = [rule for rule in served if rule and (served[rule] >= _LEAST_TEXTS or _keeps_spelling(rule))]
        kept, whole = set(rules), Counter[str]()
        seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for (text, concept), count in pairs.items():
            seen[text.lower()][concept] += count
            if concept and nearest[text, concept] not in kept:
                whole[concept] += count
        extras = Counter(
            str(slot.concept)
            for layout in layouts
            for slot in layout.slots
            if slot.is_extra and notation.allows(str(slot.concept), "")
        )
        record = {
            "rules": [
                Rule("", 0, ""),
                *sorted(rules),
                *(Rule("", 0, one) for one in _commonest(whole, _MOST_CONCEPTS)),
            ],
            "extras": list(dict.fromkeys([notation.empty, *_commonest(extras, _MOST_EXTRAS)])),
            "roles": sorted({"mod", *(role for layout in layouts for _, role, _, _ in layout.relations)}),
            "cuts": sorted({(), *(offsets for layout in layouts for offsets in layout.units.cuts())}),
            "seen": {text: dict(concepts) for text, concepts in sorted(seen.items())},
        }
        return cls(notation, record)

    def label(self, text: str, concept: str) -> int | None:
        """The label by which ``text`` gives ``concept``, if there is one. The empty concept is no node."""
        rule = _nearest_rule(self._stems(text), concept)
        return self._labels[rule] if rule in self._labels else self._labels.get(Rule("", 0, concept))

    def concept(self, text: str, label: int) -> str | None:
        """What a label makes of a text, or ``None`` if that concept may not stand for it."""
        stem, cut, ending = self.rules[label]
        if stem and (base := _base(self._stems(text), stem, cut)) is None:
            return None
        concept = f"{base}{ending}" if stem else ending
        is_known = not concept or concept in self._seen.get(text.lower(), ())
        return concept if is_known or self.notation.allows(concept, text) else None

    def _choices(self, text: str) -> Choices:
        bases = [_base(self._stems(text), stem, cut) if stem else "" for stem, cut in self.bases]
        seen = self._seen.get(text.lower(), {})
        reached = (concept for base in bases if base for concept in self._concepts_by_base.get(base, ()))
        counts = {
            label: (seen.get(concept, 0), self._frequency[concept] if self.rules[label].stem else 0)
            for concept in dict.fromkeys([*seen, *reached])
            if (label := self.label(text, concept)) is not None
        }
        return Choices([base is not None for base in bases], counts)


def spellings(layout: Layout) -> dict[int, tuple[str, str]]:
    """By the piece that leads each unit, its text and its concept, which is empty if it spells no node."""
    concepts = {slot.piece: slot.concept or "" for slot in layout.slots if not slot.is_extra}
    return {piece: (text, concepts[piece]) for piece, text in layout.units.texts().items()}


def spells(stems: Mapping[str, str], concept: str) -> bool:
    """Whether the concept is plainly made from one of these stems."""
    return _nearest_rule(stems, concept) is not None


def _nearest_rule(stems: Mapping[str, str], concept: str) -> Rule | None:
    """The smallest change of a stem that gives the concept. One that shares too little with it is no stem of it."""
    rules = []
    for name, stem in stems.items():
        shared = sum(1 for _ in takewhile(bool, map(operator.eq, stem, without_sense(concept))))
        enough = min(len(stem), 3 + 2 * stem.startswith("=")) if stem.isascii() else 1
        if shared >= enough and len(stem) - shared <= _LONGEST_CUT:
            rules.append(Rule(name, len(stem) - shared, concept[shared:]))
    return min(rules, key=lambda rule: rule.cut + len(without_sense(f"x{rule.ending}")), default=None)


def _keeps_spelling(rule: Rule) -> bool:
    return not rule.cut and without_sense(f"x{rule.ending}") == "x"


def _base(stems: Mapping[str, str], stem: str, cut: int) -> str | None:
    spelling = stems.get(stem, "")
    return spelling[: len(spelling) - cut] if len(spelling) > cut else None


def _commonest(counts: Counter[str], most: int) -> Iterable[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))[:most]
