import pytest

from srllm.matching.solver import align
from srllm.metrics import align_smatch, smatch
from srllm.parsing.encoder.chinese import CAMR
from srllm.parsing.encoder.english import AMR
from srllm.parsing.encoder.layout import joined, lay_out
from srllm.parsing.encoder.vocabulary import Vocabulary
from srllm.structures.graph_files import read_items
from srllm.structures.items import write_tokens
from tests.support.camr_corpus import GRAPHS

CHINESE = GRAPHS | {
    # Characters of a word, one of them joined to another word
    "他 没有 帮 了 倒忙": "(x2_2 / 有-03 :polarity (x2_1 / -) "
    ":arg1 (x3_x5_2 / 帮忙-01 :arg0 (x1 / 他) :mod (x5_1 / 倒)))",
    # A name of two words, and two abstract nodes over one word
    "阿 花 跑": "(x9 / say :arg1 (x3 / 跑-01 :arg0 (x7 / animal :name (x1_x2 / 阿花))))",
    # A dropped subject, and the same abstract concept twice
    "猫 醒 ， 叫 ， 跑": "(x9 / and :op1 (x10 / and :op1 (x2 / 醒-01 :arg0 (x1 / 猫)) "
    ":op2 (x4 / 叫-01 :arg0 (x11 / 猫 :coref x1))) :op2 (x6 / 跑-01))",
}
ENGLISH = {
    "Ida Wren didn't try to fly.": '(t / try-01 :polarity - :ARG0 (p / person :name (n / name :op1 "Ida" :op2 "Wren")) '
    ":ARG1 (f / fly-01 :ARG0 p))",
    "On 3 June 2011 it cost 2.5 million dollars.": "(c / cost-01 :ARG1 (i / it) :time (d / date-entity :day 3 :month 6 "
    ":year 2011) :ARG2 (m / monetary-quantity :quant 2500000 :unit (d2 / dollar)))",
    "Sit, and wait.": "(a / and :op1 (s / sit-01 :mode imperative :ARG1 (y / you)) :op2 (w / wait-01 :ARG1 y))",
    "And the owl that I fed lost her way.": "(a / and :op2 (l / lose-02 :ARG0 (o / owl :ARG2-of (f / feed-01 "
    ":ARG0 (i / i))) :ARG1 (w / way :poss o)))",
}


@pytest.mark.parametrize(("sentence", "graph"), CHINESE.items())
def test_a_chinese_graph_comes_back_from_its_layout(sentence, graph):
    (anchored,) = CAMR.read([sentence], [graph])
    written = CAMR.write(lay_out(anchored).graph())
    assert align_smatch.METRIC.compute([written], [f"# ::snt {sentence}\n{graph}"])["f1"] == 1


@pytest.mark.parametrize(("sentence", "graph"), ENGLISH.items())
def test_an_english_graph_comes_back_from_its_layout(sentence, graph):
    (anchored,) = AMR.read([sentence], [graph])
    assert smatch.METRIC.compute([AMR.write(lay_out(anchored).graph())], [graph])["f1"] == 1


def test_a_pronoun_stands_for_the_node_that_it_mentions_again():
    graph = "(s / say-01 :ARG0 (o / owl) :ARG1 (l / lose-02 :ARG0 o :ARG1 (w / way :poss o)))"
    (found,) = AMR.read(["The owl said that she had lost her way."], [graph])
    words = [found.words[anchor[0].word] for anchor in found.anchors]
    assert {words[node]: words[first] for node, first in found.corefs.items()} == {"she": "owl", "her": "owl"}
    ends = {(words[parent], words[child]) for parent, _, child, _ in found.relations}
    assert ends == {("said", "owl"), ("said", "lost"), ("lost", "she"), ("lost", "way"), ("way", "her")}
    assert smatch.METRIC.compute([AMR.write(lay_out(found).graph())], [graph])["f1"] == 1


@pytest.mark.parametrize(
    ("found", "whole"),
    [
        ('(c / city :op1 "Port" :op2 "Holm")', '(c / city :name (n / name :op1 "Port" :op2 "Holm"))'),
        (
            '(c / city :name (n / name :op1 "Port" :op2 (h / holm)))',
            '(c / city :name (n / name :op1 "Port" :op2 "Holm"))',
        ),
        ('(n / name :op1 "Port" :op2 "Holm")', '(t / thing :name (n / name :op1 "Port" :op2 "Holm"))'),
    ],
)
def test_a_name_that_lacks_a_node_is_written_whole(found, whole):
    (anchored,) = AMR.read(["Sail to Port Holm."], [f"(s / sail-01 :destination {found})"])
    assert (
        smatch.METRIC.compute([AMR.write(lay_out(anchored).graph())], [f"(s / sail-01 :destination {whole})"])["f1"]
        == 1
    )


