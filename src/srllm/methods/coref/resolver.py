"""Resolving documents with a model. A document's windows run in sequence, and those of many share each batch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from srllm.core.config import Section
from srllm.core.console import warn
from srllm.methods.coref.rulers import Ruler, open_ruler
from srllm.methods.coref.settings import WindowSettings
from srllm.methods.coref.walk import Resolution, Walk
from srllm.methods.coref.windows import Layout, Window, default_instruction
from srllm.models.base import Decoding, Model, Request
from srllm.models.cache import uncached
from srllm.models.spec import LocalSpec, ModelRef, open_model
from srllm.models.trained import trained_task
from srllm.structures.coref.chains import LATER_LABELS
from srllm.structures.coref.documents import Document
from srllm.structures.coref.grammar import chain_grammar

TASK = "coref"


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
    layout: Layout
    grammar: bool
    #: ``max_new_tokens`` counts only if it was set, and is below the window's room for an answer.
    decoding: Decoding
    seed: int = 0

    def resolve(
        self, documents: Sequence[Document], advance: Callable[[int], None] = lambda count: None
    ) -> list[Resolution]:
        """One for each document. What cannot fit is refused before the model is asked anything."""
        walks = [Walk(document, self.layout) for document in documents]
        longest = self.layout.settings.answer_room
        if "max_new_tokens" in self.decoding.model_fields_set:
            longest = min(longest, self.decoding.max_new_tokens)
        decoding = self.decoding.model_copy(update={"max_new_tokens": longest})
        advance(sum(walk.done for walk in walks))
        while going := [walk for walk in walks if not walk.done]:
            windows = [walk.window() for walk in going]
            replies = self.model.generate([self._request(window) for window in windows], decoding)
            for walk, window, reply in zip(going, windows, replies, strict=True):
                walk.take(window, reply)
                advance(walk.done)
        return [walk.resolution() for walk in walks]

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


def layout_for(model: Model, task: Mapping[str, Any]) -> Layout:
    """A local model is measured by its own tokenizer, and a server by the task's, if it names one."""
    settings, inner = WindowSettings(**task["windows"]), uncached(model)
    if (context := getattr(inner, "context", settings.window)) < settings.window:
        warn(f"the model's context holds {context:,} tokens, so windows do too, not {settings.window:,}.", once=True)
        settings = settings.resized(context)
    ruler: Ruler = getattr(inner, "chat", None) or open_ruler(task.get("tokenizer"))
    return Layout(settings, ruler, task["instruction"], task["mention_labels"])
