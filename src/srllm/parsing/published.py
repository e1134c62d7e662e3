"""Other people's parsers and generators: getting them, and trying them before their output is trusted.

Their formats are known only from their authors' code. A wrong checkpoint, or a fault in an adapter, raises no error: it
gives fluent nonsense. So the first use of one tries a few easy sentences. The replies are cached like any others.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import penman

from srllm.core.errors import ModelError, option, worded
from srllm.core.writing import MANIFEST
from srllm.models.base import Decoding, Model
from srllm.models.cache import checkpoint_file, knows_amr_natively, uncached
from srllm.parsing.triggers import FUNCTION_WORDS
from srllm.parsing.word_forms import word_forms
from srllm.structures.amr.codec import read_amr, write_graph
from srllm.structures.brackets import without_sense
from srllm.structures.repairs import quoted
from srllm.structures.words import words

#: Each sentence with its graph.
TRIALS = {
    "The dog chased a cat.": "(c / chase-01 :ARG0 (d / dog) :ARG1 (c2 / cat))",
    "The girl wants to read a book.": "(w / want-01 :ARG0 (g / girl) :ARG1 (r / read-01 :ARG0 g :ARG1 (b / book)))",
    "We did not see the old house.": ("(s / see-01 :polarity - :ARG0 (w / we) :ARG1 (h / house :mod (o / old)))"),
    "The doctor bought three cars.": "(b / buy-01 :ARG0 (d / doctor) :ARG1 (c / car :quant 3))",
}
_DECODING = Decoding(max_new_tokens=128)
#: The least mean F1 of a working model. It is low, since a weak parser or generator is still of use.
_LEAST_F1 = 0.4
#: The width of BART-base. A smaller AMRBART in a folder was made by its owner.
_PUBLISHED_WIDTH = 768


def amrlib_direction(model: Model) -> str | None:
    """``parse`` or ``generate``, if amrlib trained the model."""
    return getattr(uncached(model), "amrlib_direction", None)


def is_published(model: Model) -> bool:
    """Whether it is an AMRBART or an amrlib model as others released it: on the Hub, or copied to a folder."""
    if not (knows_amr_natively(model) or amrlib_direction(model)) or checkpoint_file(model, MANIFEST):
        return False
    local = uncached(model)
    is_on_hub = bool(getattr(getattr(local, "checkpoint", None), "commit", None))
    if amrlib_direction(model):
        return is_on_hub or checkpoint_file(model, "amrlib_meta.json") is not None
    return is_on_hub or getattr(getattr(local, "config", None), "d_model", 0) >= _PUBLISHED_WIDTH


def try_parser(name: str, parse: Callable[[Sequence[str], Decoding], list[str | None]]) -> None:
    """Raise a :class:`ModelError` unless ``parse`` gives the trial sentences graphs that are much like theirs."""
    graphs = parse(list(TRIALS), _DECODING)
    scores = [_graph_f1(graph, wanted) for graph, wanted in zip(graphs, TRIALS.values(), strict=True)]
    if sum(scores) / len(scores) < _LEAST_F1:
        worst = scores.index(min(scores))
        wrote = quoted(graph) if (graph := graphs[worst]) else "no graph"
        raise ModelError(
            f"the parser {name} gives nonsense, so nothing was parsed: for {list(TRIALS)[worst]!r} it wrote {wrote}. "
            f"Check that it is an English parser and not a generator, and that its files are whole. {_other_parsers()}"
        )


def try_generator(name: str, realise: Callable[[Sequence[penman.Tree], Decoding], list[str | None]]) -> None:
    """Raise a :class:`ModelError` unless ``realise`` gives the trial graphs sentences that are much like theirs."""
    texts = realise([read_amr(graph) for graph in TRIALS.values()], _DECODING)
    scores = [_sentence_f1(text, wanted) for text, wanted in zip(texts, TRIALS, strict=True)]
    if sum(scores) / len(scores) < _LEAST_F1:
        worst = scores.index(min(scores))
        wrote = quoted(text) if (text := texts[worst]) else "no sentence"
        raise ModelError(
            f"the generator {name} gives nonsense, so nothing was written: for the graph of {list(TRIALS)[worst]!r} it "
            f"wrote {wrote}. Check that it is an English generator and not a parser, and that its files are whole. "
            f"{_other_generators()}"
        )


@contextmanager
def naming_other_routes(role: Literal["parser", "generator"], *, is_default: bool) -> Iterator[None]:
    """Within the block, a failure to get the default parser or generator says what can be used instead."""
    try:
        yield
    except ModelError as error:
        if not is_default:
            raise
        others = _other_parsers() if role == "parser" else _other_generators()
        raise ModelError(f"the default {role} is not available: {error} {others}") from error


def _other_parsers() -> str:
    train = worded(shell="`srllm run amr/encoder`", python="`srllm.run('amr/encoder')`")
    return (
        f"You can name another parser with {option('model')}, or with `data.parser` in a recipe: one that you train on "
        f"a CPU with {train}, the folder of an amrlib parser, or a chat model."
    )


def _other_generators() -> str:
    return (
        "You can name another generator: one that you train with `data.direction: generate`, the folder of an amrlib "
        "generator, or a chat model."
    )


def _graph_f1(graph: str | None, wanted: str) -> float:
    return _f1(_facts(graph.partition("\n")[0]), _facts(wanted)) if graph else 0.0


def _sentence_f1(text: str | None, wanted: str) -> float:
    """A graph holds no tense, number or article, so only lemmas count. An echo of the graph has them all."""
    return _f1(_lemmas(text), _lemmas(wanted)) if text and ":ARG" not in text else 0.0


def _f1(ours: Counter[Any], theirs: Counter[Any]) -> float:
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def _lemmas(text: str) -> Counter[str]:
    return Counter(word_forms(word)[0] for word in words(text) if word not in FUNCTION_WORDS)


def _facts(text: str) -> Counter[tuple[str, ...]]:
    """A graph's concepts and relations, with each variable's concept in its place and no sense numbers."""
    graph = penman.decode(write_graph(read_amr(text), variables=True))
    concepts = {variable: without_sense(str(concept)) for variable, _, concept in graph.instances()}
    return Counter(
        (concepts[source], role, "" if role == ":instance" else concepts.get(str(target), str(target)))
        for source, role, target in graph.triples
    )
