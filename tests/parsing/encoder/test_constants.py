import pytest

from srllm.metrics import smatch
from srllm.parsing.encoder.constants import with_alternatives
from srllm.parsing.encoder.english import AMR
from srllm.parsing.encoder.layout import Slot, Units, cut_words, lay_out

CASES = {
    "Not all owls hunt.": (
        "(h / hunt-01 :polarity - :ARG0 (o / owl :mod (a / all)))",
        "(h / hunt-01 :ARG0 (o / owl :mod (a / all :polarity -)))",
    ),
    "Owls neither sing nor dance.": (
        "(o / or :op1 (s / sing-01 :polarity - :ARG0 (w / owl)) :op2 (d / dance-01))",
        "(o / or :polarity - :op1 (s / sing-01 :ARG0 (w / owl)) :op2 (d / dance-01))",
    ),
    "Owls don't agree.": (
        "(d / disagree-01 :polarity - :ARG0 (o / owl))",
        "(a / agree-01 :polarity - :ARG0 (o / owl))",
    ),
    "Owls do not hunt.": ("(h / hunt-01 :ARG1 - :ARG0 (o / owl))", "(h / hunt-01 :polarity - :ARG0 (o / owl))"),
    "At 7:15 p.m.": ('(d / date-entity :time "7:15")', '(d / date-entity :time "19:15")'),
    "At 12:10 am": ('(d / date-entity :time "12:10")', '(d / date-entity :time "0:10")'),
    "A B52 pilot": ('(p / pilot :ARG0-of "B52")', '(p / pilot :mod "B52")'),
}
SOUND = {
    "Owls don't disagree.": "(d / disagree-01 :polarity - :ARG0 (o / owl))",
    "Owls do not eat all mice.": "(e / eat-01 :polarity - :ARG0 (o / owl) :ARG1 (m / mouse :mod (a / all)))",
    "At 7:15 pm": '(d / date-entity :time "19:15")',
    "At 12:10 pm": '(d / date-entity :time "12:10")',
}


@pytest.mark.parametrize(
    ("sentence", "found", "sound"),
    [
        *((sentence, *graphs) for sentence, graphs in CASES.items()),
        *((one, graph, graph) for one, graph in SOUND.items()),
    ],
)
def test_a_constant_says_what_its_words_say(sentence, found, sound):
    (anchored,) = AMR.read([sentence], [found])
    assert smatch.METRIC.compute([AMR.write(lay_out(anchored).graph())], [sound])["f1"] == 1


@pytest.mark.parametrize(("sentence", "concept"), [("Neither owls nor bats", "or"), ("No owls nor bats", "=-")])
def test_nor_joins_only_after_neither(sentence, concept):
    words = sentence.split()
    units = Units(words, cut_words(words, [()] * 4), range(4))
    assert with_alternatives(units, [Slot(0, "=-"), Slot(2, "=-")]) == [Slot(0, "=-"), Slot(2, concept)]
