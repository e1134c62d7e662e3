"""The metrics by name, what each must offer, and the checks on their arguments."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Protocol

from srllm.core.errors import InputError, unknown
from srllm.core.reading import well_formed
from srllm.core.registry import Registry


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


def paired_texts(*, against: Any = None, **lists: Any) -> dict[str, list[str]]:
    """The lists by name, checked to pair by position. A second system to compare ``against`` comes last."""
    given = lists if against is None else lists | {"against": against}
    texts = {name: as_texts(name, values) for name, values in given.items()}
    check_counts(**texts)
    return texts


def as_texts(name: str, values: Any) -> list[str]:
    """Check one of ``compute``'s lists. None, which a failed generation often leaves, is an empty string."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list with one string an item, not {type(values).__name__}.")
    texts = ["" if value is None else value for value in values]
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"{name}[{index}] must be a string, not {type(text).__name__}.")
    return list(map(well_formed, texts))


def check_counts(**lists: Collection[Any]) -> None:
    """Refuse lists that are empty or that cannot pair by position."""
    counts = {name: len(values) for name, values in lists.items()}
    if len(set(counts.values())) > 1:
        found = " and ".join(f"{count:,} in {name}" for name, count in counts.items())
        raise InputError(f"the lists differ in length: {found}. Give an empty string for a missing prediction.")
    if not any(counts.values()):
        raise InputError(f"there is nothing to score. Give at least one item in {' and '.join(counts)}.")


def check_options(options: Mapping[str, Any], known: Collection[str]) -> None:
    for name in options:
        if name not in known:
            raise InputError(unknown("option", name, known))


METRICS: Registry[Metric] = Registry(
    "metric",
    align_smatch="srllm.metrics.align_smatch:METRIC",
    bertscore_recall="srllm.metrics.bertscore_recall:METRIC",
    camr_coref="srllm.metrics.camr_coref:METRIC",
    l2sca="srllm.metrics.l2sca:METRIC",
    smatch="srllm.metrics.smatch:METRIC",
)
