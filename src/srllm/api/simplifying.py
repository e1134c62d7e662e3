"""Long sentences into short ones: ``simplify``."""

import os
from collections.abc import Iterable
from typing import Any, Unpack, overload

import penman

from srllm.api.arguments import (
    ModelName,
    ModelOptions,
    check_keywords,
    from_options,
    given,
    model_setting,
    one_or_many,
    warn_of_failures,
)
from srllm.core.errors import InputError, option, unknown, worded
from srllm.core.logging import progress, public
from srllm.jobs.simplify.files import SourceSentence, is_graph, with_graph
from srllm.jobs.simplify.results import GRAPHLESS, METHODS, SPLITTING, PromptedModel, Simplification, SimplifierConfig
from srllm.jobs.simplify.simplifier import Simplifier
from srllm.models.loading import open_model, require_ready
from srllm.parsing.generator import GeneratorConfig
from srllm.parsing.parser import Parse, ParserConfig
from srllm.structures.amr.subgraphs import Rules
from srllm.structures.items import as_item
from srllm.structures.values import graph_text

__all__ = ["Simplification", "SimplifyOptions", "open_simplifier", "simplify"]

_SETTINGS = ("realiser", "sigma", "rule3", "min_descendants", "keep_scope", "guard", "entailment")


class SimplifyOptions(ModelOptions, total=False):
    realiser: str | None
    parser: ModelName
    generator: ModelName
    model: ModelName
    sigma: int
    rule3: bool
    min_descendants: int
    keep_scope: bool
    guard: bool
    entailment: ModelName


def open_simplifier(method: str, options: SimplifyOptions, *, has_graphs: bool) -> Simplifier:
    """An option that the method does not use is refused."""
    check_keywords(options, SimplifyOptions)
    method = str(method).lower()
    if method not in METHODS:
        raise InputError(unknown("method", method, METHODS))
    chosen = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in given(**options).items()
    }
    model = model_setting(*(chosen.get(key) for key in ("model", "server", "api_key_env", "concurrency", "extra_body")))
    decoding = given(max_new_tokens=chosen.get("max_new_tokens"))

    def stage(section: type[Any], key: str) -> Any:
        """``model`` serves a stage that repeats its name, and for ``amrs3`` one that names none."""
        name = chosen.get(key)
        if name is not None and (not str(name).strip() or str(name).startswith(("http://", "https://"))):
            advice = f"For a served model, repeat the name given as {option('model')}."
            raise InputError(f"{option(key)} takes a folder or a Hub id. {advice}")
        is_model = name == chosen.get("model") if name else method == "amrs3"
        return from_options(
            section, model=model if is_model else name, decoding=(method == "amrs3" and decoding) or None
        )

    settings = {"guard": True} | {key: chosen[key] for key in _SETTINGS if key in chosen}
    stages = {"parser": stage(ParserConfig, "parser"), "generator": stage(GeneratorConfig, "generator")}
    config = from_options(SimplifierConfig, **stages, **settings)
    _refuse_unused(method, chosen, config, has_graphs)
    if method in ("amrs3", "syntax"):
        return Simplifier(method, config, has_graphs=has_graphs)
    chat = from_options(PromptedModel, model=model, decoding=decoding)
    require_ready(chat.model)
    return Simplifier(method, config, open_model(chat.model), chat.decoding, has_graphs=has_graphs)


def _refuse_unused(method: str, chosen: dict[str, Any], config: SimplifierConfig, has_graphs: bool) -> None:
    named = option("method", method)
    if "parser" in chosen and (has_graphs or method in GRAPHLESS):
        reason = (
            worded(shell="the file has its graphs", python="`texts` are graphs")
            if has_graphs
            else f"{named} uses no graph"
        )
        raise InputError(f"{option('parser')} has nothing to do, as {reason}. Remove it.")
    if method not in SPLITTING and config.rules != Rules():
        raise InputError(f"{named} splits no graph. Remove the options of the splitting rules.")
    if method != "amrs3" and (key := next((key for key in ("generator", "realiser") if key in chosen), None)):
        raise InputError(f"{option(key)} is only for {option('method', 'amrs3')}. Remove it.")
    if config.realiser == "copy" and "generator" in chosen:
        raise InputError(f"{option('realiser', 'copy')} needs no {option('generator')}. Remove one of the two.")
    if method not in ("amrs3", "syntax"):
        if "model" not in chosen:
            raise InputError(f"{named} prompts a chat model. Add {option('model', flag='--model ID')}.")
        return
    uses = {"parser": not has_graphs, "generator": config.realiser == "generator"} if method == "amrs3" else {}
    stages = {chosen.get(key) for key, is_used in uses.items() if is_used}
    if "model" in chosen and not stages & {None, chosen["model"]}:
        reason = "each stage has a model" if stages else "no stage needs one"
        raise InputError(f"{option('model')} has nothing to do, as {reason}. Remove it, or change {option('method')}.")


def _source(item: Any, index: int) -> SourceSentence:
    text = graph_text(item, f"texts[{index}]")
    if not is_graph(text):
        return SourceSentence(index, None, text)
    try:
        return with_graph(as_item(text))
    except InputError as error:
        raise InputError(error.problem, f"texts[{index}]") from None


@overload
def simplify(texts: str, method: str = ..., **options: Unpack[SimplifyOptions]) -> Simplification: ...  # type: ignore[overload-overlap]
@overload
def simplify(
    texts: Iterable[str | penman.Graph | None], method: str = ..., **options: Unpack[SimplifyOptions]
) -> list[Simplification]: ...
@public
def simplify(texts: Any, method: str = "amrs3", **options: Unpack[SimplifyOptions]) -> Any:
    """Turn each text into short sentences. One that fails comes back unchanged with a ``problem``, and a warning.

    Args:
        texts: A list of English texts, or one, which gives one result. They may also be AMR graphs that have their
            sentences under ``# ::snt``, as those of :func:`parse` do, and then no parser is opened.
        method: ``syntax``, which needs only spaCy; ``amrs3``, which splits the sentence's AMR graph; or a prompt for a
            chat ``model``: ``vanilla``, ``amr``, ``subgraphs``, ``entities``, ``predicates`` or ``amrcoc``.
        options: The flags of ``srllm simplify``. ``parser`` and ``generator`` are AMRBART by default, and
            ``realiser="copy"`` needs no generator. ``guard=False`` keeps sentences that lost or invented a fact, and
            ``entailment`` names a model that checks them further. ``sigma``, ``rule3``, ``min_descendants`` and
            ``keep_scope`` set the rules that split a graph. ``server``, ``api_key_env``, ``concurrency``,
            ``extra_body`` and ``max_new_tokens`` go with ``model``.

    >>> [result.text for result in srllm.simplify(["Ida Rees, who lives in Hay, wrote two novels."], method="syntax")]
    ['Ida Rees lives in Hay. Ida Rees wrote two novels.']
    """

    def run(items: list[Any]) -> list[Simplification]:
        sources = [_source(item, index) for index, item in enumerate(items)]
        has_graphs = any(source.graph for source in sources)
        if has_graphs and (plain := next((one for one in sources if one.text.strip() and not one.graph), None)):
            raise InputError(f"texts[{plain.line}] is a text among graphs. Give only texts, or only graphs.")
        simplifier = open_simplifier(method, options, has_graphs=has_graphs)
        graphs = [source.graph or Parse(None) for source in sources]
        with progress("Simplifying", len(sources)) as advance:
            results = simplifier.simplify([source.text for source in sources], advance, graphs)
        warn_of_failures("texts", [result.problem for result in results], "came back unchanged")
        return results

    return one_or_many(run, texts, "texts")
