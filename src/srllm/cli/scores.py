"""A metric's result as tables for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any, TextIO

from srllm.cli.output import print_table
from srllm.core.console import warn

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
_LEVEL = 0.05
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
    better = "the first system" if other["difference"] > 0 else "the other system"
    verdict = f"{better} is better" if other["p_value"] < _LEVEL else "no detectable difference"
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
