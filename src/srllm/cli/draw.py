"""``srllm draw``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from srllm.cli.output import results_to
from srllm.core.errors import InputError, unknown
from srllm.core.logging import inform, progress, warn

if TYPE_CHECKING:
    from srllm.matching.pictures import Drawable, Drawn, Pair


def draw(
    file: Annotated[Path, typer.Argument(help="AMR graphs, CAMR graphs or trees, or - for standard input.")],
    against: Annotated[
        Path | None, typer.Option(help="The gold file. Each pair is drawn as one, with its differences marked.")
    ] = None,
    show: Annotated[
        str | None, typer.Option(metavar="ID", help="Draw only this item. Without ids, 1 is the first.")
    ] = None,
    structure: Annotated[
        Literal["amr", "camr", "pst"] | None, typer.Option(help="What the file holds. [default: told from its content]")
    ] = None,
    sentences: Annotated[
        Path | None, typer.Option(help="The tokenised sentences of CAMR graphs that carry none.")
    ] = None,
    prediction_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of a table that is drawn.")
    ] = None,
    reference_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of a table that it is drawn against.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="An .svg file for one picture, or an .html page for all.")
    ] = None,
) -> None:
    """Draw graphs or trees. Without -o, one picture goes to standard output as SVG."""
    from srllm.matching.pictures import read_pairs
    from srllm.structures.items import plain_id

    suffix = output.suffix.lower() if output else ".svg"
    if suffix not in (".svg", ".html", ".htm"):
        raise InputError("must end in .svg or .html. For PDF or PNG, convert the SVG, as with rsvg-convert.", output)
    if reference_column and not against:
        raise InputError("--reference-column names a column of the gold file. Give that file with --against.")
    with results_to(output) as stream:
        kind, pairs = read_pairs(
            file, against, structure, sentences, prediction_column=prediction_column, reference_column=reference_column
        )
        if show is not None:
            ids = [pair.id for pair in pairs]
            if not (pairs := [pair for pair in pairs if pair.id == plain_id(show)]):
                raise InputError(unknown("item", show, ids), against or file)
        if suffix == ".svg" and len(pairs) > 1:
            fix = f"Choose one, as with --show {pairs[0].id}, or draw all with -o FILE.html."
            raise InputError(f"has {len(pairs):,} items, and an SVG file holds one picture. {fix}", file)
        results = _drawn_all(file, pairs, kind)
        pictures = [result.picture for result in results if not isinstance(result, str)]
        if suffix == ".svg":
            stream.write(pictures[0].svg)
            return
        from srllm.runs.report.page import render_page

        facts = {"gold": against.name} if against else {}
        items = [(pair.id, result) for pair, result in zip(pairs, results, strict=True)]
        stream.write(render_page("gallery.html", title=file.name, facts=facts, items=items))
    inform(f"Drew {len(pictures):,} of {len(pairs):,} items in {output}.")


def _drawn_all(file: Path, pairs: Sequence["Pair"], structure: "Drawable") -> list["Drawn | str"]:
    """Each pair's picture, or why it has none. If none has one, that is an error."""
    from srllm.matching.pictures import drawn

    results: list[Drawn | str] = []
    with progress("Drawing", len(pairs)) as advance:
        for pair in pairs:
            try:
                results.append(drawn(pair.item, pair.gold, structure))
            except InputError as error:
                results.append(error.problem)
            advance(1)
    if all(isinstance(result, str) for result in results):
        raise InputError(str(results[0]), file, pairs[0].item.line or None)
    for pair, result in zip(pairs, results, strict=True):
        if notes := f"not drawn: {result}" if isinstance(result, str) else "; ".join(result.notes):
            warn(f"item {pair.id}: {notes}")
    return results
