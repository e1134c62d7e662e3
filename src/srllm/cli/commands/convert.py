from pathlib import Path
from typing import Annotated, Literal

import typer

from srllm.cli.output import Output, results_to
from srllm.core.console import inform, warn


def convert(
    file: Annotated[Path, typer.Argument(help="AMR or CAMR graphs in any format, or - for standard input.")],
    to: Annotated[Literal["camr", "tuples", "linear", "penman", "jsonl"], typer.Option(help="The format to write.")],
    sentences: Annotated[
        Path | None, typer.Option(help="The tokenised sentences of CAMR graphs that carry none, with their ids.")
    ] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Read model output: mend broken graphs instead of stopping at the first.")
    ] = False,
    output: Output = None,
) -> None:
    """Write graphs in another format, one for each."""
    from srllm.structures.conversion import convert_file

    total = repaired = unreadable = 0
    with results_to(output) as stream:
        for converted in convert_file(file, to, sentences=sentences, repair=repair):
            stream.write(converted.text)
            total += 1
            if converted.problem:
                unreadable += 1
                place = f"{file}:{converted.item.line}" if converted.item.line else f"item {converted.item.id}"
                warn(f"{place}: written as missing: {converted.problem}")
            elif converted.repairs:
                repaired += 1
    if repair:
        listed = " `srllm check` lists the repairs." if repaired else ""
        inform(f"Graphs: {total:,}. Repaired: {repaired:,}. Unreadable: {unreadable:,}.{listed}")
