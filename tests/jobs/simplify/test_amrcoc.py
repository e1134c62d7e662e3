import itertools
import re

import pytest

from srllm.jobs.simplify.amrcoc import CHECKS, check_trace, mean_checks, read_trace
from srllm.jobs.simplify.prompted import example, prompt_for
from srllm.jobs.simplify.results import Analysis
from srllm.structures.amr.codec import read_amr, write_amr
from srllm.structures.amr.subgraphs import Rules, split_graph
from srllm.structures.graph_files import read_items
from tests.support.simplifying import GRAPH, SENTENCE, SHORT, SUBGRAPHS, trace

WAKE, HUNT, HOOT = SUBGRAPHS
PERFECT = dict.fromkeys(CHECKS, 1.0)


def checks(reply, graph=GRAPH):
    tree = read_amr(graph)
    return check_trace(read_trace(reply), tree, [part.tree for part in split_graph(tree, Rules())])


def test_the_example_in_the_prompt_passes_every_check():
    shown = prompt_for("amrcoc", Analysis(SENTENCE, read_amr(GRAPH)))[1]["content"]
    assert checks(shown, example()["graph"]) == PERFECT


@pytest.mark.parametrize(
    "reply",
    [
        trace(),
        trace([HOOT, WAKE, HUNT]),
        trace([re.sub(r"\((\w+) /", r"(\g<1>9 /", graph) for graph in SUBGRAPHS]),
        trace([write_amr(read_amr(graph)) for graph in SUBGRAPHS]),
        trace().replace("\n=>", " ->").replace("# Output\n", "**Output:** "),
        trace().replace("part = subgraph_at(p)", "- `g = SUBGRAPH_AT(p)`"),
        f"for predicate in graph:\n    part = subgraph_at(predicate)\n    print(to_english(part))\n```\n{trace()}\n```",
    ],
)
def test_layout_order_and_variables_do_not_count(reply):
    assert checks(reply) == PERFECT


# Each subgraph has 8 triples. The graph has 7 nodes beside its connective.
@pytest.mark.parametrize(
    ("reply", "lower"),
    [
        (trace(output=False), {"follows_algorithm": 0}),
        (trace().replace(f"=> {SHORT[1]}\n", ""), {"follows_algorithm": 0}),
        (trace([WAKE, HUNT[:-1], HOOT]), {"grammatical": 2 / 3}),
        (trace([WAKE, HOOT]), {"coverage": 5 / 7, "matches_algorithm": 2 / 3}),
        (trace([WAKE, HUNT, HOOT, HOOT], SHORT * 2), {"matches_algorithm": 3 / 4}),
        (
            trace([WAKE, HUNT.replace("mouse", "vole"), HOOT]),
            {"existence": 22 / 24, "coverage": 6 / 7, "matches_algorithm": 2 / 3},
        ),
        (trace([WAKE, HUNT.replace(":ARG1", ":ARG2"), HOOT]), {"existence": 23 / 24, "matches_algorithm": 2 / 3}),
        (
            trace([WAKE, "(h / hunt-01 :ARG0 o :ARG1 (m / mouse))", HOOT]),
            {"grammatical": 2 / 3, "matches_algorithm": 2 / 3},
        ),
        (trace([WAKE, "the hunt", HOOT]), {"grammatical": 2 / 3, "coverage": 5 / 7, "matches_algorithm": 2 / 3}),
    ],
)
def test_each_slip_lowers_its_own_checks(reply, lower):
    assert checks(reply) == pytest.approx(PERFECT | lower)


@pytest.mark.parametrize("reply", ["", " ".join(SHORT), "part = subgraph_at(predicate)\nprint(to_english(part))"])
def test_a_reply_without_steps_scores_nothing(reply):
    assert set(checks(reply).values()) == {0}


def test_like_nodes_are_told_apart_by_their_variables():
    graph = "(s / see-01 :ARG0 (o / owl) :ARG1 (o2 / owl))"
    assert checks(trace(["(o / owl)", "(o2 / owl)"]), graph)["coverage"] == 2 / 3
    assert checks(trace(["(o / owl)", "(o / owl)"]), graph)["coverage"] == 1 / 3


def test_code_in_a_reply_is_not_run(tmp_path):
    code = f"open({str(tmp_path / 'made')!r}, 'w')"
    assert checks(f"# Steps\n{code}\npart = subgraph_at(p)\n=> {code}")["grammatical"] == 0
    assert not (tmp_path / "made").exists()


def test_the_average_is_over_the_sentences_with_a_reply():
    assert mean_checks([PERFECT, None, dict.fromkeys(CHECKS, 0.0)]) == dict.fromkeys(CHECKS, 0.5)
    assert mean_checks([None]) == {}


def test_algorithm_1_itself_passes_on_real_graphs(shared):
    for item in itertools.islice(read_items(shared / "data/amr-bio/amr-release-dev-bio.txt"), 40):
        parts = [write_amr(part.tree) for part in split_graph(read_amr(item), Rules())]
        assert checks(trace(parts, ["It binds."] * len(parts)), item) == PERFECT, item.id
