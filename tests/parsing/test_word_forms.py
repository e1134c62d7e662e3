import pytest

from srllm.parsing.word_forms import long_numbers, tokenize, word_forms


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("O'Neill can't pay $1,000.5 by 10:30.", "O'Neill ca n't pay $ 1,000.5 by 10:30 ."),
        (
            "The U.S. team’s two-way radio -- at -3 -- cannot...",
            "The U.S. team ’s two - way radio -- at -3 -- can not ...",
        ),
        ("See https://example.org/a-b, or me@example.org.", "See https://example.org/a-b , or me@example.org ."),
        ("고양이가 잔다. बिल्ली सोती है", "고양이가 잔다 . बिल्ली सोती है"),
    ],
)
def test_tokenize(text, words):
    assert tokenize(text) == words.split()


# A trained parser's labels count these forms, so a change here changes what its checkpoints say.
@pytest.mark.parametrize(
    ("word", "forms"),
    [
        ("Went", "go went"),
        ("gone", "go gone"),
        ("decisions", "decision decide decisions"),
        ("happily", "happily happy hap"),
        ("sales", "sale sales sell"),
        ("my", "i my"),
        ("Chinese", "china chinese"),
        ("1,000", "1000 1,000"),
        ("3rd", "3 3rd"),
        ("June", "6 june"),
        ("series", "series"),
        ("blorbing", "blorbing blorbe blorb"),
        ("잔다", "잔다"),
    ],
)
def test_word_forms(word, forms):
    assert word_forms(word) == forms.split()


def test_numbers_of_several_words_are_added_up():
    words = tokenize("two hundred and six and 2.5 million, one two, sixty-two")
    assert list(long_numbers(words)) == [(range(4), 206), (range(5, 7), 2_500_000), (range(11, 14), 62)]
