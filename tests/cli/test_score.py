import json
import subprocess
import sys

import pytest

CAT = "(s / sleep-01 :ARG0 (c / cat))"
DOG = "(b / bark-01 :ARG0 (d / dog :mod (o / old)))"
ROWS = "7\tx0\troot\t-\t:top\t-\t-\tx2\t睡-01\t-\n7\tx2\t睡-01\t-\t:arg0\t-\t-\tx1\t猫\t-"


@pytest.fixture
def save(tmp_path):
    def write(name, *graphs):
        """A graph is text, or (id, text)."""
        blocks = [graph if isinstance(graph, str) else "# ::id {}\n{}".format(*graph) for graph in graphs]
        (tmp_path / name).write_text("\n\n".join(blocks), encoding="utf-8")
        return tmp_path / name

    return write


def test_table(cli, save):
    outcome = cli(
        "score", "smatch", save("p", CAT, CAT), save("g", CAT, DOG), "--per-item", "--breakdown", "--interval"
    )
    lines = [line.split() for line in outcome.out.splitlines()]
    assert (outcome.status, outcome.err) == (0, "")
    assert ["2", "2", "4", "6", "0.4000"] in lines
    assert ["smatch", "0.7500", "0.6000", "0.6667", "6", "8", "10"] in lines
    assert ["negation", "-", "-", "-", "0", "0", "0"] in lines
    assert "95% interval of F1 0.4000 to 1.0000" in outcome.out
    assert lines[-1][0].startswith("smatch|solver:exact|")


def test_items_pair_by_id_and_the_odd_ones_are_listed(cli, save):
    gold = save("g", ("a", CAT), ("b", DOG), ("c", CAT))
    outcome = cli("score", "smatch", save("p", ("b", DOG), ("z", CAT), ("a", CAT)), gold, "--json", "--per-item")
    result = json.loads(outcome.out)
    assert [(item["id"], item["matched"]) for item in result["items"]] == [("a", 4), ("b", 6), ("c", 0)]
    assert (result["missing"], result["extra"], result["precision"]) == (1, 1, 1)
    assert "item c is missing" in outcome.err and "item z is not scored" in outcome.err


@pytest.mark.parametrize("predictions", [[CAT, DOG], [("a", CAT), ("a", DOG)]])
def test_items_pair_by_position_where_ids_are_absent_or_the_same(cli, save, predictions):
    outcome = cli("score", "smatch", save("p", *predictions), save("g", ("a", CAT), ("a", DOG)), "--json")
    assert json.loads(outcome.out)["f1"] == 1


def test_an_empty_line_holds_a_place(cli, save):
    outcome = cli("score", "smatch", save("p", f"{CAT}\n\n{DOG}\n"), save("g", CAT, CAT, DOG), "--json")
    result = json.loads(outcome.out)
    assert (result["matched"], result["unreadable"]) == (10, 1)


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ([CAT], [CAT, DOG, CAT], "p: has 1 graph and"),
        ([("x", CAT)], [("a", CAT)], "shares no id"),
        ([("a", CAT), ("a", DOG)], [("a", CAT), ("b", DOG)], "p:5: the id 'a' is also on line 2"),
        ([("a", CAT)], [("a", CAT), ("a", DOG)], "g:5: the id 'a' is also on line 2"),
        ([("a", CAT)], [CAT, ("a", DOG)], "g:1: this graph has no id"),
        ([], [CAT], "p: holds no graphs"),
        ([CAT], [], "g: holds no graphs"),
        ([CAT, CAT], [("a", CAT), ("b", CAT[:-1])], "g:5: "),
    ],
)
def test_files_that_cannot_be_scored(cli, save, predictions, references, message):
    outcome = cli("score", "smatch", save("p", *predictions), save("g", *references))
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_skipping_a_broken_reference(cli, save):
    outcome = cli("score", "smatch", save("p", CAT, DOG), save("g", ("a", CAT[:-1]), ("b", DOG)), "--skip-broken")
    assert "1.0000" in outcome.out and "1 skipped" in outcome.out
    assert "item a is left out" in outcome.err


