import pytest

from srllm.structures.amr.codec import read_amr, repair_amr, write_amr
from srllm.structures.camr.reader import repair_camr
from srllm.structures.camr.writer import write_linear


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (":polarity-", ":polarity -"),
        (":polarity –", ":polarity -"),
        (":polarity (-)", ":polarity -"),
        ("polarity -", ":polarity -"),
        (": polarity -", ":polarity -"),
        (":polarity -, :quant 2", ":polarity - :quant 2"),
        (":quant5", ":quant 5"),
        (":quant −5", ":quant -5"),
        (":quant ~5", ':quant "~5"'),
        (":op1 “Port Holm” :op2 ‘Quay’ :op3 'O'Neil'", ':op1 "Port Holm" :op2 "Quay" :op3 "O\'Neil"'),
        (':op1 "Port" "Holm"', ':op1 "Port Holm"'),
        (":value http://example.org/a", ':value "http://example.org/a"'),
        (":ARG0: (o / owl)", ":ARG0 (o / owl)"),
        (":ARG 0 (o / owl)", ":ARG0 (o / owl)"),
        (":wiki –", ":wiki -"),
        (":ARG0 -of (h / hunt -01)", ":ARG0-of (h / hunt-01)"),
        ("# the root\n :ARG0 (o / owl) ARG1 o", ":ARG0 (o / owl) :ARG1 o"),
        ("：ARG0 （o ／ owl）", ":ARG0 (o / owl)"),
    ],
)
def test_a_typo_is_mended_to_what_it_means_and_refuses_no_reference(typed, meant, caplog):
    reading = repair_amr(f"(g / go-01 {typed})")
    assert write_amr(reading.graph, one_line=True) == f"(g / go-01 {meant})"
    assert {repair.kind for repair in reading.repairs} in ({"typo"}, {"quote"})
    assert read_amr(f"(g / go-01 {typed})").node == reading.graph.node
    assert "is mistyped" in caplog.text


@pytest.mark.parametrize(
    "graph",
    [
        "(g / greet-01 :ARG1 (x / #Rcp) :mod #tag)",
        '(n / name :op1 "a, :polarity- “b”" :op2 "c”" :op3 "d”) e" :quant 1,000)',
        "(p / polarity :mod (o / o'clock) :polarity-of (m / mode))",
    ],
)
def test_what_only_looks_like_a_typo_stays(graph):
    reading = repair_amr(graph)
    assert (write_amr(reading.graph, one_line=True), reading.repairs) == (graph, ())


def test_full_width_brackets_are_syntax_only_where_they_must_be():
    assert write_linear(repair_camr("（x1 / 猫（家） ：mod （x2 / 大））").graph) == "(x1 / 猫（家） :mod (x2 / 大))"
    assert not repair_camr("(x1 / 猫 :mod (x2 / ）) :quant (x3 / 1,000))").repairs


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        (
            "(s / see-01 :ARG1 (x :polarity - :mod (o / old)))",
            "(s / see-01 :ARG1 (x / thing :polarity - :mod (o / old)))",
        ),
        (
            "(p / person :poss (p / place :mod (b / big :domain p)))",
            "(p / person :poss (z1 / place :mod (b / big :domain z1)))",
        ),
    ],
)
def test_a_repair_gives_no_node_another_nodes_relations(broken, mended):
    assert write_amr(repair_amr(broken).graph, one_line=True) == mended
