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
    definitions,
    descriptions,
    examples,
    interruptions,
    modifiers,
    names,
    participles,
)
from srllm.jobs.simplify.splitting.adjuncts import is_dated
from srllm.jobs.simplify.splitting.clauses import Clause, Cut
from srllm.jobs.simplify.splitting.reading import is_maskable, parse, words_of
from srllm.jobs.simplify.splitting.scope import opens_with_condition
from srllm.jobs.simplify.splitting.wording import sentences_of
from srllm.parsing.sentence_replies import split_sentences
from srllm.parsing.spacy_parser import SpacyParser

#: Raise it with any change to the sentences, so that runs are scored again.
_VERSION = 7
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
    definitions.definitions,
    modifiers.modifiers,
    interruptions.interruptions,
    examples.examples,
    examples.of_subject,
    complements.phrases,
    complements.clauses,
    complements.infinitives,
    brackets.brackets,
    brackets.remarks,
    names.titles,
    descriptions.distances,
    descriptions.possessions,
    descriptions.features,
    names.places,
    circumstances.circumstances,
)
#: These need no main verb from the parser.
_ROOTLESS_RULES = (
    coordination.missed_clauses,
    interruptions.interruptions,
    definitions.definitions,
)
_spacy = functools.cache(SpacyParser)


def cuts_of(clause: Clause) -> Iterator[Cut]:
    """The outermost come first. A question or an exclamation has none, and brackets after a comma would go with it."""
    if clause.words[-1].text in ("?", "!") or any(word.aside and word.text in ",;:" for word in clause.words):
        return
    if opens_with_condition(clause.words):
        yield from adverbials.clauses(clause)  # in a story, it tells only the time
        return
    yield from coordination.at_marks(clause)
    for rule in _RULES if clause.root.is_clause else _ROOTLESS_RULES:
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
    #: It is "This was ..." with a phrase, so nothing else can be said of its subject.
    is_phrase: bool = False
    halves: list["_Part"] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.read(self.clause)

    def read(self, clause: Clause) -> None:
        self.clause = clause
        self.cuts = (
            cut
            for cut in cuts_of(self.clause)
            if min(len(cut.first), len(cut.second)) >= _FEWEST_WORDS
            and self._keeps_reference(cut)
            and not (self.is_phrase and cut.shared is self.clause.root.subject)
            and self.judge(cut, self.clause)
        )

    def _keeps_reference(self, cut: Cut) -> bool:
        """Whether the "this" of the next sentence would still find what it points at."""
        if self.followed_by is None or cut.is_note or cut.rule in ("clause", "verb phrase"):
            return True
        # Two circumstances of one event may follow it, if they are worded differently.
        is_same_event = cut.rule == self.followed_by.rule == "circumstance"
        is_same_event = is_same_event and cut.second[1].lower != self.followed_by.second[1].lower
        is_same_event = is_same_event and (cut.shared is not None or is_dated(cut.second[2:]))
        return is_same_event or any(word.at == self.clause.root.at for word in cut.second)

    def divide(self, cut: Cut, first: Clause, second: Clause) -> None:
        opening = cut.second[0]
        is_pointing = opening.is_supplied and opening.lower in ("this", "these", "there")
        self.halves = [
            _Part(first, self.judge, self.followed_by if cut.is_note else cut if is_pointing else None, self.is_note),
            _Part(
                second,
                self.judge,
                None if cut.is_note else self.followed_by,
                self.is_note or cut.is_note,
                is_pointing and cut.rule == "circumstance",
            ),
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
        self._cut_again([leaf for part in parts.values() if part.judge is not by_syntax for leaf in part.leaves()])
        made = {place: part.sentences() for place, part in parts.items() if part.halves}
        return [
            [new for at, sentence in enumerate(own) for new in made.get((number, at), [sentence])]
            for number, own in enumerate(sentences)
        ]

    def _cut_again(self, parts: list[_Part]) -> None:
        """What is still long may have been misread, so it is parsed again with its names masked.

        More of these cuts are wrong, and the parse takes time, so it is only for sentences that have a graph.
        """
        parts = [part for part in parts if part.clause.is_long and any(map(is_maskable, part.clause.words[1:]))]
        clauses = parse([part.clause.words for part in parts], self._parser, masking=True)
        for part, clause in zip(parts, clauses, strict=True):
            part.read(clause)
        self._cut(parts)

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
        verbs = {verb.at for verb in (cut.predicate, whole.root) if verb.is_verb}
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
