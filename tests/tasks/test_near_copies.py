import random

import pytest

from srllm.structures.words import likeness
from srllm.tasks.near_copies import LIKENESS, Texts

TEXT = "My neighbour's McIntosh tree didn't fruit this year, so every apple tree in the county must be barren."


@pytest.mark.parametrize(
    "copy",
    [TEXT.upper(), TEXT.replace(" ", ""), TEXT.replace("'", ""), TEXT.replace("county", "land"), f"Well, {TEXT}"],
)
def test_a_copy_is_known(copy):
    assert copy in Texts([TEXT])


def test_another_argument_of_the_same_shape_is_not():
    assert "My bus didn't come this morning, so every bus in the city must be broken." not in Texts([TEXT])


def test_the_index_finds_what_comparing_every_pair_finds():
    chance = random.Random(0)
    stems = [[f"w{stem}x{at}" for at in range(6 + stem)] for stem in range(12)]
    texts = [
        " ".join(word if chance.random() < 0.85 else f"{word}y{chance.randrange(9)}" for word in chance.choice(stems))
        for _ in range(120)
    ]
    known = Texts(texts[:50])
    expected = [any(likeness(text, other) >= LIKENESS for other in texts[:50]) for text in texts[50:]]
    assert [text in known for text in texts[50:]] == expected
    assert 10 < sum(expected) < 60
