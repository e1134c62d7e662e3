"""``srllm parse``."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from srllm.api.parsing import Camr, CamrFormat, Coref, parser_config
from srllm.cli.options import ApiKeyEnv, Concurrency, ExtraBody, MaxNewTokens, ModelName, Server
from srllm.cli.output import Failures, Output, results_to
from srllm.core.errors import InputError, unknown
from srllm.core.logging import inform, progress, warn
from srllm.core.reading import chunks, unfenced_lines
from srllm.core.table_output import named_format, require_new_columns, write_table
from srllm.core.tables import Row, column_key, is_table, read_table


def parse_camr(file: Path, config: Any, to: CamrFormat | None, output: Path | None) -> None:
    """Without a format to write ``to``, it writes JSON lines."""
    from srllm.jobs.camr.parser import graph_as_text, open_parser, parse_as_row, sentences_to_parse, writable

    sentences = sentences_to_parse(file)
    parser, failures = open_parser(config), Failures(file)
    total, repaired, cut_off = len(sentences), 0, 0
    with results_to(output) as stream, progress("parsing", total) as advance:
        for chunk in chunks(enumerate(sentences, 1)):
            results = map(writable, parser.parse([sentence.tokens for _, sentence in chunk], advance))
            for (position, sentence), result in zip(chunk, results, strict=True):
                if result.problem:
                    failures.add(sentence.line, result.problem)
                if result.graph and result.graph.tokens:  # the parser may have split the text into words itself
                    sentence = replace(sentence, tokens=result.graph.tokens)
                repaired += bool(result.repairs)
                cut_off += result.finish == "length"
                if to is None:
                    stream.write(parse_as_row(result, sentence, position))
                else:
                    stream.write(graph_as_text(result.graph, sentence, position, to, result.problem))
        failures.require_a_result(total)
    counts = f"{failures.count:,} failed, {repaired:,} repaired, {cut_off:,} cut off"
    inform(f"parsed {total - failures.count:,} of {total:,} sentences; {counts}")


def parse_texts(
    file: Path, structure: str, config: Any, column: str | None, as_json: bool, output: Path | None
) -> None:
    from srllm.parsing.files import parse_as_json, parse_as_text, read_texts
    from srllm.parsing.parser import Parser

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
        failures.require_a_result(total)
    counts = f"{failures.count:,} failed" + (f", {repaired:,} repaired" if repaired else "")
    inform(f"parsed {total - failures.count:,} of {total:,} texts; {counts}")


def parse_table(
    file: Path, structure: str, config: Any, to: CamrFormat | None, columns: list[str], output: Path, format: str
) -> None:
    """Write the table again with a column ``NAME_STRUCTURE`` for each of ``columns``, as a recipe reads them."""
    from srllm.parsing.parser import Parser
    from srllm.tasks.loading import cell_text

    keys = [column_key(name) for name in columns or ["text"]]
    if columns or is_table(file, keys):
        rows = list(read_table(file, keys))
    else:
        rows = [Row(line, {"text": text}) for line, text in unfenced_lines(file)]
    if not rows:
        raise InputError("has no rows.", file)
    known = {name for row in rows for name in row.values}
    if missing := next((key for key in keys if key not in known), None):
        raise InputError(f"{unknown('column', missing, known)} Name the one to parse with --column.", file)
    added: dict[str, list[str | None]] = {f"{key}_{structure}": [] for key in keys}
    require_new_columns(rows, list(added), file)
    parser = Camr(config, to or "camr") if structure == "camr" else Parser(structure, config)
    failures, total = Failures(file), len(rows) * len(added)
    with results_to(output) as stream, progress("parsing", total) as advance:
        for key, cells in zip(dict.fromkeys(keys), list(added.values()), strict=True):
            texts = [cell_text(row.values.get(key)) for row in rows]
            if isinstance(parser, Camr):
                outcomes = parser.parse(texts, advance)
            else:
                parses = parser.parse(texts, advance)
                outcomes = [(one.structure, one.problem) for one in parses]
                if any(one.tokens for one in parses):  # alignments count these
                    require_new_columns(rows, [f"{key}_tok"], file)
                    added[f"{key}_tok"] = [" ".join(one.tokens) for one in parses]
            for row, (found, problem) in zip(rows, outcomes, strict=True):
                cells.append(found)
                if found is None:
                    failures.add(row.line, f"{key}: {problem}")
                elif problem:
                    warn(f"{file}:{row.line}: {key}: {problem}")
        failures.require_a_result(total)
        write_table(stream, format, rows, added)
    inform(f"parsed {total - failures.count:,} of {total:,} texts into {', '.join(added)}; {failures.count:,} failed")


def parse_coref(files: list[Path], config: Any, as_json: bool, output: Path | None) -> None:
    from srllm.jobs.coref.corpus import read_corpus

    documents = read_corpus(files)
    with results_to(output) as stream, progress("resolving", len(documents)) as advance:
        results = Coref(config).resolve(documents, advance)
        for document, result in zip(documents, results, strict=True):
            if result.problems:
                warn(f"{document.path}:{document.sentences[0].line}: {document.id}: {'; '.join(result.problems)}")
            text = result.text(document.id)
            row = {"id": document.id, "chains": text} | result.record()
            stream.write(json.dumps(row, ensure_ascii=False) + "\n" if as_json else text)
        if all(map(Coref.has_failed, results)):
            raise InputError(f"the model answered for no document. The first: {'; '.join(results[0].problems)}")
    chains, empty = sum(len(result.chains) for result in results), sum(not result.chains for result in results)
    faulty = sum(bool(result.problems) for result in results)
    inform(f"found {chains:,} chains in {len(documents):,} documents; {empty:,} have none, {faulty:,} had faults")


def parse(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="One text a line, or a table; for coref, files or a folder of graphs. - is standard input.",
        ),
    ],
    structure: Annotated[str, typer.Option(metavar="amr|camr|coref|pst|dep|fol", help="The structure to make.")],
    model: ModelName = None,
    server: Server = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = None,
    extra_body: ExtraBody = None,
    max_new_tokens: MaxNewTokens = None,
    instruction: Annotated[
        str | None, typer.Option(help="The system message that the model was fine-tuned with. It gets no examples.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(help="The column of a table that holds the texts; repeat it if -o is a table.  [default: text]"),
    ] = None,
    alignments: Annotated[
        bool | None, typer.Option("--alignments", help="For amr: mark each node with its word, as ~e.N.")
    ] = None,
    to: Annotated[CamrFormat | None, typer.Option(help="For camr: the format to write.  [default: camr]")] = None,
    grammar: Annotated[
        bool | None, typer.Option(help="For camr and coref: keep to a grammar.  [default: unless --server]")
    ] = None,
    lexicon: Annotated[
        Path | None, typer.Option(help="For camr: the grammar's lexicon, or its corpus.  [default: the model's own]")
    ] = None,
    window: Annotated[
        int | None,
        typer.Option(
            metavar="TOKENS", help="For coref: a prompt's and its answer's length.  [default: as trained, or 8192]"
        ),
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
    """Turn each text into a graph, a tree or a formula.

    Phrase structure trees (pst) and dependency trees (dep) come from spaCy, and coreference chains (coref) from rules.
    English graphs (amr) and logic (fol) come from AMRBART unless you give --model, which Chinese graphs (camr) need.

    If -o ends in .csv, .tsv, .jsonl, .json or .parquet, it gets the input table with a new column, such as text_amr.
    """
    structure = structure.lower()
    config = parser_config(
        structure,
        model,
        {
            "server": server,
            "api_key_env": api_key_env,
            "concurrency": concurrency,
            "extra_body": extra_body,
            "max_new_tokens": max_new_tokens,
            "instruction": instruction,
            "alignments": alignments,
            "to": to,
            "grammar": grammar,
            "lexicon": lexicon,
            "window": window,
            "carry": carry,
            "whole_documents": whole_documents,
        },
    )
    if structure == "coref":
        if column is not None:
            raise InputError("--column is not for coref, which reads graphs in CAMR or UMR. Remove it.")
        parse_coref(files, config, as_json, output)
    elif len(files) > 1:
        raise InputError(f"--structure {structure} takes one file. Join them, or parse each in turn.")
    elif output and not as_json and to != "tuples" and (format := named_format(output)):
        parse_table(files[0], structure, config, to, column or [], output, format)
    elif column and len(set(column)) > 1:
        raise InputError("--column is given more than once, which needs a table to write to, as in -o parsed.csv.")
    elif structure == "camr":
        if column is not None:
            raise InputError('--column is not for camr. In JSON lines, call the field "sentence" or "tokens".')
        if to and as_json:
            raise InputError("--to and --json each name a format. Give one.")
        parse_camr(files[0], config, None if as_json else to or "camr", output)
    else:
        parse_texts(files[0], structure, config, column[0] if column else None, as_json, output)
