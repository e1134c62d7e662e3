"""From unlabelled sentences to one graph each: parse, repair, check, agents, ensemble."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from srllm.core.console import progress
from srllm.core.errors import InputError
from srllm.matching.ensemble import ensemble_camr
from srllm.methods.camr.agents import Agents, Outcome, Review
from srllm.methods.camr.drafts import Draft, checked_draft
from srllm.methods.camr.parser import CamrParser
from srllm.structures.camr.lexicon import Lexicon
from srllm.structures.camr.reader import repair_camr
from srllm.structures.camr.sentences import Sentence
from srllm.structures.findings import Finding
from srllm.structures.items import Item
from srllm.structures.repairs import ADVICE, Reading


@dataclass(frozen=True)
class System:
    """One voter's draft for each sentence, and the agents' review of it if they took it."""

    name: str
    drafts: Sequence[Draft]
    #: The sentences for which a model's reply was cut off, or never came.
    cut_off: int = 0
    no_reply: int = 0
    reviews: Sequence[Review | None] | None = None

    @property
    def final(self) -> list[Draft]:
        reviews = self.reviews or [None] * len(self.drafts)
        return [review.after if review else draft for draft, review in zip(self.drafts, reviews, strict=True)]

    def counts(self) -> dict[str, Any]:
        """How many of its graphs needed each step."""
        read = [draft for draft in self.drafts if draft.graph]
        return {
            "name": self.name,
            "cut_off": self.cut_off,
            "no_reply": self.no_reply,
            "unreadable": len(self.drafts) - len(read),
            "repaired": sum(any(one.settled and one.rule in ADVICE for one in draft.findings) for draft in read),
            "fixed": sum(any(one.settled and one.rule not in ADVICE for one in draft.findings) for draft in read),
            "unsettled": sum(bool(draft.unsettled) for draft in read),
            "findings": dict(Counter(one.rule for draft in read for one in draft.findings).most_common()),
            "agents": None if self.reviews is None else _agent_counts([review for review in self.reviews if review]),
        }


def parsed_by(name: str, parser: CamrParser, sentences: Sequence[Sentence], lexicon: Lexicon | None) -> System:
    with progress(f"parsing with {name}", len(sentences)) as advance:
        parses = parser.parse([sentence.tokens for sentence in sentences], advance)
    drafts = [
        checked_draft(parse.output, Reading(parse.graph, parse.repairs, parse.problem), sentence.tokens, lexicon)
        for parse, sentence in zip(parses, sentences, strict=True)
    ]
    finishes = Counter(parse.finish for parse in parses)
    return System(name, drafts, finishes["length"], finishes["overlong"] + finishes["failed"])


def read_from(name: str, items: Sequence[Item], sentences: Sequence[Sentence], lexicon: Lexicon | None) -> System:
    pairs = zip(items, (sentence.tokens for sentence in sentences), strict=True)
    return System(name, [checked_draft(item.text, repair_camr(item, words), words, lexicon) for item, words in pairs])


def reviewed(systems: Sequence[System], agents: Agents) -> list[System]:
    """The graphs of every system go through the loop together."""
    reviews = iter(agents.review([draft for system in systems for draft in system.drafts]))
    return [replace(system, reviews=[next(reviews) for _ in system.drafts]) for system in systems]


def voted(systems: Sequence[System], lexicon: Lexicon | None) -> list[Draft]:
    """One draft a sentence. A system without a graph abstains; if all do, the first one's problem stands."""
    chosen = []
    with progress("voting", len(systems[0].drafts)) as advance:
        for drafts in zip(*(system.final for system in systems), strict=True):
            chosen.append(_vote(drafts, lexicon))
            advance(1)
    return chosen


def transcripts(systems: Sequence[System], names: Sequence[str]) -> Iterator[Mapping[str, Any]]:
    for system in systems:
        for name, review in zip(names, system.reviews or (), strict=False):
            if review:
                yield {"id": name, "system": system.name, **review.transcript()}


def _vote(drafts: Sequence[Draft], lexicon: Lexicon | None) -> Draft:
    voters, tokens = [draft for draft in drafts if draft.graph], drafts[0].tokens
    if len(voters) < 2:
        return (voters or drafts)[0]
    try:
        graph = ensemble_camr([draft.graph for draft in voters if draft.graph], len(tokens))
    except InputError:
        finding = Finding("too-large", "every graph is too large to vote on, so the first is taken")
        return replace(voters[0], findings=(*voters[0].findings, finding))
    return checked_draft("", Reading(graph), tokens, lexicon)


def _agent_counts(reviews: Sequence[Review]) -> dict[str, Any]:
    outcomes = Counter(review.outcome for review in reviews)
    replies = [turn.reply for review in reviews for turn in review.turns]
    return {
        "taken": len(reviews),
        "changed": sum(review.after.text != review.before.text for review in reviews),
        "outcomes": {outcome.value: outcomes[outcome] for outcome in Outcome},
        "requests": len(replies),
        "prompt_tokens": sum(reply.prompt_tokens for reply in replies),
        "completion_tokens": sum(reply.completion_tokens for reply in replies),
    }
