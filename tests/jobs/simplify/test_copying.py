import pytest

from srllm.jobs.simplify.results import SimplifierConfig
from srllm.jobs.simplify.simplifier import Simplifier
from srllm.parsing.parser import Parse

pytest.importorskip("en_core_web_sm")

GIRL = "The girl who lived in Oslo wrote two books."
GIRL_GRAPH = (
    '(w / write-01 :ARG0 (g / girl :ARG0-of (l / live-01 :location (c / city :name (n / name :op1 "Oslo"))))'
    " :ARG1 (b / book :quant 2))"
)
FARMER = "The farmer sold his horses and bought a boat."
FARMER_GRAPH = (
    "(a / and :op1 (s / sell-01 :ARG0 (f / farmer) :ARG1 (h / horse)) :op2 (b / buy-01 :ARG0 f :ARG1 (b2 / boat)))"
)


def copy(sentence, graph, **rules):
    config = SimplifierConfig(realiser="copy", generator="./no/such/folder", **rules)
    return Simplifier("amrs3", config, has_graphs=True).simplify([sentence], graphs=[Parse(graph)])[0]


def test_the_words_keep_their_tense_and_number():
    result = copy(FARMER, FARMER_GRAPH)
    assert (result.sentences, result.flags) == (("The farmer sold his horses.", "The farmer bought a boat."), ())
    assert [part.split for part in result.subgraphs] == ["member", "member"]


def test_rule_3_splits_what_the_syntax_alone_cannot_vouch_for():
    assert copy(GIRL, GIRL_GRAPH).text == "The girl lived in Oslo. The girl wrote two books."
    assert copy(GIRL, GIRL_GRAPH, rule3=False).text == GIRL
    assert Simplifier("syntax", SimplifierConfig()).simplify([GIRL])[0].text == GIRL


@pytest.mark.parametrize(
    ("source", "graph", "short"),
    [
        (
            "After retiring as a player, she ran a farm.",
            "(r / run-01 :ARG0 (s / she) :ARG1 (f / farm) :time (a / after :op1 (r2 / retire-01 :ARG0 s)))",
            "She retired as a player. Then she ran a farm.",
        ),
        (
            "Rees is a Welsh poet, who teaches music in the evenings.",
            '(p / person :name (n / name :op1 "Rees") :mod (p2 / poet)'
            " :ARG0-of (t / teach-01 :ARG1 (m / music) :time (e / evening)))",
            "Rees is a Welsh poet. Rees teaches music in the evenings.",
        ),
    ],
)
def test_a_cut_stands_where_the_graph_has_it_in_another_shape(source, graph, short):
    assert copy(source, graph).text == short


@pytest.mark.parametrize(
    "graph",
    [
        FARMER_GRAPH.replace(":ARG0 f ", ":ARG0 h "),
        FARMER_GRAPH.replace("/ and", "/ or"),
        "(s / sell-01 :ARG0 (f / farmer) :ARG1 (h / horse) :condition (b / buy-01 :ARG0 f :ARG1 (b2 / boat)))",
        "(s / sell-01 :ARG0 (f / farmer) :ARG1 (h / horse))",
    ],
)
def test_a_wrong_graph_splits_less(graph):
    result = copy(FARMER, graph)
    assert (result.text, result.flags, result.problem) == (FARMER, ("unsplit",), None)


def test_another_sentence_s_graph_is_a_failed_parse():
    result = copy(FARMER, GIRL_GRAPH)
    assert (result.text, result.flags) == (FARMER, ("unparsed",)) and "does not fit" in result.problem
