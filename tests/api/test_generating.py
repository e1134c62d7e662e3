import penman
import pytest

import srllm
from tests.support.stand_in import stand_in

NAMED = '(s / sleep-01 :ARG0 (p / person :name (n / name :op1 "Ada")))'


def test_a_graph_may_be_text_or_penman_s_own():
    said = srllm.describe(NAMED)
    assert "Ada" in said
    assert srllm.describe([NAMED, penman.decode(NAMED), penman.parse(NAMED)]) == [said] * 3
    assert srllm.describe(penman.decode(NAMED)) == said
    assert srllm.describe([]) == []


def test_what_cannot_be_read_is_none():
    with pytest.warns(srllm.SrllmWarning, match=r"3 of 4 items failed. items\[0\]"):
        found = srllm.describe(["(o / owl", None, float("nan"), "(o / owl)"])
    assert [text is None for text in found] == [True, True, True, False]


def test_names_are_put_back_and_a_lost_one_is_warned_of():
    graphs = [penman.decode(NAMED), "(o / owl", NAMED.replace("sleep", "snore")]
    with (
        stand_in(lambda call: "ENTITY1 sleeps." if "sleep" in call.text else "Someone snores.") as server,
        pytest.warns(srllm.SrllmWarning) as caught,
    ):
        assert srllm.generate(graphs, "m", server=server.url) == ["Ada sleeps.", None, "Someone snores."]
    failed, flawed = (str(warning.message) for warning in caught)
    assert "graphs[1]" in failed and "graphs[2]: the sentence leaves out Ada" in flawed
