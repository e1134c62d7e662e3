"""A trained encoder parser behind the interface of every model, so it can stand wherever a language model does."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import torch

from srllm.core.distributed import own_share
from srllm.core.errors import ModelError
from srllm.core.reading import digest
from srllm.models import checkpoint
from srllm.models.base import Conversation, Decoding, Reply, Request
from srllm.models.config import LocalSpec
from srllm.models.local import LocalModel
from srllm.parsing.encoder.decoding import predict_layouts
from srllm.parsing.encoder.layout import NOTATIONS, AnchoredGraph, Layout, joined
from srllm.parsing.encoder.network import EncoderParser
from srllm.parsing.encoder.tensors import tokenise_words
from srllm.structures.items import read_tokens

#: Raise it with any change to the graphs that the same weights give, so that cached ones are made again.
_DECODING = 2
#: Pairs of words in one batch. Each pair takes about 4 kB while it is scored.
_MOST_PAIRS = 100_000
#: A row joins a batch only if it has this share of the tokens of the longest, since padding costs as much as text.
_LEAST_FILL = 0.85


class EncoderModel(LocalModel):
    """Its reply is the graph of the last message. Instructions, grammars and decoding settings change nothing."""

    is_encoder = True

    def __init__(self, spec: LocalSpec) -> None:
        super().__init__(spec)
        self.tokenizer = checkpoint.load_tokenizer(self.checkpoint)
        self.is_untrained = not hasattr(self.config, "graph_parser")

    @property
    def fingerprint(self) -> str:
        return digest(super().fingerprint, _DECODING)

    @property
    def task(self) -> str:
        """The name of the task that it was trained on."""
        if self.is_untrained:
            raise ModelError(
                f"{self.checkpoint.name} is an encoder that has not learnt to parse. Train it with the recipe "
                "amr/encoder or camr/encoder, and then name that run's model folder."
            )
        return self.config.graph_parser["task"]

    @functools.cached_property
    def network(self) -> Any:
        device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        fastest = "bfloat16" if checkpoint.has_bfloat16() else "float32"
        dtype = fastest if self.spec.dtype == "auto" else self.spec.dtype
        with checkpoint.as_model_error(self.checkpoint.name), torch.random.fork_rng(devices=[]):
            found = EncoderParser.from_pretrained(
                self.checkpoint.name, config=self.config, dtype=dtype, revision=self.checkpoint.revision
            )
        return checkpoint.prepacked(found.to(device).eval())

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        return [row.ids for row in tokenise_words(self.tokenizer, list(map(self._words, prompts)))] if prompts else []

    def room(self, answers: Sequence[str] = ()) -> int:
        return self.context

    def _words(self, prompt: Conversation) -> Sequence[str]:
        """An encoder that is yet to be trained is only asked how long a row is."""
        split = read_tokens if self.is_untrained else NOTATIONS[self.task].words
        return split(prompt[-1]["content"]) or [""]

    def _replies(
        self, requests: Sequence[Request], prompts: dict[int, list[int]], decoding: Decoding
    ) -> Iterator[Iterable[tuple[int, Reply]]]:
        notation = NOTATIONS[self.task]
        for batch in own_share(self._batches({row: len(ids) for row, ids in prompts.items()})):
            texts = [notation.sentences(requests[row].messages[-1]["content"]) for row in batch]
            graphs = iter(self._graphs([notation.words(one) or [""] for text in texts for one in text]))
            written = (notation.write(joined([next(graphs) for _ in text])) for text in texts)
            yield [(row, Reply(reply, "stop", len(prompts[row]))) for row, reply in zip(batch, written, strict=True)]

    def _graphs(self, sentences: Sequence[Sequence[str]]) -> list[AnchoredGraph]:
        rows, layouts = tokenise_words(self.tokenizer, sentences), dict[int, Layout]()
        for batch in self._batches({at: len(row.ids) for at, row in enumerate(rows)}):
            own = [sentences[at] for at in batch], [rows[at] for at in batch]
            layouts.update(zip(batch, predict_layouts(self.network, *own, self.tokenizer.pad_token_id), strict=True))
        return [layouts[at].graph() for at in range(len(rows))]

    def _batches(self, lengths: Mapping[int, int]) -> list[list[int]]:
        """The keys in batches of like length, the longest first."""
        batches: list[list[int]] = []
        for key in sorted(lengths, key=lambda key: -lengths[key]):
            longest = lengths[batches[-1][0]] if batches else 0
            is_alike = longest and lengths[key] >= _LEAST_FILL * longest
            if is_alike and len(batches[-1]) < min(self.spec.batch_size, _MOST_PAIRS // longest**2):
                batches[-1].append(key)
            else:
                batches.append([key])
        return batches
