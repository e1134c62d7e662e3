"""Asking a classifier of entailment whether a sentence and its rewriting each follow from the other."""

import functools
from collections.abc import Sequence
from typing import Any

from srllm.core.errors import ModelError
from srllm.core.reading import chunks

_BATCH_SIZE = 16


class Entailment:
    """The model is checked at once, and its weights load when they are first needed."""

    def __init__(self, name: str) -> None:
        import transformers

        from srllm.models.checkpoint import as_model_error, find_checkpoint, require_weights

        self._checkpoint = checkpoint = find_checkpoint(name)
        self.fingerprint = checkpoint.fingerprint
        with as_model_error(name):
            labels = transformers.AutoConfig.from_pretrained(checkpoint.name, **checkpoint.options).id2label
        self._label = next((index for index, label in labels.items() if label.lower() == "entailment"), None)
        if self._label is None:
            raise ModelError(f"{name} has no label `entailment`. Name a model such as facebook/bart-large-mnli.")
        require_weights(checkpoint)

    def doubts(self, pairs: Sequence[tuple[str, str]]) -> list[str | None]:
        """For each source and its rewriting, what is wrong, if anything is."""
        follows = self._entailed([*pairs, *((text, source) for source, text in pairs)])
        return [
            None if is_true and is_whole else f"the new sentences say {'less' if is_true else 'more'} than the source."
            for is_true, is_whole in zip(follows, follows[len(pairs) :], strict=False)
        ]

    def _entailed(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        import torch

        verdicts = []
        for batch in chunks(pairs, _BATCH_SIZE):
            network, tokenizer = self._loaded
            premises, hypotheses = map(list, zip(*batch, strict=True))
            inputs = tokenizer(premises, hypotheses, padding=True, truncation=True, return_tensors="pt")
            with torch.inference_mode():
                verdicts += (network(**inputs.to(network.device)).logits.argmax(-1) == self._label).tolist()
        return verdicts

    @functools.cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import torch
        import transformers

        from srllm.models.checkpoint import as_model_error, load_tokenizer

        checkpoint = self._checkpoint
        with as_model_error(checkpoint.name):
            network = transformers.AutoModelForSequenceClassification.from_pretrained(
                checkpoint.name, **checkpoint.options
            )
        tokenizer = load_tokenizer(checkpoint)
        # A text that spells a special token must stay text: BART counts its ends of sequence.
        tokenizer.split_special_tokens = True
        return network.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval(), tokenizer
