import itertools
import json
import subprocess
import sys

import penman
import pytest

CAMR = """# ::id export_amr.7 ::cid export_amr.7
# ::snt 猫 舔 自己 的 爪子
# ::wid x1_猫 x2_舔 x3_自己 x4_的 x5_爪子
(x2 / 舔-01
      :arg0() (x1 / 猫)
      :arg1() (x5 / 爪子
            :poss(x4/的) (x3 / x1)))

"""
AMR = '# ::id a.1\n# ::snt Owls hunt.\n# ::date today\n(h / hunt-01~e.1 :ARG0 (o / owl :wiki "Owl"))\n'
FORMATS = ["camr", "tuples", "linear", "penman", "jsonl"]


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(FORMATS, 2)))
def test_camr_comes_back_through_any_two_formats(cli, tmp_path, first, second):
    source, a, b = (tmp_path / name for name in "sab")
    source.write_text(CAMR, encoding="utf-8")
    cli("convert", source, "--to", first, "-o", a)
    cli("convert", a, "--to", second, "--sentences", source, "-o", b)
    assert cli("convert", b, "--to", "camr", "--sentences", source).out == CAMR


@pytest.mark.parametrize("middle", ["jsonl", "penman"])
def test_amr_keeps_its_metadata(cli, tmp_path, middle):
    (tmp_path / "a").write_text(AMR)
    cli("convert", tmp_path / "a", "--to", middle, "-o", tmp_path / "b")
    tree = penman.parse(cli("convert", tmp_path / "b", "--to", "penman").out)
    assert (tree.node, tree.metadata) == (penman.parse(AMR).node, penman.parse(AMR).metadata)


@pytest.mark.parametrize(
    ("text", "tuples"),
    [
        ("expected/align-smatch/gold.camr", "expected/align-smatch/gold.tuples"),
        ("expected/align-smatch/system1.camr", "expected/align-smatch/system1.tuples"),
        ("data/camrp-samples/CAMR_text.txt", "data/camrp-samples/CAMR_tuple.txt"),
    ],
)
def test_tuples_are_the_official_converters(cli, shared, text, tuples):
    ours = cli("convert", shared / text, "--to", "tuples").out
    assert ours.rstrip().splitlines() == (shared / tuples).read_text(encoding="utf-8-sig").rstrip().splitlines()


def test_model_output_needs_repair_and_keeps_its_places(cli, tmp_path):
    output, kept = tmp_path / "output", tmp_path / "kept"
    output.write_text("(x1 / 猫)\n(x1 / 狗\n\n(x1 / 鱼)\n", encoding="utf-8")
    kept.write_text("earlier")
    refused = cli("convert", output, "--to", "jsonl", "-o", kept)
    assert (refused.status, kept.read_text()) == (2, "earlier")
    assert "output:2:" in refused.err and "--repair" in refused.err
    for form in FORMATS:
        assert "Repaired: 1. Unreadable: 1." in cli("convert", output, "--to", form, "--repair", "-o", kept).err
        rows = cli("convert", kept, "--to", "jsonl", "--repair").out.splitlines()
        assert [json.loads(row)["graph"] for row in rows] == ["(x1 / 猫)", "(x1 / 狗)", None, "(x1 / 鱼)"]


