"""Going through one document: its next window, and what the reply to it adds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from srllm.methods.coref.entities import Entities
from srllm.methods.coref.windows import Cutter, Layout, Window
from srllm.models.base import Reply
from srllm.structures.coref.chain_text import repair_chains
from srllm.structures.coref.chains import ROOT, Chain, Mention, Place, is_label
from srllm.structures.coref.documents import Document

#: Each fault, with what is counted under it.
FAULTS = {
    "ungrounded": "mention(s) dropped, as the window has no such node",
    "repeated": "repeated mention(s) dropped",
    "alone": "mention(s) dropped, as their chain has no other",
    "mislabelled": "unknown label(s) or second root(s) replaced",
    "unreadable": "stretch(es) of text with no mention",
    "cut_off": "answer(s) cut off",
    "overlong": "sentence(s) or document(s) too long to be read",
    "failed": "window(s) without an answer",
}


@dataclass
class Resolution:
    """A document's chains, and how they came about."""

    chains: list[Chain] = field(default_factory=list)
    #: By the keys of ``FAULTS``.
    faults: Counter[str] = field(default_factory=Counter)
    #: For each window that was asked, its new sentences and the reply.
    replies: list[tuple[str, Reply]] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        # A prompt that was too long, and then fitted with fewer sentences, lost nothing.
        errors = dict.fromkeys(reply.error for _, reply in self.replies if reply.error and self.faults[reply.finish])
        return [*(f"{count:,} {FAULTS[fault]}" for fault, count in self.faults.items() if count), *errors]

    def record(self) -> dict[str, Any]:
        """What a JSON line says beside the chains."""
        return {
            "faults": dict(+self.faults),
            "problems": self.problems,
            "windows": [
                {"sentences": name, "output": reply.text, "finish": reply.finish} for name, reply in self.replies
            ],
            "prompt_tokens": sum(reply.prompt_tokens for _, reply in self.replies),
            "completion_tokens": sum(reply.completion_tokens for _, reply in self.replies),
        }


class Walk:
    def __init__(self, document: Document, layout: Layout) -> None:
        self._layout = layout
        self._cutter = Cutter(document, layout)
        self._entities = Entities(document, layout.labels[0])
        self._resolution = Resolution(faults=Counter(overlong=self._cutter.skipped))
        self._start = 0
        self._most = len(self._cutter.sentences)

    @property
    def done(self) -> bool:
        return self._start == len(self._cutter.sentences)

    def window(self) -> Window:
        return self._cutter.window(self._start, self._most, self._entities)

    def take(self, window: Window, reply: Reply) -> bool:
        """False if the reply had no room: the same sentences then come again, in a window with half as many."""
        self._resolution.replies.append((window.name, reply))
        if reply.finish in ("length", "overlong") and len(window.new) > 1 and not self._layout.settings.whole_documents:
            self._most = len(window.new) // 2
            return False
        if reply.finish != "stop":
            self._resolution.faults["cut_off" if reply.finish == "length" else reply.finish] += 1
        else:
            self._most += 1
        self._entities.merge(list(self._grounded(reply, window)))
        self._start += len(window.new)
        return True

    def resolution(self) -> Resolution:
        self._resolution.chains = self._entities.chains()
        return self._resolution

    def _grounded(self, reply: Reply, window: Window) -> Iterator[Chain]:
        """The variable says which node is meant. Its role and concept are the graph's, whatever the model wrote."""
        reading, faults = repair_chains(reply.text), self._resolution.faults
        faults["unreadable"] += sum(map(len, reading.strays.values()))
        for chain in reading.chains:
            mentions: dict[Place, Mention] = {}
            for mention in chain.mentions:
                if mention.place not in window.nodes:
                    faults["ungrounded"] += 1
                elif mention.place in mentions:
                    faults["repeated"] += 1
                else:
                    faults["mislabelled"] += not is_label(mention.label)
                    label = mention.label if is_label(mention.label) else self._layout.labels[0]
                    mentions[mention.place] = window.nodes[mention.place].mention(label)
            faults["mislabelled"] += max(0, sum(mention.label == ROOT for mention in mentions.values()) - 1)
            faults["alone"] += len(mentions) == 1
            if len(mentions) > 1:
                yield Chain(chain.kind, tuple(mentions.values()))
