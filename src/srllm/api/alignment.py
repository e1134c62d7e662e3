"""Putting the nodes of AMR graphs on the words of their sentences."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, overload

import penman

from srllm.api.arguments import is_one, listed, warn_of_failures
from srllm.api.generating import Graph
from srllm.core.errors import InputError, option
from srllm.core.logging import public
from srllm.parsing.alignment import align_words, tokenize
from srllm.structures.amr.codec import read_amr, write_amr
from srllm.structures.base import NO_PARSE
from srllm.structures.items import NO_GRAPH, Item, as_item
from srllm.structures.values import cell_text, graph_text

#: Raw text, or its words.
Sentence: TypeAlias = str | Sequence[str]
MAX_WORDS = 2000
UNRELATED = "the graph has nothing in common with its sentence, so it has no marks."


def with_words(item: Item, sentence: Sentence | None) -> penman.Tree | None:
    """The item's graph with its words as ``::tok``, or ``None`` if the item stands for a missing graph."""
    if item.text.strip() in ("", NO_GRAPH, NO_PARSE):
        return None
    tree = read_amr(item)
    # An earlier aligner's ::alignments would contradict the new marks.
    metadata = {key: value for key, value in tree.metadata.items() if key != "alignments"}
    if isinstance(sentence, str):
        metadata["snt"], words = _in_header(sentence), tokenize(sentence)
    elif sentence is not None:
        words = ["_".join(word.split()) or "_" for word in sentence]
    else:
        words = metadata.get("tok", "").split() or tokenize(metadata.get("snt", ""))
    if not words:
        fix = f"Put a line `# ::snt TEXT` above it, or give {option('sentences', flag='--sentences FILE')}."
        raise InputError(f"the graph has no sentence. {fix}", item.path, item.line)
    if len(words) > MAX_WORDS:
        raise InputError(f"the sentence has over {MAX_WORDS:,} words. Split it.", item.path, item.line)
    # In a header, "::" would start another key.
    metadata["tok"] = " ".join(re.sub(":+", ":", word) for word in words)
    return penman.Tree(tree.node, metadata)


def aligned(trees: Sequence[penman.Tree | None]) -> list[penman.Tree | None]:
    """The trees of :func:`with_words`, with their marks."""
    present = [tree for tree in trees if tree]
    marked = iter(align_words(present, [tree.metadata["tok"].split() for tree in present]))
    return [tree and next(marked) for tree in trees]


def has_marks(tree: penman.Tree) -> bool:
    return "~e." in tree.node[1][0][1]


def _in_header(text: str) -> str:
    return re.sub(r":(?=:)", ": ", " ".join(text.split()))


@overload
def align(graphs: Graph, sentences: Sentence | None = ...) -> str | None: ...
@overload
def align(graphs: Iterable[Graph | None], sentences: Iterable[Sentence] | None = ...) -> list[str | None]: ...
@public
def align(graphs: Any, sentences: Any = None) -> Any:
    """Mark each concept and constant of AMR graphs with its word, as ``~e.N``. No model is needed.

    N counts from 0 in the words of the ``# ::tok`` line above each result. ``penman.surface.alignments`` reads the
    marks. A missing graph stays ``None``, and a broken one raises :class:`InputError`.

    Args:
        graphs: One graph or a list of them, as strings or ``penman.Graph``s.
        sentences: Each graph's sentence, as text or as a list of words. By default, its ``::tok`` or its ``::snt``.

    >>> print(srllm.align("(g / go-02 :polarity - :ARG0 (s / she))", "She didn't go."))
    # ::snt She didn't go.
    # ::tok She did n't go .
    (g / go-02~e.3
          :polarity -~e.2
          :ARG0 (s / she~e.0))
    """
    if is_one(graphs):
        return align([graphs], None if sentences is None else [sentences])[0]
    graphs = listed(graphs, "graphs")
    sentences = [None] * len(graphs) if sentences is None else listed(sentences, "sentences")
    if len(sentences) != len(graphs):
        raise InputError(f"there are {len(graphs):,} `graphs` and {len(sentences):,} `sentences`. Give one for each.")
    trees = aligned([_prepared(*pair, index) for index, pair in enumerate(zip(graphs, sentences, strict=True))])
    warn_of_failures("graphs", [UNRELATED if tree and not has_marks(tree) else None for tree in trees])
    return [tree and write_amr(tree) for tree in trees]


def _prepared(graph: Any, sentence: Any, index: int) -> penman.Tree | None:
    item, name = as_item(graph_text(graph, f"graphs[{index}]")), f"sentences[{index}]"
    if is_one(sentence) or isinstance(sentence, Mapping):
        sentence = cell_text(sentence, name) or None
    else:
        sentence = [cell_text(word, f"a word of {name}") for word in sentence]
    try:
        return with_words(item, sentence)
    except InputError as error:
        raise InputError(f"graphs[{index}]: {error.problem}") from None
