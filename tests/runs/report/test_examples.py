import pytest

from srllm.runs.report.examples import find_worst

LABELS = {"metric": "classification"}


def ranked(margin):
    return {"reference": "a", "prediction": "b" if margin > 0 else "a", "likelihoods": {"a": -margin, "b": 0}}


def positions(worst):
    return [one.position for one in worst.shown]


def test_the_most_confident_errors_of_a_long_file_come_first():
    margins = {7: 2, 1500: 9, 2999: 5, 40: 2, 41: 1}
    worst = find_worst(LABELS, (ranked(margins.get(at, -1)) for at in range(3000)), 4)
    assert (worst.rows, worst.imperfect, positions(worst)) == (3000, 5, [1500, 2999, 7, 40])


@pytest.mark.parametrize(("wrong", "most", "expected"), [(9, 5, [6, 7, 8, 0, 1]), (1, 5, [6, 0, 1, 2, 3]), (9, 1, [6])])
def test_rows_without_an_answer_do_not_crowd_out_the_rest(wrong, most, expected):
    worst = find_worst(LABELS, [{"reference": "a", "prediction": None}] * 6 + [ranked(1)] * wrong, most)
    assert (worst.unanswered, positions(worst)) == (6, expected)


def test_a_short_sentence_that_is_right_is_not_among_the_worst():
    lines = [{"reference": "Owls hunt.", "prediction": text} for text in ("Owls hunt.", "Owls nap.", "No")]
    assert positions(find_worst({"metric": "bleu"}, lines, 5)) == [2, 1]


def test_finding_nothing_where_there_is_nothing_is_right():
    lines = [{"prediction": [], "fault": None, "matched": 0, "predicted": 0, "gold": gold} for gold in (0, 1)]
    assert positions(find_worst({"metric": "entity_f1"}, lines, 5)) == [1]
