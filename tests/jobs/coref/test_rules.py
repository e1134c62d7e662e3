import re

import pytest

from srllm.jobs.coref.first_rules import first_rule_chains
from srllm.jobs.coref.rules import rule_chains
from srllm.structures.coref.files import read_documents, read_linear_document
from tests.support.coref import STORY, UMR, marks, parade, save


def chains(*sentences):
    """Each sentence is its words, `|`, and its graph. A mention is shown as its sentence and its word or concept."""
    lines = []
    for at, sentence in enumerate(sentences, 1):
        words, graph = sentence.split("|")
        numbered = " ".join(f"x{number}_{word}" for number, word in enumerate(words.split(), 1))
        graph = re.sub(r"\(([0-9]+) ", r"(x\1 / ", graph)
        lines.append(f"sentence#{at} {numbered}\nCAMR#{at} {graph}")
    document = read_linear_document("\n".join(lines), "d")
    nodes = [[document.nodes[one.place] for one in chain.mentions] for chain in rule_chains(document)]
    return [" ".join(f"{node.sentence}{node.wording or node.concept}" for node in chain) for chain in nodes]


def does(subject, verb="走"):
    return f"{subject} {verb} | (2 {verb}-01 :arg0(1 {subject}))"


def named(name, kind="person"):
    return f"{name} 走 | (2 走-01 :arg0(9 {kind} :name(1 name :op1 x1/{name})))"


I_SEE_YOU = "“ 我 找 你 。 ” | (9 say :arg1(3 找-01 :arg0(2 我) :arg1(4 你)))"


def test_names_a_pronoun_and_in_sentence_coreference(tmp_path):
    (document,) = read_documents(save(tmp_path, "story", STORY))
    assert marks(rule_chains(document)) == [[("root", 1, "x9"), ("pro", 2, "x1"), ("zero", 2, "x8"), ("homo", 3, "x5")]]


def test_version_1_links_as_it_did(tmp_path):
    (document,) = read_documents(save(tmp_path, "story", STORY))
    assert marks(first_rule_chains(document)) == [
        [("root", 1, "x9"), ("homo", 3, "x5")],
        [("root", 2, "x1"), ("zero", 2, "x8")],
    ]


def test_only_camr_makes_a_chain_within_one_sentence(tmp_path):
    assert chains("猫 想 走 | (2 想-01 :arg0(1 猫) :arg1(3 走-01 :arg0(9 x1)))") == ["1猫 1x1"]
    twice = UMR.replace(
        ":manner (s2x2 / 早)",
        ':ARG1 (s2x2 / city :name (s2n / name :op1 "北京")) :source (s2c / city :name (s2n2 / name :op1 "北京"))',
    )
    (document,) = read_documents(save(tmp_path, "story", twice))
    assert [[one.place for one in chain.mentions] for chain in rule_chains(document)] == [[(1, "a"), (2, "t")]]


def test_a_umr_pronoun_is_an_abstract_node(tmp_path):
    (document,) = read_documents(save(tmp_path, "story", UMR))
    assert [[one.place for one in chain.mentions] for chain in rule_chains(document)] == [[(1, "a"), (2, "t")]]


def test_a_common_noun_links_only_to_the_next_sentence():
    assert marks(rule_chains(parade(9, {"猫": [2, 3, 9]}))) == [[("root", 2, "x1"), ("homo", 3, "x1")]]


def test_an_antecedent_is_the_root_wherever_it_stands_and_its_word_gives_the_label():
    text = "sentence#1 x1_猫 x2_舔 x3_自己\nCAMR#1 (x2 / 舔-01 :arg1(x3 / x1) :arg0(x1 / 猫))"
    assert marks(rule_chains(read_linear_document(text, "d"))) == [[("root", 1, "x1"), ("pro", 1, "x3")]]


def test_the_narrator_is_one_chain_at_any_distance_and_apart_from_we():
    story = [does("我"), does("我们"), *["雨 | (1 雨)"] * 60, does("我"), does("我们")]
    assert chains(*story) == ["1我 63我", "2我们 64我们"]


@pytest.mark.parametrize(("pronoun", "chain"), [("他", "1老师 4他"), ("他们", "2学生们 4他们"), ("它", "3车 4它")])
def test_a_pronoun_agrees_in_number_and_in_being_a_person(pronoun, chain):
    assert chains(does("老师"), does("学生们"), does("车"), does(pronoun)) == [chain]


def test_he_and_she_are_never_one_chain():
    assert chains(does("医生"), named("林海"), does("他"), does("她")) == ["1医生 4她", "2林海 3他"]


def test_a_pronoun_is_not_its_verbs_other_argument():
    asks = "他 问 老师 | (2 问-01 :arg0(1 他) :arg2(3 老师))"
    assert chains(named("林海"), does("老师"), asks) == ["1林海 3他", "2老师 3老师"]


def test_a_dropped_subject_is_the_last_one():
    assert chains(named("林海"), "毕业 | (1 毕业-01 :arg0(5 person))") == ["1林海 2person"]


