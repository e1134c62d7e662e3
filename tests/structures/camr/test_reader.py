import pytest

from srllm.core.errors import InputError
from srllm.structures.camr.graph import CamrEdge, CamrNode, anchor_text
from srllm.structures.camr.reader import HEADER, read_camr, repair_camr, write_tuples
from srllm.structures.camr.writer import write_linear, write_text
from srllm.structures.graph_files import read_items

TOKENS = ("阿", "花", "在", "院子", "里", "舔", "自己", "的", "爪子")
TEXT = """(x6 / 舔-01
      :arg0() (x20 / animal
            :name() (x1_x2 / name :op1 x1/阿 :op2 x2/花 ))
      :location(x3_x5/在里) (x4 / 院子)
      :arg1() (x9 / 爪子
            :poss(x8/的) (x7 / x20)))"""
OLD = """(x6 / 舔-01
      :arg0()  (x20 / animal :name()  (x1_x2 / 阿花
))      :location(x3_x5)  (x4 / 院子
)      :arg1()  (x9 / 爪子 :poss(x8)  (x7 / x20
)))"""
LINEAR = (
    "(x6 / 舔-01 :arg0 (x20 / animal :name (x1_x2 / 阿花)) :location (x4 / 院子 :ralign (x3_x5 / 在里)) "
    ":arg1 (x9 / 爪子 :poss (x7 / 自己 :ralign (x8 / 的) :coref x20)))"
)


def rows(*lines):
    return "\n".join("7\t" + line.replace(" ", "\t") for line in lines)


@pytest.mark.parametrize("text", [TEXT, OLD, LINEAR])
def test_every_dialect_gives_the_same_graph(text):
    graph = read_camr(text, TOKENS)
    assert write_linear(graph) == LINEAR
    assert CamrNode("x7", "自己", "x20") in graph.nodes
    assert CamrEdge("x6", "location", "x4", "x3_x5", "在里") in graph.edges


def test_graph_text_is_written_as_the_corpus_has_it():
    assert write_text(read_camr(TEXT, TOKENS)) == TEXT


@pytest.mark.parametrize("written", ["export_amr.289", "test_amr.289 ::cid other.1", "289"])
def test_ids(written):
    graph = read_camr(f"# ::id {written}\n# ::snt \ufeff猫\n(x1 / 猫)")
    assert (graph.id, graph.tokens) == ("289", ("猫",))
    assert read_camr(HEADER + write_tuples(graph)).id == "289"


@pytest.mark.parametrize(
    ("anchor", "text"),
    [
        ("x4", "院子"),
        ("x3_x5", "在里"),
        ("x9_2", "子"),
        ("x4_1_2", "院子"),
        ("x4_1_x5", "院里"),
        ("x10", None),
        ("x0", None),
        ("x4_3", None),
        ("x4_0", None),
        ("x4_x30", None),
    ],
)
def test_anchor_text(anchor, text):
    assert anchor_text(anchor, TOKENS) == text


def test_a_reentrancy_repeats_its_node_only_to_carry_a_function_word():
    graph = read_camr("(x6 / 舔 :arg0() (x2 / 花) :arg2() x2 :arg1() (x9 / 爪子 :poss(x8/的) x2))")
    assert (
        write_linear(graph) == "(x6 / 舔 :arg0 (x2 / 花) :arg2 x2 :arg1 (x9 / 爪子 :poss (x2 / 花 :ralign (x8 / 的))))"
    )


def test_a_function_word_may_share_its_anchor_with_a_node():
    graph = read_camr("(x1 / 猫 :mod (x4 / 院子 :ralign (x3 / 在)) :aspect (x3 / 正在))")
    assert [node.id for node in graph.nodes] == ["x1", "x4", "x3"]


def test_a_node_straight_after_its_role_is_not_a_function_word():
    graph = read_camr("(x6 / 舔 :arg0(x2 / name :op1 x2 / 花) :arg1(x9 / 爪子) :mod(x4/院子))")
    assert write_linear(graph) == "(x6 / 舔 :arg0 (x2 / 花) :arg1 (x9 / 爪子) :mod (x4 / 院子))"


def test_an_abstract_coreference_has_its_antecedents_concept():
    graph = read_camr("(x6 / 舔 :arg0() (x25 / x26) :arg1() (x26 / x2) :arg2() (x2 / name :op1 x2/花 ))", TOKENS)
    assert graph.nodes[1:3] == (CamrNode("x25", "花", "x26"), CamrNode("x26", "花", "x2"))


