import penman
import pytest

from srllm.core.errors import InputError
from srllm.structures.amr.codec import read_amr, repair_amr, write_amr
from srllm.structures.graph_files import read_items
from srllm.structures.items import MAX_DEPTH, MAX_NODES

OWL = "(h / hunt-01 :ARG0 (o / owl))"
MARKED = """# ::id owls.1 ::preferred
# ::tok Hedwig hunts .
(h / hunt-01~e.1
      :ARG0~e.0 (o / owl
            :wiki "Hedwig_(owl)"
            :name (n / name :op1 "He said \\"a/b: (c)\\""~e.0,2))
      :beneficiary o~e.0 :polarity - :mode imperative)"""


def test_metadata_marks_and_wiki_survive():
    tree = read_amr(MARKED)
    assert (tree.node, tree.metadata) == (penman.parse(MARKED).node, penman.parse(MARKED).metadata)
    again = read_amr(write_amr(tree))
    assert (again.node, again.metadata) == (tree.node, tree.metadata)


@pytest.mark.parametrize("corpus", ["amr-bio", "amr-little-prince", "jamr-outputs", "massive-amr", "qald9-amr"])
def test_agrees_with_penman(shared, corpus):
    paths = [path for path in (shared / "data" / corpus).iterdir() if path.name not in ("SOURCE.md", "LICENSE")]
    assert paths
    for path in paths:
        ours = [read_amr(item) for item in read_items(path)]
        theirs = list(penman.iterparse(path.read_text(encoding="utf-8-sig")))
        assert [(tree.node, tree.metadata) for tree in ours] == [(tree.node, tree.metadata) for tree in theirs]


REPAIRS = [
    ("(h / hunt-01 :ARG0 (o / owl", OWL, ["cut-off"]),
    ("(h / hunt-01 :ARG0 (o / owl) :ARG1", OWL, ["missing-target", "cut-off"]),
    ("(h / hunt-01 :ARG0 (o / owl) :ARG1 (m /", OWL, ["cut-off", "missing-concept"]),
    (OWL + "))", OWL, ["bracket"]),
    ("(h / hunt-01) :ARG0 (o / owl))", OWL, ["bracket"]),
    ("h / hunt-01 :ARG0 (o / owl))", OWL, ["bracket"]),
    ("(h / hunt-01 :ARG0 o / owl))", OWL, ["bracket"]),
    (f"({OWL})", OWL, ["bracket"]),
    (f"Sure (and/or gladly):\n```amr\n{OWL}\n```\nNote: done.", OWL, ["chatter", "chatter"]),
    (f"<think>(m / mouse)</think>{OWL}", OWL, ["chatter"]),
    (f"{OWL} Note: the root is (h / hunt-01).", OWL, ["chatter"]),
    ("(h / hunt-01 :ARG0 (o / owl)\nHope that helps (a / b).", OWL, ["chatter", "cut-off"]),
    ("(h / hunt-01\n ARG0 (o / owl))", OWL, ["missing-role"]),
    ("(h / hunt-01 : ARG0 (o / owl))", OWL, ["missing-role"]),
    ("(h / hunt-01 (o / owl))", "(h / hunt-01 :mod (o / owl))", ["missing-role"]),
    ("(s / barn owl)", "(s / barn-owl)", ["stray-text"]),
    ("(d / date-entity :time 4:30)", '(d / date-entity :time "4:30")', ["stray-text"]),
    ("(c / cake :quant 1/2)", '(c / cake :quant "1/2")', ["stray-text"]),
    ('(n / name :op1 "Snowy :op2 "Owl")', '(n / name :op1 "Snowy" :op2 "Owl")', ["quote"]),
    ("(h / hunt-01 :ARG0 (owl))", "(h / hunt-01 :ARG0 (z1 / owl))", ["bad-variable"]),
    ("(h / hunt-01 :ARG0 (p :mod (o / owl)))", OWL, ["missing-concept"]),
    ("(h / hunt-01 :ARG0 (o / owl) :ARG1 m2)", OWL, ["undefined-variable"]),
    (f"{OWL[:-1]} :ARG1 (o / otter))", f"{OWL[:-1]} :ARG1 (z1 / otter))", ["redefined-variable"]),
    (
        f"{OWL[:-1]} :ARG1 (o / owl :quant 2))",
        "(h / hunt-01 :ARG0 (o / owl :quant 2) :ARG1 o)",
        ["redefined-variable"],
    ),
    (
        '(a / and :op1 (p / person :name (n / name :op1 "Ada")) :op2 (p / person :name (n / name :op1 "Bo")))',
        '(a / and :op1 (p / person :name (n / name :op1 "Ada")) :op2 (z1 / person :name (z2 / name :op1 "Bo")))',
        ["redefined-variable"] * 2,
    ),
    (
        "(a / and :op1 (o / owl :quant 2) :op2 (o / owl :quant 3) :op3 (o / owl :mod (b / big)))",
        "(a / and :op1 (o / owl :quant 2 :mod (b / big)) :op2 (z1 / owl :quant 3) :op3 o)",
        ["redefined-variable"] * 2,
    ),
    (
        "(h / hunt-01 :ARG0 (o / owl) :purpose (h / hunt-01 :ARG0 (f / fox)))",
        "(h / hunt-01 :ARG0 (o / owl) :purpose (z1 / hunt-01 :ARG0 (f / fox)))",
        ["redefined-variable"],
    ),
]


