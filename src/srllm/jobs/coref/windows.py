"""Cutting a document into windows that fit a model: some new sentences, the one before, and earlier entities."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, Self

from pydantic import Field, model_validator

from srllm.core.config import Section, SettingError
from srllm.core.errors import InputError
from srllm.core.reading import digest, file_digest
from srllm.core.templates import render
from srllm.models.base import Conversation, Message
from srllm.structures.coref.chains import ROOT, Chain, Clusters, Place, linear_mention, rooted
from srllm.structures.coref.documents import Document, DocumentNode, DocumentSentence, write_sentences

_MOST_WORDINGS = 3
#: More than the usual chat templates put round a message.
_TEMPLATE_TOKENS = 16
_PROMPTS = Path(__file__).parent / "prompts"
#: Room is kept for carried entities at this many tokens each, up to a fifth of the prompt.
_TOKENS_AN_ENTITY, _ENTITIES_SHARE = 32, 5


@dataclass(frozen=True, slots=True)
class Carried:
    """An earlier entity: the one node by which an answer can name it, and what its mentions have called it."""

    node: DocumentNode
    wordings: tuple[str, ...]

    @property
    def line(self) -> str:
        return " ".join([linear_mention(self.node.mention()), *self.wordings])


class Entities:
    """Chains that share a mention are one chain. ``label`` is for a window's root that turns out to have an earlier."""

    def __init__(self, document: Document, label: str) -> None:
        self._document, self._label = document, label
        self._clusters = Clusters()
        self._labels: dict[Place, str] = {}
        self._kinds: dict[Place, str] = {}
        self._last_said: dict[str, DocumentNode] = {}
        self._passed = 0

    def merge(self, chains: Iterable[Chain]) -> None:
        """Every mention must be a node of the document. It keeps the first label but ``root`` that it is given."""
        for chain in chains:
            for mention in chain.mentions:
                self._clusters.link(chain.mentions[0].place, mention.place)
                self._kinds.setdefault(mention.place, chain.kind)
                if self._labels.get(mention.place, ROOT) == ROOT:
                    self._labels[mention.place] = mention.label

    def to_carry(self, sentences: Sequence[DocumentSentence], count: int) -> list[Carried]:
        """The likeliest to be mentioned in these sentences come first."""
        self._leave_behind(sentences[0])
        chosen: dict[Place, Carried] = {}
        for group in self._candidates(sentences, count):
            if len(chosen) == count:
                break
            # A chain is shown by its root, against which the task's labels are defined.
            if group[0] not in chosen and (root := self._root(group))[0] < sentences[0].number:
                nodes = self._document.nodes
                wordings = dict.fromkeys(nodes[place].wording for place in (root, *reversed(group)))
                news = (wording for wording in wordings if wording not in nodes[root].concept)
                chosen[group[0]] = Carried(nodes[root], tuple(itertools.islice(news, _MOST_WORDINGS)))
        return list(chosen.values())

    def chains(self) -> list[Chain]:
        nodes = self._document.nodes
        return [
            rooted(self._kinds[group[0]], (nodes[place].mention(self._labels[place]) for place in group), self._label)
            for group in self._document.in_order(self._clusters)
        ]

    def _leave_behind(self, first_shown: DocumentSentence) -> None:
        """The nodes before it can be carried from now on, even those that are in no chain yet."""
        while (sentence := self._document.sentences[self._passed]).number < first_shown.number:
            self._last_said |= {node.wording: node for node in reversed(list(sentence.nodes.values())) if node.wording}
            self._passed += 1

    def _candidates(self, sentences: Sequence[DocumentSentence], count: int) -> Iterator[list[Place]]:
        """Chains and names whose wording comes again; the latest chains; then other nodes whose wording comes again."""
        wordings = dict.fromkeys(node.wording for sentence in sentences for node in sentence.nodes.values())
        again = [self._last_said[wording] for wording in wordings if wording in self._last_said]
        again.sort(key=lambda node: -node.sentence)
        groups = [self._clusters.group(node.place) for node in again]
        yield from (group for node, group in zip(again, groups, strict=True) if node.name or len(group) > 1)
        # A pronoun can mean any chain, but these must leave room for a common noun's first mention.
        yield from itertools.islice(self._clusters, count // 2)
        yield from groups
        yield from self._clusters

    def _root(self, group: Iterable[Place]) -> Place:
        return min(group, key=lambda place: (self._labels.get(place, ROOT) != ROOT, self._document.order[place]))


class TokenCounter(Protocol):
    """A local model's ``ChatFormat`` is one."""

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]: ...

    def answer_ids(self, answers: Sequence[str]) -> list[list[int]]: ...


