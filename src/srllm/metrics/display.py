"""A metric's result as tables and notes, for a terminal, a notebook or pandas."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from srllm.metrics.base import other_systems
from srllm.metrics.verdict import NO_DIFFERENCE, verdict_of

Result = Mapping[str, Any]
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
#: What becomes of an item with each status that a result's ``problems`` may have.
OUTCOMES = {
    "unreadable": "is unreadable and scores zero",
    "missing": "is missing and scores zero",
    "empty": "is empty and scores zero",
    "cut": "is cut",
    "extra": "is not scored",
    "skipped": "is left out",
    "mismatched": "is scored against another sentence's reference",
    "repaired": "was repaired",
    "unproven": "is unproven, so it may score higher with a longer time limit",
}


class Table(NamedTuple):
    """The first ``names`` columns are text, and the rest are numbers."""

    header: list[str]
    rows: list[list[str]]
    names: int = 1


def systems(first: str, result: Result) -> dict[str, Result]:
    """Each system's result by its label. Of several other systems, each is called by its file, if it has one."""
    others = other_systems(result)
    if len(others) == 1:
        return {first: result, "other system": others[0]}
    labelled = {first: result}
    for number, other in enumerate(others, 2):
        labelled[other["file"] if other.get("file", first) not in labelled else f"system {number}"] = other
    return labelled


def score_rows(metric: str, system: Result) -> dict[str, dict[str, Any]]:
    """One system's numbers: a row for the metric, and one for each part of it."""
    if _has_matches(system):
        parts = {metric: system, **system.get("breakdown", {})}
        return {name: {column: part[column] for column in _COLUMNS} for name, part in parts.items()}
    if "conll_f1" in system:
        return {
            key: {column: system[f"{key}_{column}"] for column in _COLUMNS if f"{key}_{column}" in system}
            for key in _COREFERENCE
        }
    return {metric: {key: value for key, value in system.items() if isinstance(value, int | float)}}


def tables(metric: str, result: Result) -> Iterator[Table]:
    """The items and the triples, if the result has them, and then the scores."""
    if items := result.get("items"):
        if "matched" in items[0]:
            items = [{**item, "f1": 2 * item["matched"] / max(item["predicted"] + item["gold"], 1)} for item in items]
        yield Table(list(items[0]), [[_cell(value) for value in item.values()] for item in items])
    if triples := result.get("triples"):
        yield Table(["", "predicted", "gold"], [list(triple.values()) for triple in triples], names=3)
    if _has_matches(result):
        rows = [
            [f"  {name.replace('_', ' ')}" if at else label, *_match_cells(scores)]
            for label, system in systems(metric, result).items()
            for at, (name, scores) in enumerate(score_rows(metric, system).items())
        ]
        yield Table(["", *_COLUMNS], rows)
    elif "conll_f1" in result:
        for label, system in systems(metric, result).items():
            rows = [
                [_COREFERENCE[key], *(_cell(scores.get(column, "")) for column in _COLUMNS)]
                for key, scores in score_rows(metric, system).items()
            ]
            yield Table([label, *_COLUMNS], rows)
    else:
        columns, keys = systems("value", result), score_rows(metric, result)[metric]
        yield Table([metric, *columns], [[key, *(_cell(one.get(key, "")) for one in columns.values())] for key in keys])


def notes(metric: str, result: Result) -> Iterator[str]:
    """What the tables leave out: counts of faults, intervals and paired tests."""
    labelled = systems(metric, result)
    has_rows = _has_matches(result) or "conll_f1" in result
    for label, system in labelled.items():
        lead = f"{label}: " if has_rows or len(labelled) > 1 else ""
        if has_rows and (counts := [f"{system[status]:,} {status}" for status in OUTCOMES if system.get(status)]):
            yield lead + ", ".join(counts)
        if system.get("bound", 0) > system.get("matched", 0):
            yield f"{lead}F1 is at most {2 * system['bound'] / (system['predicted'] + system['gold']):.4f}"
        if "breakdown" in system:
            yield f"{lead}macro F1, the mean over items, {system['macro_f1']:.4f}"
        for key, value in system.items():
            if key.endswith("_interval") and key != "difference_interval":
                yield f"{lead}95% interval of {_title(key.removesuffix('_interval'))} {value[0]:.4f} to {value[1]:.4f}"
    headline = "f1" if _has_matches(result) else next(iter(result))
    for label, other in list(labelled.items())[1:]:
        for key, test in other.get("differences", {headline: other}).items():
            yield _difference(_title(key), test, label if len(labelled) > 2 else None)


def _has_matches(result: Result) -> bool:
    return all(column in result for column in _COLUMNS)


def _title(key: str) -> str:
    if (family := key.removesuffix("_f1")) in _COREFERENCE:
        return f"{_COREFERENCE[family]} F1"
    return {"f1": "F1", "mean": "the mean"}.get(key, key)


def _difference(score: str, test: Result, other: str | None) -> str:
    low, high = test["difference_interval"]
    wording = {"better": "the first system is better", "worse": f"{other or 'the other system'} is better"}
    verdict = wording.get(verdict_of(test["difference"], test["p_holm"]), NO_DIFFERENCE)
    corrected = f" ({test['p_holm']:.4f} after Holm's correction)" if other else ""
    return (
        f"difference in {score}{f' from {other}' if other else ''}: {test['difference']:+.4f}, "
        f"95% interval {low:+.4f} to {high:+.4f}, p = {test['p_value']:.4f}{corrected}: {verdict}"
    )


def _match_cells(scores: Result) -> list[str]:
    is_empty = not scores["predicted"] and not scores["gold"]
    return ["-" if is_empty and isinstance(scores[key], float) else _cell(scores[key]) for key in _COLUMNS]


def _cell(value: Any) -> str:
    return f"{value:.4f}" if isinstance(value, float) else str(value)
