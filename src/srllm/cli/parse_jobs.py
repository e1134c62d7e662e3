"""What ``srllm parse`` does for each kind of input, once its flags are known to go together."""

import json
from pathlib import Path
from typing import Any, Literal

from srllm.cli.model_options import from_flags
from srllm.cli.output import results_to
from srllm.cli.tally import Tally
from srllm.core.chunks import chunks
from srllm.core.console import inform, progress
from srllm.core.errors import InputError


def parse_camr(
    file: Path, settings: dict[str, Any], to: Literal["camr", "linear", "tuples"] | None, output: Path | None
) -> None:
    """Without a format to write ``to``, it writes JSON lines."""
    from srllm.methods.camr.files import graph_as_text, parse_as_row, sentences_to_parse, writable
    from srllm.methods.camr.parser import CamrParserConfig, open_parser

    config = from_flags(CamrParserConfig, **settings)
    sentences = sentences_to_parse(file)
    parser, failures = open_parser(config), Tally(file)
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
    from srllm.methods.parse_files import parse_as_json, parse_as_text, read_texts
    from srllm.methods.parsing import Parser, ParserConfig

    config = from_flags(ParserConfig, **settings)
    # A fault anywhere in the file comes to light before any work is done.
    total = sum(1 for _ in read_texts(file, column))
    if not total:
        raise InputError("holds no text. Write one text a line.", file)
    parser, failures = Parser(structure, config), Tally(file)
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
    from srllm.methods.coref.resolver import ResolverConfig, open_resolver
    from srllm.methods.coref.rules import rule_chains
    from srllm.methods.coref.walk import Resolution
    from srllm.structures.coref.chains import write_submission
    from srllm.structures.coref.document_files import read_documents

    config = from_flags(ResolverConfig, **settings) if "model" in settings else None
    documents, faulty = read_documents(file), Tally(file)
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
