from pathlib import Path
from typing import Annotated

import typer

from srllm.cli.output import Output, results_to
from srllm.core.console import inform, warn


def check(
    file: Annotated[Path, typer.Argument(help="AMR or CAMR graphs in any format, or - for standard input.")],
    fix: Annotated[
        bool, typer.Option("--fix", help="Print the mended file and exit 0. The findings go to standard error.")
    ] = False,
    lexicon: Annotated[
        Path | None, typer.Option(help="A CAMR training corpus, a model's folder, or its lexicon.json.")
    ] = None,
    sentences: Annotated[
        Path | None, typer.Option(help="The tokenised sentences of CAMR graphs that carry none.")
    ] = None,
    output: Output = None,
) -> None:
    """Find invalid graphs and concepts that are not in their sentence. Exits 1 if there are any."""
    from srllm.structures.camr.lexicon import load_lexicon
    from srllm.structures.checking import check_file

    known = load_lexicon(lexicon) if lexicon else None
    total = faulty = unsettled = bare = 0
    with results_to(output) as stream:
        for checked in check_file(file, lexicon=known, sentences=sentences, blank_end=fix):
            item = checked.item
            for finding in checked.findings:
                line = f"{file}:{item.line}: {f'[{item.id}] ' if item.id else ''}{finding}"
                if fix:
                    inform(line)
                else:
                    print(line, file=stream)
            if fix:
                stream.write(checked.text)
            total += 1
            faulty += bool(checked.findings)
            unsettled += not all(finding.settled for finding in checked.findings)
            bare += checked.lacks_sentence
    if bare:
        warn(f"grounding is unchecked for {bare:,} of {total:,} graphs, which have no sentence. Add --sentences FILE.")
    inform(f"Graphs: {total:,}. With findings: {faulty:,}. With findings that no rule can settle: {unsettled:,}.")
    if faulty and not fix:
        raise typer.Exit(1)
