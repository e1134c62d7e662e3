"""SR-LLM's last step from a structure to its description: a model rewords the rule text, and its attempts vote."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from srllm.core.config import load_yaml
from srllm.core.errors import InputError
from srllm.core.reading import chunks, digest, read_text
from srllm.core.templates import render
from srllm.models.base import Message, Reply, Request
from srllm.models.config import LongDecoding, ModelRef, ModelSection
from srllm.models.loading import open_model
from srllm.structures.base import Facts, Structure
from srllm.structures.registry import STRUCTURES
from srllm.structures.words import likeness, negating_words, stems, words

_INSTRUCTION = Path(__file__).parent / "prompts" / "refinement.jinja"
_STRUCTURES_AT_ONCE = 512
_LEAD_IN = re.compile(r"\A(?:(?:sure|certainly|of course|okay)\W+)?here(?:['’]s| is| are) [^:\n]*:\s*", re.I)
_NUMBER = re.compile(r"(?:(?<![\w.])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?")
_CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_SPELT = {word: str(value) for series in (_CARDINALS, _ORDINALS) for value, word in enumerate(series.split())}


class _Sampling(LongDecoding):
    temperature: float = Field(default=0.7, ge=0)


class RefinerConfig(ModelSection):
    """A chat model that rewords a structure's description. A model's name alone stands for ``model``."""

    #: The chat model.
    model: ModelRef
    #: How many generations vote. Greedy ones would all be the same, so at temperature 0 there is one.
    samples: int = Field(default=3, ge=1)
    #: How it writes.
    decoding: _Sampling = _Sampling()


@dataclass(frozen=True, slots=True)
class Description:
    """With a ``problem``, ``text`` is the rule text, or ``None`` if the structure itself cannot be read."""

    text: str | None
    problem: str | None = None
    #: The server left a request unanswered, so it is worth asking again.
    failed: bool = False


class Refiner:
    """Open one, and call :meth:`describe` on as many chunks as there are."""

    def __init__(self, structure: str | Structure, config: RefinerConfig) -> None:
        self._kind = STRUCTURES[structure] if isinstance(structure, str) else structure
        self._decoding = config.decoding
        self._samples = config.samples if config.decoding.temperature else 1
        self._model = open_model(config.model)
        example = load_yaml(read_text(self._kind.prompts))["refinement"]
        instruction = render(_INSTRUCTION, title=self._kind.title, aim=example["aim"])
        self._example_names = self._kind.facts(example["structure"]).names
        self._opening: list[Message] = [
            {"role": "system", "content": instruction},
            {"role": "user", "content": self._kind.describe(example["structure"])},
            {"role": "assistant", "content": example["refined"]},
        ]

    @property
    def fingerprint(self) -> str:
        """Differs between any two refiners that may give different descriptions."""
        return digest(self._model.fingerprint, self._opening, self._samples, self._decoding.model_dump())

    def describe(
        self, structures: Sequence[str], advance: Callable[[int], None] = lambda count: None
    ) -> list[Description]:
        """One result for each structure. ``advance`` is called with numbers of finished ones, which add up to all."""
        results: dict[str, Description] = {}
        distinct = list(dict.fromkeys(structures))
        for chunk in chunks(distinct, _STRUCTURES_AT_ONCE):
            drafts = {}
            for structure in chunk:
                try:
                    drafts[structure] = self._kind.describe(structure)
                except InputError as error:
                    results[structure] = Description(None, error.problem)
                    advance(1)
            results |= self._refine(drafts, advance)
        advance(len(structures) - len(distinct))
        return [results[structure] for structure in structures]

    def _refine(self, drafts: dict[str, str], advance: Callable[[int], None]) -> dict[str, Description]:
        requests = [
            Request([*self._opening, {"role": "user", "content": draft}], seed)
            for draft in drafts.values()
            for seed in range(self._samples)
        ]
        replies = self._model.generate(
            requests, self._decoding, lambda position, _: advance(int(position % self._samples == 0))
        )
        return {
            structure: self._choose(structure, draft, replies[index * self._samples : (index + 1) * self._samples])
            for index, (structure, draft) in enumerate(drafts.items())
        }

    def _choose(self, structure: str, draft: str, replies: Sequence[Reply]) -> Description:
        facts = self._kind.facts(structure)
        replies = [replace(reply, text=_LEAD_IN.sub("", reply.text)) for reply in replies]
        problems = [
            _unfinished(reply) or self._copying(reply.text, draft) or _unfaithful(reply.text, draft, structure, facts)
            for reply in replies
        ]
        faithful = [" ".join(reply.text.split()) for reply, bad in zip(replies, problems, strict=True) if not bad]
        failed = any(reply.finish == "failed" for reply in replies)
        return Description(vote(faithful, draft), None, failed) if faithful else Description(draft, problems[0], failed)

    def _copying(self, text: str, draft: str) -> str | None:
        copies = any(_mentions(text, name) and not _mentions(draft, name) for name in self._example_names)
        return "the rewording copies the example in the prompt." if copies else None


def vote(candidates: Sequence[str], draft: str) -> str:
    """The candidate that is most like the others, so that what only one of them says counts against it.

    A tie, as between two, goes to the one most like the rule text.
    """

    def support(candidate: str) -> tuple[float, float]:
        return round(sum(likeness(candidate, other) for other in candidates), 9), likeness(candidate, draft)

    return max(candidates, key=support)


def _unfinished(reply: Reply) -> str | None:
    if reply.finish == "length":
        return "the rewording was cut off."
    if reply.finish != "stop" or not reply.text:
        return f"there is no rewording: {reply.error or 'the reply is empty'}."
    return None


def _unfaithful(text: str, draft: str, structure: str, facts: Facts) -> str | None:
    """What the rule text says and the rewording does not, or the other way round."""
    for name in facts.names:
        if _mentions(draft, name) and not _mentions(text, name):
            return f"the rewording loses the name {name!r}."
    for number in facts.numbers:
        if _states(draft, number) and not _states(text, number):
            return f"the rewording loses the number {number}."
    if added := [number for number in _numbers(text) if not _states(draft, number)]:
        return f"the rewording adds the number {min(added)}."
    negations, drafted = _negations(text), _negations(draft)
    if negations < min(facts.negations, drafted):
        return "the rewording loses a negation."
    # "Neither A nor B" spends two words on the one negation of "not (A or B)".
    if negations - words(text).count("nor") > drafted:
        return "the rewording adds a negation."
    content = stems(structure) & stems(draft)
    if len(content & stems(text)) < len(content) / 2:
        return "the rewording loses most of the words of the structure."
    return None


def _negations(text: str) -> int:
    # An exclusive "or" negates nothing.
    return negating_words(text.replace("but not both", ""))


def _mentions(text: str, name: str) -> bool:
    return f" {' '.join(words(name))} " in f" {' '.join(words(text))} "


def _numbers(text: str) -> set[str]:
    return {number.replace(",", "") for number in _NUMBER.findall(text)}


def _states(text: str, number: str) -> bool:
    """In digits or, if it is small, as a word."""
    stated = _numbers(text) | {_SPELT[word] for word in words(text) if word in _SPELT}
    if number.casefold() in _SPELT:
        return _SPELT[number.casefold()] in stated
    return _numbers(number) <= stated if _numbers(number) else _mentions(text, number)
