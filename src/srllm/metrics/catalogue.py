"""The metrics by name, for ``srllm score``, ``srllm.load_metric`` and the modules in evaluation/."""

import importlib
from collections.abc import Callable, Collection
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
