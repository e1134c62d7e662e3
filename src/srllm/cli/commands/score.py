import json
from pathlib import Path
from typing import Annotated

import typer

from srllm.cli.model_options import flag
from srllm.cli.output import Output, results_to
from srllm.cli.scores import print_result, warn_of_problems
from srllm.core.errors import InputError
from srllm.metrics import catalogue


def score(
    metric: Annotated[str, typer.Argument(help=f"One of: {', '.join(sorted(catalogue.MODULES))}.")],
    predictions: Annotated[Path, typer.Argument(help="The file to score, or - for standard input.")],
    references: Annotated[Path | None, typer.Argument(help="The gold file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
    per_item: Annotated[bool, typer.Option("--per-item", help="Give each item's counts too.")] = False,
    breakdown: Annotated[bool, typer.Option("--breakdown", help="Score each kind of triple too.")] = False,
    interval: Annotated[bool, typer.Option("--interval", help="Give a 95% bootstrap interval.")] = False,
    against: Annotated[Path | None, typer.Option(help="Other predictions to compare with, by a paired test.")] = None,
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
        typer.Option(metavar="SECONDS", help="How long to search for one pair's best mapping. [default: 10]"),
    ] = None,
    model_type: Annotated[
        str | None, typer.Option(metavar="ID", help="The encoder, for bertscore_recall: a Hub id or a folder.")
    ] = None,
    num_layers: Annotated[int | None, typer.Option(help="The layer whose embeddings bertscore_recall matches.")] = None,
    output: Output = None,
) -> None:
    """Score predictions against references. File formats are recognised from their content."""
    chosen = catalogue.metric(metric)
    flags = {
        "per_item": per_item,
        "breakdown": breakdown,
        "interval": interval,
        "against": against,
        "show": show,
        "max_len": max_len,
        "skip_broken": skip_broken,
        "time_limit": time_limit,
        "model_type": model_type,
        "num_layers": num_layers,
    }
    options = {name: value for name, value in flags.items() if value is not None and value is not False}
    if refused := [name for name in options if name not in chosen.file_options]:
        raise InputError(f"{metric} takes no {flag(refused[0])}. Leave it out.")
    with results_to(output) as stream:
        result = chosen.compute_files(predictions, references, **options)
        warn_of_problems(result)
        if as_json:
            print(json.dumps(result, ensure_ascii=False, indent=2), file=stream)
        else:
            print_result(metric, result, stream)
