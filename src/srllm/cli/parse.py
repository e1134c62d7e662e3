"""``srllm parse``."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from srllm.cli.options import (
    ApiKeyEnv,
    Concurrency,
    MaxNewTokens,
    ModelName,
    Server,
    flag,
    from_flags,
    given,
    model_setting,
)
from srllm.cli.output import Failures, Output, results_to
from srllm.core.errors import InputError, unknown
from srllm.core.logging import inform, progress
from srllm.core.reading import chunks

#: The flags that only some structures take.
_ONLY_FOR = {
    "to": ["camr"],
    "lexicon": ["camr"],
    "grammar": ["camr", "coref"],
    "window": ["coref"],
    "carry": ["coref"],
    "whole_documents": ["coref"],
}


def parse_camr(
    file: Path, settings: dict[str, Any], to: Literal["camr", "linear", "tuples"] | None, output: Path | None
) -> None:
    """Without a format to write ``to``, it writes JSON lines."""
    from srllm.jobs.camr.parser import (
        CamrParserConfig,
        graph_as_text,
        open_parser,
        parse_as_row,
        sentences_to_parse,
        writable,
    )

    config = from_flags(CamrParserConfig, **settings)
    sentences = sentences_to_parse(file)
    parser, failures = open_parser(config), Failures(file)
    total, repaired, cut_off = len(sentences), 0, 0
    with results_to(output) as stream, progress("parsing", total) as advance:
        for chunk in chunks(enumerate(sentences, 1)):
            results = map(writable, parser.parse([sentence.tokens for _, sentence in chunk], advance))
            for (position, sentence), result in zip(chunk, results, strict=True):
                if result.problem:
                    failures.add(sentence.line, result.problem)
                repaired += bool(result.repairs)
                cut_off += result.finish == "length"
                if to is None:
                    stream.write(parse_as_row(result, sentence, position))
                else:
                    stream.write(graph_as_text(result.graph, sentence, position, to, result.problem))
    counts = f"{failures.count:,} failed, {repaired:,} repaired, {cut_off:,} cut off"
    inform(f"parsed {total - failures.count:,} of {total:,} sentences; {counts}")


def parse_texts(
    file: Path, structure: str, settings: dict[str, Any], column: str | None, as_json: bool, output: Path | None
) -> None:
    from srllm.parsing.parser import Parser, ParserConfig, parse_as_json, parse_as_text, read_texts

    config = from_flags(ParserConfig, **settings)
    # A fault anywhere in the file comes to light before any work is done.
    total = sum(1 for _ in read_texts(file, column))
    if not total:
        raise InputError("holds no text. Write one text a line.", file)
    parser, failures = Parser(structure, config), Failures(file)
    write, repaired = parse_as_json if as_json else parse_as_text, 0
    with results_to(output) as stream, progress("parsing", total) as advance:
        for items in chunks(read_texts(file, column)):
            for item, result in zip(items, parser.parse([item.text for item in items], advance), strict=True):
                if result.problem:
                    failures.add(item.line, result.problem)
                repaired += result.repaired
                print(write(structure, item, result), file=stream)
    counts = f"{failures.count:,} failed" + (f", {repaired:,} repaired" if repaired else "")
    inform(f"parsed {total - failures.count:,} of {total:,} texts; {counts}")


def parse_coref(file: Path, settings: dict[str, Any], as_json: bool, output: Path | None) -> None:
    """Without a model among the ``settings``, the rules find the chains."""
    from srllm.jobs.coref.resolver import Resolution, ResolverConfig, open_resolver
    from srllm.jobs.coref.rules import rule_chains
    from srllm.structures.coref.chains import write_submission
    from srllm.structures.coref.files import read_documents

    config = from_flags(ResolverConfig, **settings) if "model" in settings else None
    documents, faulty = read_documents(file), Failures(file)
    with results_to(output) as stream, progress("resolving", len(documents)) as advance:
        if config:
            results = open_resolver(config).resolve(documents, advance)
        else:
            results = [Resolution(rule_chains(document)) for document in documents]
        for document, result in zip(documents, results, strict=True):
            if result.problems:
                faulty.add(document.sentences[0].line, f"{document.id}: {'; '.join(result.problems)}")
            text = write_submission(document.id, result.chains)
            row = {"id": document.id, "chains": text} | result.record()
            stream.write(json.dumps(row, ensure_ascii=False) + "\n" if as_json else text)
    chains, empty = sum(len(result.chains) for result in results), sum(not result.chains for result in results)
    inform(f"found {chains:,} chains in {len(documents):,} documents; {empty:,} have none, {faulty.count:,} had faults")


def parse(
    file: Annotated[
        Path,
        typer.Argument(help="One text a line, tokenised for camr, or a table; for coref, graphs. - is standard input."),
    ],
    structure: Annotated[str, typer.Option(metavar="amr|camr|coref|pst|fol", help="The structure to make.")],
    model: ModelName = None,
    server: Server = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = None,
    max_new_tokens: MaxNewTokens = None,
    instruction: Annotated[
        str | None, typer.Option(help="The system message that the model was fine-tuned with. It gets no examples.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The column of a table that holds the texts.")] = None,
    to: Annotated[
        Literal["camr", "linear", "tuples"] | None, typer.Option(help="For camr: the format to write.  [default: camr]")
    ] = None,
    grammar: Annotated[
        bool | None, typer.Option(help="For camr and coref: keep to a grammar.  [default: unless --server]")
    ] = None,
    lexicon: Annotated[
        Path | None, typer.Option(help="For camr: the grammar's lexicon, or its corpus.  [default: the model's own]")
    ] = None,
    window: Annotated[
        int | None,
        typer.Option(metavar="TOKENS", help="For coref: a prompt and its answer.  [default: as trained, or 8192]"),
    ] = None,
    carry: Annotated[
        int | None, typer.Option(help="For coref: earlier entities listed in a window.  [default: as trained, or 32]")
    ] = None,
    whole_documents: Annotated[
        bool | None,
        typer.Option("--whole-documents/--no-whole-documents", help="For coref: one window each, or a refusal."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write a JSON line for each, with its faults.")] = False,
    output: Output = None,
) -> None:
    """Make a structure for each text. Without --model, AMRBART makes amr, spaCy pst, and rules coref."""
    from srllm.structures.registry import STRUCTURES

    structure = structure.lower()
    settings = given(
        model=model_setting(model, server, api_key_env, concurrency),
        instruction=instruction,
        decoding=given(max_new_tokens=max_new_tokens),
    )
    flags = given(to=to, grammar=grammar, lexicon=lexicon, window=window, carry=carry, whole_documents=whole_documents)
    if structure not in (known := [*STRUCTURES, "camr", "coref"]):
        raise InputError(unknown("structure", structure, known))
    if name := next((name for name in flags if structure not in _ONLY_FOR[name]), None):
        raise InputError(f"{flag(name)} is only for --structure {' or '.join(_ONLY_FOR[name])}. Remove it.")
    if structure == "camr":
        if model is None:
            raise InputError("camr needs a model that was tuned to parse it. Add --model, such as runs/camr/model.")
        if column is not None:
            raise InputError('--column is not for camr. In JSON lines, call the field "sentence" or "tokens".')
        if to and as_json:
            raise InputError("--to and --json each name a format. Give one.")
        parse_camr(file, settings | given(grammar=grammar, lexicon=lexicon), None if as_json else to or "camr", output)
    elif structure == "coref":
        if column is not None:
            raise InputError("--column is not for coref, which reads graphs in CAMR or UMR. Remove it.")
        if model is None and (idle := flags | given(instruction=instruction, max_new_tokens=max_new_tokens)):
            raise InputError(f"the rules take no {flag(next(iter(idle)))}. Add --model, or remove it.")
        parse_coref(file, settings | flags, as_json, output)
    else:
        parse_texts(file, structure, settings, column, as_json, output)
