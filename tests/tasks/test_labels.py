import pytest

from srllm.tasks.labels import Labels, read_answer

NLI = ["entailment", "not_entailment"]


@pytest.mark.parametrize(
    ("reply", "labels", "answer"),
    [
        ("Yes.", ["no", "yes"], "yes"),
        ("**No**, although yes in part", ["no", "yes"], "no"),
        ("There is no doubt. Answer: yes", ["no", "yes"], "yes"),
        ("yes or no", ["no", "yes"], None),
        ("Answer: yes/no", ["no", "yes"], None),
        ("Nobody knows", ["no", "yes"], None),
        ("", ["no", "yes"], None),
        ("It is not positive", ["negative", "positive"], None),
        ("The review is clearly POSITIVE", ["negative", "positive"], "positive"),
        ("Not entailment", NLI, "not_entailment"),
        ("```\nentailment\n```", NLI, "entailment"),
        ("10", ["1", "10"], "10"),
        ("1.5", ["1", "5"], None),
        ("-1", ["-1", "1"], "-1"),
    ],
)
def test_reading_a_reply(reply, labels, answer):
    assert read_answer(reply, labels) == answer


def test_labels_match_however_they_were_saved():
    labels = Labels({"1": "yes", "False": "no", "-1": None})
    found = [labels.answer(value, "file", 1) for value in (1, 1.0, " 1 ", "YES", False, -1, "", None, float("nan"))]
    assert found == ["yes"] * 4 + ["no"] + [None] * 4
