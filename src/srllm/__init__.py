"""Structured representations for language models.

The names exported here, the command line and the recipe keys are the public interface. Other modules are internal.
"""

import importlib
from typing import TYPE_CHECKING, Any

from srllm.core.errors import InputError, ModelError, RecipeError, SrllmError, SrllmWarning
from srllm.core.package import VERSION as __version__

if TYPE_CHECKING:
    from srllm.api.alignment import align
    from srllm.api.comparing import Comparison, compare
    from srllm.api.drawing import Picture, draw
    from srllm.api.generating import describe, generate
    from srllm.api.graphs import Finding, check, dump_graphs, ensemble, load_graphs, subgraphs
    from srllm.api.parsing import Parser, load_parser, parse
    from srllm.api.rewards import compute_metrics, reward
    from srllm.api.runs import Run, build_dataset, load_run, run
    from srllm.api.scoring import Scores, score
    from srllm.api.simplifying import Simplification, simplify

# The module of ``srllm.api`` that holds each name. It is imported on first use, so that ``import srllm`` is quick.
_AREAS: dict[str, tuple[str, ...]] = {
    "alignment": ("align",),
    "comparing": ("Comparison", "compare"),
    "drawing": ("Picture", "draw"),
    "generating": ("describe", "generate"),
    "graphs": ("Finding", "check", "dump_graphs", "ensemble", "load_graphs", "subgraphs"),
    "parsing": ("Parser", "load_parser", "parse"),
    "rewards": ("compute_metrics", "reward"),
    "runs": ("Run", "build_dataset", "load_run", "run"),
    "scoring": ("Scores", "score"),
    "simplifying": ("Simplification", "simplify"),
}
_HOMES = {name: area for area, names in _AREAS.items() for name in names}

__all__ = [
    "Comparison",
    "Finding",
    "InputError",
    "ModelError",
    "Parser",
    "Picture",
    "RecipeError",
    "Run",
    "Scores",
    "Simplification",
    "SrllmError",
    "SrllmWarning",
    "__version__",
    "align",
    "build_dataset",
    "check",
    "compare",
    "compute_metrics",
    "describe",
    "draw",
    "dump_graphs",
    "ensemble",
    "generate",
    "load_graphs",
    "load_metric",
    "load_parser",
    "load_run",
    "parse",
    "reward",
    "run",
    "score",
    "simplify",
    "subgraphs",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'srllm' has no attribute {name!r}")
        return getattr(importlib.import_module(f"srllm.api.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


def load_metric(name: str, **settings: Any) -> Any:
    """Load the metric ``name`` as an ``evaluate`` module, from any folder and without a network.

    ``settings`` go to ``evaluate.load``: ``num_process`` and ``process_id``, for example. :func:`score`
    gives the same results sooner, since it does not import ``evaluate``.

    >>> srllm.load_metric("smatch").compute(predictions=["(o / owl)"], references=["(b / owl)"])["f1"]
    1.0
    """
    from srllm.metrics.evaluate_module import load

    return load(name, **settings)
