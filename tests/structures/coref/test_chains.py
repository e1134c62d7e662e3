import re

import pytest

from srllm.core.errors import InputError
from srllm.core.reading import read_text
from srllm.models.generation import accepts
from srllm.structures.coref.chains import (
    LABELS,
    Chain,
    Mention,
    read_chains,
    repair_chains,
    write_linear,
    write_submission,
)
from srllm.structures.coref.documents import chain_grammar
from tests.support.coref import STORY_CHAINS, marks, parade


def through_every_form(chains):
    linear = read_chains(write_linear(chains)).chains
    return read_chains(write_submission("p1", linear)).chains


def test_figure_3_gives_its_after_form(shared):
    before, after = re.findall(r"<pre>(.*?)</pre>", read_text(shared / "papers/camr.txt"))[:2]
    assert write_linear(read_chains(before).chains) == after


def test_the_organisers_sample_survives_the_round_trip(shared):
    text = read_text(shared / "data/camrp-samples/chains.txt")
    written = re.findall(r":(\w+)\(\)\s+s(\d+)_(?::\w+?_)?(x\d+)", text)
    chains = through_every_form(read_chains(text).chains)
    assert [(label, str(at), variable) for chain in marks(chains) for label, at, variable in chain] == written
    assert chains == read_chains(text).chains
    assert (len(chains), len(written)) == (6, text.count(" / "))


def test_every_label_role_and_kind_of_variable_survives():
    mentions = [Mention(label, at, "x3_2_x6", "猫", "arg0-of") for at, label in enumerate(LABELS, 1)]
    odd = (Mention("root", 12, "x4", "甲（"), Mention("encap_of_alias", 13, "i2", '"a (b)"', "ARG1"))
    chains = [Chain("entity", tuple(mentions)), Chain("event", odd)]
    assert through_every_form(chains) == chains


def test_a_submission_has_the_task_page_s_form():
    chain = Chain("event", (Mention("root", 1, "x6", "雨", "arg0"), Mention("encap", 8, "x48", "and")))
    assert write_submission("p001", [chain]) == (
        "p001_r1_event:\n\t:root() s1_:arg0() x6 / 雨\n\t:encap() s8_x48 / and\n\n"
    )


@pytest.mark.parametrize(
    ("line", "gloss"),
    [
        (":root()  s1_:arg0_x4_x5 / 猫（那只（花）猫）", "那只（花）猫"),
        (":root() s1_:arg0() x4_x5 / 猫", ""),
        (":ROOT() s1_:arg0(x2/对) x4_x5/猫 (a cat)", "a cat"),
        (":root( s1 :arg0 (x4_x5 / 猫) )", ""),
    ],
)
def test_the_spellings_of_a_mention(line, gloss):
    (chain,) = read_chains(f"p1_r1_entity{line} :pro() s2_x1 / 它").documents["p1"]
    assert chain.mentions == (Mention("root", 1, "x4_x5", "猫", "arg0"), Mention("pro", 2, "x1", "它"))
    assert chain.mentions[0].gloss == gloss


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (STORY_CHAINS.replace(":pro", ":pron"), 3, "Did you mean 'pro'"),
        (STORY_CHAINS.replace("s3_", "3_"), 5, "is neither a header"),
        (STORY_CHAINS.partition("\n")[2], 1, "before the first header"),
    ],
)
def test_a_fault_in_a_reference_names_its_line(text, line, message):
    with pytest.raises(InputError, match=f"gold:{line}: .*{message}"):
        read_chains(text, "gold")


def test_a_reference_that_lost_a_header_is_pointed_out(caplog):
    read_chains(STORY_CHAINS * 2, "gold")
    assert not caplog.text
    read_chains(STORY_CHAINS + STORY_CHAINS.partition("\n")[2], "gold")
    assert "gold:6: the chain has a second root" in caplog.text


def test_a_prediction_keeps_its_whole_mentions():
    reading = repair_chains("Sure!\n```\nentity_1 :root(s1 (x1 / 猫)) :oops :pro(s2 (x1 / 它)) :zero(s2 :arg0(x1")
    assert marks(reading.chains) == [[("root", 1, "x1"), ("pro", 2, "x1")]]
    assert reading.strays == {"": [(1, "Sure!"), (3, ":oops"), (3, ":zero(s2"), (3, ":arg0(x1")]}


@pytest.mark.parametrize(
    ("answer", "allowed"),
    [
        ("none", True),
        ("entity_1 :root(s1 :arg0(x1 / 猫)) :homo(s2 :arg0(x1 / 猫))", True),
        ("event_1 :root(s1 (x2 / run-01)) :pro(s2 (x2 / run-01))\nentity_2 :root(s1 (x2 / run-01))", False),
        ("entity_1 :root(s1 :arg0(x1 / 猫)) :homo(s3 :arg0(x1 / 猫))", False),
        ("entity_1 :root(s1 :arg0(x1 / 猫)) :homo(s2 :arg0(x3 / 猫))", False),
        ("entity_1 :root(s1 :arg0(x1 / 猫)) :homo(s2 :arg0(x1 / 狗))", False),
        ("entity_1 :root(s1 :arg0(x1 / 猫)) :alias(s2 :arg0(x1 / 猫))", False),
    ],
)
def test_the_grammar_allows_only_nodes_that_exist(answer, allowed):
    assert accepts(chain_grammar(parade(2, {"猫": [1, 2]}).nodes.values(), ["homo", "pro"]), answer) == allowed
