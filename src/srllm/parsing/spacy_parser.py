"""Dependency and phrase structure trees for English without a language model, from spaCy's parser."""

import functools
import importlib.metadata
import importlib.util
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from srllm.core.errors import ModelError
from srllm.core.reading import chunks, digest
from srllm.parsing.phrase_structure import Token, phrase_structure
from srllm.parsing.spacy_model import MODEL
from srllm.structures.pst.codec import Tree

#: Raise it with any change to the trees, so that cached ones are made again.
_RULES = 1
#: spaCy's parser needs about 1 GB for this many.
MAX_CHARACTERS = 100_000
_TEXTS_AT_ONCE = 32

Context = TypeVar("Context")


@dataclass(frozen=True)
class TaggedSentence:
    text: str
    #: Each mention's words, and its type in OntoNotes, such as PERSON.
    entities: tuple[tuple[str, str], ...]
    has_verb: bool


class SpacyParser:
    """Loads spaCy when it is first needed, but fails at once if the model is missing."""

    def __init__(self) -> None:
        if importlib.util.find_spec(MODEL) is None:
            raise ModelError(f"spaCy's English model, {MODEL}, is not installed. Run `srllm download` to get it.")

    @functools.cached_property
    def fingerprint(self) -> str:
        return digest("spacy", _RULES, importlib.metadata.version("spacy"), importlib.metadata.version(MODEL))

    def trees(self, texts: Iterable[str], *, at_stops: bool = False) -> Iterator[list[Tree] | None]:
        """For each text, a tree under ROOT for each sentence; ``None`` if it is too long or nested too deeply.

        With ``at_stops``, a sentence ends only after a full stop or the like, and not wherever the parser thinks best.
        """
        for sentences in self.parses(texts, at_stops=at_stops):
            try:
                yield None if sentences is None else list(map(phrase_structure, sentences))
            except RecursionError:
                yield None

    def parses(self, texts: Iterable[str], *, at_stops: bool = False) -> Iterator[list[list[Token]] | None]:
        """For each text, the dependency tree of each sentence; ``None`` if it is too long."""
        # spaCy would make words of line breaks and of runs of spaces.
        tidy = (("", False) if len(text) > MAX_CHARACTERS else (" ".join(text.split()), True) for text in texts)
        inputs = ((self._cut_at_stops(text) if at_stops else text, fits) for text, fits in tidy)
        for document, fits in self._pipeline.pipe(inputs, as_tuples=True, batch_size=64):
            yield list(map(_tokens, document.sents)) if fits else None

    def sentences(self, texts: Iterable[tuple[str, Context]]) -> Iterator[tuple[TaggedSentence, Context]]:
        """Stream the sentences of texts, each with what came with its text. No text may exceed ``MAX_CHARACTERS``."""
        pipeline = self._pipeline_with_entities
        for batch in chunks(texts, _TEXTS_AT_ONCE):
            # Outside a zone, spaCy keeps every word that it has ever seen.
            with pipeline.memory_zone():
                documents = pipeline.pipe(batch, as_tuples=True)
                found = [(_sentence(span), context) for document, context in documents for span in document.sents]
            yield from found

    def tokens(self, text: str) -> list[tuple[int, str]]:
        """Each word or mark, after the place where it starts."""
        return [(token.idx, token.text) for token in self._pipeline.make_doc(text) if not token.is_space]

    def dependencies(self, sentences: Iterable[list[str]]) -> Iterator[list[Token]]:
        """The dependency tree of each list of tokens, which is taken to be one sentence."""
        from spacy.tokens import Doc

        vocabulary = self._pipeline.vocab
        documents = (Doc(vocabulary, words, sent_starts=[True] + [False] * (len(words) - 1)) for words in sentences)
        return (_tokens(document[:]) for document in self._pipeline.pipe(documents, batch_size=64))

    def _cut_at_stops(self, text: str) -> Any:
        document = self._pipeline.make_doc(text)
        may_start = True
        for token in document:
            if not may_start:
                token.is_sent_start = False
            is_closing = token.is_quote or token.is_right_punct
            may_start = token.text[-1] in ".!?…" or (may_start and is_closing and token.i > 0)
        return document

    @functools.cached_property
    def _pipeline(self) -> Any:
        return _load("ner")

    @functools.cached_property
    def _pipeline_with_entities(self) -> Any:
        return _load()


def _load(*left_out: str) -> Any:
    import spacy

    try:
        return spacy.load(MODEL, exclude=["attribute_ruler", "lemmatizer", *left_out])
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load {MODEL} ({error}). Run `python -m spacy download {MODEL}`.") from error


def _tokens(sentence: Any) -> list[Token]:
    return [Token(token.text, token.tag_, token.dep_, token.head.i - sentence.start) for token in sentence]


def _sentence(span: Any) -> TaggedSentence:
    entities = tuple((entity.text, entity.label_) for entity in span.ents)
    return TaggedSentence(span.text, entities, any(token.tag_.startswith("VB") for token in span))
