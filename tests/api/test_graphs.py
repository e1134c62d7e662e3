import penman
import pytest

import srllm

OWL = "# ::id a\n# ::snt Owls hunt.\n(h / hunt-01\n      :ARG0 (o / owl))"
CAT = "# ::id 7\n# ::snt 猫 睡\n(x2 / 睡-01 :arg0() (x1 / 猫))"


@pytest.mark.parametrize("format", ["penman", "jsonl"])
def test_graphs_come_back_with_their_headers_and_places(tmp_path, format):
    with pytest.warns(srllm.SrllmWarning, match=r"graphs\[1\]"):
        srllm.dump_graphs([penman.decode(OWL), None, "( fox)"], tmp_path / "graphs", format)
        owl, missing, fox = srllm.load_graphs(tmp_path / "graphs")
    assert (penman.decode(owl), penman.decode(owl).metadata) == (penman.decode(OWL), penman.decode(OWL).metadata)
    assert (missing, fox) == (None, "(z1 / fox)")


def test_camr_goes_to_tuples_and_back_with_its_sentence(tmp_path):
    (tmp_path / "sentences").write_text("7\t猫 睡\n", encoding="utf-8")
    with pytest.warns(srllm.SrllmWarning, match=r"leaves out ::snt \(1\)"):
        srllm.dump_graphs([CAT], tmp_path / "tuples", "tuples")
    graphs = srllm.load_graphs(tmp_path / "tuples", sentences=tmp_path / "sentences")
    assert srllm.check(graphs) == [[]]
    assert srllm.score("align_smatch", graphs, [CAT])["f1"] == 1


def test_a_column_can_be_named(tmp_path):
    (path := tmp_path / "rows.csv").write_text("amr,Mine\n(o / owl),(f / fox)\n")
    assert srllm.load_graphs(path, column="Mine") == ["# ::amr (o / owl)\n(f / fox)"]
    with pytest.raises(srllm.InputError, match="unknown column 'yours'"):
        srllm.load_graphs(path, column="yours")


def test_a_broken_graph_is_named_and_replaces_no_file(tmp_path):
    (path := tmp_path / "graphs").write_text("earlier")
    with pytest.raises(srllm.InputError, match=r"graphs\[1\].*`repair=True`"):
        srllm.dump_graphs([OWL, "(f / fox"], path)
    assert path.read_text() == "earlier"
    with pytest.warns(srllm.SrllmWarning, match="1 of 2 graphs were repaired"):
        srllm.dump_graphs([OWL, "(f / fox"], path, repair=True)
    assert srllm.load_graphs(path) == [OWL, "(f / fox)"]


def test_check_finds_and_mends_as_the_command_does():
    graphs = [CAT, CAT.replace("/ 猫", "/ 狗"), "No idea."]
    with pytest.warns(srllm.SrllmWarning):
        assert [[one.rule for one in found] for found in srllm.check(graphs)] == [[], ["ungrounded"], ["unreadable"]]
        assert srllm.check(graphs, fix=True) == [CAT, CAT, None]


def test_ensemble_keeps_places_and_headers():
    wrong = OWL.replace("owl", "fox")
    with pytest.warns(srllm.SrllmWarning) as caught:
        assert srllm.ensemble([wrong, None], [penman.decode(OWL), "No."], [OWL, None]) == [OWL, None]
    assert "graphs[1]: no system has a readable graph" in str(caught[0].message)


def test_ensemble_of_camr_takes_lengths():
    systems = [[f"(x1 / 睡 :arg0 ({anchor} / 猫))"] for anchor in ("x2", "x8", "x9")]
    assert srllm.ensemble(*systems, lengths=[2]) == systems[1]


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        ([[OWL]], "two or more"),
        ([[OWL], [OWL, OWL]], r"`systems\[1\]` has 2 items"),
        ([OWL, OWL], "takes a list"),
        ([[OWL], [CAT]], "holds AMR"),
        ([[OWL], [OWL.replace("Owls hunt", "The ferry docks")]], "another sentence"),
    ],
)
def test_systems_that_do_not_go_together(systems, message):
    with pytest.raises(srllm.InputError, match=message):
        srllm.ensemble(*systems)


def test_subgraphs_are_the_commands(cli, tmp_path):
    graph = "# ::id a\n(s / sleep-01 :ARG0 (o / owl :ARG0-of (h / hunt-01)))"
    (tmp_path / "graph").write_text(graph)
    parts = srllm.subgraphs(penman.decode(graph))
    assert len(parts) == 2 and "\n\n".join([*parts, ""]) == cli("subgraphs", tmp_path / "graph").out
    assert len(srllm.subgraphs(graph, rule3=False)) == 1
