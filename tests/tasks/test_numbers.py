import json

import pytest

from srllm.tasks.numbers import gold_number, read_number


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("Six boats have 2 each.\n\nThe final answer is $\\boxed{12}$. That took 3 steps.", "12"),
        ("**Final Answer:**\n\\[\n\\boxed{\\$1{,}200.50}\n\\]", "1200.5"),
        ("\\boxed{18 \\text{ dollars}}", "18"),
        ("#### Step 1\nShe has 3, then 4.\n#### 7", "7"),
        ("#### Step 1\nShe has 3 and then 4.", "4"),
        ('{"steps": "2 + 2", "answer": 4.0, "confidence": 0.9}', "4"),
        ("The answer is 4,000, after 3 days.", "4000"),
        ("Answer: 3 + 4 = 7 boats", "7"),
        ("The answer is 12 or 13.", None),
        ("Of the 5, the answer is unclear.", None),
        ("She pays 2 * $9 = $18.", "18"),
        ("It falls to -5 degrees.", "-5"),
        ("He owes −$30", "-30"),
        ("So **14** boats sail on day 3.", "14"),
        ("That is 2 * 7 = 14 boats in 3 days.", "14"),
        ("Pages 10-12", "12"),
        ("The area is 20 m^2", "20"),
        ("The area is 20 m²", "20"),
        ("So 25% remain.", "25"),
        ("\\boxed{-\\dfrac{2}{6}}", "-1/3"),
        ("\\boxed{-\\dfrac12}", "-0.5"),
        ("\\boxed{2\\sqrt{3}}", None),
        ("\\boxed{\\frac{\\pi}{2}}", None),
        ("\\boxed{2^{10}}", None),
        ("\\boxed{3 \\times 10^5}", None),
        ("\\boxed{90^\\circ}", "90"),
        ("The answer is 1e999999.", None),
        ("So it is 1e-400.", None),
        ("So it is √2.", None),
        ("The answer is 2³.", None),
        ("The answer is 1,5.", None),
        ("So $\\sqrt{16} = 4$.", "4"),
        ("The answer is 10\u202f000.", "10000"),
        ("The answer is not 5. It is 7.", "7"),
        ("It takes 1½ hours", "1.5"),
        ("$2.5 million", "2500000"),
        ("答案是１２个", "12"),
        ("<think>7</think>No idea.", None),
        ("9" * 5000, None),
    ],
)
def test_the_number_in_a_reply(reply, number):
    assert read_number(reply) == number


@pytest.mark.parametrize(
    ("answer", "number"),
    [
        ("007", "7"),
        ("$1,000.00", "1000"),
        ("1e-05", "0.00001"),
        ("2 + 2\n#### -4", "-4"),
        ("1,5", None),
        ("in 3", None),
    ],
)
def test_a_gold_number_is_never_guessed(answer, number):
    assert gold_number(answer) == number


def test_a_number_from_the_question_is_the_answer_only_if_no_other_is():
    question = "What does she spend in 60 days?"
    assert read_number("So she spends $16 in 60 days.", question) == "16"
    assert read_number("It is 1 a day. So she spends $60.", question) == "60"


def test_gsm8k_s_solutions_give_their_marked_numbers(shared):
    answers = [json.loads(line)["answer"] for line in (shared / "data/gsm8k/test.jsonl").read_text().splitlines()]
    marked = [answer.rpartition("#### ")[2].replace(",", "") for answer in answers]
    assert list(map(gold_number, answers)) == list(map(read_number, answers)) == marked
