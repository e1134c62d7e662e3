"""Choosing what each prompt shows: some new sentences, the one before them, and a few earlier entities."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from srllm.core.digest import digest, file_digest
from srllm.core.errors import InputError
from srllm.core.templates import render
from srllm.methods.coref.entities import Carried, Entities
from srllm.methods.coref.rulers import Ruler
from srllm.methods.coref.settings import WindowSettings
from srllm.models.base import Message
from srllm.structures.coref.chains import Place
from srllm.structures.coref.documents import Document, Node, Sentence, write_sentences

_PROMPTS = Path(__file__).parent / "prompts"
#: Room is kept for carried entities at this many tokens each, up to a fifth of the prompt.
_TOKENS_AN_ENTITY, _ENTITIES_SHARE = 32, 5


def default_instruction(labels: Sequence[str]) -> str:
    return render(_PROMPTS / "instruction.jinja", labels=labels)


def wording_fingerprint() -> str:
    return digest([file_digest(file) for file in sorted(_PROMPTS.glob("*.jinja"))])


@dataclass(frozen=True)
class Window:
    new: Sequence[Sentence]
    #: The sentence before, shown again because most links span two neighbours.
    overlap: Sequence[Sentence] = ()
    carried: Sequence[Carried] = ()

    @property
    def sentences(self) -> list[Sentence]:
        return [*self.overlap, *self.new]

    @property
    def name(self) -> str:
        first, last = self.new[0].number, self.new[-1].number
        return f"s{first}" if first == last else f"s{first}-s{last}"

    @functools.cached_property
    def nodes(self) -> dict[Place, Node]:
        """All that an answer can mention."""
        shown = (node for sentence in self.sentences for node in sentence.nodes.values())
        return {node.place: node for node in (*(entity.node for entity in self.carried), *shown)}

    def prompt(self, instruction: str) -> list[Message]:
        earlier = [entity.line for entity in sorted(self.carried, key=lambda entity: entity.node.place)]
        text = render(_PROMPTS / "window.jinja", earlier=earlier, sentences=write_sentences(self.sentences))
        return [{"role": "system", "content": instruction}, {"role": "user", "content": text}]


@dataclass(frozen=True)
class Layout:
    """Everything that decides what a prompt holds."""

    settings: WindowSettings
    ruler: Ruler
    instruction: str
    #: Those that follow a chain's root, the most common first.
    labels: Sequence[str]

    def length(self, window: Window) -> int:
        return len(self.ruler.prompt_ids([window.prompt(self.instruction)])[0])

    def fits(self, window: Window) -> bool:
        return self.length(window) <= self.settings.prompt_room


class Cutter:
    """Cuts one document. What no window can hold is refused at once, or counted in ``skipped``."""

    def __init__(self, document: Document, layout: Layout) -> None:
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
        costs = (len(ids) + 1 for ids in self._layout.ruler.answer_ids([entity.line for entity in carried]))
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

    def _accepts(self, unit: Sequence[Sentence], length: int) -> bool:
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
