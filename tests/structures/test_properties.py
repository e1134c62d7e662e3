from collections import Counter

import penman
from hypothesis import given, settings
from hypothesis import strategies as st

from srllm.structures.amr.codec import check_amr, read_amr, repair_amr, write_amr
from srllm.structures.camr.checks import check_camr
from srllm.structures.camr.graph import CamrEdge, CamrGraph, GraphDraft, inverse_role
from srllm.structures.camr.reader import read_camr, repair_camr, write_tuples
from srllm.structures.camr.writer import write_linear, write_text

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=250)
TOKENS = ("猫", "在", "院子", "(", "x1")
SMALL = r'( ( ) ) ) / " \ : ~ ~e.1 # ``` - a b b2 4:30 猫 院 name x1 x2 x3_1 x9 x2/在 :mod :op1 :ralign :coref'
PIECES = [
    *SMALL.split(),
    *["(a / owl", "(b / b", "(x1 / 猫", "(x9 / x1", "(x3 / name", ":mod (x2 /", ":mod(x2/在)", ":mod()", '""', '"a b"'],
    *[":mod (b / owl", ":arg0 (x3 / 院子", ":ralign (x2 / 在)", ":coref x1", "\n", "\t"],
]
noise = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " "])), max_size=25)
soup = st.builds(
    lambda start, pieces: start + "".join(piece + gap for piece, gap in pieces),
    st.sampled_from(["", "(a / owl ", "(x1 / 猫 ", "(x9 "]),
    noise,
)
any_text = st.one_of(soup, soup, soup, st.text())


def triples(graph):
    """Each node by its anchor and concept, and each relation in its forward direction."""
    names = {node.id: (node.anchor, node.concept) for node in graph.nodes}
    found = Counter([("top", names[graph.root])])
    found.update((names[node.id], node.coref and names[node.coref][0]) for node in graph.nodes)
    for edge in graph.edges:
        source, role, target = edge.source, edge.role, edge.target
        while role.endswith("-of") and role != "consist-of":
            source, role, target = target, inverse_role(role), source
        found[names[source], role, names[target], edge.word_anchor, edge.word] += 1
    return found


@st.composite
def graphs(draw):
    anchors = st.sampled_from(["x1", "x2", "x3_1", "x1_x3", "x4", "x5", "x8", "x9"])
    concepts = st.sampled_from(["猫", "睡-01", "name", "-", "4:30", "a b", "x1", "(", '"', "1/2", "\\", "#", "```"])
    words = st.sampled_from([(), (), ("x2", "在"), ("x4", "("), ("x9", "")])
    roles = st.sampled_from(["arg0", "arg1-of", "op1", "consist-of", "coref"])
    draft = GraphDraft()
    ids = list(dict.fromkeys(draft.mention(*pair) for pair in draw(st.lists(st.tuples(anchors, concepts), min_size=1))))
    pairs = [draw(st.permutations([draw(st.sampled_from(ids[:at])), ids[at]])) for at in range(1, len(ids))]
    pairs += draw(st.lists(st.tuples(st.sampled_from(ids), st.sampled_from(ids)), max_size=3))
    for node_id in draw(st.lists(st.sampled_from(ids), max_size=2)):
        node = draft.nodes[node_id]
        draft.mention(node.anchor, node.concept, draw(st.sampled_from(ids)).partition("#")[0])
    edges = tuple(CamrEdge(source, draw(roles), target, *draw(words)) for source, target in pairs)
    return CamrGraph(ids[0], tuple(draft.nodes.values()), edges, draw(st.sampled_from([TOKENS, ()])))


@seeded
@given(graphs())
def test_no_camr_format_loses_a_triple(graph):
    for write in (write_linear, write_text, write_tuples):
        assert triples(read_camr(write(graph), graph.tokens)) == triples(graph)


@seeded
@given(any_text, st.booleans())
def test_any_string_gives_valid_amr_or_a_report(text, keep_undefined):
    reading = repair_amr(text, keep_undefined=keep_undefined)
    assert (reading.graph is None) == bool(reading.problem)
    if reading.graph:
        written = write_amr(reading.graph, one_line=True)
        assert read_amr(written).node == penman.parse(written).node == reading.graph.node
        assert not check_amr(check_amr(reading.graph).graph).findings


@seeded
@given(any_text, st.sampled_from([TOKENS, ()]))
def test_any_string_gives_valid_camr_or_a_report(text, tokens):
    reading = repair_camr(text, tokens)
    assert (reading.graph is None) == bool(reading.problem)
    if reading.graph:
        for write in (write_linear, write_text, write_tuples):
            assert triples(read_camr(write(reading.graph), tokens)) == triples(reading.graph)


@seeded
@given(graphs())
def test_a_mended_graph_has_nothing_left_to_mend(graph):
    mended = check_camr(graph).graph
    assert not any(finding.settled for finding in check_camr(read_camr(write_linear(mended), graph.tokens)).findings)
