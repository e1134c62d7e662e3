"""The base of the modules in evaluation/, which makes a metric of the registry an ``evaluate`` module."""

from typing import Any, ClassVar

import datasets
import evaluate

from srllm.core.errors import InputError, unknown
from srllm.core.package import shipped
from srllm.metrics.base import METRICS, as_texts, check_counts, evaluate_modules


class Module(evaluate.Metric):
    """Refer to it as ``evaluate_module.Module``: ``evaluate.load`` takes the first such class that a script names."""

    metric_name: ClassVar[str]
    #: The lists of strings that the metric takes. Any other keyword of ``compute`` is an option.
    inputs: ClassVar[tuple[str, ...]] = ("predictions", "references")

    def describe(self, description: str, citation: str, usage: str) -> evaluate.MetricInfo:
        features = datasets.Features({name: datasets.Value("string") for name in self.inputs})
        return evaluate.MetricInfo(
            description=description, citation=citation, inputs_description=usage, features=features
        )

    def compute(self, **arguments: Any) -> dict[str, Any] | None:
        """Score the lists given here, after any items that were added before."""
        lists = {name: arguments.pop(name, None) for name in self.inputs}
        if self.writer is None or any(values is not None for values in lists.values()):
            self.add_batch(**lists)
        return super().compute(**arguments)

    # evaluate checks only the first item of a list, refuses None there, and turns other values into strings.
    def add_batch(self, **lists: Any) -> None:
        """Add items, one string each, to those that the next ``compute`` scores."""
        texts = {name: as_texts(name, lists.pop(name, None)) for name in self.inputs}
        if lists:
            raise InputError(f"{unknown('input', next(iter(lists)), self.inputs)} Options go to compute().")
        check_counts(**texts)
        super().add_batch(**texts)

    def add(self, **item: Any) -> None:
        """Add one ``prediction``, and its ``reference``, to those that the next ``compute`` scores."""
        self.add_batch(**{f"{name.removesuffix('s')}s": [value] for name, value in item.items()})

    def _compute(self, predictions: list[str], references: list[str] | None = None, **options: Any) -> dict[str, Any]:
        return METRICS[self.metric_name].compute(predictions, references, **options)


def load(name: str, **settings: Any) -> Module:
    if name not in METRICS:
        raise InputError(METRICS.unknown(name))
    if name not in evaluate_modules():
        raise InputError(f"{name} is not an evaluate module. Call `srllm.score({name!r}, ...)`.")
    # In memory, two programs that score at once do not wait for each other's cache files.
    settings.setdefault("keep_in_memory", settings.get("num_process", 1) == 1)
    return evaluate.load(str(shipped("evaluation") / name), **settings)
