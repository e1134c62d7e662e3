"""Phrase structure trees for English without a language model, from spaCy's dependency parser."""

import functools
import importlib.metadata
import importlib.util
from collections.abc import Iterable, Iterator
from typing import Any

from srllm.core.digest import digest
from srllm.core.errors import ModelError
from srllm.models.dependencies import Token
from srllm.models.phrase_structure import phrase_structure
from srllm.structures.pst.tree import Tree

MODEL = "en_core_web_sm"
#: Raise it with any change to the trees, so that cached ones are made again.
_RULES = 1
#: spaCy's parser needs about 1 GB for this many.
MAX_CHARACTERS = 100_000


class SpacyParser:
    """Loads spaCy when it is first needed, but fails at once if the model is missing."""

    def __init__(self) -> None:
        if importlib.util.find_spec(MODEL) is None:
            raise ModelError(
                f"spaCy's English model is not installed. Run `python -m spacy download {MODEL}`, "
                f"or `conda install -c conda-forge spacy-model-{MODEL}`."
            )

    @functools.cached_property
    def fingerprint(self) -> str:
        return digest("spacy", _RULES, importlib.metadata.version("spacy"), importlib.metadata.version(MODEL))

    def trees(self, texts: Iterable[str]) -> Iterator[list[Tree] | None]:
        """For each text, a tree under ROOT for each sentence; ``None`` if it is too long or nested too deeply."""
        # spaCy would make words of line breaks and of runs of spaces.
        tidy = (("", False) if len(text) > MAX_CHARACTERS else (" ".join(text.split()), True) for text in texts)
        for document, fits in self._pipeline.pipe(tidy, as_tuples=True, batch_size=64):
            try:
                yield [phrase_structure(_tokens(sentence)) for sentence in document.sents] if fits else None
            except RecursionError:
                yield None

    @functools.cached_property
    def _pipeline(self) -> Any:
        import spacy

        try:
            return spacy.load(MODEL, exclude=["attribute_ruler", "lemmatizer", "ner"])
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot load {MODEL} ({error}). Run `python -m spacy download {MODEL}`.") from error


def _tokens(sentence: Any) -> list[Token]:
    return [Token(token.text, token.tag_, token.dep_, token.head.i - sentence.start) for token in sentence]
