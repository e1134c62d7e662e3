"""The ``align`` command."""

from pathlib import Path
from typing import Annotated

import typer

from srllm.cli.output import Failures, Output, results_to
from srllm.core.errors import InputError
from srllm.core.logging import inform


def align(
    file: Annotated[Path, typer.Argument(help="AMR graphs, or - for standard input.")],
    sentences: Annotated[
        Path | None, typer.Option(help="One sentence a line, for each graph.  [default: its ::tok or ::snt]")
    ] = None,
    output: Output = None,
) -> None:
    """Mark each node of AMR graphs with the word that it comes from. No model is needed."""
    from srllm.api.alignment import UNRELATED, aligned, has_marks, with_words
    from srllm.structures.amr.codec import write_amr
    from srllm.structures.base import NO_PARSE, line_entries
    from srllm.structures.graph_files import notation_of, read_items
    from srllm.structures.items import write_metadata

    texts = [entry.text for entry in line_entries(sentences)] if sentences else None
    items = list(read_items(file, len(texts) if texts else None))
    if not items:
        raise InputError("holds no graph. Give AMR graphs in PENMAN notation.", file)
    if notation_of(items) != "penman":
        raise InputError("holds Chinese AMR, whose nodes already name their words.", file)
    while texts and len(texts) > len(items) and not texts[-1].strip():
        texts.pop()
    if texts is not None and len(texts) != len(items):
        raise InputError(f"has {len(texts):,} lines for {len(items):,} graphs. Give one sentence for each.", sentences)
    trees = aligned([with_words(item, texts[at] if texts else None) for at, item in enumerate(items)])
    failures = Failures(file)
    with results_to(output) as stream:
        for item, tree in zip(items, trees, strict=True):
            if not (tree and has_marks(tree)):
                failures.add(item.line, UNRELATED if tree else "the graph is missing.")
            stream.write((write_amr(tree) if tree else write_metadata(item.metadata) + NO_PARSE) + "\n\n")
    inform(f"aligned {len(items) - failures.count:,} of {len(items):,} graphs")
