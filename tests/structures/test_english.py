import re

import pytest

from srllm.structures.english import evened, readable

SOURCE = "Dr. Ames (born 1950), who doesn't fly, sold O'Hara's well-known \"Blue Owl\" in the U.S. for $3.5 million."
PLAIN = "Dr. Ames (born 1950) doesn't fly. Ames sold O'Hara's well-known \"Blue Owl\". It made $3.5 million."


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("The mill -LRB- built in 1820 -RRB- is n't Ann 's .", "The mill (built in 1820) isn't Ann's."),
        ("a - LRB - b - rrb - -LSB- c -RSB-", "a (b) [c]"),
        ("They call it `` the Barn '' , or '' Home '' .", 'They call it "the Barn", or "Home".'),
        ("Ann &apos;s &quot; owl &quot; &amp; wren", 'Ann\'s "owl" & wren'),
        ("the birds ' nests cost $ 5 , or 0 . 5 % of 10 , 000", "the birds' nests cost $5, or 0.5% of 10,000"),
        ("It shut in 1985 . 200 people left .", "It shut in 1985. 200 people left."),
        ("Owls hunt <SEP> Wrens sing . <::::> Foxes dig", "Owls hunt. Wrens sing. Foxes dig"),
        (" <SEP> ", ""),
    ],
)
def test_marks_and_tokenisation_are_undone(written, expected):
    assert readable(written) == expected


@pytest.mark.parametrize("text", [SOURCE, PLAIN, "R&D rose — by .5 points – to “new” highs at the Müllers’ firm."])
def test_ordinary_text_is_left_alone(text):
    assert readable(text) == text


@pytest.mark.parametrize(
    "spelling",
    [
        PLAIN,
        PLAIN.lower(),
        PLAIN.upper(),
        re.sub(r"([^\w\s])", r" \1 ", PLAIN),
        "dr. ames -lrb- born 1950 -rrb- does n't fly <SEP> ames sold o'hara 's well @-@ known `` blue owl '' . "
        "<::::> it made $ 3 . 5 million",
        "Dr. Ames (born 1950) doesn’t fly.\nAmes sold O’Hara &apos;s well - known “Blue Owl.” It made $3.5 million..",
    ],
)
def test_every_spelling_of_the_same_words_gets_one_form(spelling):
    expected = "Dr. Ames (born 1950) doesn't fly. Ames sold O Hara's well-known Blue Owl. It made $3.5 million."
    assert evened(spelling, SOURCE) == expected


@pytest.mark.parametrize(
    ("text", "source", "expected"),
    [
        ("Ann met Bo . he left .", "ann met bo , who left .", "Ann met bo. He left."),
        ("i saw the hague . born there", "Born in The Hague, I saw it.", "I saw The Hague. Born there."),
        ("he joined a.c. milan , a club", "A.C. Milan signed him.", "He joined A.C. Milan, a club."),
        ("the air force has an air base", "The air base of the Air Force shut.", "The Air Force has an air base."),
        ("it is a club in serie a", "The club plays in Serie A, and won.", "It is a club in Serie A."),
        ("ann is in the city", "In The Hague, the Ann of old stayed.", "Ann is in the city."),
        ("she was born in the us", "Born in the US, she left.", "She was born in the US."),
        ("it shut in 1985.200 left", "When it shut in 1985, about 200 left.", "It shut in 1985. 200 left."),
        ("the u.s. grew . he left the u.s. he ran", "The U.S. was left.", "The U.S. grew. He left the U.S. He ran."),
        ("Owls hunt. The wren sings.", "Owls hunt. The wren sings.", "Owls hunt. The wren sings."),
        (" . <SEP> ", "Owls hunt.", ""),
    ],
)
def test_capitals_and_full_stops_follow_the_source(text, source, expected):
    assert evened(text, source) == expected


def test_other_words_and_other_splits_stay_different():
    texts = ["Owls hunt and sleep.", "Owls hunt. And sleep.", "Owls hunt, and sleep.", "Owls hunted and sleep."]
    assert len({evened(text, texts[0]) for text in texts}) == len(texts)


def test_published_outputs_lose_their_marks_and_keep_their_words(shared):
    folder = shared / "data" / "hsplit"
    sources = (folder / "test.8turkers.tok.norm").read_text("utf-8").splitlines()
    for name in ("HSplit3_full", "outputs/DSS_all", "outputs/dissim.txt"):
        for text, source in zip((folder / name).read_text("utf-8").splitlines(), sources, strict=True):
            form = evened(text, source)
            bare = re.sub(r"<sep>|-[lr]rb-|&#?\w+;", "", text.lower())
            assert re.sub(r"\W", "", form.lower()) == re.sub(r"\W", "", bare)
            assert evened(readable(text).lower(), source) == form
