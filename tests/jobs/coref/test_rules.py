from srllm.jobs.coref.rules import rule_chains
from srllm.structures.coref.files import read_documents, read_linear_document
from tests.support.coref import STORY, marks, parade, save


def test_names_and_in_sentence_coreference(tmp_path):
    (document,) = read_documents(save(tmp_path, "story", STORY))
    assert marks(rule_chains(document)) == [
        [("root", 1, "x9"), ("homo", 3, "x5")],
        [("root", 2, "x1"), ("zero", 2, "x8")],
    ]


def test_a_common_noun_links_only_to_the_next_sentence():
    assert marks(rule_chains(parade(9, {"猫": [2, 3, 9]}))) == [[("root", 2, "x1"), ("homo", 3, "x1")]]


def test_an_antecedent_is_the_root_wherever_it_stands_and_its_word_gives_the_label():
    text = "sentence#1 x1_猫 x2_舔 x3_自己\nCAMR#1 (x2 / 舔-01 :arg1(x3 / x1) :arg0(x1 / 猫))"
    assert marks(rule_chains(read_linear_document(text, "d"))) == [[("root", 1, "x1"), ("pro", 1, "x3")]]
