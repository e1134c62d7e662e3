import pytest

from srllm.tasks.answers import read_answer
from srllm.tasks.labels import Labels

NLI = ["entailment", "not_entailment"]


@pytest.mark.parametrize(
    ("reply", "labels", "answer"),
    [
        ("Yes.", ["no", "yes"], "yes"),
        ("**No**, although yes in part", ["no", "yes"], "no"),
        ("There is no doubt. Answer: yes", ["no", "yes"], "yes"),
        ("yes or no", ["no", "yes"], None),
        ("Answer: yes/no", ["no", "yes"], None),
        ("no, yes", ["no", "yes"], None),
        ("Yes, no doubt", ["no", "yes"], "yes"),
        ("Nobody knows", ["no", "yes"], None),
        ("", ["no", "yes"], None),
        ("It is not positive", ["negative", "positive"], None),
        ("The review is clearly POSITIVE", ["negative", "positive"], "positive"),
        ("Not entailment", NLI, "not_entailment"),
        ("```\nentailment\n```", NLI, "entailment"),
        ("10", ["1", "10"], "10"),
        ("1.5", ["1", "5"], None),
        ("-1", ["-1", "1"], "-1"),
        ("There is no doubt that they match", ["no", "yes"], None),
        ("I would say no because they differ", ["no", "yes"], "no"),
        ("This is not an entailment", NLI, None),
        ("One might say yes.\n\n**Final answer:** No (it is not yes)", ["no", "yes"], "no"),
        ("At first sight, yes.\nAnswer: it is hard to tell", ["no", "yes"], None),
        ("```python\nsame = 'yes'\n```\nSo the answer is no.", ["no", "yes"], "no"),
        ("<think>yes</think> no", ["no", "yes"], "no"),
        ("Choice 2 is likelier.", ["choice1", "choice2"], "choice2"),
        ("Choice 1: he ate.\nChoice 2: he slept.\n\nChoice 2 is likelier.", ["choice1", "choice2"], "choice2"),
        ("Choice 1: he ate.\nChoice 2: he slept.", ["choice1", "choice2"], None),
        ("Choice 1: he ate.", ["choice1", "choice2"], "choice1"),
        ("Yes, it is a correct answer. No other fits.", ["no", "yes"], "yes"),
        ("Yes. The answer is no longer in doubt.", ["no", "yes"], "yes"),
        ("It has positive words but a negative tone.\n\nNegative", ["negative", "positive"], "negative"),
        ("The choices are\n- negative\n- positive", ["negative", "positive"], None),
        ("It is about the World Cup, so **Sports**.", ["World", "Sports"], "Sports"),
        ("Neither positive nor negative, so neutral.", ["negative", "neutral", "positive"], "neutral"),
        ("It is not very positive.", ["negative", "positive"], None),
        ("It isn’t positive", ["negative", "positive"], None),
        ("Entailment: no", NLI, None),
        ("Not-entailment", NLI, "not_entailment"),
        ("Sci-Tech", ["World", "Sci/Tech"], "Sci/Tech"),
        ("A faulty generalisation", ["faulty generalization", "ad hominem"], "faulty generalization"),
        ("The answer is a matter of taste.", ["A", "B"], None),
        ("It is a close call, but B.", ["A", "B"], "B"),
        ("A is right", ["A", "B"], "A"),
        ("The skiff is too small, so option A is incorrect. The ferry fits. So, option B is correct.", ["A", "B"], "B"),
        ("Option B is too slow. The correct option is A.", ["A", "B"], "A"),
        ("Option A is too small.\n\n$\\boxed{\\text{B}}$", ["A", "B"], "B"),
        ("(A) is too small, and **(B)** is the best choice.", ["A", "B"], "B"),
        ("B is slow, so the answer is option A.", ["A", "B"], "A"),
        ("Either A or B is correct.", ["A", "B"], None),
        ("If A is correct, B is not.", ["A", "B"], None),
        ("The incorrect option is A, unlike B.", ["A", "B"], None),
        ('{"reason": "not so positive or negative", "label": "negative"}', ["negative", "positive"], "negative"),
        ("Yes at first sight.\n#### no", ["no", "yes"], "no"),
        ("\\boxed{A or B}", ["A", "B"], None),
        ("So the answer is (A) or (B).", ["(A)", "(B)"], None),
        ("So the answer is (+) or (-).", ["(+)", "(-)"], None),
        ("(A) is a stretch. So the answer is B.", ["(A)", "(B)"], "(B)"),
        ("A lot", ["a lot", "a little"], "a lot"),
    ],
)
def test_reading_a_reply(reply, labels, answer):
    assert read_answer(reply, labels) == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("1", "yes"),
        ("Output: 0", "no"),
        ("They have 1 word in common.\nAnswer: **0**", "no"),
        ("```\n1\n```", "yes"),
        ("True.", "yes"),
        ("1. Look at both sentences", None),
        ("-1", None),
        ("2", None),
    ],
)
def test_a_label_s_number_counts_only_as_the_whole_answer(reply, answer):
    labels = Labels({"0": "no", "1": "yes", "true": "yes", "-1": None})
    assert read_answer(reply, labels.answers, labels.aliases) == answer


def test_numbered_answers_go_by_the_numbers_that_the_model_sees():
    labels = Labels({"0": "choice1", "1": "choice2"})
    assert [read_answer(reply, labels.answers, labels.aliases) for reply in "012"] == [None, "choice1", "choice2"]


def test_labels_match_however_they_were_saved():
    labels = Labels({"1": "yes", "False": "no", "-1": None})
    found = [labels.answer(value, "file", 1) for value in (1, 1.0, " 1 ", "YES", False, -1, "", None, float("nan"))]
    assert found == ["yes"] * 4 + ["no"] + [None] * 4


@pytest.mark.parametrize("reply", ["−1", "Answer: –1", "$\\boxed{−1}$"])
def test_a_typeset_minus_sign_is_not_lost(reply):
    assert read_answer(reply, ["-1", "0", "1"]) == "-1"
