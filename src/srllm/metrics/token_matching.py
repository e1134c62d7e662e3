"""The bert-score package's matching of token embeddings, with the loading and tokenising that it gets wrong."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from bert_score.utils import bert_cos_score_idf, model2layers  # type: ignore[import-untyped]

from srllm.core.errors import InputError
from srllm.core.logging import progress
from srllm.models.checkpoint import (
    Checkpoint,
    as_model_error,
    find_checkpoint,
    load_encoder,
    load_tokenizer,
    require_weights,
)

#: bert-score's published layers were chosen with a space before the text for these, which transformers 5 leaves out.
_SPACED_MODELS = ("roberta", "gpt2")
#: A tokenizer with no limit of its own reports 1e30.
_NO_LIMIT = 1 << 30
#: bert-score keeps every embedding of a call in memory.
_PAIRS_AT_ONCE = 256
_BATCH_SIZE = 16


@dataclass(frozen=True)
class Encoding:
    """Stands in for the tokenizer in bert-score, which asks only for ``encode`` and these attributes."""

    tokenizer: Any
    prefix: str
    model_max_length: int

    @property
    def pad_token_id(self) -> int:
        return self.tokenizer.pad_token_id or 0

    @property
    def unweighted(self) -> set[int]:
        return {self.tokenizer.cls_token_id, self.tokenizer.sep_token_id} - {None}

    def encode(self, text: str, **_: Any) -> list[int]:
        return self.tokenizer.encode(self.prefix + text.strip(), max_length=self.model_max_length, truncation=True)

    def is_cut(self, text: str) -> bool:
        return len(self.tokenizer.encode(self.prefix + text.strip(), verbose=False)) > self.model_max_length

    def is_empty(self, text: str) -> bool:
        return not text.strip() or self.unweighted.issuperset(self.encode(text))


@dataclass(frozen=True)
class Matcher:
    network: Any
    encoding: Encoding
    layers: int

    def recalls(self, predictions: Sequence[str], references: Sequence[str]) -> list[float]:
        """One recall for each pair; 0 where either text is empty."""
        pairs = enumerate(zip(predictions, references, strict=True))
        filled = [at for at, pair in pairs if not any(map(self.encoding.is_empty, pair))]
        weights = defaultdict(lambda: 1.0, dict.fromkeys(self.encoding.unweighted, 0.0))
        recalls = [0.0] * len(references)
        with progress("Scoring", len(filled)) as advance:
            for start in range(0, len(filled), _PAIRS_AT_ONCE):
                chunk = filled[start : start + _PAIRS_AT_ONCE]
                texts = [references[at] for at in chunk], [predictions[at] for at in chunk]
                scores = bert_cos_score_idf(
                    self.network, *texts, self.encoding, weights, batch_size=_BATCH_SIZE, device=self.network.device
                )
                for at, recall in zip(chunk, scores[:, 1].tolist(), strict=True):
                    recalls[at] = min(recall, 1.0)  # rounding can put an exact copy just above 1
                advance(len(chunk))
        return recalls


def open_matcher(model_type: str, num_layers: int | None) -> Matcher:
    """``num_layers`` defaults to the layer that bert-score lists for the model."""
    checkpoint = find_checkpoint(model_type)
    layers = num_layers or _listed_layers(checkpoint.name if checkpoint.commit else model_type)
    if layers is None:
        raise InputError(f"bert-score lists no layer for {model_type}. Choose one with num_layers (--num-layers).")
    return _load(checkpoint, layers)


def _listed_layers(name: str) -> int | None:
    """The list has older models under the names they had before they moved to an owner: roberta-base."""
    return model2layers.get(name) or model2layers.get(name.partition("/")[2])


# bert-score's own loader takes any path with "t5" in it, such as checkpoint500, for a T5, and gives it random weights.
@functools.lru_cache(maxsize=1)
def _load(checkpoint: Checkpoint, layers: int) -> Matcher:
    with as_model_error(checkpoint.name):
        config = transformers.AutoConfig.from_pretrained(checkpoint.name, **checkpoint.options)
    available = getattr(config, "num_hidden_layers", 0)
    if layers > available:
        raise InputError(f"num_layers is {layers}, but {checkpoint.name} has {available} layers. Choose one of those.")
    require_weights(checkpoint)
    config.num_hidden_layers = layers
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    network, tokenizer = load_encoder(checkpoint, config).to(device).eval(), load_tokenizer(checkpoint)
    prefix = " " if config.model_type in _SPACED_MODELS else ""
    return Matcher(network, Encoding(tokenizer, prefix, min(tokenizer.model_max_length, _positions(network))), layers)


def _positions(network: Any) -> int:
    limit = getattr(network.config, "max_position_embeddings", None) or 0
    if limit <= 0:
        return _NO_LIMIT
    # RoBERTa and its kin number positions from after the padding index.
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return limit if padding is None else limit - padding - 1
