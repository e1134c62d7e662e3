"""The page of ``srllm score --report``: where a system's graphs or chains go wrong, and how systems differ."""

import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError, option
from srllm.core.writing import atomic_file
from srllm.matching.pictures import Drawable
from srllm.metrics.base import other_systems
from srllm.runs.report.errors.chains import chain_sections, scored_sentences
from srllm.runs.report.errors.graphs import graph_sections
from srllm.runs.report.errors.sections import System
from srllm.runs.report.page import render_page

_GRAPHS: dict[str, Drawable] = {"smatch": "amr", "align_smatch": "camr"}
_CHAINS = "camr_coref"


def with_report(
    compute: Callable[[dict[str, Any]], dict[str, Any]],
    metric: str,
    predictions: Any,
    references: Any,
    options: Mapping[str, Any],
) -> dict[str, Any]:
    """Score by giving ``compute`` the ``options`` and those that a report needs, and write the page.

    The options ``report`` and ``documents`` are used here. The result has an interval and, for graphs, a breakdown.
    """
    rest = dict(options)
    path, documents = rest.pop("report", None), rest.pop("documents", None)
    if documents is not None and (path is None or metric != _CHAINS):
        raise InputError(f"{option('documents')} is only for a {option('report')} on {_CHAINS}. Leave it out.")
    if metric not in (*_GRAPHS, _CHAINS):
        raise InputError(f"{option('report')} is for {', '.join(_GRAPHS)} and {_CHAINS}. Leave it out.")
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{option('report')} names the page to write, so it must end in .html.")
    needed = ["keep_pairs", "interval", *["breakdown"] * (metric in _GRAPHS)]
    with atomic_file(Path(path)) as stream:
        result = compute(rest | dict.fromkeys(needed, True))
        results = [result, *other_systems(result)]
        if isinstance(predictions, str | os.PathLike):
            names, gold = _names([predictions, *_listed(rest.get("against") or [])]), Path(_listed(references)[0])
        else:
            names, gold = ["predictions", *(f"against[{at}]" for at in range(len(results) - 1))], None
        stream.write(_page(metric, [System(*pair) for pair in zip(names, results, strict=True)], gold, documents))
    for one in results:
        del one["pairs"]
    return result


def _listed(files: Any) -> list[Any]:
    return list(files) if isinstance(files, list | tuple) else [files]


def _names(files: Sequence[str | os.PathLike[str]]) -> list[str]:
    """A page gets passed on, so it names a file by no more of its folders than tell it from the others."""
    parts = [Path(file).parts for file in files]
    kept = next(count for count in itertools.count(1) if len({one[-count:] for one in parts}) == len(set(parts)))
    return [Path(*one[-kept:]).as_posix() for one in parts]


def _page(metric: str, systems: Sequence[System], gold: Path | None, documents: str | Path | None) -> str:
    name, result = systems[0]
    if metric in _GRAPHS:
        sections = graph_sections(systems, _GRAPHS[metric])
    else:
        sections = chain_sections(systems, scored_sentences(result["pairs"], gold, documents))
    facts = {"metric": metric, "items": f"{len(result['pairs']):,}"} | ({"gold": gold.name} if gold else {})
    title = f"Errors of {name}"
    return render_page("errors.html", title=title, facts=facts, sections=sections, signature=result["signature"])
