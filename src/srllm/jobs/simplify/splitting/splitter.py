"""Cutting sentences again and again, until no rule applies. Each half is parsed anew, and must be a whole clause."""

import functools
import importlib.metadata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from srllm.core.reading import digest
from srllm.jobs.simplify.splitting import (
    adverbials,
    brackets,
    circumstances,
    complements,
    coordination,
    descriptions,
    examples,
    modifiers,
    names,
    participles,
)
from srllm.jobs.simplify.splitting.clauses import Clause, Cut, parse, words_of
from srllm.jobs.simplify.splitting.wording import sentences_of
from srllm.parsing.sentence_replies import split_sentences
from srllm.parsing.spacy_parser import SpacyParser

#: Raise it with any change to the sentences, so that runs are scored again.
_VERSION = 6
#: A longer sentence is left whole. The parser is not to be trusted on it, and each cut would parse it again.
MAX_WORDS = 150
_FEWEST_WORDS = 3
_RELATIVES = ("that", "which", "who", "whom", "whose")
_LINKING_VERBS = ("is", "are", "was", "were", "became", "becomes", "become", "seemed", "seems", "included")
#: Says whether a cut is to be made.
Judge = Callable[[Cut, Clause], bool]
_RULES = (
    coordination.clauses,
    coordination.missed_clauses,
    coordination.missed_verbs,
    adverbials.clauses,
    participles.absolutes,
    participles.openings,
    participles.closings,
    participles.parents,
    modifiers.modifiers,
    examples.examples,
    examples.of_subject,
    complements.phrases,
    complements.lists,
    complements.clauses,
    names.aliases,
    brackets.brackets,
    names.titles,
    descriptions.descriptions,
    descriptions.second_kinds,
    descriptions.distances,
    descriptions.possessions,
    names.places,
    complements.second_facts,
    circumstances.circumstances,
)
_spacy = functools.cache(SpacyParser)


def cuts_of(clause: Clause) -> Iterator[Cut]:
    """The outermost come first. A question or an exclamation has none, and brackets after a comma would go with it."""
    if clause.words[-1].text in ("?", "!") or any(word.aside and word.text in ",;:" for word in clause.words):
        return
    yield from coordination.at_marks(clause)
    for rule in _RULES if clause.root.is_clause else (coordination.missed_clauses, modifiers.swallowed_verbs):
        yield from rule(clause)


def by_syntax(cut: Cut, clause: Clause) -> bool:
    return not cut.needs_graph


@dataclass
class _Part:
    """A sentence, with the cuts that are still to be tried, or else the two halves that it became."""

    clause: Clause
    judge: Judge
    #: The cut whose second sentence follows this one and points back at it, as "This was ..." does.
    followed_by: Cut | None = None
    is_note: bool = False
    halves: list["_Part"] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.cuts = (
            cut
            for cut in cuts_of(self.clause)
            if min(len(cut.first), len(cut.second)) >= _FEWEST_WORDS
            and self._keeps_reference(cut)
            and self.judge(cut, self.clause)
        )

    def _keeps_reference(self, cut: Cut) -> bool:
        """Whether the "this" of the next sentence would still find what it points at."""
        if self.followed_by is None or cut.is_note or cut.rule in ("clause", "verb phrase"):
            return True
        return any(word.at == self.clause.root.at for word in cut.second)

    def divide(self, cut: Cut, first: Clause, second: Clause) -> None:
        opening = cut.second[0]
        is_pointing = opening.is_supplied and opening.lower in ("this", "these", "there")
        self.halves = [
            _Part(first, self.judge, self.followed_by if cut.is_note else cut if is_pointing else None, self.is_note),
            _Part(second, self.judge, None if cut.is_note else self.followed_by, self.is_note or cut.is_note),
        ]

    def leaves(self) -> Iterator["_Part"]:
        if not self.halves:
            yield self
        for half in self.halves:
            yield from half.leaves()

    def sentences(self) -> list[str]:
        """Notes come last, where they part no pronoun from its noun."""
        return sentences_of([part.clause for part in sorted(self.leaves(), key=lambda part: part.is_note)])


