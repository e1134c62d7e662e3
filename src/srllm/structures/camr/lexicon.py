"""The concepts and function words that a training corpus gives to each piece of text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError
from srllm.core.files import first_lines
from srllm.core.records import read_record, write_record
from srllm.structures.camr.anchors import anchor_text
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.camr.reader import read_camr
from srllm.structures.graph_files import read_items

#: The lexicon's name in a model folder.
LEXICON_FILE = "lexicon.json"
_SAVED = re.compile(r'\{\s*(?:"(?:format|concepts|words)"|$)')

Entries = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Lexicon:
    """For each anchor's text in the corpus, its ``concepts`` (with senses) or function ``words``, commonest first."""

    concepts: Entries = field(default_factory=dict)
    words: Entries = field(default_factory=dict)


def learn_lexicon(graphs: Iterable[CamrGraph]) -> Lexicon:
    """Graphs without tokens teach nothing."""
    concepts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    words: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for graph in graphs:
        for node in graph.nodes:
            if text := anchor_text(node.anchor, graph.tokens):
                concepts[text][node.concept] += 1
        for edge in graph.edges:
            if edge.word and (text := anchor_text(edge.word_anchor, graph.tokens)):
                words[text][edge.word] += 1
    return Lexicon(_ranked(concepts), _ranked(words))


def _ranked(counts: Mapping[str, Counter[str]]) -> Entries:
    """Ties go by spelling, so the order of the corpus does not matter."""
    return {
        text: tuple(value for value, _ in sorted(counts[text].items(), key=lambda pair: (-pair[1], pair[0])))
        for text in sorted(counts)
    }


def save_lexicon(lexicon: Lexicon, path: str | Path) -> None:
    write_record(Path(path), {"concepts": dict(lexicon.concepts), "words": dict(lexicon.words)})


def load_lexicon(path: str | Path) -> Lexicon:
    """Load a saved lexicon or a model folder's, or learn one from a corpus of CAMR graphs with their sentences."""
    if Path(path).is_dir():
        if not (Path(path) / LEXICON_FILE).is_file():
            raise InputError(f"has no {LEXICON_FILE}. Name a CAMR model's folder, or its training corpus.", path)
        return _saved(Path(path) / LEXICON_FILE)
    if _SAVED.match("".join(first_lines(path, 1))):
        return _saved(Path(path))
    lexicon = learn_lexicon(read_camr(item) for item in read_items(path))
    if not lexicon.concepts:
        raise InputError("has no graphs with sentences to learn from. Name a corpus with ::wid or ::snt lines.", path)
    return lexicon


def _saved(path: Path) -> Lexicon:
    record = read_record(path)
    return Lexicon(_entries(record.get("concepts"), path), _entries(record.get("words", {}), path))


def _entries(saved: Any, path: Path) -> Entries:
    if not isinstance(saved, dict) or not all(
        isinstance(values, list) and values and all(isinstance(value, str) and value for value in values)
        for values in saved.values()
    ):
        raise InputError('is not a lexicon: "concepts" and "words" must map each text to a list of strings.', path)
    return {text: tuple(values) for text, values in saved.items()}
