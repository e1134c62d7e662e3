import io

import pandas as pd
import pytest

import srllm

OWL = "(h / hunt-01 :ARG0 (o / owl))"
CAT = "(x1 / 猫)"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: srllm.score([OWL], [OWL]), "the metric must be a name, not list. Choose from: .*smatch"),
        (lambda: srllm.reward(None), "the metric must be a name, not NoneType"),
        (lambda: srllm.score("smatch", [OWL], [OWL], report=True), "`report` must be a path, not bool"),
        (lambda: srllm.load_graphs([OWL]), "`path` must be a path, not list"),
        (lambda: srllm.dump_graphs([OWL], io.StringIO()), "`path` must be a path, not StringIO"),
        (lambda: srllm.check([OWL], lexicon=True), "`lexicon` must be a path"),
        (lambda: srllm.check([OWL], frames=True), "`frames` must be a path"),
        (lambda: srllm.describe([OWL], frames=True), "`frames` must be a path"),
        (lambda: srllm.subgraphs([OWL]), "`graph` must be a string, not list"),
        (lambda: srllm.subgraphs(OWL, sigma="2"), "`sigma` must be a whole number"),
        (lambda: srllm.subgraphs(OWL, min_descendants=-1), "`min_descendants` must be a whole number"),
        (lambda: srllm.ensemble([CAT], [CAT], lengths=["猫"]), r"`lengths\[0\]` must be a whole number"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(srllm.InputError, match=message):
        call()


def test_a_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    srllm.dump_graphs([OWL], "~/owl.amr", "linear")
    assert srllm.load_graphs("~/owl.amr") == [OWL]
    assert srllm.score("smatch", "~/owl.amr", "~/owl.amr", report="~/errors.html")["f1"] == 1
    srllm.draw(OWL).save("~/owl.svg")
    assert sorted(file.name for file in home.glob("[!.]*")) == ["errors.html", "owl.amr", "owl.svg"]
    assert not (tmp_path / "~").exists()


def test_lengths_may_be_a_column_with_a_gap():
    graphs = [CAT, f"# ::snt 猫\n{CAT}"]
    voted = srllm.ensemble(graphs, graphs, lengths=pd.Series([1, None]))
    assert all("x1 / 猫" in graph for graph in voted)
