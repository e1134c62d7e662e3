"""From text to a structure: ``parse`` and ``load_parser``."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack, get_args, overload

from srllm.api.arguments import (
    ModelName,
    ModelOptions,
    Outcome,
    check_keywords,
    from_options,
    given,
    is_one,
    listed,
    model_section,
    one_or_many,
    reported,
)
from srllm.core.errors import InputError, option, unknown
from srllm.core.logging import progress, public
from srllm.core.package import VERSION
from srllm.structures.items import read_tokens, write_metadata
from srllm.structures.registry import STRUCTURES
from srllm.structures.values import cell_text

if TYPE_CHECKING:
    from srllm.jobs.coref.resolver import Resolution
    from srllm.structures.coref.documents import Document

CamrFormat: TypeAlias = Literal["camr", "linear", "tuples"]
_Advance: TypeAlias = Callable[[int], None]
#: The options that only some structures take.
_ONLY_FOR = {
    "alignments": ["amr"],
    "to": ["camr"],
    "lexicon": ["camr"],
    "grammar": ["camr", "coref"],
    "window": ["coref"],
    "carry": ["coref"],
    "whole_documents": ["coref"],
}


class ParserOptions(ModelOptions, total=False):
    instruction: str | None
    alignments: bool | None
    to: CamrFormat | None
    grammar: bool | None
    lexicon: str | os.PathLike[str] | None
    window: int | None
    carry: int | None
    whole_documents: bool | None


def parser_config(structure: str, model: ModelName, options: ParserOptions) -> Any:
    """The settings of the structure's parser, checked without opening it. They are ``None`` for coref's rules."""
    check_keywords(options, ParserOptions)
    if structure not in (known := [*STRUCTURES, "camr", "coref"]):
        raise InputError(unknown("structure", structure, known))
    chosen = given(**options)
    if name := next((name for name in chosen if structure not in _ONLY_FOR.get(name, known)), None):
        able = " or ".join(option("structure", one) for one in _ONLY_FOR[name])
        raise InputError(f"{option(name)} is only for {able}. Remove it.")
    if chosen.get("to", "camr") not in get_args(CamrFormat):
        raise InputError(f"{option('to')}: {unknown('format', str(chosen['to']), get_args(CamrFormat))}")
    settings = {key: value for key, value in chosen.items() if key not in ("to", *ModelOptions.__annotations__)}
    settings |= model_section(model, options)
    if structure == "camr":
        if model is None:
            raise InputError(
                f"camr needs a model that was tuned to parse it. Add {option('model')}, such as runs/camr/model."
            )
        from srllm.jobs.camr.parser import CamrParserConfig

        return from_options(CamrParserConfig, **settings)
    if structure == "coref":
        if model is None and chosen:
            raise InputError(f"the rules take no {option(next(iter(chosen)))}. Add {option('model')}, or remove it.")
        from srllm.jobs.coref.resolver import ResolverConfig

        return None if model is None else from_options(ResolverConfig, **settings)
    from srllm.parsing.parser import ParserConfig

    return from_options(ParserConfig, **settings)


class _Texts:
    """AMR, trees, logic, and any other of ``STRUCTURES``."""

    def __init__(self, structure: str, config: Any) -> None:
        from srllm.parsing import parser

        self._kind, self._parser = STRUCTURES[structure], parser.Parser(structure, config)
        self.fingerprint = self._parser.fingerprint

    def parse(self, items: Sequence[Any], advance: _Advance) -> list[Outcome]:
        texts = [cell_text(item, f"texts[{index}]") for index, item in enumerate(items)]
        results = zip(texts, self._parser.parse(texts, advance), strict=True)
        return [
            (one.structure and self._written(text, one.structure, one.tokens), one.problem) for text, one in results
        ]

    def _written(self, text: str, structure: str, tokens: Sequence[str] | None) -> str:
        lines = {"snt": text.split(), "tok": tokens} if self._kind.has_headers else {}
        # In a header, "::" would start another key.
        header = {key: re.sub(r":(?=:)", ": ", " ".join(words)) for key, words in lines.items() if words}
        return write_metadata(header) + self._kind.joined(structure)


class Camr:
    def __init__(self, config: Any, to: CamrFormat) -> None:
        from srllm.jobs.camr.parser import open_parser

        self._parser, self._to = open_parser(config), to
        self.fingerprint = self._parser.fingerprint

    def parse(self, items: Sequence[Any], advance: _Advance) -> list[Outcome]:
        from srllm.jobs.camr.parser import writable

        sentences = [self._tokens(item, f"texts[{index}]") for index, item in enumerate(items)]
        outcomes: list[Outcome] = []
        for position, one in enumerate(map(writable, self._parser.parse(sentences, advance)), 1):
            cut = "the reply was cut off, so the graph is only a part." if one.finish == "length" else None
            outcomes.append((self._written(one.graph, position) if one.graph else None, one.problem or cut))
        return outcomes

    @staticmethod
    def _tokens(item: Any, name: str) -> tuple[str, ...]:
        if isinstance(item, Iterable) and not isinstance(item, str | bytes | Mapping):
            return tuple(cell_text(token, f"a token of {name}") for token in item)
        return read_tokens(cell_text(item, name))

    def _written(self, graph: Any, position: int) -> str:
        from srllm.structures.camr.reader import write_tuples
        from srllm.structures.camr.writer import write_header, write_linear, write_text

        if self._to == "tuples":
            return write_tuples(graph, str(position))
        return write_linear(graph) if self._to == "linear" else write_header(None, graph.tokens) + write_text(graph)


class Coref:
    """Finds the chains of documents, with a model or, where ``config`` is ``None``, by the rules."""

    def __init__(self, config: Any) -> None:
        from srllm.jobs.coref.resolver import open_resolver

        self._resolver = open_resolver(config) if config else None
        self.fingerprint = self._resolver.model.fingerprint if self._resolver else ""

    def resolve(self, documents: Sequence["Document"], advance: _Advance) -> list["Resolution"]:
        from srllm.jobs.coref.resolver import Resolution
        from srllm.jobs.coref.rules import rule_chains

        if self._resolver:
            return self._resolver.resolve(documents, advance)
        advance(len(documents))
        return [Resolution(rule_chains(document)) for document in documents]

    @staticmethod
    def has_failed(result: "Resolution") -> bool:
        """Whether the model was asked, and answered for none of the document."""
        return bool(result.replies) and all(reply.finish in ("failed", "overlong") for _, reply in result.replies)

    def parse(self, items: Sequence[Any], advance: _Advance) -> list[Outcome]:
        documents = {index: found for index, item in enumerate(items) if (found := _document(item, index))}
        advance(len(items) - len(documents))
        outcomes: list[Outcome] = [(None, "the document is empty.")] * len(items)
        for index, result in zip(documents, self.resolve(list(documents.values()), advance), strict=True):
            chains = None if self.has_failed(result) else result.text(documents[index].id)
            outcomes[index] = chains, "; ".join(result.problems) or None
        return outcomes


def _document(item: Any, index: int) -> "Document | None":
    from srllm.structures.coref.files import read_documents

    name = f"texts[{index}]"
    if isinstance(item, os.PathLike):
        documents = read_documents(Path(item))
    elif not (text := cell_text(item, name)).strip():
        return None
    else:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, f"p{index + 1:04}")).write_text(text, encoding="utf-8")
            try:
                documents = [replace(one, path=name) for one in read_documents(file)]
            except InputError as error:
                raise InputError(error.problem, name, error.line) from None
    if len(documents) > 1:
        raise InputError(f"holds {len(documents):,} documents. Give each as an item of its own.", name)
    return documents[0]


class Parser:
    """What :func:`load_parser` gives: call it on a text, a list of texts, or the rows of a ``Dataset.map``.

    >>> parser = srllm.load_parser("pst")
    >>> parser("We waited.")
    '(ROOT (S (NP (PRP We)) (VP (VBD waited)) (. .)))'
    """

    def __init__(self, structure: str, model: ModelName, column: str, options: ParserOptions) -> None:
        config = parser_config(structure, model, options)
        self._arguments = structure, model, column, options
        self._engine: _Texts | Camr | Coref
        if structure == "camr":
            self._engine = Camr(config, options.get("to") or "camr")
        else:
            self._engine = Coref(config) if structure == "coref" else _Texts(structure, config)

    @overload
    def __call__(self, texts: str | os.PathLike[str] | None) -> str | None: ...
    @overload
    def __call__(self, texts: Mapping[str, Any]) -> dict[str, Any]: ...
    @overload
    def __call__(self, texts: Iterable[Any]) -> list[str | None]: ...
    @public
    def __call__(self, texts: Any) -> Any:
        structure, _, column, _ = self._arguments
        if not isinstance(texts, Mapping) or hasattr(texts, "column_names"):
            return one_or_many(self._parse, texts, "texts")
        if column not in texts:
            raise InputError(f"{option('column')}: {unknown('column', column, map(str, texts))}")
        found = one_or_many(self._parse, texts[column], "texts")
        return {structure: _no_text() if found is None and hasattr(texts, "pa_table") else found}

    def _parse(self, items: list[Any]) -> list[str | None]:
        with progress("Parsing", len(items)) as advance:
            return reported("texts", self._engine.parse(items, advance))

    def __reduce__(self) -> tuple[Any, ...]:
        """``Dataset.map`` pickles its function, to hash it and to send it to workers. The weights stay behind."""
        return _reopened, (self._arguments, VERSION, self._engine.fingerprint)

    def __repr__(self) -> str:
        structure, model, *_ = self._arguments
        return f"<srllm.Parser of {structure}{f' by {model}' if model else ''}>"


def _no_text() -> Any:
    """``Dataset.map`` takes a column's type from its first rows, so a row that failed says that it stands for text."""
    import pyarrow

    return pyarrow.nulls(1, pyarrow.string())


