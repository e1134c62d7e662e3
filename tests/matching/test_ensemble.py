import random

import penman
import pytest

from srllm.core.errors import InputError
from srllm.matching.ensemble import ensemble_amr, ensemble_camr
from srllm.matching.graph import amr_triples, camr_triples
from srllm.matching.solver import align
from srllm.structures.amr.codec import read_amr, write_amr
from srllm.structures.camr.graph import CamrEdge, CamrGraph, CamrNode
from srllm.structures.camr.reader import read_camr, write_tuples
from srllm.structures.camr.writer import write_linear, write_text

TOKENS = ("猫", "在", "屋顶", "舔", "它")


def same(first, second):
    return align(first, second).matched == first.triples == second.triples


def amr_vote(*texts):
    return write_amr(ensemble_amr([read_amr(text) for text in texts]), one_line=True)


def camr_vote(*texts):
    return write_linear(ensemble_camr([read_camr(text, TOKENS) for text in texts]))


def test_each_system_s_own_errors_are_outvoted():
    assert (
        amr_vote(
            "(a / chase-01 :polarity - :ARG0 (b / fox) :ARG1 (c / cat))",
            "(a / chase-02 :polarity - :ARG0 (b / dog :mod (o / old)) :ARG2 (c / cat) :time (n / now))",
            "(a / chase-01 :ARG0 (b / dog :domain-of (o / old)) :ARG1 (c / cat :quant 2))",
        )
        == "(c / chase-01 :polarity - :ARG0 (d / dog :mod (o / old)) :ARG1 (c2 / cat))"
    )


def test_the_result_can_have_more_than_any_one_system():
    parts = [":time (t / today)", ":location (p / park)", ":manner (s / slow)"]
    systems = [f"(w / walk-01 {' '.join(parts[:at] + parts[at + 1 :])})" for at in range(3)]
    assert all(part in amr_vote(*systems) for part in parts)


def test_a_name_is_kept_in_order():
    systems = ['(n / name :op2 "Negro")', '(n / name :op1 "Rio" :op2 "Negro")', '(n / name :op1 "Rio")']
    assert amr_vote(*systems) == '(n / name :op1 "Rio" :op2 "Negro")'


def test_a_node_that_all_have_stays_though_they_attach_it_differently():
    base = "(a / and :op1 (b / bee {}) :op2 (c / cow {}) {})"
    systems = [base.format(*[":mod (r / red)" if place == at else "" for place in range(3)]) for at in range(3)]
    assert amr_vote(*systems).count("red") == 1


@pytest.mark.parametrize("role", [":ARG0", ":ARG0-of", ":consist-of", ":mod"])
def test_a_relation_keeps_its_meaning_when_the_root_moves(role):
    inverse = role[:-3] if role == ":ARG0-of" else f"{role}-of"
    rooted_at_cat = f"(c / cat {inverse} (b / box))"
    result = amr_vote(f"(b / box {role} (c / cat))", rooted_at_cat, rooted_at_cat)
    assert same(amr_triples(read_amr(result)).graph, amr_triples(read_amr(rooted_at_cat)).graph)


def test_anchors_function_words_and_coreference_are_voted_on():
    assert (
        camr_vote(
            "(x4 / 舔-01 :arg0() (x9 / 猫) :arg1() (x5 / 它 :coref() x9) :time(x2/在) (x3 / 屋顶))",
            "(x4 / 舔-01 :arg0() (x1 / 猫) :arg1() (x5 / 它) :location(x2/在) (x3 / 屋子))",
            "(x4 / 舔-02 :arg0() (x1 / 猫) :arg1() (x5 / x1) :location() (x3 / 屋顶))",
        )
        == "(x4 / 舔-01 :arg0 (x1 / 猫) :arg1 (x5 / 它 :coref x1) :location (x3 / 屋顶 :ralign (x2 / 在)))"
    )


def test_abstract_nodes_meet_whatever_their_numbers_and_never_share_one():
    result = ensemble_camr(
        [
            read_camr(text, TOKENS)
            for text in (
                "(x4 / 舔-01 :arg0 (x9 / person) :mod (x1 / 猫))",
                "(x4 / 舔-01 :time (x9 / date-entity) :mod (x1 / 猫 :mod (x3 / 屋顶)))",
                "(x4 / 舔-01 :arg0 (x20 / person) :time (x21 / date-entity))",
            )
        ]
    )
    assert sorted(node.concept for node in result.nodes) == ["date-entity", "person", "猫", "舔-01"]
    assert len({node.anchor for node in result.nodes}) == 4


def random_amr(rng):
    names = [f"v{number}" for number in range(rng.randint(1, 7))]
    triples = [(name, ":instance", rng.choice(["go-01", "go-02", "xenon", "cat"])) for name in names]
    roles = [":ARG0", ":ARG1", ":mod", ":domain"]
    triples += [(rng.choice(names[:at]), rng.choice(roles), name) for at, name in enumerate(names) if at]
    triples += [(rng.choice(names), ":ARG2", rng.choice([*names, "-"])) for _ in range(3)]
    return read_amr(penman.encode(penman.Graph(list(dict.fromkeys(triples)), top=rng.choice(names))))


def random_camr(rng):
    """Like a graph read from tuples, it need not be connected."""
    ids = [f"x{number}" for number in rng.sample(range(1, 9), rng.randint(1, 6))]
    corefs = [rng.choice([None, None, *(other for other in ids if other != name)]) for name in ids]
    nodes = [CamrNode(name, rng.choice(["猫", "舔-01", "and"]), coref) for name, coref in zip(ids, corefs, strict=True)]
    edges = [
        CamrEdge(rng.choice(ids), rng.choice(["arg0", "arg0-of", "mod"]), name, *rng.choice([(), ("x2", "在")]))
        for name in ids + ids[:2]
    ]
    return CamrGraph(ids[0], tuple(nodes), tuple(edges), TOKENS)


def test_any_amr_graphs_give_a_valid_graph_and_agreement_changes_nothing():
    rng = random.Random(0)
    for _ in range(120):
        trees = [random_amr(rng) for _ in range(rng.randint(1, 4))]
        result = ensemble_amr(trees)
        assert read_amr(write_amr(result)).node == result.node
        unanimous = ensemble_amr(trees[:1] * len(trees))
        assert same(amr_triples(unanimous).graph, amr_triples(trees[0]).graph)


def test_any_camr_graphs_give_a_connected_graph_in_every_format():
    rng = random.Random(1)
    for _ in range(150):
        result = ensemble_camr([random_camr(rng) for _ in range(rng.randint(1, 4))])
        for write in (write_linear, write_text, write_tuples):
            again = read_camr(write(result), TOKENS)
            assert camr_triples(again, 5).graph.size == len(result.nodes)


def test_a_runaway_graph_is_left_out(caplog):
    huge = "(a / and " + " ".join(f":op1 (n{number} / cat)" for number in range(1000)) + ")"
    assert amr_vote(huge, "(c / cat)") == "(c / cat)"
    assert "left out of the vote" in caplog.text
    with pytest.raises(InputError, match="too large"):
        amr_vote(huge)


def test_graphs_too_large_together_give_one_of_them(caplog):
    large = "(a / and " + " ".join(f":op{number} (n{number} / c{number}x)" for number in range(800)) + ")"
    assert amr_vote("(d / dog)", large, large).count("/") == 801
    assert "most typical" in caplog.text


def test_there_must_be_a_graph():
    with pytest.raises(InputError, match="no graphs"):
        ensemble_amr([])