def test_a_text_is_parsed_by_the_sentence_and_its_words_are_counted_through():
    text = 'Owls hunt mice. Acme Corp. Chief Rees said "Stop that now. Go home." Good. Voles dig deep.'
    assert AMR.sentences(text) == [
        "Owls hunt mice.",
        'Acme Corp. Chief Rees said "Stop that now. Go home." Good.',
        "Voles dig deep.",
    ]
    graphs = AMR.read(["Owls hunt.", "Voles dig."], ["(h / hunt-01 :ARG0 (o / owl))", "(d / dig-01 :ARG0 (v / vole))"])
    assert AMR.write(joined([lay_out(graph).graph() for graph in graphs])) == (
        "(m / multi-sentence~e.2 :snt1 (h / hunt-01~e.1 :ARG0 (o / owl~e.0)) "
        ":snt2 (d / dig-01~e.4 :ARG0 (v / vole~e.3)))"
    )


def test_each_english_node_is_written_with_its_word():
    (anchored,) = AMR.read(["Owls hunt."], ["(h / hunt-01 :ARG0 (o / owl))"])
    assert AMR.write(lay_out(anchored).graph()) == "(h / hunt-01~e.1 :ARG0 (o / owl~e.0))"


@pytest.mark.parametrize(
    ("notation", "corpus", "seen", "unseen"),
    [
        (CAMR, CHINESE, ("买", "买-01"), ("烘焙", "烘焙-01")),
        (CAMR, CHINESE, ("三", "3"), ("两万 零 五百", "20500")),
        (AMR, ENGLISH, ("cost", "cost-01"), ("baked", "bake-01")),
        (AMR, ENGLISH, ("Ida", '="Ida"'), ("Zoë", '="Zoë"')),
        (AMR, ENGLISH, ("2.5 million", "=2500000"), ("sixty - two", "=62")),
    ],
)
def test_a_label_spells_the_concepts_of_unseen_words(notation, corpus, seen, unseen):
    vocabulary = Vocabulary.learn(notation, list(map(lay_out, notation.read(list(corpus), list(corpus.values())))))
    assert vocabulary.concept(unseen[0], vocabulary.label(*seen)) == unseen[1]


@pytest.mark.parametrize(
    ("concept", "sentence", "fits"),
    [
        ("stand-up-07", "Stand UP !", True),
        ("stand-out-02", "Stand up !", False),
        ("stand-out-02", "an outstanding cook", True),
        ("instead-of-91", "tea , not coffee", True),
        ('="Baker"', "The baker smiled .", False),
        ('="Baker"', "Baker is a baker .", True),
        ('="France"', "a french cook", True),
    ],
)
def test_a_concept_must_fit_the_words_of_its_sentence(concept, sentence, fits):
    assert AMR.fits(concept, sentence.split()) == fits


def test_a_chinese_concept_is_given_only_to_a_word_that_accounts_for_it():
    vocabulary = Vocabulary.learn(CAMR, list(map(lay_out, CAMR.read(list(GRAPHS), list(GRAPHS.values())))))
    label = vocabulary.label("象", "像-01")
    assert (vocabulary.concept("象", label), vocabulary.concept("船", label)) == ("像-01", None)


@pytest.mark.parametrize(
    ("concept", "text", "is_allowed"),
    [('"3:00"', "10:30", False), ('"10:30"', "10:30", True), ("305", "三百零五", True), ("跑-01", "跑", True)],
)
def test_a_chinese_concept_has_only_the_digits_of_its_word(concept, text, is_allowed):
    assert CAMR.allows(concept, text) == is_allowed


def test_layouts_hold_nearly_all_of_a_real_corpus(shared):
    from srllm.structures.camr.reader import read_camr
    from srllm.structures.camr.writer import write_linear

    gold = [read_camr(item) for item in read_items(shared / "data/camr-little-prince/blj_train.txt")][::4]
    graphs = CAMR.read([write_tokens(graph.tokens) for graph in gold], list(map(write_linear, gold)))
    pairs = [(CAMR.triples(lay_out(graph).graph()), CAMR.triples(graph)) for graph in graphs]
    assert sum(align(*pair).matched for pair in pairs) / sum(theirs.triples for _, theirs in pairs) > 0.995
