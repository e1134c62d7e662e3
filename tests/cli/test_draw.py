import json

import pytest

from tests.support.pages import parse, write_systems


def page(path):
    return parse(path.read_text(encoding="utf-8"))


def test_one_item_goes_to_standard_output_as_svg(cli, tmp_path):
    gold, *_ = write_systems(tmp_path)
    outcome = cli("draw", gold, "--show", "s3")
    assert outcome.status == 0 and parse(outcome.out).texts("text") == ["Bats fly .", "fly-01", "bat", "ARG0"]


def test_a_page_has_every_gold_item_paired_by_id(cli, tmp_path):
    gold, first, _ = write_systems(tmp_path)
    first.write_text("\n\n".join(first.read_text().split("\n\n")[:0:-1]))
    outcome = cli("draw", first, "--against", gold, "-o", tmp_path / "all.html")
    articles = page(tmp_path / "all.html").all("article")
    assert [one.one("id").text for one in articles] == ["s1", "s2", "s3", "s4"]
    assert [one.texts("key")[0].split()[0] for one in articles] == ["0", "8", "4", "0"]
    assert outcome.status == 0 and "item s4: unreadable" in outcome.err


def test_an_item_that_cannot_be_drawn_keeps_its_place(cli, tmp_path):
    _, first, _ = write_systems(tmp_path)
    outcome = cli("draw", first, "-o", tmp_path / "all.html")
    assert outcome.status == 0 and "Drew 3 of 4" in outcome.err and "item s4: not drawn" in outcome.err
    assert page(tmp_path / "all.html").all("article")[3].one("fault").text.startswith("Not drawn")


def test_trees_are_recognised(cli, tmp_path):
    (trees := tmp_path / "trees.ptb").write_text("(S (NP (NNS Owls))\n  (VP (VBP hunt)))\n( (S (VB Go) (: :)))\n")
    assert cli("draw", trees, "--against", trees, "--show", "2", "-o", tmp_path / "a.svg").status == 0
    assert page(tmp_path / "a.svg").texts("key")[0] == "3 brackets matched"


def test_camr_takes_its_sentences_from_another_file(cli, tmp_path):
    (graphs := tmp_path / "a.camr").write_text("(x2 / 睡-01 :arg0 (x1 / 猫))\n", encoding="utf-8")
    (sentences := tmp_path / "a.txt").write_text("小猫 睡\n", encoding="utf-8")
    assert "--sentences" in cli("draw", graphs, "--against", graphs).err
    assert "x1 小猫" in cli("draw", graphs, "--against", graphs, "--sentences", sentences).out


@pytest.mark.parametrize(
    ("flags", "problem"),
    [([], "--show s1"), (["--show", "s9"], "unknown item 's9'"), (["-o", "a.png"], "must end in .svg or .html")],
)
def test_bad_requests_exit_2(cli, tmp_path, flags, problem):
    outcome = cli("draw", write_systems(tmp_path)[0], *flags)
    assert outcome.status == 2 and problem in outcome.err


@pytest.mark.parametrize(
    ("header", "flags"),
    [
        ("reference,prediction", []),
        ("gold_amr,pred_amr", []),
        ("amr,output", ["--reference-column", "amr", "--prediction-column", "output"]),
    ],
)
def test_a_table_is_drawn_against_its_own_gold_column(cli, tmp_path, header, flags):
    (table := tmp_path / "both.csv").write_text(f"{header}\n(o / owl),(c / cat)\n")
    assert parse(cli("draw", table, "--against", table, *flags).out).texts("text")[:2] == ["⊖ owl", "⊕ cat"]
    assert parse(cli("draw", table, *flags[2:]).out).texts("text") == ["cat"]


@pytest.mark.parametrize("header", ["reference,prediction", "gold_tree,pred_tree"])
def test_so_is_a_table_of_trees(cli, tmp_path, header):
    (table := tmp_path / "both.csv").write_text(f"{header}\n(S (NP (NN Owls))),(S (VP (NN Owls)))\n")
    key = parse(cli("draw", table, "--against", table).out).texts("key")
    assert key == ["2 brackets matched", "⊖ 1 missed (gold only)", "⊕ 1 extra"]


@pytest.mark.parametrize("command", ["draw", "ensemble"])
def test_a_column_in_doubt_is_asked_for_and_can_be_named(cli, tmp_path, command):
    (table := tmp_path / "both.csv").write_text("amr,output\n(o / owl),(c / cat)\n")
    arguments = [command, table, *[table] * (command == "ensemble")]
    refused = cli(*arguments)
    assert refused.status == 2 and "--prediction-column" in refused.err
    named = cli(*arguments, "--prediction-column", "output").out
    assert json.loads(named)["graph"] == "(c / cat)" if command == "ensemble" else parse(named).texts("text") == ["cat"]


def test_a_runs_chinese_predictions_are_drawn_scored_and_checked_as_they_stand(cli, tmp_path):
    row = {"id": "1", "input": "x1_猫 x2_睡", "reference": "(x2 / 睡-01 :arg0 (x1 / 猫))"}
    row |= dict.fromkeys(("prediction", "output"), "(x2 / 睡-01 :arg0 (x1 / 狗))")
    (run := tmp_path / "run.jsonl").write_text(json.dumps(row) + "\n")
    result = json.loads(cli("score", "align_smatch", run, run, "--json").out)
    assert (result["matched"], result["gold"]) == (4, 6)
    assert parse(cli("draw", run, "--against", run).out).texts("key")[0] == "4 triples matched"
    assert "x1 is 猫, not 狗" in cli("check", run).out
