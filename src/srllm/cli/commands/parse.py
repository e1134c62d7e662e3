from pathlib import Path
from typing import Annotated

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
from srllm.core.errors import InputError


def parse(
    file: Annotated[Path, typer.Argument(help="One text a line, or a table; - is standard input.")],
    structure: Annotated[str, typer.Option(metavar="amr|pst|fol", help="The structure to make.")],
    model: ModelName = None,
    server: Server = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = None,
    max_new_tokens: MaxNewTokens = None,
    instruction: Annotated[
        str | None, typer.Option(help="The system message that the model was fine-tuned with. It gets no examples.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The column of a table that holds the texts.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON lines: id, text, structure and error.")] = False,
    output: Output = None,
) -> None:
    """Make a structure for each text. Without --model, spaCy makes phrase structure trees."""
    from srllm.methods.parse_files import parse_as_json, parse_as_text, read_texts
    from srllm.methods.parsing import Parser, ParserConfig

    config = from_flags(
        ParserConfig,
        model=model_setting(model, server, api_key_env, concurrency),
        instruction=instruction,
        decoding=given(max_new_tokens=max_new_tokens),
    )
    # A fault anywhere in the file comes to light before any work is done.
    total = sum(1 for _ in read_texts(file, column))
    if not total:
        raise InputError("holds no text. Write one text a line.", file)
    structure = structure.lower()
    parser, failures = Parser(structure, config), Tally(file)
    write = parse_as_json if as_json else parse_as_text
    with results_to(output) as stream, progress("parsing", total) as advance:
        for items in chunks(read_texts(file, column)):
            for item, result in zip(items, parser.parse([item.text for item in items], advance), strict=True):
                if result.problem:
                    failures.add(item.line, result.problem)
                print(write(structure, item, result), file=stream)
    inform(f"parsed {total - failures.count:,} of {total:,} texts; {failures.count:,} failed")
