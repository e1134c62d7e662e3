"""The Flesch-Kincaid grade level: the year of an American school that a text's sentences and words would suit."""

import importlib.metadata
import re

import numpy as np
import syllapy

from srllm.metrics.significance import Array
from srllm.metrics.text_metric import TextMetric
from srllm.parsing.sentence_replies import split_sentences
from srllm.structures.english import readable

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+|(?<=\d)[.,]\d+)*")


def reading_counts(text: str) -> list[int]:
    """Sentences, words and syllables. A mark is no word, and a number is a word of one syllable."""
    sentences = [words for part in split_sentences(readable(text), any_case=True) if (words := _WORD.findall(part))]
    words = [word for sentence in sentences for word in sentence]
    return [len(sentences), len(words), sum(max(1, syllapy.count(word)) for word in words)]


def fkgl(totals: Array) -> Array:
    """No grade is below 0."""
    sentences, words, syllables = totals.T
    return np.maximum(0.39 * words / sentences.clip(min=1) + 11.8 * syllables / words.clip(min=1) - 15.59, 0)


METRIC = TextMetric(
    "fkgl",
    lambda prediction, gold: reading_counts(prediction),
    {"fkgl": fkgl},
    f"marks:no|syllapy:{importlib.metadata.version('syllapy')}",
    has_references=False,
)