class ByteCounter:
    """For a model whose tokenizer is not known. No token is shorter than a byte, so what fits by this measure fits."""

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        return [
            [byte for message in prompt for byte in bytes(_TEMPLATE_TOKENS) + message["content"].encode()]
            for prompt in prompts
        ]

    def answer_ids(self, answers: Sequence[str]) -> list[list[int]]:
        return [list(answer.encode()) for answer in answers]


def open_token_counter(tokenizer: str | None) -> TokenCounter:
    """``tokenizer`` is a model's folder or Hub id. Its weights are not loaded."""
    if tokenizer is None:
        return ByteCounter()
    from srllm.models.chat_template import ChatFormat
    from srllm.models.checkpoint import find_checkpoint, load_tokenizer

    return ChatFormat(load_tokenizer(find_checkpoint(tokenizer)))


class WindowSettings(Section):
    #: Tokens for a prompt and its answer together. Keep ``train.max_length`` at least as large.
    window: int = Field(default=8192, ge=16)
    #: The part of ``window`` that is kept for the answer, by default a quarter. ``eval.decoding.max_new_tokens`` can
    #: only lower it.
    answer_tokens: int | None = Field(default=None, gt=0)
    #: The most earlier entities that a window lists.
    carry: int = Field(default=32, ge=0)
    #: Give each document one window, as the paper does. A longer document is refused, and never cut.
    whole_documents: bool = False
    #: What to do with a sentence, or a whole document, that no window holds. ``skip`` leaves it out and counts it, and
    #: in a test its mentions are missed.
    overlong: Literal["refuse", "skip"] = "refuse"

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.prompt_room <= 0:
            raise SettingError("answer_tokens", f"leaves nothing of the window's {self.window:,} tokens. Lower it.")
        return self

    @property
    def answer_room(self) -> int:
        return self.answer_tokens or self.window // 4

    @property
    def prompt_room(self) -> int:
        return self.window - self.answer_room

    def resized(self, window: int) -> Self:
        """The answer keeps its share."""
        answer = self.answer_tokens and max(1, self.answer_tokens * window // self.window)
        return self.model_validate(self.model_dump() | {"window": window, "answer_tokens": answer})


def default_instruction(labels: Sequence[str]) -> str:
    return render(_PROMPTS / "instruction.jinja", labels=labels)


def wording_fingerprint() -> str:
    return digest([file_digest(file) for file in sorted(_PROMPTS.glob("*.jinja"))])


@dataclass(frozen=True)
class Window:
    new: Sequence[DocumentSentence]
    #: The sentence before, shown again because most links span two neighbours.
    overlap: Sequence[DocumentSentence] = ()
    carried: Sequence[Carried] = ()

    @property
    def sentences(self) -> list[DocumentSentence]:
        return [*self.overlap, *self.new]

    @property
    def name(self) -> str:
        first, last = self.new[0].number, self.new[-1].number
        return f"s{first}" if first == last else f"s{first}-s{last}"

    @functools.cached_property
    def nodes(self) -> dict[Place, DocumentNode]:
        """All that an answer can mention."""
        shown = (node for sentence in self.sentences for node in sentence.nodes.values())
        return {node.place: node for node in (*(entity.node for entity in self.carried), *shown)}

    def prompt(self, instruction: str) -> list[Message]:
        earlier = [entity.line for entity in sorted(self.carried, key=lambda entity: entity.node.place)]
        text = render(_PROMPTS / "window.jinja", earlier=earlier, sentences=write_sentences(self.sentences))
        return [{"role": "system", "content": instruction}, {"role": "user", "content": text}]


@dataclass(frozen=True)
class PromptLayout:
    """Everything that decides what a prompt holds."""

    settings: WindowSettings
    counter: TokenCounter
    instruction: str
    #: Those that follow a chain's root, the most common first.
    labels: Sequence[str]

    def length(self, window: Window) -> int:
        return len(self.counter.prompt_ids([window.prompt(self.instruction)])[0])

    def fits(self, window: Window) -> bool:
        return self.length(window) <= self.settings.prompt_room


class Cutter:
    """Cuts one document. What no window can hold is refused at once, or counted in ``skipped``."""

    def __init__(self, document: Document, layout: PromptLayout) -> None:
        self._document, self._layout, self._settings = document, layout, layout.settings
        self._bare = layout.length(Window([]))
        units = [document.sentences] if self._settings.whole_documents else [[one] for one in document.sentences]
        lengths = [layout.length(Window(unit)) for unit in units]
        kept = [(unit, length) for unit, length in zip(units, lengths, strict=True) if self._accepts(unit, length)]
        self.skipped = len(units) - len(kept)
        self.sentences = [sentence for unit, _ in kept for sentence in unit]
        self._sizes = [length - self._bare + 1 for _, length in kept]

    def window(self, start: int, most: int, entities: Entities) -> Window:
        """From ``sentences[start]``, with at most ``most`` new ones. The first always has room, whatever must yield."""
        if self._settings.whole_documents:
            return Window(self.sentences)
        sizes, carry = self._sizes, self._settings.carry if start else 0
        room = self._settings.prompt_room - self._bare
        spare = room - sizes[start]
        overlap = int(start > 0 and sizes[start - 1] <= spare)
        spare -= overlap * sizes[start - 1]
        kept = min(carry * _TOKENS_AN_ENTITY, room // _ENTITIES_SHARE)
        end = start + 1
        while end < min(start + most, len(sizes)) and sizes[end] <= spare - kept:
            spare, end = spare - sizes[end], end + 1
        carried = entities.to_carry(self.sentences[start - overlap : end], carry)
        costs = (len(ids) + 1 for ids in self._layout.counter.answer_ids([entity.line for entity in carried]))
        carried = carried[: sum(total <= spare for total in itertools.accumulate(costs))]
        return self._trimmed(Window(self.sentences[start:end], self.sentences[start - overlap : start], carried))

    def _trimmed(self, window: Window) -> Window:
        """The parts' lengths add up to the whole's only roughly, so the whole is measured."""
        while not self._layout.fits(window):
            if window.carried:
                window = Window(window.new, window.overlap, window.carried[:-1])
            else:
                window = Window(window.new[:-1], window.overlap) if len(window.new) > 1 else Window(window.new)
        return window

    def _accepts(self, unit: Sequence[DocumentSentence], length: int) -> bool:
        settings, name = self._settings, self._document.id
        if length > settings.prompt_room and settings.overlong == "refuse":
            what = f"the document {name}" if settings.whole_documents else f"sentence {unit[0].number} of {name}"
            advice = "Cut documents into windows, or raise" if settings.whole_documents else "Raise"
            raise InputError(
                f"{what} needs a prompt of {length:,} tokens, and a window of {settings.window:,} holds "
                f"{settings.prompt_room:,} beside its answer. {advice} `data.window` (--window for `srllm parse`); "
                "in a recipe, `data.overlong: skip` leaves it out.",
                self._document.path,
                unit[0].line if self._document.path else None,
            )
        return length <= settings.prompt_room
