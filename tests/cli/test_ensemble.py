import json

import pytest

from srllm.structures.camr.tuples import HEADER

CAT = "(s / sleep-01 :ARG0 (c / cat))"
DOG = "(s / sleep-01 :ARG0 (d / dog))"
CAMR = "# ::id export_amr.7\n# ::snt 猫 在 屋顶 睡\n(x4 / 睡-01 :arg0() (x1 / 猫) :location(x2/在) (x3 / 屋顶))\n"


@pytest.fixture
def save(tmp_path):
    def write(*texts):
        paths = [tmp_path / f"system{number}" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        return paths

    return write


def f1(cli, metric, *files):
    return json.loads(cli("score", metric, *files, "--json").out)["f1"]


def test_missing_and_unreadable_items_abstain_and_are_counted(cli, save):
    files = save(
        f"# ::id a\n# ::snt It sleeps.\n# ::alignments 1-1\n{DOG}\n\n# ::id b\nno idea\n",
        f"# ::id b\nsorry\n\n# ::id a\n{CAT[:-1]}\n",
        f"# ::id a\n{CAT}\n\n# ::id c\n{DOG}\n",
    )
    outcome = cli("ensemble", *files)
    assert " ".join(outcome.out.split()) == f"# ::id a # ::snt It sleeps. {CAT} # ::id b () # ::id c {DOG}"
    assert "item b is written as missing" in outcome.err
    assert "system1: 1 missing, 1 repaired, 1 unreadable." in outcome.err
    assert "Items: 3. Systems: 3. Without a graph: 1." in outcome.err


def test_one_graph_a_line_stays_so(cli, save):
    files = save(f"{DOG}\n{DOG}\n\n{CAT}\n", f"{CAT}\n{DOG}\n\n{CAT}\n", f"{CAT}\n\n\n{CAT}\n")
    assert cli("ensemble", *files).out == f"{CAT}\n{DOG}\n\n{CAT}\n"


def test_most_systems_may_lack_the_last_graph(cli, save):
    files = save(f"{CAT}\n{CAT}\n\n", f"{CAT}\n{CAT}\n\n", f"{CAT}\nNo idea.\n{DOG}\n")
    assert cli("ensemble", *files).out == f"{CAT}\n{CAT}\n{DOG}\n"


def test_a_camr_system_that_only_refuses_abstains(cli, save):
    lines = "(x1 / 猫)\n(x1 / 狗)\n"
    outcome = cli("ensemble", *save("No.\nNo.\n", lines, lines))
    assert outcome.out == lines and "system0: 2 unreadable" in outcome.err


def test_lengths_of_other_sentences_are_refused(cli, save):
    *files, max_len = save("(x1 / 猫)\n", "(x1 / 猫)\n", "7\t2")
    outcome = cli("ensemble", *files, "--max-len", max_len)
    assert outcome.status == 2 and "has no length for sentence 1" in outcome.err


def test_an_item_without_a_graph_or_an_id_still_lines_up_with_the_references(cli, save, tmp_path):
    system = f"{CAT}\n\nI cannot.\n\n{DOG}\n"
    first, second, gold = save(system, system, f"# ::id a\n{CAT}\n\n# ::id b\n{CAT}\n\n# ::id c\n{DOG}\n")
    cli("ensemble", first, second, "-o", tmp_path / "out")
    assert f1(cli, "smatch", tmp_path / "out", gold) == 0.8


@pytest.mark.parametrize("to", ["camr", "tuples", "linear", "penman", "jsonl"])
def test_the_result_has_the_first_file_s_format(cli, save, tmp_path, to):
    wrong, right = save(CAMR.replace(":arg0", ":arg1"), CAMR)
    cli("convert", wrong, "--to", to, "-o", tmp_path / "first")
    assert cli("ensemble", tmp_path / "first", right, right).out == cli("convert", right, "--to", to).out


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([CAT], "two or more"),
        ([CAT, CAMR], "files of one kind"),
        (["p1_r1_entity\n:root() s1_x6 / 猫\n"] * 2, "holds coreference chains"),
        (["Owls hunt.\n"] * 2, "no file has a graph"),
        ([CAT, ""], "holds no graphs"),
        ([f"{CAT}\n{CAT}", CAT], "no telling which are missing"),
        ([f"# ::id a\n{CAT}", f"# ::id b\n{CAT}"], "shares no id"),
    ],
)
def test_files_that_do_not_go_together(cli, save, texts, message):
    outcome = cli("ensemble", *save(*texts))
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_lengths_tell_abstract_nodes_from_anchored_ones(cli, save):
    rows = "7\tx0\troot\t-\t:top\t-\t-\tx1\t睡\t-\n7\tx1\t睡\t-\t:arg0\t-\t-\t{}\t-\n"
    *files, max_len = save(*map(rows.format, ["x2\t猫", "x8\t猫", "x9\t猫"]), "7\t2")
    assert "x2\t猫" in cli("ensemble", *files).out
    assert "x8\t猫" in cli("ensemble", *files, "--max-len", max_len).out


@pytest.mark.parametrize(
    ("language", "metric", "floor"), [("english", "smatch", 0.919), ("chinese", "align_smatch", 0.93)]
)
def test_corrupted_corpora_are_largely_restored(cli, shared, tmp_path, language, metric, floor):
    gold, *systems = sorted((shared / "expected/ensemble" / language).iterdir())
    cli("ensemble", *systems, "-o", tmp_path / "out")
    result = json.loads(cli("score", metric, tmp_path / "out", gold, "--json").out)
    assert result["f1"] > floor
    assert result["repaired"] == result["unreadable"] == result["missing"] == 0


@pytest.mark.parametrize(
    "text",
    [
        "# A corpus\n# ::id a ::date today\n# ::alignments 0-1\n(x9 / owl~e.0\n      :mod x9)\n\n",
        '{"id": "a", "graph": "(o / owl)", "split": "dev"}\n',
        HEADER
        + "1\tx0\troot\t-\t:top\t-\t-\tx2\t靠岸-01\t-\n1\tx2\t靠岸-01\t-\t:arg0\t-\t-\tx1\t渡船\t-\n"
        + "1\tx4\t退-01\t-\t:arg0\t-\t-\tx3\t潮水\t-\n1\tx5\t了\t-\t-\t-\t-\tx5\t了\t-\n\n",
    ],
)
def test_systems_that_agree_give_back_all_that_they_have(cli, save, text):
    outcome = cli("ensemble", *save(text, text, text))
    assert outcome.out == text and "leaves out" not in outcome.err


def test_a_new_graph_keeps_what_holds_for_any_graph_and_the_rest_is_counted(cli, save):
    graphs = ["(a / go-01~e.1 :ARG0 (b / fox))", "(a / go-02 :ARG0 (b / owl))", "(a / go-01 :ARG1 (b / owl))"]
    files = save(*(f"# ::id a\n# ::genre tale\n# ::model m{at}\n# ::node 0\n{one}" for at, one in enumerate(graphs)))
    outcome = cli("ensemble", *files)
    assert " ".join(outcome.out.split()) == "# ::id a # ::genre tale (g / go-01 :ARG0 (o / owl))"
    assert "leaves out alignment marks of graphs (1), ::model (1), ::node (1)." in outcome.err


def test_a_table_votes_with_its_predictions(cli, save):
    row = json.dumps({"amr": DOG, "prediction": CAT})
    assert json.loads(cli("ensemble", *save(row, row)).out) == {"graph": CAT, "amr": DOG}
