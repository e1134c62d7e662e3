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


def test_a_phrase_that_the_words_leave_in_doubt_is_cut_only_if_the_graph_makes_it_an_adjunct():
    source = "She enrolled at the university on a full music scholarship."
    graph = "(e / enroll-01 :ARG1 (s / she) :ARG2 (u / university) :manner (s2 / scholarship :mod (m / music)))"
    assert copy(source, graph).text == "She enrolled at the university. This was on a full music scholarship."
    assert copy(source, graph.replace(":manner", ":ARG3")).text == source
    assert Simplifier("syntax", SimplifierConfig()).simplify([source])[0].text == source


def test_a_name_that_misleads_the_parser_is_masked_for_a_second_try():
    source = "Will Hope sold the farm in May and moved to Leeds."
    graph = (
        '(a / and :op1 (s / sell-01 :ARG0 (p / person :name (n / name :op1 "Will" :op2 "Hope")) :ARG1 (f / farm))'
        ' :op2 (m / move-01 :ARG0 p :ARG2 (c / city :name (n2 / name :op1 "Leeds"))))'
    )
    assert copy(source, graph).text == "Will Hope sold the farm in May. Will Hope moved to Leeds."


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
        (
            "The farmer sold his horses and bought a boat, angering Ida.",
            f'{FARMER_GRAPH[:-1]} :ARG0-of (a2 / anger-01 :ARG1 (p / person :name (n / name :op1 "Ida"))))',
            "The farmer sold his horses. The farmer bought a boat, angering Ida.",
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
        FARMER_GRAPH.replace("/ and", "/ and :polarity -"),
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
