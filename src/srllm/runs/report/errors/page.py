"""The page of ``srllm score --report``: where a system's graphs or chains go wrong, and how systems differ."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from srllm.matching.pictures import Drawable
from srllm.metrics.base import other_systems
from srllm.runs.report.errors.chains import chain_sections, scored_sentences
from srllm.runs.report.errors.graphs import graph_sections
from srllm.runs.report.errors.sections import (
    System,
)
from srllm.runs.report.page import render_page

_GRAPHS: dict[str, Drawable] = {"smatch": "amr", "align_smatch": "camr"}


def error_page(
    metric: str,
    result: Mapping[str, Any],
    names: Sequence[str],
    references: str | Path | None,
    documents: str | Path | None = None,
) -> str:
    """``result`` was computed with ``keep_pairs``, ``interval`` and, for graphs, ``breakdown``.

    ``names`` has one for each system. ``documents`` is a file with the sentences of chains.
    """
    systems = [System(*pair) for pair in zip(names, [result, *other_systems(result)], strict=True)]
    if metric in _GRAPHS:
        sections = graph_sections(systems, _GRAPHS[metric])
    else:
        sections = chain_sections(systems, scored_sentences(result["pairs"], references, documents))
    facts = {"metric": metric, "items": f"{len(result['pairs']):,}"}
    facts |= {"gold": Path(references).name} if references else {}
    title = f"Errors of {names[0]}"
    return render_page("errors.html", title=title, facts=facts, sections=sections, signature=result["signature"])
