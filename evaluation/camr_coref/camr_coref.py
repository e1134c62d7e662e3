"""Document coreference over CAMR, as an evaluate module. README.md is its card."""

import evaluate

from srllm.metrics import evaluate_module

DESCRIPTION = (
    "Labelled and unlabelled F1 over the mentions of coreference chains, beside MUC, B-cubed, CEAF-e and their mean. "
    "It is a reading of the CAMRP 2025 task's description, and not its official scorer."
)

CITATION = """\
@inproceedings{pradhan-etal-2014-scoring,
    title = "Scoring Coreference Partitions of Predicted Mentions: A Reference Implementation",
    author = "Pradhan, Sameer and Luo, Xiaoqiang and Recasens, Marta and Hovy, Eduard and Ng, Vincent and
        Strube, Michael",
    booktitle = "Proceedings of the 52nd Annual Meeting of the Association for Computational Linguistics",
    year = "2014",
}
"""

USAGE = """
Args:
    predictions: one document's chains a string. Text that is no mention is left out and counted.
    references: one document's chains a string, in the corpus's form, a submission's, or the linear form.
    per_item, interval: add `items`, and a 95% interval for each of the three main scores.
    against: a second system's predictions, to compare with by a paired test.
Returns:
    `labelled_f1`, `unlabelled_f1` and `conll_f1`, from 0 to 1, each with its parts; the counts of `unreadable` and
    `repaired` documents, with `problems` listing them; and a `signature`.
"""


class CamrCoref(evaluate_module.Module):
    metric_name = "camr_coref"

    def _info(self) -> evaluate.MetricInfo:
        return self.describe(DESCRIPTION, CITATION, USAGE)
