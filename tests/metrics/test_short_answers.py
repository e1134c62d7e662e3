import pytest

from srllm.metrics.answers import exact_match, record_scores


@pytest.mark.parametrize(
    ("prediction", "scores"),
    [("the  U.S.", [1, 1]), ("Ada", [2 / 3, 0]), ("Ada Ada Byrne", [0.8, 0]), ("Oslo", [0, 0]), (None, [0, 0])],
)
def test_record_takes_the_best_accepted_answer(prediction, scores):
    assert record_scores(prediction, ["US", "Ada Byrne"]) == pytest.approx(scores)


@pytest.mark.parametrize(("prediction", "score"), [("-1.5", 1), ("new  YORK.", 1), ("1.5", 0), ("-15", 0), (None, 0)])
def test_exact_match_keeps_signs_and_points(prediction, score):
    assert exact_match(prediction, ["-1.5", "New York"]) == score
