"""Syntactic complexity by L2SCA, as an evaluate module. README.md is its card."""

from typing import Any

import evaluate

from srllm.metrics import evaluate_module
from srllm.metrics.l2sca import refuse_references

DESCRIPTION = "Lu's nine counts and fourteen ratios of syntactic complexity: exact from trees, a proxy from raw text."

CITATION = """\
@article{lu-2010-automatic,
    title = "Automatic analysis of syntactic complexity in second language writing",
    author = "Lu, Xiaofei",
    journal = "International Journal of Corpus Linguistics",
    year = "2010",
}
"""

USAGE = """
Args:
    predictions: strings that each hold Penn Treebank trees (exact), or that each hold raw English text (a proxy).
    per_item: add `items`, the counts of each string.
Returns:
    The counts `W`, `S`, `VP`, `C`, `T`, `DC`, `CT`, `CP` and `CN`; the 14 ratios of their totals, such as `MLT` and
    `C/S`; the counts of `empty` and `unreadable` items, with `problems` listing the latter; and a `signature`.
"""


class L2sca(evaluate_module.Module):
    metric_name = "l2sca"
    inputs = ("predictions",)

    def _info(self) -> evaluate.MetricInfo:
        return self.describe(DESCRIPTION, CITATION, USAGE)

    def compute(self, references: None = None, **arguments: Any) -> dict[str, Any] | None:
        """Score the predictions. References, which evaluate would drop without a word, are refused."""
        refuse_references(references)
        return super().compute(**arguments)
