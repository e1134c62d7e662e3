"""Exact Align-smatch, as an evaluate module. README.md is its card."""

import evaluate

from srllm.metrics import evaluate_module

DESCRIPTION = "Smatch for Chinese AMR, which also scores the words that concepts and relations are aligned to."

CITATION = """\
@inproceedings{xiao-etal-2022-align,
    title = "Align-smatch: A Novel Evaluation Method for {C}hinese {A}bstract {M}eaning {R}epresentation Parsing
             based on Alignment of Concept and Relation",
    author = "Xiao, Liming and Li, Bin and Xu, Zhixing and Huo, Kairui and Feng, Minxuan and Zhou, Junsheng
              and Qu, Weiguang",
    booktitle = "Proceedings of the Thirteenth Language Resources and Evaluation Conference",
    year = "2022",
}
"""

USAGE = """
Args:
    predictions: one CAMR graph a string, as graph text, in linear form or as tuples. Faults are repaired and counted;
        an unreadable one scores zero.
    references: one CAMR graph a string, in any of those forms.
    lengths: each sentence's number of tokens, where the references have no `# ::wid` or `# ::snt` line.
    per_item, breakdown, interval: add `items`, `breakdown` and `f1_interval` to the result.
    against: a second system's predictions, to compare with by a paired test.
    skip_broken: leave out the items whose reference is broken, where the default is an error.
    time_limit: the work allowed for one pair's mapping, in nominal seconds.
Returns:
    `precision`, `recall` and `f1`, from 0 to 1; the counts of triples `matched`, `predicted` and `gold`; the counts of
    `unreadable`, `repaired` and `unproven` items, with `problems` listing them; and a `signature`.
"""


class AlignSmatch(evaluate_module.Module):
    metric_name = "align_smatch"

    def _info(self) -> evaluate.MetricInfo:
        return self.describe(DESCRIPTION, CITATION, USAGE)
