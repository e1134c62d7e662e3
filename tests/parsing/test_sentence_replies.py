import pytest

from srllm.parsing.sentence_replies import as_sentence, is_trimmed, sentences_in
from tests.support.simplifying import GRAPH, SENTENCE

ANSWER = "Tyto hunts mice. Tyto woke."
CLEAN = [
    ANSWER,
    "Tyto hunts mice.\n\nTyto woke.\n",
    "1. Tyto hunts mice.\n2. Tyto woke.",
    "1) Tyto hunts mice. 2) Tyto woke.",
    "- Tyto hunts mice\n- tyto woke",
    "* **Tyto** hunts mice.\n* Tyto woke.",
    "Tyto hunts\nmice. Tyto woke.",
    f'"{ANSWER}"',
    f"> “{ANSWER}”",
    f"```\n{ANSWER}\n```",
    f"---\n{ANSWER}\n---",
]
CHATTY = [
    f"Sure! Here is the rewritten text:\n\n{ANSWER}",
    f"Certainly! {ANSWER} Let me know if you need more.",
    f"Here is the original text in short sentences: {ANSWER}",
    f"Text: {ANSWER}",
    f"I split it up for you.\n```text\n{ANSWER}\n```\nTyto is an owl, I think.",
    f"**Original:** {SENTENCE}\n**Simplified:** {ANSWER}",
    f"Text: {SENTENCE}\n\n## Answer\n{ANSWER}",
    f"{ANSWER}\n\nHere are the changes:\n- Tyto is repeated.",
    f"{ANSWER}\n\nI removed the relative clause.\n- Tyto is repeated.",
    f'{ANSWER}\n\nThe entity "Tyto" is an owl.',
    f"{ANSWER}\n(Note: Tyto is an owl.)",
    f"{ANSWER}\n```\n{GRAPH}\n```",
    f"{GRAPH[:-3]}\n\n{ANSWER}",
    f"```python\nowl = 'Tyto'\n```\n{ANSWER}",
    "Sentence 1: Tyto hunts mice.\nSentence 2: Tyto woke.",
]


@pytest.mark.parametrize("reply", CLEAN + CHATTY)
def test_the_sentences_are_found_and_other_words_are_noticed(reply):
    found = sentences_in(reply, SENTENCE)
    assert found == ["Tyto hunts mice.", "Tyto woke."]
    assert is_trimmed(reply, found) == (reply in CHATTY)


@pytest.mark.parametrize(
    "reply", ["", "...", "Here are the new sentences:", GRAPH, "for part in graph:\n    print(part)", "<think>Tyto"]
)
def test_a_reply_may_hold_no_sentence(reply):
    assert sentences_in(reply, SENTENCE) == []


@pytest.mark.parametrize(
    ("source", "sentences"),
    [
        ("The lease, whose clause was rewritten, ended.", ["The lease had a clause.", "It was rewritten."]),
        ("Two entities, which are sure of it, merged.", ["Each entity is sure of it.", "They merged."]),
        ("The result: a draw, which pleased nobody.", ["The result: a draw.", "It pleased nobody."]),
        ("Ada left at 9:30 with two things, a map and a lamp.", ["Ada left at 9:30.", "She took this: a map."]),
        ("It ran at 60 (km/h) and/or stopped.", ["It ran at 60 (km/h).", "It stopped."]),
        ("Dr. J. Roe of the U.S. Navy, who is 40.5, left.", ["Dr. J. Roe is in the U.S. Navy.", "Roe is 40.5."]),
        ("1999, which was wet, ended.", ["1999 was wet.", "1999 ended."]),
        ('"Run," she said, and left.', ['"Run."', "She said so.", "Éa left."]),
    ],
)
def test_what_only_looks_like_chatter_stays(source, sentences):
    assert sentences_in(" ".join(sentences), source) == sentences
    assert sentences_in("\n".join(sentences), source) == sentences


def test_a_mere_copy_is_still_the_answer():
    assert sentences_in(SENTENCE, SENTENCE) == [SENTENCE]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [("the owl\nwoke ,", "The owl woke."), ("p53 binds", "p53 binds."), ('" Who ? "', '" Who ? "'), ("eBay", "eBay.")],
)
def test_a_fragment_is_closed(text, sentence):
    assert as_sentence(text) == sentence
