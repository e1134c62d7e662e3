import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from srllm.core.errors import InputError
from srllm.metrics.smatch import METRIC
from srllm.structures.amr.codec import read_amr, read_graph, write_amr, write_graph
from srllm.structures.graph_files import read_items


def short(graph, **options):
    return write_graph(read_amr(graph), variables=False, **options)


def f1_after_a_round_trip(graphs):
    readings = [read_graph(short(graph, wiki=True)) for graph in graphs]
    assert not [reading.repairs for reading in readings if reading.repairs]
    return METRIC.compute([write_amr(reading.graph) for reading in readings], graphs)["f1"]


def test_a_re_entrancy_is_its_concept_numbered_from_the_second():
    graph = "(s / see-01 :ARG0 (o / owl) :ARG1 (o2 / owl :poss o) :time (n / nap-01 :ARG0 o2))"
    assert short(graph) == "( see-01 :ARG0 ( owl) :ARG1 ( owl :poss owl) :time ( nap-01 :ARG0 owl_2))"


def test_marks_go_and_wiki_stays_only_on_request():
    graph = '(c / city~e.1 :wiki "Oslo" :name~e.0 (n / name :op1 "Oslo"~e.1))'
    assert write_graph(read_amr(graph), variables=True) == '(c / city :name (n / name :op1 "Oslo"))'
    assert short(graph, wiki=True) == '( city :wiki "Oslo" :name ( name :op1 "Oslo"))'


@pytest.mark.parametrize(
    "graph",
    [
        "(t / try-01 :ARG1 (h / hunt-01 :ARG0 o) :ARG0 (o / owl))",
        "(s / say-01 :mode imperative :ARG1 (i / imperative) :ARG2 i)",
        "(a / and :op1 (x / 3) :op2 x :op3 3)",
        "(a / and :op1 (k / key_2) :op2 (k2 / key) :op3 (k3 / key) :op4 k :op5 k3)",
        '(n / name :op1 "a (b / c)" :op2 "16:30" :op3 "say \\"hi\\"")',
        "(o / owl :mod owl)",
    ],
)
def test_awkward_graphs_come_back_whole(graph):
    assert f1_after_a_round_trip([graph]) == 1


@pytest.mark.parametrize(
    "file", ["amr-little-prince/amr-bank-struct-v1.6-training.txt", "amr-bio/amr-release-dev-bio.txt"]
)
def test_real_graphs_come_back_whole(shared, file):
    assert f1_after_a_round_trip([item.text for item in read_items(shared / "data" / file)]) == 1


@pytest.mark.parametrize(
    ("output", "graph", "repair"),
    [
        ("( hunt-01 :ARG0 ( owl", "(z1 / hunt-01 :ARG0 (z2 / owl))", "cut-off"),
        ("( hunt-01 :ARG0 owl :ARG1 ( vole))", "(z1 / hunt-01 :ARG1 (z2 / vole))", "undefined-variable"),
        ("( hunt-01 :ARG0 ( owl)) :ARG1 ( vole))", "(z1 / hunt-01 :ARG0 (z2 / owl) :ARG1 (z3 / vole))", "bracket"),
    ],
)
def test_faults_are_mended_and_recorded(output, graph, repair):
    reading = read_graph(output)
    assert (write_amr(reading.graph, one_line=True), [found.kind for found in reading.repairs]) == (graph, [repair])


def test_penman_is_read_as_it_is():
    assert write_amr(read_graph("(o / owl :polarity -)").graph, one_line=True) == "(o / owl :polarity -)"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["(", ")", ":mod", ":", "owl", "owl_2", '"', "/", "-", "z1", "#", "~", " "])))
def test_any_output_gives_a_valid_graph_or_a_reason(pieces):
    reading = read_graph(" ".join(pieces))
    assert reading.problem if reading.graph is None else read_amr(write_amr(reading.graph))


GOLD = "(t / try-01 :ARG0 (o / owl) :ARG1 (h / hunt-01 :ARG0 o))\n\n(y / yes)\n"
SHORT = "( try-01 :ARG0 ( owl) :ARG1 ( hunt-01 :ARG0 owl))\n{gap}( yes)\n"


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_file_without_variables_is_a_prediction_or_a_reference(tmp_path, gap):
    (gold := tmp_path / "gold.amr").write_text(GOLD)
    (own := tmp_path / "short.amr").write_text(SHORT.format(gap=gap))
    for result in (METRIC.compute_files(own, gold), METRIC.compute_files(gold, own)):
        assert (result["matched"], result["predicted"], result["gold"], result["repaired"]) == (9, 9, 9, 0)


@pytest.mark.parametrize(
    "text", ["Here (and/or there):\n```\n( owl :mod ( old))\n```", "<think>(m / mouse)</think>( owl :mod ( old))"]
)
def test_the_form_is_found_among_chatter(text):
    assert write_amr(read_graph(text).graph, one_line=True) == "(z1 / owl :mod (z2 / old))"


@pytest.mark.parametrize("text", ["I cannot parse that (sorry).", "(S (NP (NNS Owls)))", "( S ( NP ( NN owl)))"])
def test_other_brackets_are_no_graph(text):
    assert read_graph(text).graph is None


def test_a_reference_to_no_node_is_named_with_its_line():
    with pytest.raises(InputError, match="line 2: the variable 'vole' is not defined"):
        read_amr("( hunt-01\n :ARG1 vole)")


@pytest.mark.parametrize("wrapping", ["{}", "<s> {} </AMR></s><pad>"])
def test_pointer_notation(wrapping):
    text = (
        "( <pointer:0> want-01 :ARG0 ( <pointer:1> person :wiki <lit> Ines (sailor) </lit> :name ( <pointer:2> name "
        ":op1 <lit> Ines </lit> ) ) :ARG1 ( <pointer:3> sail-01 :ARG0 <pointer:1> ) )"
    )
    assert write_amr(read_amr(wrapping.format(text)), one_line=True) == (
        '(z0 / want-01 :ARG0 (z1 / person :wiki "Ines_(sailor)" :name (z2 / name :op1 "Ines")) '
        ":ARG1 (z3 / sail-01 :ARG0 z1))"
    )


@pytest.mark.parametrize("mark", ['"', '\\"'])
def test_line_ends_that_were_printed_as_escapes(mark):
    text = f"(d / dog\\n\\t:name (n / name\\n    :op1 {mark}Rex{mark}))\\n"
    assert write_amr(read_amr(text), one_line=True) == '(d / dog :name (n / name :op1 "Rex"))'
