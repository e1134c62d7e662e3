"""``srllm describe`` and ``srllm generate``, which both write a line of English for each structure in a file."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, TextIO

import typer

from srllm.api.arguments import ModelOptions
from srllm.api.generating import DescribeOptions, Writer, open_describer, open_generator
from srllm.cli.options import ApiKeyEnv, Concurrency, ExtraBody, MaxNewTokens, ModelName, Server
from srllm.cli.output import Failures, Output, answered_lines_to, results_to
from srllm.core.errors import InputError
from srllm.core.logging import inform, progress
from srllm.core.reading import chunks
from srllm.structures.base import Entry
from srllm.structures.registry import STRUCTURES

Column = Annotated[str | None, typer.Option(help="The column of a table that holds the structures.")]


def describe(
    file: Annotated[Path, typer.Argument(help="Graphs, trees or formulas, or a table of them; - is standard input.")],
    structure: Annotated[str, typer.Option(metavar="amr|pst|dep|fol", help="The structure that the file holds.")],
    model: ModelName = None,
    server: Server = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = None,
    extra_body: ExtraBody = None,
    max_new_tokens: MaxNewTokens = None,
    column: Column = None,
    frames: Annotated[
        Path | None,
        typer.Option(help="PropBank's frame files, as a folder or an archive, to name AMR's numbered arguments."),
    ] = None,
    output: Output = None,
) -> None:
    """Put each graph, tree or formula into English, by rule. With --model, a model then rewords it."""
    kind = STRUCTURES[structure.lower()]
    total = sum(1 for _ in kind.read(file, column))
    options = DescribeOptions(
        server=server,
        api_key_env=api_key_env,
        concurrency=concurrency,
        extra_body=extra_body,
        max_new_tokens=max_new_tokens,
        frames=frames,
    )
    writer = open_describer(kind, model, options)
    unreadable = Failures(file)
    with results_to(output) as stream, progress("describing", total) as advance:
        unrefined = _write_lines(writer, unreadable, kind.read(file, column), stream, advance)
        if unreadable.count == total:
            raise InputError(f"holds no {kind.title} that can be read. Check --structure and --column.", file)
    summary = f"described {total - unreadable.count:,} of {total:,} items; {unreadable.count:,} unreadable"
    inform(summary + (f"; {unrefined.count:,} kept the rule text" if model else ""))


def generate(
    file: Annotated[Path, typer.Argument(help="English AMR graphs, or a table of them; - is standard input.")],
    model: ModelName = None,
    server: Server = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = None,
    extra_body: ExtraBody = None,
    max_new_tokens: MaxNewTokens = None,
    column: Column = None,
    output: Output = None,
) -> None:
    """Turn each AMR graph back into a sentence. Without --model, AMRBART writes them."""
    kind = STRUCTURES["amr"]
    if not (total := sum(1 for _ in kind.read(file, column))):
        raise InputError("holds no graph. Give English AMR in PENMAN.", file)
    options = ModelOptions(
        server=server,
        api_key_env=api_key_env,
        concurrency=concurrency,
        extra_body=extra_body,
        max_new_tokens=max_new_tokens,
    )
    writer = open_generator(model, options)
    failed = Failures(file)
    with answered_lines_to(output, failed) as stream, progress("generating", total) as advance:
        flawed = _write_lines(writer, failed, kind.read(file, column), stream, advance)
        failed.require_a_result(total)
    counts = f"{failed.count:,} failed, {flawed.count:,} lost or made up a name"
    inform(f"wrote sentences for {total - failed.count:,} of {total:,} graphs; {counts}")


def _write_lines(
    writer: Writer, failed: Failures, entries: Iterable[Entry], stream: TextIO, advance: Callable[[int], None]
) -> Failures:
    """Adds the entries that got an empty line to ``failed``, and gives those whose line has a flaw."""
    flawed = Failures(failed.path)
    for items in chunks(entries):
        for item, (text, problem) in zip(items, writer([item.text for item in items], advance), strict=True):
            if problem:
                (failed if text is None else flawed).add(item.line, problem)
            print((text or "").replace("\n", " "), file=stream)
    return flawed