def test_a_dropped_subject_is_not_a_thing():
    assert chains(does("车"), "毕业 | (1 毕业-01 :arg0(5 person))") == []
    assert chains(does("车"), "毕业 | (1 毕业-01 :arg0(5 implicit-argument))") == []


def test_a_bare_noun_is_the_near_name_that_ends_in_it():
    assert chains(named("河口车站", "station"), does("船"), does("车站")) == ["1河口车站 3车站"]
    assert chains(named("河口车站", "station"), *["雨 | (1 雨)"] * 9, does("车站")) == []


def test_a_demonstrative_finds_a_compound_of_its_kind():
    assert chains(does("渡船"), does("货车"), "这 轮船 沉 | (3 沉-01 :arg0(2 轮船 :mod(1 这)))") == ["1渡船 3轮船"]


def test_a_long_name_is_shortened_whatever_its_type():
    assert chains(named("河口东山合唱团", "team"), named("东山合唱团", "organization")) == [
        "1河口东山合唱团 2东山合唱团"
    ]


def test_nouns_are_not_alike_for_being_defined_by_one_frame():
    defined = "{} 的 船 沉 | (4 沉-01 :arg0(3 船 :arg1-of(9 identity-91 :arg2(1 {}))))"
    assert chains(defined.format("礼物", "礼物"), defined.format("奖品", "奖品")) == []


def test_a_report_goes_on_and_a_reason_is_what_was_reported():
    says = "说 船 沉 | (1 说-01 :arg1(3 沉-01 :arg0(2 船)))"
    assert chains(says, "下雨 | (1 下雨-01 :quote(5 implicit-predicate))") == ["1说 2implicit-predicate"]
    assert chains(says, "哭 | (1 哭-01 :reason(5 thing :refer-person 3rd))") == ["1沉 2thing"]


def test_i_and_you_in_a_quotation_are_its_speaker_and_hearer_and_then_take_turns():
    says = "老师 对 我 说 ： | (4 说-01 :arg0(1 老师) :arg2(3 我))"
    assert chains(says, I_SEE_YOU, I_SEE_YOU, does("我")) == ["1老师 2我 3你", "1我 2你 3我 4我"]


def test_a_quotation_runs_over_sentences_and_its_speaker_may_follow_it():
    opens = "“ 我 走 。 | (3 走-01 :arg0(2 我))"
    closes = "我 累 。 ” 老师 说 | (6 说-01 :arg0(5 老师) :arg1(2 累-01 :arg0(1 我)))"
    assert chains(does("我"), opens, closes, does("我")) == ["1我 4我", "2我 3老师 3我"]


@pytest.mark.parametrize("noun", ["渔夫", "姑娘", "警察", "裁缝", "狐狸"])
def test_he_is_the_subject_before_it_where_there_is_no_other_person(noun):
    assert chains(does(noun), does("他", "笑")) == [f"1{noun} 2他"]


def test_a_name_links_to_the_one_name_that_it_shortens():
    assert chains(named("欧阳海"), named("欧阳")) == ["1欧阳海 2欧阳"]
    assert chains(named("欧阳海"), named("欧阳山"), named("欧阳")) == []
    assert chains(named("中国银行", "company"), named("中国", "country")) == []


def test_a_demonstrative_finds_the_name_that_ends_in_its_noun():
    this = "该 校 搬 | (3 搬-01 :arg0(2 校 :mod(1 该)))"
    assert chains(named("东山学校", "school"), named("河口", "city"), this) == ["1东山学校 3校"]


def test_a_noun_links_by_its_modifiers_unless_it_is_counted():
    red, blue = (f"{colour} 船 沉 | (3 沉-01 :arg0(2 船 :mod(1 {colour})))" for colour in "红蓝")
    another = "一 红 船 沉 | (4 沉-01 :arg0(3 船 :mod(2 红) :quant(1 1)))"
    assert chains(red, blue, red, another) == ["1船 3船"]


def test_an_event_that_dates_another_is_the_earlier_one_unless_its_agent_differs():
    after = "{0} 走 后 下雨 | (4 下雨-01 :time(3 后 :op1(2 走-01 :arg0(1 {0}))))"
    assert chains(does("猫"), after.format("猫")) == ["1走 2走", "1猫 2猫"]
    assert chains(does("猫"), after.format("狗")) == []


def test_sentences_without_a_graph_and_stray_quotation_marks_are_passed_over():
    assert chains(does("我"), "” 坏 ‘ | ()", "’ 我 走 | (3 走-01 :arg0(2 我))") == ["1我 3我"]


def test_joined_umr_documents_keep_the_ids_that_open_them(tmp_path):
    (joined := tmp_path / "all.umr").write_text(f"# ::doc one\n{UMR}\n\n# ::doc two\n{UMR}", encoding="utf-8")
    assert [document.id for document in read_documents(joined)] == ["one", "two"]
