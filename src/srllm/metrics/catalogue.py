"""The metrics by name, for ``srllm score``, ``srllm.load_metric`` and the modules in evaluation/."""

import importlib
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Protocol

from srllm.core.errors import InputError, unknown

#: Each module has a ``METRIC``, and is imported only when it is asked for.
MODULES = {
    "align_smatch": "srllm.metrics.align_smatch",
    "bertscore_recall": "srllm.metrics.bertscore_recall",
    "camr_coref": "srllm.metrics.camr_coref",
    "l2sca": "srllm.metrics.l2sca",
    "smatch": "srllm.metrics.smatch",
}


class Metric(Protocol):
    """Both functions take the predictions, the references (None if there are none) and options by keyword.

    Both give the same keys, with a ``signature``. ``srllm score`` refuses a flag that is not among ``file_options``.
    """

    @property
    def compute(self) -> Callable[..., dict[str, Any]]:
        """Score lists of strings."""

    @property
    def compute_files(self) -> Callable[..., dict[str, Any]]:
        """Score files, given their paths."""

    @property
    def file_options(self) -> Collection[str]: ...


def metric(name: str) -> Metric:
    if name not in MODULES:
        raise InputError(unknown("metric", name, MODULES))
    return importlib.import_module(MODULES[name]).METRIC


def as_texts(name: str, values: Any) -> list[str]:
    """Check one of ``compute``'s lists. None, which a failed generation often leaves, is an empty string."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list with one string an item, not {type(values).__name__}.")
    texts = ["" if value is None else value for value in values]
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"{name}[{index}] must be a string, not {type(text).__name__}.")
    # Half of a surrogate pair, as output that was cut inside an emoji can have, cannot be stored.
    return [text if text.isascii() else text.encode(errors="replace").decode() for text in texts]


def check_counts(**lists: Collection[Any]) -> None:
    """Refuse lists that are empty or that cannot pair by position."""
    counts = {name: len(values) for name, values in lists.items()}
    if len(set(counts.values())) > 1:
        found = " and ".join(f"{count:,} in {name}" for name, count in counts.items())
        raise InputError(f"the lists differ in length: {found}. Give an empty string for a missing prediction.")
    if not any(counts.values()):
        raise InputError(f"there is nothing to score. Give at least one item in {' and '.join(counts)}.")
