"""Conversations as AMRBART's inputs and labels, and its output as a reply."""

import re
from collections.abc import Sequence
from typing import Any

import transformers

from srllm.core.errors import InputError, ModelError
from srllm.models.amrbart.graphs import graph_pieces, graph_text
from srllm.models.amrbart.vocabulary import (
    BOS,
    EOS,
    GRAPH_END,
    GRAPH_START,
    MASK,
    PAD,
    Vocabulary,
    joined,
    read_entries,
)
from srllm.models.base import Conversation
from srllm.models.checkpoint import Checkpoint
from srllm.structures.amr.text import read_amr
from srllm.structures.repairs import quoted

# Prose opens with "(n/a)" or "(1 / 2) cup" too, so a root has a role, or else a spaced slash and nothing after it.
_VALUE = r'(?:[^\s"()/:]++|"[^"\n]*+"[^\s():]*+)'
_GRAPH = re.compile(
    rf"(?:\s*+#.*+)*+\s*+\(\s*+[^\W\d][^\s()/]*+(?:\s*+/\s*+{_VALUE}\s*+:[A-Za-z]|\s++/\s++{_VALUE}\s*+\)\s*+\Z)"
)
_WRAPPERS = frozenset((BOS, EOS, PAD, MASK, GRAPH_START, GRAPH_END))


class AmrBartFormat:
    """The last user message is the whole input: valid PENMAN is put into words, and any other text is parsed."""

    num_beams = 5

    def __init__(self, checkpoint: Checkpoint, config: Any) -> None:
        self._name = checkpoint.name
        entries = read_entries(checkpoint, config)
        self._vocabulary = Vocabulary(entries)
        self.pad_id = entries.ids[PAD]
        #: For saving the vocabulary beside a trained model. Called on a graph, it does not give AMRBART's ids.
        self.tokenizer: Any = transformers.BartTokenizer(vocab=entries.ids, merges=entries.merges)

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        return [self._ids(self._input(self._source(prompt))) for prompt in prompts]

    def target_ids(self, prompt: Conversation, answer: str) -> list[int]:
        if self._parses(prompt):
            return self._ids([*self._graph(answer), GRAPH_END])
        return self._ids([*self._vocabulary.sentence(answer), EOS])

    def start_and_stop(self, prompt: Conversation) -> tuple[int, int]:
        start, stop = self._ids([GRAPH_START, GRAPH_END] if self._parses(prompt) else [EOS, EOS])
        return start, stop

    def text(self, prompt: Conversation, ids: Sequence[int]) -> str:
        _, stop = self.start_and_stop(prompt)
        written = ids[: ids.index(stop)] if stop in ids else ids
        pieces = [piece for number in written if (piece := self._vocabulary.pieces[number]) not in _WRAPPERS]
        return graph_text(pieces) if self._parses(prompt) else joined(pieces).strip()

    def _source(self, prompt: Conversation) -> str:
        asked = [message["content"] for message in prompt if message["role"] == "user"]
        if not asked or any(message["role"] == "assistant" for message in prompt):
            raise ModelError(
                f"{self._name} is AMRBART, which takes one sentence or one graph, and no examples or dialogue. "
                "Give it one user message, or use a chat model."
            )
        return asked[-1]

    def _parses(self, prompt: Conversation) -> bool:
        return not _is_graph(self._source(prompt))

    def _input(self, source: str) -> list[str]:
        """Both directions have a place for the text and one for the graph. The one to be written is masked."""
        if _is_graph(source):
            return [BOS, MASK, EOS, GRAPH_START, *self._graph(source), GRAPH_END]
        return [BOS, *self._vocabulary.sentence(source), EOS, GRAPH_START, MASK, GRAPH_END]

    def _graph(self, text: str) -> list[str]:
        try:
            return graph_pieces(read_amr(text), self._vocabulary)
        except InputError as error:
            raise InputError(f"AMRBART needs valid PENMAN, but in {quoted(text)} {error.problem}") from None

    def _ids(self, pieces: list[str]) -> list[int]:
        return [self._vocabulary.ids[piece] for piece in pieces]


def _is_graph(text: str) -> bool:
    """A sentence may open as a graph does, as in "(see / above :note) it rained", and must not stop its batch."""
    if not _GRAPH.match(text):
        return False
    try:
        read_amr(text)
    except InputError:
        return False
    return True
