from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from srllm.cli.output import Output, results_to
from srllm.core.console import inform, warn


def ensemble(
    files: Annotated[
        list[Path], typer.Argument(help="Two or more systems' AMR or CAMR graphs, the best system first.")
    ],
    max_len: Annotated[Path | None, typer.Option(help="Sentence lengths, for CAMR files that carry no tokens.")] = None,
    output: Output = None,
) -> None:
    """Combine several systems' graphs by voting. The result has the format of the first file."""
    from srllm.matching.ensemble_files import ensemble_files

    tallies: list[Counter[str]] = [Counter() for _ in files]
    total = empty = 0
    with results_to(output) as stream:
        for outcome in ensemble_files(files, max_len):
            stream.write(outcome.text)
            total += 1
            if outcome.problem:
                empty += 1
                warn(f"item {outcome.id} is written as missing: {outcome.problem}")
            for tally, reading in zip(tallies, outcome.readings, strict=True):
                if reading is None or reading.graph is None:
                    tally["missing" if reading is None else "unreadable"] += 1
                elif reading.repairs:
                    tally["repaired"] += 1
    for file, tally in zip(files, tallies, strict=True):
        if tally:
            warn(f"{file}: " + ", ".join(f"{count:,} {status}" for status, count in sorted(tally.items())) + ".")
    inform(f"Items: {total:,}. Systems: {len(files)}. Without a graph: {empty:,}.")