@pytest.mark.parametrize(
    ("text", "sentences", "message"),
    [
        (AMR, None, "not CAMR"),
        ("", None, "holds no graph"),
        (CAMR, "7\t猫\n7\t狗\n", "s:2: the id '7' is also on line 1"),
        (CAMR, "8\t猫\n", "has no sentence 7"),
        ("(x1 / 猫)\n(x1 / 狗)\n", "猫\n", "1 sentences, but"),
    ],
)
def test_bad_input(cli, tmp_path, text, sentences, message):
    (tmp_path / "a").write_text(text, encoding="utf-8")
    (tmp_path / "s").write_text(sentences or "", encoding="utf-8")
    outcome = cli("convert", tmp_path / "a", "--to", "tuples", *(["--sentences", tmp_path / "s"] if sentences else []))
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize("arguments", [["convert", "-", "--to", "linear"], ["check", "-", "--fix"]])
def test_a_pipe_is_read_without_heavy_libraries(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "srllm", *arguments]
    done = subprocess.run(command, input=CAMR, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.count("爪子") >= 1
    assert not {"torch", "numpy"} & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("to", ["linear", "penman", "jsonl"])
def test_a_missing_english_graph_keeps_its_place_and_gains_no_id(cli, tmp_path, to):
    (tmp_path / "a").write_text("No.\n(o / owl)\nNo.\nNo.\n(f / fox)\n(e / elk)\nNo.\n")
    cli("convert", tmp_path / "a", "--to", to, "--repair", "-o", tmp_path / "b")
    rows = map(json.loads, cli("convert", tmp_path / "b", "--to", "jsonl", "--repair").out.splitlines())
    assert list(rows) == [{"graph": graph} for graph in (None, "(o / owl)", None, None, "(f / fox)", "(e / elk)", None)]


def test_a_submission_has_every_sentence_in_order(cli, tmp_path):
    (tmp_path / "a").write_text("# ::id 3\n(x1 / 鱼)\n\n# ::id 9\n(x1 / 猫)\n", encoding="utf-8")
    (tmp_path / "s").write_text("9\t猫\n5\t狗\n3\t鱼\n", encoding="utf-8")
    command = ["convert", tmp_path / "a", "--to", "tuples", "--sentences", tmp_path / "s"]
    outcome = cli(*command, "--repair")
    rows = [row.split("\t") for row in outcome.out.splitlines()[2:] if row]
    assert [(row[0], row[8]) for row in rows] == [("9", "猫"), ("5", "root"), ("3", "鱼")]
    assert "item 5: written as missing" in outcome.err
    assert "no graph for 1 of the 3 sentences" in cli(*command).err


NOTED = "# A corpus\n# ::id a\n# ::node 0 owl\n# ::node 1 old\n(o / owl\n# unsure\n  :mod (o2 / old))\n"


@pytest.mark.parametrize(
    ("to", "lost"),
    [
        ("penman", "comment lines (1)."),
        ("jsonl", "comment lines (2), repeats of ::node (1)."),
        ("linear", "comment lines (2), ::node (2), ::id (1)."),
    ],
)
def test_what_a_format_cannot_hold_is_counted(cli, tmp_path, to, lost):
    (tmp_path / "a").write_text(NOTED)
    outcome = cli("convert", tmp_path / "a", "--to", to)
    assert f"the result leaves out {lost}" in outcome.err
    assert to != "penman" or outcome.out.startswith(NOTED.partition("(")[0])


def test_other_columns_stay_with_their_graphs(cli, tmp_path):
    row = {"id": "a", "graph": "(o / owl)", "score": 0.5, "beams": [1, 2]}
    (tmp_path / "a").write_text(json.dumps(row))
    assert json.loads(cli("convert", tmp_path / "a", "--to", "jsonl").out) == row
    outcome = cli("convert", tmp_path / "a", "--to", "penman")
    assert outcome.out == "# ::id a\n# ::score 0.5\n(o / owl)\n\n"
    assert "the field beams (1)" in outcome.err


def test_a_file_without_any_graph_is_refused_even_with_repair(cli, tmp_path):
    (tmp_path / "a").write_text("Owls hunt.\nFoxes too.\n")
    assert cli("convert", tmp_path / "a", "--to", "penman", "--repair").status == 2


def test_a_table_with_gold_and_predicted_graphs_says_which_it_read(cli, tmp_path):
    (table := tmp_path / "both.csv").write_text("id,graph,My Parser\n1,(o / owl),(f / fox)\n")
    usual = cli("convert", table, "--to", "penman")
    assert "under 'graph', and not those under 'my_parser'. Choose with --column" in usual.err
    chosen = cli("convert", table, "--to", "jsonl", "--column", "My Parser")
    assert json.loads(chosen.out)["graph"] == "(f / fox)"
    assert "Choose" not in chosen.err and "leaves out the field graph" in chosen.err


def test_a_column_that_is_not_there_is_refused(cli, tmp_path):
    (table := tmp_path / "graphs.csv").write_text("id,graph\n1,(o / owl)\n")
    (plain := tmp_path / "graphs.amr").write_text("(o / owl)\n")
    for path, message in ((table, "parser"), (plain, "is not a table")):
        outcome = cli("convert", path, "--to", "penman", "--column", "parser")
        assert outcome.status == 2 and message in outcome.err
