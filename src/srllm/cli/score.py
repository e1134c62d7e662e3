"""``srllm score``."""

import json
from pathlib import Path
from typing import Annotated, TextIO

import typer

from srllm.api.scoring import Scores, scored
from srllm.cli.output import Output, print_table, results_to
from srllm.core.logging import visible, warn
from srllm.metrics import display
from srllm.metrics.base import METRICS

_LISTED = 10
_DETAIL_WIDTH = 300


def _warn_of_problems(result: display.Result, system: str) -> None:
    for status, outcome in display.OUTCOMES.items():
        problems = [problem for problem in result.get("problems", ()) if problem["status"] == status]
        for problem in problems[:_LISTED]:
            detail = problem["detail"]
            detail = detail if len(detail) <= _DETAIL_WIDTH else f"{detail[:_DETAIL_WIDTH]}..."
            warn(f"item {problem['id'] or 'without an id'}{system} {outcome}: {detail}")
        if len(problems) > _LISTED:
            warn(f"{len(problems) - _LISTED:,} more items{system} are {status}. --json lists them all.")


def _print_scores(scores: Scores, stream: TextIO) -> None:
    for table in display.tables(scores.metric, scores):
        print_table(table.header, table.rows, stream, names=table.names)
        print(file=stream)
    if notes := list(display.notes(scores.metric, scores)):
        print(*map(visible, notes), "", sep="\n", file=stream)
    print(scores["signature"], file=stream)


def score(
    metric: Annotated[str, typer.Argument(help=f"One of: {', '.join(sorted(METRICS))}.")],
    predictions: Annotated[Path, typer.Argument(help="The file to score, or - for standard input.")],
    references: Annotated[
        list[Path] | None, typer.Argument(help="The gold file; for a text metric, one or more.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
    per_item: Annotated[bool, typer.Option("--per-item", help="Give each item's counts too.")] = False,
    breakdown: Annotated[bool, typer.Option("--breakdown", help="Score each kind of triple too.")] = False,
    interval: Annotated[bool, typer.Option("--interval", help="Give a 95% bootstrap interval.")] = False,
    against: Annotated[
        list[Path] | None, typer.Option(help="Other predictions to compare with, by a paired test. May be repeated.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Write a page that shows the errors of graphs or chains.")
    ] = None,
    documents: Annotated[
        Path | None, typer.Option(help="The documents' graphs, from which --report shows chains in their sentences.")
    ] = None,
    sources: Annotated[Path | None, typer.Option(help="The sentences that were simplified, for sari.")] = None,
    by_position: Annotated[
        bool, typer.Option("--by-position", help="Pair items in the files' order, whatever their ids and sentences.")
    ] = False,
    prediction_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of a table that holds the predictions.")
    ] = None,
    reference_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of a table that holds the references.")
    ] = None,
    source_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of a table that holds the sources.")
    ] = None,
    show: Annotated[
        str | None,
        typer.Option(metavar="ID", help="List one item's matched, missed and extra triples. Without ids, 1 is first."),
    ] = None,
    max_len: Annotated[Path | None, typer.Option(help="Sentence lengths, for align_smatch on tuple files.")] = None,
    skip_broken: Annotated[
        bool, typer.Option("--skip-broken", help="Leave out the items whose reference is broken.")
    ] = False,
    time_limit: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="The work allowed for one pair's mapping, in nominal seconds. [default: 10]"
        ),
    ] = None,
    model_type: Annotated[
        str | None, typer.Option(metavar="ID", help="The encoder, for bertscore_recall: a Hub id or a folder.")
    ] = None,
    num_layers: Annotated[int | None, typer.Option(help="The layer whose embeddings bertscore_recall matches.")] = None,
    output: Output = None,
) -> None:
    """Score predictions against references. File formats are recognised from their content."""
    options = {
        "per_item": per_item,
        "breakdown": breakdown,
        "interval": interval,
        "against": against or None,
        "report": report,
        "documents": documents,
        "sources": sources,
        "by_position": by_position,
        "prediction_column": prediction_column,
        "reference_column": reference_column,
        "source_column": source_column,
        "show": show,
        "max_len": max_len,
        "skip_broken": skip_broken,
        "time_limit": time_limit,
        "model_type": model_type,
        "num_layers": num_layers,
    }
    with results_to(output) as stream:
        scores = scored(metric, predictions, references, options)
        for label, system in display.systems("", scores).items():
            _warn_of_problems(system, label and f" of {'the ' * (label == 'other system')}{label}")
        if as_json:
            print(json.dumps(scores, ensure_ascii=False, indent=2), file=stream)
        else:
            _print_scores(scores, stream)
