"""The metrics by name, what each must offer, and the checks on their arguments."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from srllm.core.errors import InputError, unknown
from srllm.core.package import shipped
from srllm.core.reading import well_formed
from srllm.core.registry import Registry
from srllm.metrics.verdict import holm
from srllm.structures.values import graph_text

#: What ``compute_files`` takes as ``against``: no file, one, or several.
OtherFiles: TypeAlias = str | Path | Iterable[str | Path] | None
#: The ``file_options`` of a metric that pairs a file of predictions with one of references.
PAIRING_OPTIONS = ("against", "by_position", "prediction_column", "reference_column")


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
    """The lists by name, checked to pair by position. The systems to compare ``against`` come last.

    ``against`` is one system's predictions, or a list of several systems' lists.
    """
    if against is not None:
        against = list(against) if _is_list(against) else against
        if _is_list(against) and against and all(map(_is_list, against)):
            lists |= {f"against[{index}]": system for index, system in enumerate(against)}
        else:
            lists["against"] = against
    texts = {name: as_texts(name, values) for name, values in lists.items()}
    check_counts(**texts)
    return texts


def _is_list(values: Any) -> bool:
    is_table = isinstance(values, Mapping) or hasattr(values, "columns") or hasattr(values, "column_names")
    return isinstance(values, Iterable) and not isinstance(values, str | bytes | Set) and not is_table


def as_texts(name: str, values: Any) -> list[str]:
    """Check one of ``compute``'s lists, and write its graphs as PENMAN.

    None, which a failed generation often leaves, is an empty string, and so is what pandas has in its place.
    """
    if not _is_list(values):
        raise InputError(f"{name} must be a list with one string an item, not {type(values).__name__}.")
    return [well_formed(graph_text(value, f"{name}[{index}]")) for index, value in enumerate(values)]


def system_files(predictions: str | Path, against: OtherFiles) -> list[str | Path]:
    """The file of each system, the first system's first."""
    return [predictions, against] if isinstance(against, str | Path) else [predictions, *(against or ())]


def under_against(others: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The part of a result that holds the other systems' results: one as it is, and several as a list.

    Each paired test gains ``p_holm``: its p-value, corrected over all the systems' tests of the same score.
    """
    for tests in zip(*(other.get("differences", {"": other}).values() for other in others), strict=True):
        for test, corrected in zip(tests, holm([test["p_value"] for test in tests]), strict=True):
            test["p_holm"] = corrected
    return {"against": others[0] if len(others) == 1 else list(others)} if others else {}


def other_systems(result: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The way back from :func:`under_against`."""
    others = result.get("against", [])
    return others if isinstance(others, list) else [others]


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


def evaluate_modules() -> list[str]:
    """The metrics that are also ``evaluate`` modules."""
    return [name for name in METRICS if (shipped("evaluation") / name).is_dir()]


METRICS: Registry[Metric] = Registry(
    "metric",
    align_smatch="srllm.metrics.align_smatch:METRIC",
    bertscore_recall="srllm.metrics.bertscore_recall:METRIC",
    bleu="srllm.metrics.overlap:BLEU",
    camr_coref="srllm.metrics.camr_coref:METRIC",
    chrf="srllm.metrics.overlap:CHRF",
    fkgl="srllm.metrics.readability:METRIC",
    l2sca="srllm.metrics.l2sca:METRIC",
    rouge="srllm.metrics.overlap:ROUGE",
    sari="srllm.metrics.sari:METRIC",
    smatch="srllm.metrics.smatch:METRIC",
)
