"""Resolving documents with a model. A document's windows run in sequence, and those of many share each batch."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from srllm.core.config import Section
from srllm.core.logging import warn
from srllm.jobs.coref.windows import (
    Cutter,
    Entities,
    PromptLayout,
    TokenCounter,
    Window,
    WindowSettings,
    default_instruction,
    open_token_counter,
)
from srllm.models.base import Decoding, Model, Reply, Request
from srllm.models.cache import trained_task, uncached
from srllm.models.config import LocalSpec, ModelRef
from srllm.models.loading import open_model
from srllm.structures.coref.chains import (
    LATER_LABELS,
    ROOT,
    Chain,
    Mention,
    Place,
    is_label,
    repair_chains,
    write_submission,
)
from srllm.structures.coref.documents import Document, chain_grammar
from srllm.structures.items import UNANSWERED, write_metadata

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
TASK = "coref"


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

    def text(self, document: str) -> str:
        """The chains in the shared task's form, below the mark that withholds a score if a server failed a window."""
        lost = (reply for _, reply in self.replies if reply.is_unanswered and self.faults[reply.finish])
        mark = next((write_metadata({"error": f"{UNANSWERED}{reply.error} (in {document})"}) for reply in lost), "")
        return mark + write_submission(document, self.chains)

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


class DocumentPass:
    def __init__(self, document: Document, layout: PromptLayout) -> None:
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


class ResolverConfig(Section):
    """What is left out is as the checkpoint was trained."""

    model: ModelRef
    #: By default, a local model keeps to the grammar and a server is sent none, since few take one.
    grammar: bool | None = None
    instruction: str | None = Field(default=None, min_length=1)
    window: int | None = Field(default=None, ge=16)
    carry: int | None = Field(default=None, ge=0)
    whole_documents: bool | None = None
    decoding: Decoding = Decoding()


@dataclass(frozen=True)
class Resolver:
    """A model from ``open_model`` keeps its replies on disk, so a job that was cut off resumes."""

    model: Model
    layout: PromptLayout
    grammar: bool
    #: ``max_new_tokens`` counts only if it was set, and is below the window's room for an answer.
    decoding: Decoding
    seed: int = 0

    def resolve(
        self, documents: Sequence[Document], advance: Callable[[int], None] = lambda count: None
    ) -> list[Resolution]:
        """One for each document. What cannot fit is refused before the model is asked anything."""
        passes = [DocumentPass(document, self.layout) for document in documents]
        longest = self.layout.settings.answer_room
        if "max_new_tokens" in self.decoding.model_fields_set:
            longest = min(longest, self.decoding.max_new_tokens)
        decoding = self.decoding.model_copy(update={"max_new_tokens": longest})
        advance(sum(document_pass.done for document_pass in passes))
        while going := [document_pass for document_pass in passes if not document_pass.done]:
            windows = [document_pass.window() for document_pass in going]
            replies = self.model.generate([self._request(window) for window in windows], decoding)
            for document_pass, window, reply in zip(going, windows, replies, strict=True):
                document_pass.take(window, reply)
                advance(document_pass.done)
        return [document_pass.resolution() for document_pass in passes]

    def _request(self, window: Window) -> Request:
        grammar = chain_grammar(window.nodes.values(), self.layout.labels) if self.grammar else None
        return Request(window.prompt(self.layout.instruction), self.seed, grammar)


def open_resolver(config: ResolverConfig) -> Resolver:
    model = open_model(config.model)
    task = trained_task(model, TASK) or describe(WindowSettings(), LATER_LABELS)
    changes = config.model_dump(include={"carry", "whole_documents"}, exclude_none=True)
    settings = WindowSettings(**task["windows"] | changes | {"overlong": "refuse"})
    settings = settings.resized(config.window or settings.window)
    task = task | {"windows": settings.model_dump(), "instruction": config.instruction or task["instruction"]}
    grammar = isinstance(config.model, LocalSpec) if config.grammar is None else config.grammar
    return Resolver(model, layout_for(model, task), grammar, config.decoding)


def describe(settings: WindowSettings, labels: Sequence[str], instruction: str | None = None) -> dict[str, Any]:
    """The part of a task's description that says how a model is prompted."""
    return {
        "instruction": instruction or default_instruction(labels),
        "mention_labels": list(labels),
        "windows": settings.model_dump(include=set(WindowSettings.model_fields)),
    }


def layout_for(model: Model, task: Mapping[str, Any]) -> PromptLayout:
    """A local model is measured by its own tokenizer, and a server by the task's, if it names one."""
    settings, inner = WindowSettings(**task["windows"]), uncached(model)
    if (context := getattr(inner, "context", settings.window)) < settings.window:
        warn(f"the model's context holds {context:,} tokens, so windows do too, not {settings.window:,}.", once=True)
        settings = settings.resized(context)
    counter: TokenCounter = getattr(inner, "chat", None) or open_token_counter(task.get("tokenizer"))
    return PromptLayout(settings, counter, task["instruction"], task["mention_labels"])