def test_a_dangling_coreference_is_a_warning_in_a_reference(caplog):
    assert read_camr("(x6 / 舔 :arg0() (x7 / x44))", TOKENS).nodes[1] == CamrNode("x7", "自己")
    assert "x7 corefers with x44" in caplog.text


def test_a_second_concept_on_an_anchor_is_one_more_node():
    text = rows("x0 root - :top - - x1 年 -", "x1 年 - :quant - - x2 1 -", "x1 年 - :mod - - x2 全 -")
    graph = read_camr(text + "\n" + rows("x2 全 - :degree - - x3 很 -"))
    assert [node.id for node in graph.nodes] == ["x1", "x2", "x2#2", "x3"]
    assert read_camr(write_linear(graph)).edges == graph.edges


def test_an_edge_that_points_at_the_root_is_inverted_in_brackets():
    graph = read_camr(rows("x0 root - :top - - x1 猫 -", "x2 睡 - :arg0 - - x1 猫 -"))
    assert write_linear(graph) == "(x1 / 猫 :arg0-of (x2 / 睡))"


def test_the_row_of_a_missing_graph_reads_as_missing():
    assert "missing" in repair_camr(write_tuples(None, "4")).problem


SHORT = "(x6 / 舔 :arg1 (x9 / 爪子))"


@pytest.mark.parametrize(
    ("broken", "mended", "kinds"),
    [
        ("(x6 / 舔 :arg1 (x9 /", SHORT, ["cut-off", "missing-concept"]),
        ("(x6 / 舔 :arg1 (x9 / 爪 子))", SHORT, ["stray-text"]),
        (f"[correct CAMR]: {SHORT}。", SHORT, ["chatter", "chatter"]),
        ("(x6 / 舔 :arg1 (x9 / 爪子) :arg0 x33)", SHORT, ["undefined-variable"]),
        ("(x6 / 舔 :arg1 (x9 / 爪子) :arg0 (x33))", SHORT, ["missing-concept"]),
        ("(x6 / 舔 :ralign (x3 / 在) :arg1 (x9 / 爪子))", SHORT, ["function-word"]),
        ("(x6 / 舔 :polarity -)", "(x6 / 舔 :polarity (x10 / -))", ["bad-variable"]),
        ("(x6 / 舔 :arg0 (p / person) :arg1 p)", "(x6 / 舔 :arg0 (x10 / person) :arg1 x10)", ["bad-variable"]),
        ("(x20 / and :op1 (x20 / thing))", "(x20 / and :op1 (x10 / thing))", ["redefined-variable"]),
        (
            "(x6 / 舔 :arg1 (x9 / 爪子 :ralign (x8 / 的 :poss (x7 / 自己))))",
            "(x6 / 舔 :arg1 (x9 / 爪子 :ralign (x8 / 的) :poss (x7 / 自己)))",
            ["function-word"],
        ),
        (rows("x6 舔 - :arg1 - - x9 爪子 -", "x6 舔 - :arg0 - -"), SHORT, ["bad-row", "missing-top"]),
    ],
)
def test_repairs(broken, mended, kinds):
    reading = repair_camr(broken, TOKENS)
    assert write_linear(reading.graph) == mended
    assert [repair.kind for repair in reading.repairs] == kinds


def test_a_bad_row_of_a_reference_is_an_error_with_its_line():
    with pytest.raises(InputError, match="line 5: the row has 6 columns"):
        read_camr(HEADER + rows("x0 root - :top - - x1 猫 -", "x1 猫 - :mod -"))


def test_english_is_not_taken_for_camr():
    assert "not CAMR" in repair_camr("(h / hunt-01 :ARG0 (o / owl))").problem


def test_the_corpus_survives_every_format(shared):
    graphs = [read_camr(item) for item in read_items(shared / "expected/align-smatch/gold.camr")]
    old = {item.id: item for item in read_items(shared / "data/camr-little-prince/blj_train.txt")}
    assert len(graphs) == 1270
    for graph in graphs:
        rewritten = [read_camr(write(graph), graph.tokens) for write in (write_linear, write_text, write_tuples)]
        for other in rewritten:
            assert (other.root, set(other.nodes)) == (graph.root, set(graph.nodes))
            assert sorted(map(repr, other.edges)) == sorted(map(repr, graph.edges))
        assert set(read_camr(old[graph.id]).nodes) == set(graph.nodes)