@pytest.mark.parametrize(("broken", "mended", "kinds"), REPAIRS)
def test_a_fault_is_a_repair_in_a_prediction_and_an_error_in_a_reference(broken, mended, kinds):
    reading = repair_amr(broken)
    assert write_amr(reading.graph, one_line=True) == mended
    assert [repair.kind for repair in reading.repairs] == kinds
    with pytest.raises(InputError):
        read_amr(broken)


def test_a_scorer_can_keep_an_undefined_variable():
    reading = repair_amr("(h / hunt-01 :ARG1 m2)", keep_undefined=True)
    assert write_amr(reading.graph, one_line=True) == '(h / hunt-01 :ARG1 "m2")'
    assert len(reading.repairs) == 1


@pytest.mark.parametrize("text", ["", " \n", "I cannot parse that (sorry).", "()", "(a /", "# ::id 3\n"])
def test_no_graph_is_invented(text):
    reading = repair_amr(text)
    assert reading.graph is None
    assert reading.problem


@pytest.mark.parametrize("fault", [":ARG1 m2", ":ARG1 (o / otter)", ":ARG1 (m / field mouse)", ":ARG1 (m)"])
def test_an_error_names_its_line(fault):
    with pytest.raises(InputError) as caught:
        read_amr(f"# ::id 1\n(h / hunt-01\n  :ARG0 (o / owl)\n  {fault}\n  :time (n / night))")
    assert caught.value.line == 4


def chain(depth):
    return " :mod ".join(f"(a{level} / thing" for level in range(depth)) + ")" * depth


def star(size):
    return "(a / and" + "".join(f" :op{at} (a{at} / thing)" for at in range(1, size)) + ")"


@pytest.mark.parametrize(("make", "limit", "unit"), [(chain, MAX_DEPTH, "levels"), (star, MAX_NODES, "nodes")])
def test_limits(make, limit, unit):
    assert len(penman.interpret(read_amr(write_amr(read_amr(make(limit))))).instances()) == limit
    with pytest.raises(InputError, match=f"limit of {limit:,} {unit}"):
        read_amr(make(limit + 1))


@pytest.mark.parametrize("piece", ["(", ")", '"', " ", "(a / b ", ":x ", "/", ":x(", "\n", "a ", '"a ', ":x y1 ", "( "])
def test_runaway_output_is_read_or_refused(piece):
    text = "(a / b " + piece * (200_000 // len(piece)) + "."
    reading = repair_amr(text)
    assert reading.repairs or "limit" in reading.problem
    assert repair_amr(text[7:]).graph is None


def test_a_subgraph_that_is_written_out_twice_is_one_node():
    ada = '(p / person :name (n / name :op1 "Ada"))'
    graph = repair_amr(f"(w / wash-01 :ARG0 {ada} :ARG1 {ada})").graph
    assert [variable for variable, _ in graph.nodes()] == ["w", "p", "n"]
