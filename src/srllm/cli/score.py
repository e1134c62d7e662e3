"""``srllm score``, and a metric's result as tables for the terminal."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from srllm.cli.options import flag
from srllm.cli.output import Output, print_table, results_to
from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.metrics.base import METRICS
from srllm.metrics.verdict import NO_DIFFERENCE, verdict_of

_COLUMNS = ("precision", "recall", "f1", "matched", "predicted", "gold")
_COREFERENCE = {
    "labelled": "labelled",
    "labelled_document": "  by document",
    "unlabelled": "unlabelled",
    "unlabelled_document": "  by document",
    "muc": "MUC",
    "b_cubed": "B-cubed",
    "ceaf_e": "CEAF-e",
    "conll": "CoNLL",
}
_LISTED = 10
_DETAIL_WIDTH = 300
_OUTCOMES = {
    "unreadable": "is unreadable and scores zero",
    "missing": "is missing and scores zero",
    "empty": "is empty and scores zero",
    "cut": "is cut",
    "extra": "is not scored",
    "skipped": "is left out",
    "repaired": "was repaired",
    "unproven": "is unproven, so it may score higher with a longer --time-limit",
}


def warn_of_problems(result: Mapping[str, Any], system: str = "") -> None:
    for status, outcome in _OUTCOMES.items():
        problems = [problem for problem in result.get("problems", ()) if problem["status"] == status]
        for problem in problems[:_LISTED]:
            detail = problem["detail"]
            detail = detail if len(detail) <= _DETAIL_WIDTH else f"{detail[:_DETAIL_WIDTH]}..."
            warn(f"item {problem['id'] or 'without an id'}{system} {outcome}: {detail}")
        if len(problems) > _LISTED:
            warn(f"{len(problems) - _LISTED:,} more items{system} are {status}. --json lists them all.")
    if "against" in result:
        warn_of_problems(result["against"], " of the other system")


def print_result(name: str, result: Mapping[str, Any], stream: TextIO) -> None:
    for key, print_rows in (("items", _print_items), ("triples", _print_triples)):
        if result.get(key):
            print_rows(result[key], stream)
            print(file=stream)
    if all(column in result for column in _COLUMNS):
        _print_matches(name, result, stream)
    elif "conll_f1" in result:
        _print_coreference(name, result, stream)
    else:
        _print_values(name, result, stream)
    print(f"\n{result['signature']}", file=stream)


def _print_matches(name: str, result: Mapping[str, Any], stream: TextIO) -> None:
    systems = {name: result} | ({"other system": result["against"]} if "against" in result else {})
    rows, notes = [], []
    for label, system in systems.items():
        rows.append([label, *_cells(system)])
        rows += [
            [f"  {part.replace('_', ' ')}", *_cells(scores)] for part, scores in system.get("breakdown", {}).items()
        ]
        notes += [f"{label}: {note}" for note in _notes(system)]
    print_table(["", *_COLUMNS], rows, stream)
    if other := result.get("against"):
        notes.append(_difference("F1", other))
    if notes:
        print("", *notes, sep="\n", file=stream)


def _print_coreference(name: str, result: Mapping[str, Any], stream: TextIO) -> None:
    systems = {name: result} | ({"other system": result["against"]} if "against" in result else {})
    notes = []
    for position, (label, system) in enumerate(systems.items()):
        rows = [
            [title, *(_cell(system.get(f"{key}_{column}", "")) for column in _COLUMNS)]
            for key, title in _COREFERENCE.items()
        ]
        print(file=stream, end="\n" if position else "")
        print_table([label, *_COLUMNS], rows, stream)
        notes += [f"{label}: {note}" for note in _notes(system)]
        notes += [
            "{}: 95% interval of {} F1 {:.4f} to {:.4f}".format(label, title, *system[f"{key}_f1_interval"])
            for key, title in _COREFERENCE.items()
            if f"{key}_f1_interval" in system
        ]
    for key, test in result.get("against", {}).get("differences", {}).items():
        notes.append(_difference(f"{_COREFERENCE[key.removesuffix('_f1')]} F1", test))
    if notes:
        print("", *notes, sep="\n", file=stream)


def _print_values(name: str, result: Mapping[str, Any], stream: TextIO) -> None:
    systems = {"value": result} | ({"other system": result["against"]} if "against" in result else {})
    keys = [key for key, value in result.items() if isinstance(value, int | float)]
    print_table([name, *systems], [[key, *(_cell(system[key]) for system in systems.values())] for key in keys], stream)
    if "mean_interval" in result:
        print("\n95% interval of the mean {:.4f} to {:.4f}".format(*result["mean_interval"]), file=stream)
    if "against" in result:
        print(f"\n{_difference('the mean', result['against'])}", file=stream)


def _difference(score: str, other: Mapping[str, Any]) -> str:
    low, high = other["difference_interval"]
    wording = {"better": "the first system is better", "worse": "the other system is better"}
    verdict = wording.get(verdict_of(other["difference"], other["p_value"]), NO_DIFFERENCE)
    return (
        f"difference in {score}: {other['difference']:+.4f}, 95% interval {low:+.4f} to {high:+.4f}, "
        f"p = {other['p_value']:.4f}: {verdict}"
    )


def _notes(system: Mapping[str, Any]) -> list[str]:
    notes = []
    if counts := [f"{system[status]:,} {status}" for status in _OUTCOMES if system.get(status)]:
        notes.append(", ".join(counts))
    if "bound" in system and system["bound"] > system["matched"]:
        notes.append(f"F1 is at most {2 * system['bound'] / (system['predicted'] + system['gold']):.4f}")
    if "f1_interval" in system:
        notes.append("95% interval of F1 {:.4f} to {:.4f}".format(*system["f1_interval"]))
    return notes


def _cells(scores: Mapping[str, Any]) -> list[str]:
    is_empty = not scores["predicted"] and not scores["gold"]
    return ["-" if is_empty and isinstance(scores[key], float) else _cell(scores[key]) for key in _COLUMNS]


def _print_items(items: Sequence[Mapping[str, Any]], stream: TextIO) -> None:
    if "matched" in items[0]:
        items = [{**item, "f1": 2 * item["matched"] / max(item["predicted"] + item["gold"], 1)} for item in items]
    print_table(list(items[0]), [[_cell(value) for value in item.values()] for item in items], stream)


def _print_triples(triples: Sequence[Mapping[str, str]], stream: TextIO) -> None:
    print_table(["", "predicted", "gold"], [list(triple.values()) for triple in triples], stream, names=3)


def _cell(value: Any) -> str:
    return f"{value:.4f}" if isinstance(value, float) else str(value)


def score(
    metric: Annotated[str, typer.Argument(help=f"One of: {', '.join(sorted(METRICS))}.")],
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
    chosen = METRICS[metric]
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
