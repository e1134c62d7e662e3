"""Cutting sentences again and again, until no rule applies. Each half is parsed anew, and must be a whole clause."""

import functools
import importlib.metadata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from srllm.core.reading import digest
from srllm.jobs.simplify.splitting import adverbials, coordination, modifiers
from srllm.jobs.simplify.splitting.clauses import Clause, Cut, parse, words_of
from srllm.jobs.simplify.splitting.wording import sentences_of
from srllm.parsing.sentence_replies import split_sentences
from srllm.parsing.spacy_parser import SpacyParser

#: Raise it with any change to the sentences, so that runs are scored again.
_VERSION = 1
#: A longer sentence is left whole. The parser is not to be trusted on it, and each cut would parse it again.
MAX_WORDS = 150
_FEWEST_WORDS = 3
#: Says whether a cut is to be made.
Judge = Callable[[Cut, Clause], bool]
_RULES = (
    coordination.clauses,
    adverbials.clauses,
    adverbials.absolutes,
    adverbials.participles,
    modifiers.modifiers,
    modifiers.examples,
    coordination.complements,
    adverbials.phrases,
    modifiers.places,
    modifiers.brackets,
)
_spacy = functools.cache(SpacyParser)


def cuts_of(clause: Clause) -> Iterator[Cut]:
    """The outermost come first. A question or an exclamation has none."""
    if clause.words[-1].text in ("?", "!"):
        return
    yield from coordination.at_marks(clause)
    yield from coordination.missed_clauses(clause) if not clause.root.below("conj") else ()
    for rule in _RULES if clause.root.is_clause else ():
        yield from rule(clause)


def by_syntax(cut: Cut, clause: Clause) -> bool:
    return not cut.needs_graph


@dataclass
class _Part:
    """A sentence, with the cuts that are still to be tried, or else the two halves that it became."""

    clause: Clause
    judge: Judge
    halves: list["_Part"] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.cuts = (
            cut
            for cut in cuts_of(self.clause)
            if min(len(cut.first), len(cut.second)) >= _FEWEST_WORDS and self.judge(cut, self.clause)
        )

    def leaves(self) -> Iterator[Clause]:
        if not self.halves:
            yield self.clause
        for half in self.halves:
            yield from half.leaves()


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
                if _FEWEST_WORDS < len(sentence.split()) <= MAX_WORDS:
                    words[number, at] = words_of(sentence, self._parser, offset)
                offset += len(sentence) + 1
        clauses = parse(list(words.values()), self._parser)
        parts = {place: _Part(clause, judges[place[0]]) for place, clause in zip(words, clauses, strict=True)}
        self._cut(list(parts.values()))
        made = {place: sentences_of(list(part.leaves())) for place, part in parts.items() if part.halves}
        return [
            [new for at, sentence in enumerate(own) for new in made.get((number, at), [sentence])]
            for number, own in enumerate(sentences)
        ]

    def _cut(self, parts: list[_Part]) -> None:
        """In rounds, so that the parser gets the halves of many sentences at once."""
        while tried := [(part, cut) for part in parts if (cut := next(part.cuts, None))]:
            clauses = parse([half for _, cut in tried for half in (cut.first, cut.second)], self._parser)
            parts = []
            for part, _ in tried:
                halves = [next(clauses), next(clauses)]
                if all(_stands_alone(half, part.clause) for half in halves):
                    part.halves = [_Part(half, part.judge) for half in halves]
                parts += part.halves or [part]


def _stands_alone(half: Clause, whole: Clause) -> bool:
    """It must also have fewer of the source's words than the whole, so that the cutting ends."""

    def size(clause: Clause) -> int:
        return sum(len(word.text + word.aside) for word in clause.words if word.at is not None and word.repeats is None)

    is_quote_open = sum(word.text in '"“”' for word in half.words) % 2
    return half.root.is_clause and not half.root.child("mark") and not is_quote_open and size(half) < size(whole)