class Splitter:
    def __init__(self) -> None:
        self._parser = _spacy()

    @property
    def fingerprint(self) -> str:
        return digest(_VERSION, self._parser.fingerprint, importlib.metadata.version("lemminflect"))

    def split(self, texts: Sequence[str], judges: Sequence[Judge]) -> list[list[str]]:
        """The sentences of each text, which has single spaces. A sentence that is not cut stays exactly as it was."""
        sentences = [list(split_sentences(text)) for text in texts]
        words = {}
        for number, own in enumerate(sentences):
            offset = 0
            for at, sentence in enumerate(own):
                # A bracket is left open where a stop inside it was taken for a sentence's end.
                if _FEWEST_WORDS < len(sentence.split()) <= MAX_WORDS and sentence.count("(") == sentence.count(")"):
                    words[number, at] = words_of(sentence, self._parser, offset)
                offset += len(sentence) + 1
        clauses = parse(list(words.values()), self._parser)
        parts = {place: _Part(clause, judges[place[0]]) for place, clause in zip(words, clauses, strict=True)}
        self._cut(list(parts.values()))
        made = {place: part.sentences() for place, part in parts.items() if part.halves}
        return [
            [new for at, sentence in enumerate(own) for new in made.get((number, at), [sentence])]
            for number, own in enumerate(sentences)
        ]

    def _cut(self, parts: list[_Part]) -> None:
        """In rounds, so that the parser gets the halves of many sentences at once."""
        while tried := [(part, cut) for part in parts if (cut := next(part.cuts, None))]:
            clauses = parse([half for _, cut in tried for half in (cut.first, cut.second)], self._parser)
            parts = []
            for part, cut in tried:
                halves = [next(clauses), next(clauses)]
                if all(_stands_alone(half, cut, part.clause) for half in halves):
                    part.divide(cut, *halves)
                parts += part.halves or [part]


def _stands_alone(half: Clause, cut: Cut, whole: Clause) -> bool:
    """Whether it reads as a sentence. It must also have less of the source than the whole, so that cutting ends."""
    root, words = half.root, half.words
    if _size(half) >= _size(whole) or sum(word.text in '"“”' for word in words) % 2:
        return False
    if words[0].tensed and words[0].at != whole.words[0].at and not words[0].text.istitle():
        return False
    if root.subject is None or root.tensed is None:
        # With less around it, the verb of "Tyto hunts mice" is taken for a noun.
        verbs = {verb.at for verb in (cut.predicate, whole.root) if verb.is_clause}
        return not any(word.tensed for word in words) and any(word.at in verbs and word.is_noun for word in words[1:])
    opening = words[words[0].tag == "IN"]
    is_dependent = opening.lower in _RELATIVES and words[0].at != whole.words[0].at and opening.text.islower()
    is_dependent = is_dependent and (opening is words[0] or opening.lower != "that")
    is_cut_short = words[-1].at != whole.words[-1].at and words[-1].tag in ("CC", "IN", "TO", "MD")
    is_cut_short = is_cut_short or (words[-1].at != whole.words[-1].at and _ends_in_open_list(half))
    is_cut_short = is_cut_short or (words[-1].tag == "JJ" and words[-2].lower in ("a", "an"))
    is_empty = root.lower in _LINKING_VERBS and all(word.tag == "RB" for word in words[root.position + 1 :])
    is_discordant = root.subject.lower in ("they", "these") and (root.tensed.tag == "VBZ" or root.tensed.lower == "was")
    return not (is_dependent or is_cut_short or is_empty or is_discordant or root.child("mark"))


def _ends_in_open_list(half: Clause) -> bool:
    """As "She played chess, darts" does."""
    members = [word for word in half.words[-1].lineage() if word.relation == "conj" and not word.is_name]
    return any(half.text_at(word.start - 1) == "," and word.head and not word.head.child("cc") for word in members[:1])


def _size(clause: Clause) -> int:
    return sum(len(word.text + word.aside) for word in clause.words if word.at is not None and word.repeats is None)