def test_many_problems_are_cut_short_on_the_terminal(cli, save):
    gold = save("g", *[(number, CAT) for number in range(1, 14)])
    assert "2 more items are missing" in cli("score", "smatch", save("p", (1, CAT)), gold).err


def test_one_pair_s_triples(cli, save):
    files = save("p", "(z / sleep-01 :ARG1 (y / cat))"), save("g", CAT)
    lines = [" ".join(line.split()) for line in cli("score", "smatch", *files, "--show", "1").out.splitlines()]
    assert {"matched y/cat c/cat", "missed s/sleep-01 :arg0 c/cat", "extra z/sleep-01 :arg1 y/cat"} < set(lines)
    assert "unknown item '2'" in cli("score", "smatch", *files, "--show", "2").err


@pytest.mark.parametrize(("count", "verdict"), [(2, "no detectable difference"), (12, "the other system is better")])
def test_against(cli, save, count, verdict):
    gold = save("g", *[DOG] * count)
    assert verdict in cli("score", "smatch", save("p", *[CAT] * count), gold, "--against", gold).out


def test_tuples_need_their_lengths(cli, save, tmp_path):
    rows = save("rows", ROWS)
    assert "--max-len" in cli("score", "align_smatch", rows, rows).err
    assert "no length for sentence 7" in cli("score", "align_smatch", rows, rows, "--max-len", save("n", "8\t2")).err
    cli("score", "align_smatch", rows, rows, "--max-len", save("n", "7\t2"), "--json", "-o", tmp_path / "out")
    assert json.loads((tmp_path / "out").read_text())["matched"] == 6


def test_wrong_arguments(cli, save):
    graphs = save("g", CAT)
    assert "Did you mean 'align_smatch'" in cli("score", "align-smatch", graphs, graphs).err
    assert "needs references" in cli("score", "smatch", graphs).err
    assert "takes no --max-len" in cli("score", "smatch", graphs, graphs, "--max-len", graphs).err
    assert "align_smatch" in cli("score", "smatch", save("p", ROWS), save("rows", ROWS)).err


def test_scoring_a_pair_imports_nothing_heavy(save):
    command = [sys.executable, "-X", "importtime", "-m", "srllm", "score", "smatch", "-", save("g", DOG)]
    done = subprocess.run(command, input="(d / dog :ARG0 (b / bark-01))", capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "srllm.matching.relaxation" in imported
    assert imported.isdisjoint({"torch", "datasets", "evaluate"})


def test_smatch_sends_camr_text_to_its_own_metric(cli, save):
    path = save("g", "(x2 / 睡-01 :arg0() (x1 / 猫))")
    outcome = cli("score", "smatch", path, path)
    assert outcome.status == 2 and "g:1: this is CAMR graph text, not PENMAN. Use align_smatch." in outcome.err


def test_every_file_to_compare_against_is_scored(cli, save):
    files = [save("p", CAT), save("g", DOG), "--against", save("same", CAT), "--against", save("best", DOG[:-1])]
    others = json.loads(cli("score", "smatch", *files, "--json").out)["against"]
    assert [(other["file"], other["f1"]) for other in others] == [(str(files[3]), 0.4), (str(files[5]), 1)]
    outcome = cli("score", "smatch", *files)
    assert f"difference in F1 from {files[5]}: -0.6000" in outcome.out
    assert f"item 1 of {files[5]} was repaired" in outcome.err


def test_a_second_gold_file_is_refused_where_it_would_be_dropped(cli, save):
    graphs = save("g", CAT)
    assert "takes one file of references" in cli("score", "smatch", graphs, graphs, graphs).err
    assert "takes no --sources" in cli("score", "smatch", graphs, graphs, "--sources", graphs).err
