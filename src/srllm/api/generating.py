"""From a structure to English: ``generate`` writes a graph's sentence, and ``describe`` says what a structure says."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, Unpack, overload

import penman

from srllm.api.arguments import (
    ModelName,
    ModelOptions,
    Outcome,
    check_keywords,
    file_path,
    from_options,
    model_section,
    one_or_many,
    reported,
)
from srllm.core.errors import InputError
from srllm.core.logging import progress, public
from srllm.structures.amr.codec import read_amr
from srllm.structures.amr.structure import AMR, with_frames
from srllm.structures.base import Structure
from srllm.structures.registry import STRUCTURES
from srllm.structures.values import graph_text

Graph: TypeAlias = str | penman.Graph | penman.Tree
#: Given structures, and a function to call with numbers of finished ones, gives an outcome for each.
Writer: TypeAlias = Callable[[Sequence[str], Callable[[int], None]], list[Outcome]]


class DescribeOptions(ModelOptions, total=False):
    frames: str | os.PathLike[str] | None


def open_generator(model: ModelName, options: ModelOptions) -> Writer:
    from srllm.parsing.generator import Generator, GeneratorConfig, Realisation

    check_keywords(options, ModelOptions)
    generator = Generator(from_options(GeneratorConfig, **model_section(model, options)))

    def flaw(found: Realisation) -> str | None:
        dropped = [f"the sentence leaves out {', '.join(found.dropped)}."] if found.dropped else []
        invented = (
            [f"the sentence has {', '.join(found.invented)}, which stands for no name."] if found.invented else []
        )
        return " ".join(dropped + invented) or None

    def write(graphs: Sequence[str], advance: Callable[[int], None]) -> list[Outcome]:
        trees, outcomes = {}, dict[int, Outcome]()
        for index, graph in enumerate(graphs):
            try:
                trees[index] = read_amr(AMR.joined(AMR.normalise(graph)))
            except InputError as error:
                outcomes[index] = None, error.problem
        advance(len(outcomes))
        for index, found in zip(trees, generator.realise(list(trees.values()), advance), strict=True):
            outcomes[index] = found.text, found.problem or flaw(found)
        return [outcomes[index] for index in range(len(graphs))]

    return write


def open_describer(kind: Structure, model: ModelName, options: DescribeOptions) -> Writer:
    check_keywords(options, DescribeOptions)
    frames = options.get("frames")
    kind = with_frames(kind, None if frames is None else file_path(frames, "frames"))
    settings = model_section(model, options)
    if "model" in settings:
        from srllm.parsing.refiner import Refiner, RefinerConfig

        refiner = Refiner(kind, from_options(RefinerConfig, **settings))
        return lambda texts, advance: [(one.text, one.problem) for one in refiner.describe(texts, advance)]

    def by_rule(text: str, advance: Callable[[int], None]) -> Outcome:
        advance(1)
        try:
            return kind.describe(text), None
        except InputError as error:
            return None, error.problem

    return lambda texts, advance: [by_rule(text, advance) for text in texts]


def _written(open_writer: Callable[[], Writer], values: Any, name: str, label: str) -> Any:
    def write(items: list[Any]) -> list[str | None]:
        texts = [graph_text(item, f"{name}[{index}]") for index, item in enumerate(items)]
        with progress(label, len(texts)) as advance:
            outcomes = open_writer()(texts, advance)
        return reported(name, [(text and text.replace("\n", " "), problem) for text, problem in outcomes])

    return one_or_many(write, values, name)


@overload
def generate(graphs: str, model: ModelName = ..., **options: Unpack[ModelOptions]) -> str | None: ...  # type: ignore[overload-overlap]
@overload
def generate(
    graphs: Iterable[Graph | None], model: ModelName = ..., **options: Unpack[ModelOptions]
) -> list[str | None]: ...
@overload
def generate(graphs: Graph, model: ModelName = ..., **options: Unpack[ModelOptions]) -> str | None: ...
@public
def generate(graphs: Any, model: ModelName = None, **options: Unpack[ModelOptions]) -> Any:
    """Write an English sentence for each AMR graph. A graph that fails gets ``None``, and a warning says why.

    Args:
        graphs: A list of strings or ``penman.Graph``s, or one graph, which gives one result.
        model: A folder or a Hub id; with ``server``, the model's name there. By default it is AMRBART. A chat model
            that was not tuned for this is shown a few examples.
        options: ``server``, ``api_key_env``, ``concurrency``, ``extra_body`` and ``max_new_tokens``.

    >>> srllm.generate(["(h / hunt-01 :ARG0 (o / owl))"], model="my-model", server=SERVER)
    ['The owl hunts.']
    """
    return _written(lambda: open_generator(model, options), graphs, "graphs", "Generating")


@overload
def describe(  # type: ignore[overload-overlap]
    items: str, structure: str = ..., model: ModelName = ..., **options: Unpack[DescribeOptions]
) -> str | None: ...
@overload
def describe(
    items: Iterable[Graph | None], structure: str = ..., model: ModelName = ..., **options: Unpack[DescribeOptions]
) -> list[str | None]: ...
@overload
def describe(
    items: Graph, structure: str = ..., model: ModelName = ..., **options: Unpack[DescribeOptions]
) -> str | None: ...
@public
def describe(items: Any, structure: str = "amr", model: ModelName = None, **options: Unpack[DescribeOptions]) -> Any:
    """Say in English what each structure says. One that cannot be read gets ``None``, and a warning says why.

    Args:
        items: A list of strings or ``penman.Graph``s, or one item, which gives one result.
        structure: ``amr``, ``pst``, ``dep`` or ``fol``.
        model: A chat model that rewords the rule text. A rewording that loses a fact is not used.
        options: ``frames``, PropBank's frame files as a folder or an archive, which name AMR's numbered arguments. For
            the model, ``server``, ``api_key_env``, ``concurrency``, ``extra_body`` and ``max_new_tokens``.

    >>> srllm.describe(["∀x (Owl(x) → Hunts(x))"], structure="fol")
    ['For every x, if x is an owl, then x hunts.']
    """
    kind = STRUCTURES[str(structure).lower()]
    return _written(lambda: open_describer(kind, model, options), items, "items", "Describing")
