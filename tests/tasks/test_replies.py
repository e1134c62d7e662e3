import pytest

from srllm.tasks.answers import read_phrase, read_text

TEXT = "Er sagte: Der Tee ist kalt."


@pytest.mark.parametrize(
    "wrapping",
    [
        "{}",
        "Here is the sentence in German:\n\n{}",
        'The German translation is: "{}"',
        "**German:** {}",
        "„{}“\n\nNote: the verb comes second.",
        "Tea is Tee, and cold is kalt.\nAnswer: {}",
        "Tea is Tee. **Answer:** **{}**",
        "Sure!\n```text\n{}\n```\nAnything else?",
        "<think>Answer: Tee</think>{}",
    ],
)
def test_a_text_is_found_among_chatter(wrapping):
    assert read_text(wrapping.format(TEXT), "German") == TEXT


@pytest.mark.parametrize(
    "text",
    [
        "Sie schrieb:",
        "One paragraph.\n\nAnother.",
        '"Ja", sagte er, "gern"',
        "Her answer: no.",
        "The translation took years: it was hard.",
    ],
)
def test_a_bare_text_stays_whole(text):
    assert read_text(text) == text


def test_quotes_stay_if_the_input_had_some():
    assert read_text('"Ja."', quoted_input=True) == '"Ja."'


@pytest.mark.parametrize("reply", ["", " \n", "Let me think.\nAnswer:", "<think>Tee"])
def test_an_empty_answer_is_unreadable(reply):
    assert read_text(reply) is None
    assert read_phrase(reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        "Ada Byrne\nShe is named first.",
        "Kim is not it, so the answer is **Ada Byrne**, who sailed.",
        '@placeholder stands for "Ada Byrne".',
        "It could be Kim.\n\n### Final Answer:\n`Ada Byrne`",
        "So I think the answer is: Ada Byrne",
        "Answer: 'Ada Byrne'.",
        "*Ada Byrne*",
        "Kim stayed.\n\nThe final answer is $\\boxed{\\text{Ada Byrne}}$.",
        "**Final Answer:**\n\\[\n\\boxed{Ada Byrne}\n\\]",
        "Kim stayed.\n#### Ada Byrne",
        '```json\n{"why": "Kim said "no"", "answer": "Ada Byrne"}\n```',
    ],
)
def test_a_phrase_is_found_among_chatter(reply):
    assert read_phrase(reply) == "Ada Byrne"
