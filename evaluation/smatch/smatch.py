"""Exact Smatch, as an evaluate module. README.md is its card."""

import evaluate

from srllm.metrics import evaluate_module

DESCRIPTION = "The share of triples that two AMR graphs have in common, under the provably best mapping of their nodes."

CITATION = """\
@inproceedings{cai-knight-2013-smatch,
    title = "{S}match: an Evaluation Metric for Semantic Feature Structures",
    author = "Cai, Shu and Knight, Kevin",
    booktitle = "Proceedings of the 51st Annual Meeting of the Association for Computational Linguistics",
    year = "2013",
}
"""

USAGE = """
Args:
    predictions: one graph in PENMAN notation a string. Faults are repaired and counted; an unreadable one scores zero.
    references: one graph in PENMAN notation a string.
    per_item, breakdown, interval: add `items`, `breakdown` and `f1_interval` to the result.
    against: a second system's predictions, to compare with by a paired test.
    skip_broken: leave out the items whose reference is broken, where the default is an error.
    time_limit: the work allowed for one pair's mapping, in nominal seconds.
Returns:
    `precision`, `recall` and `f1`, from 0 to 1; the counts of triples `matched`, `predicted` and `gold`; the counts of
    `unreadable`, `repaired` and `unproven` items, with `problems` listing them; and a `signature`.
"""


class Smatch(evaluate_module.Module):
    metric_name = "smatch"

    def _info(self) -> evaluate.MetricInfo:
        return self.describe(DESCRIPTION, CITATION, USAGE)
