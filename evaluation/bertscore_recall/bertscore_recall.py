"""BERTScore recall, as an evaluate module. README.md is its card."""

import evaluate

from srllm.metrics import evaluate_module

DESCRIPTION = "How much of a reference's meaning a prediction keeps, by the likeness of their tokens' embeddings."

CITATION = """\
@inproceedings{zhang-2020-bertscore,
    title = "{BERTS}core: Evaluating Text Generation with {BERT}",
    author = "Zhang, Tianyi and Kishore, Varsha and Wu, Felix and Weinberger, Kilian Q. and Artzi, Yoav",
    booktitle = "International Conference on Learning Representations",
    year = "2020",
}
"""

USAGE = """
Args:
    predictions: one text a string. An empty one scores zero.
    references: one text a string. For simplification, the complex sentences.
    model_type: a Hub id or a folder; microsoft/deberta-xlarge-mnli by default.
    num_layers: the layer whose embeddings are matched; by default the one that bert-score lists for the model.
    per_item, interval: add `items` and `mean_interval` to the result.
    against: a second system's predictions, to compare with by a paired test.
Returns:
    `recall`, one for each pair, with their `mean` and `median`; the counts of `empty` and `cut` pairs, with `problems`
    listing them; and a `signature`.
"""


class BertScoreRecall(evaluate_module.Module):
    metric_name = "bertscore_recall"

    def _info(self) -> evaluate.MetricInfo:
        return self.describe(DESCRIPTION, CITATION, USAGE)
