import random

import pytest
from sklearn.metrics import accuracy_score, f1_score

from srllm.metrics.answers import accuracy, label_counts, macro_f1, positive_f1


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_scikit_learn_when_some_answers_are_missing(seed):
    chooser = random.Random(seed)
    gold, predicted = chooser.choices("abc", k=30), chooser.choices(["a", "b", None], k=30)
    totals = label_counts(predicted, gold, ["a", "b", "c", "unused"]).sum(axis=0, keepdims=True)
    named = [str(answer) for answer in predicted]
    assert accuracy(totals)[0] == pytest.approx(accuracy_score(gold, named))
    assert macro_f1(totals)[0] == pytest.approx(f1_score(gold, named, labels=list("abc"), average="macro"))


@pytest.mark.parametrize("seed", range(5))
def test_positive_f1_takes_a_missing_answer_for_the_wrong_one(seed):
    chooser = random.Random(seed)
    gold, predicted = chooser.choices("ny", k=30), chooser.choices(["n", "y", None], k=30)
    totals = label_counts(predicted, gold, ["n", "y"]).sum(axis=0, keepdims=True)
    filled = [answer or {"n": "y", "y": "n"}[right] for answer, right in zip(predicted, gold, strict=True)]
    assert positive_f1(totals)[0] == pytest.approx(f1_score(gold, filled, pos_label="y"))