def _reopened(arguments: tuple[str, ModelName, str, ParserOptions], *_: str) -> Parser:
    return Parser(*arguments)


@public
def load_parser(
    structure: str, model: ModelName = None, *, column: str = "text", **options: Unpack[ParserOptions]
) -> Parser:
    """Open a parser once, to call it many times. It is :func:`parse`, and keeps its model between calls.

    Args:
        structure: ``amr``, ``pst``, ``dep``, ``fol``, ``camr`` or ``coref``.
        model: As for :func:`parse`.
        column: The column that the parser reads when it is given rows. It adds one with the structure's name.
        options: As for :func:`parse`.

    >>> from datasets import Dataset
    >>> rows = Dataset.from_dict({"text": ["We waited.", "It rained."]})
    >>> rows.map(srllm.load_parser("pst"), batched=True)[0]
    {'text': 'We waited.', 'pst': '(ROOT (S (NP (PRP We)) (VP (VBD waited)) (. .)))'}
    """
    return Parser(str(structure).lower(), model, column, options)


@overload
def parse(texts: str, structure: str = ..., model: ModelName = ..., **options: Unpack[ParserOptions]) -> str | None: ...
@overload
def parse(
    texts: Iterable[Any], structure: str = ..., model: ModelName = ..., **options: Unpack[ParserOptions]
) -> list[str | None]: ...
@public
def parse(texts: Any, structure: str = "amr", model: ModelName = None, **options: Unpack[ParserOptions]) -> Any:
    """Make a structure for each text. A text that fails gets ``None``, and a warning says why.

    An AMR or CAMR graph stands below ``# ::`` lines with its sentence.

    Args:
        texts: A list of texts, or one text, which gives one result. For ``camr``, it is raw Chinese, words with
            spaces between them, or a list of words. For ``coref``, each is one document's graphs, in CAMR or UMR, as a
            string or a ``Path``.
        structure: ``amr``, ``pst`` (phrase-structure trees), ``dep`` (dependency trees), ``fol`` (first-order
            logic), ``camr`` (Chinese AMR) or ``coref`` (a document's coreference chains).
        model: A folder or a Hub id; with ``server``, the model's name there. Without one, AMRBART makes ``amr``,
            spaCy ``pst`` and ``dep``, and rules ``coref``. An AMR parser also makes ``fol``, from its graphs.
        options: The flags of ``srllm parse``: ``server``, ``api_key_env``, ``concurrency``, ``extra_body``,
            ``max_new_tokens`` and ``instruction``; for ``amr``, ``alignments``, which marks each node with its word;
            for ``camr``, ``to``, ``grammar`` and ``lexicon``; for ``coref``, ``grammar``, ``window``, ``carry`` and
            ``whole_documents``.

    >>> srllm.parse(["We waited."], structure="pst")
    ['(ROOT (S (NP (PRP We)) (VP (VBD waited)) (. .)))']
    """
    items = texts if is_one(texts) else listed(texts, "texts")  # a wrong argument shows before a model is opened
    return Parser(str(structure).lower(), model, "text", options)(items)
