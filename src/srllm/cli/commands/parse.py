from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from srllm.cli.model_options import (
    ApiKeyEnv,
    Concurrency,
    MaxNewTokens,
    ModelName,
    Server,
    from_flags,
    given,
    model_setting,
)
from srllm.cli.output import Output, results_to
from srllm.cli.tally import Tally, chunks
from srllm.core.console import inform, progress
from srllm.core.errors import InputError, unknown


def parse(
    file: Annotated[Path, typer.Argument(help="One text a line, tokenised for camr, or a table; - is standard input.")],
    structure: Annotated[str, typer.Option(metavar="amr|camr|pst|fol", help="The structure to make.")],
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
        bool | None, typer.Option(help="For camr: keep to each sentence's grammar.  [default: unless --server]")
    ] = None,
    lexicon: Annotated[
        Path | None, typer.Option(help="For camr: the grammar's lexicon, or its corpus.  [default: the model's own]")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON lines: id, text, structure and error.")] = False,
    output: Output = None,
) -> None:
    """Make a structure for each text. Without --model, spaCy makes phrase structure trees."""
    from srllm.structures.kinds import KINDS

    structure = structure.lower()
    settings = given(
        model=model_setting(model, server, api_key_env, concurrency),
        instruction=instruction,
        decoding=given(max_new_tokens=max_new_tokens),
    )
    if structure == "camr":
        if model is None:
            raise InputError("camr needs a model that was tuned to parse it. Add --model, such as runs/camr/model.")
        if column is not None:
            raise InputError('--column is not for camr. In JSON lines, call the field "sentence" or "tokens".')
        if to and as_json:
            raise InputError("--to and --json each name a format. Give one.")
        _parse_camr(file, settings | given(grammar=grammar, lexicon=lexicon), None if as_json else to or "camr", output)
    elif structure not in KINDS:
        raise InputError(unknown("structure", structure, [*KINDS, "camr"]))
    elif flags := given(to=to, grammar=grammar, lexicon=lexicon):
        raise InputError(f"--{next(iter(flags))} is only for --structure camr. Remove it.")
    else:
        _parse_texts(file, structure, settings, column, as_json, output)


def _parse_camr(
    file: Path, settings: dict[str, Any], to: Literal["camr", "linear", "tuples"] | None, output: Path | None
) -> None:
    """Without a format to write ``to``, it writes JSON lines."""
    from srllm.methods.camr_files import graph_as_text, parse_as_row, sentences_to_parse, writable
    from srllm.methods.camr_parsing import CamrParserConfig, open_parser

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


def _parse_texts(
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
    write = parse_as_json if as_json else parse_as_text
    with results_to(output) as stream, progress("parsing", total) as advance:
        for items in chunks(read_texts(file, column)):
            for item, result in zip(items, parser.parse([item.text for item in items], advance), strict=True):
                if result.problem:
                    failures.add(item.line, result.problem)
                print(write(structure, item, result), file=stream)
    inform(f"parsed {total - failures.count:,} of {total:,} texts; {failures.count:,} failed")
