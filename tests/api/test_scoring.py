import json
import pickle
import subprocess
import sys

import pandas
import penman
import pytest

import srllm

CAT = "(s / sleep-01 :ARG0 (c / cat))"
DOG = "(s / sleep-01 :ARG0 (d / dog))"
CHAIN = "p0001_r1_entity\n:root(s1 :arg0 (x1 / 猫))\n:pro(s2 :arg0 (x1 / 它))\n"


def test_the_result_is_a_plain_comparable_dict():
    scores = srllm.score("smatch", [DOG], [CAT], per_item=True, breakdown=True)
    assert (scores["f1"], scores["macro_f1"]) == (0.75, 0.75)
    assert scores == json.loads(json.dumps(scores))
    assert pickle.loads(pickle.dumps(scores)).to_pandas().loc["concepts", "f1"] == 0.5


def test_graphs_may_be_penman_objects_and_columns():
    frame = pandas.DataFrame({"ours": [CAT, None, DOG]}, index=[7, 8, 9])
    gold = [penman.decode(CAT), penman.parse(CAT), CAT]
    with pytest.warns(srllm.SrllmWarning, match="predictions: 1 unreadable.*Item 2"):
        scores = srllm.score("smatch", frame["ours"], iter(gold), per_item=True)
    assert scores.to_pandas("items")["matched"].tolist() == [4, 0, 3]
    assert scores.to_pandas("problems")["status"].tolist() == ["unreadable"]


def test_one_other_system_is_a_dict_and_several_are_a_list():
    one = srllm.score("smatch", [DOG], [CAT], against=[CAT])
    several = srllm.score("smatch", [DOG], [CAT], against=[[CAT], [DOG]])
    assert several["against"][0] == one["against"]
    assert [other["difference"] for other in several["against"]] == [-0.25, 0]
    assert several.to_pandas()["f1"].droplevel(1).to_dict() == {"predictions": 0.75, "system 2": 1, "system 3": 0.75}


def test_files_give_what_the_command_gives(cli, tmp_path):
    for name, graph in (("p", DOG), ("g", CAT)):
        (tmp_path / name).write_text(graph)
    printed = cli("score", "smatch", tmp_path / "p", tmp_path / "g", "--json", "--against", tmp_path / "g").out
    assert srllm.score("smatch", tmp_path / "p", str(tmp_path / "g"), against=tmp_path / "g") == json.loads(printed)
    with pytest.raises(srllm.InputError, match=r"srllm\.load_graphs"):
        srllm.score("smatch", [DOG], tmp_path / "g")
    with pytest.raises(srllm.InputError, match="`references` must name files"):
        srllm.score("smatch", tmp_path / "p", [CAT])


def test_a_notebook_shows_a_table_in_which_text_stays_text():
    page = srllm.score("smatch", ['(n / name :op1 "<b>")'], [CAT], show=1, interval=True)._repr_html_()
    assert ">0.2857</td>" in page and "95% interval of F1" in page
    assert "&lt;b&gt;" in page and "<b>" not in page


def test_chains_and_counts_go_to_pandas_too():
    assert srllm.score("camr_coref", [CHAIN], [CHAIN]).to_pandas().loc["muc", "f1"] == 1
    assert srllm.score("l2sca", ["(ROOT (S (NP (NNS Owls)) (VP (VBP hunt))))"]).to_pandas().loc["l2sca", "W"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("smach", [CAT], [CAT]), "Did you mean 'smatch'"),
        (("smatch", CAT, CAT), "`predictions` must be a list"),
        (("smatch", [CAT]), "references must be a list"),
        (("smatch", pandas.DataFrame({"a": [CAT]}), [CAT]), "predictions must be a list"),
        (("smatch", [CAT], [CAT[:-1]]), "`skip_broken=True`"),
        (("smatch", [penman.Graph([("a", ":instance", "b"), ("c", ":instance", "d")])], [CAT]), r"predictions\[0\]"),
    ],
)
def test_errors_name_the_argument(arguments, message):
    with pytest.raises(srllm.InputError, match=message):
        srllm.score(*arguments)


def test_a_pair_that_needs_a_search_imports_nothing_heavy():
    program = (
        "import sys, srllm\n"
        "scores = srllm.score('smatch', ['(d / dog :ARG0 (b / bark-01))'], ['(b / bark-01 :ARG0 (d / dog))'])\n"
        "heavy = {'torch', 'evaluate', 'datasets', 'pandas', 'scipy'}\n"
        "print(scores['matched'], scores['bound'], *heavy & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["2", "2"]


def test_each_score_of_chains_is_corrected_over_the_systems():
    gold = ["p1_r1_entity:\n:root() s1_x1 / 猫\n:pro() s2_x1 / 它\n"] * 6
    wrong = [chain.replace("s2", "s3") for chain in gold]
    tests = srllm.score("camr_coref", gold, gold, against=[wrong, gold])["against"][0]["differences"].values()
    assert all(test["p_holm"] == pytest.approx(2 * test["p_value"]) for test in tests) and len(tests) > 1
