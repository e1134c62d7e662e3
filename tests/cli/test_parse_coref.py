import json

import pytest

from tests.support.coref import STORY, STORY_CHAINS, save
from tests.support.stand_in import refusing, stand_in

ANSWER = "entity_1 :root(s1 :arg0(x9 / animal)) :pro(s2 (x1 / 它)) :pro(s2 (x77 / 它))"


@pytest.fixture
def parse(cli, tmp_path):
    def run(*flags):
        structure = () if "--structure" in flags else ("--structure", "coref")
        return cli("parse", save(tmp_path, "story.txt", STORY), *structure, *flags)

    return run


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_the_rules_need_no_model_and_their_output_can_be_scored(parse, cli, tmp_path, flags):
    assert "found 1 chains in 1 documents" in parse(*flags, "-o", tmp_path / "out").err
    result = json.loads(cli("score", "camr_coref", tmp_path / "out", save(tmp_path, "g", STORY_CHAINS), "--json").out)
    assert (result["labelled_f1"], result["unlabelled_f1"]) == (1, 1)


def test_a_server_s_answer_becomes_a_submission(parse):
    with stand_in(lambda call: ANSWER) as server:
        outcome = parse("--server", server.url, "--model", "m")
    assert outcome.out == "p0007_r1_entity:\n\t:root() s1_:arg0() x9 / animal\n\t:pro() s2_:arg0() x1 / 它\n\n"
    assert "p0007: 1 mention(s) dropped, as the window has no such node" in outcome.err
    assert [call.body["max_tokens"] for call in server.calls] == [2048]


def test_a_window_s_size_decides_what_is_cut_and_what_is_refused(parse, tmp_path):
    with stand_in(lambda call: "none") as server:
        flags = ("--server", server.url, "--model", "m", "--instruction", "Link.", "--window")
        windows = json.loads(parse(*flags, 400, "--json").out)["windows"]
        whole, narrow = parse(*flags, 400, "--whole-documents", "-o", tmp_path / "out"), parse(*flags, 200)
    assert [window["sentences"] for window in windows] == ["s1", "s2", "s3"]
    assert (whole.status, narrow.status, len(server.calls)) == (2, 2, 3) and not (tmp_path / "out").exists()
    assert "story.txt:3: the document p0007 needs" in whole.err and "sentence 1 of p0007 needs" in narrow.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--window", 512), "the rules take no --window"),
        (("--to", "tuples"), "--to is only for --structure camr"),
        (("--column", "text"), "--column is not for coref"),
        (("--model", "a/b", "--carry", -1), "--carry: Input should be greater than or equal to 0"),
        (("--structure", "pst", "--whole-documents"), "--whole-documents is only for --structure coref"),
    ],
)
def test_flags_that_do_not_go_together(parse, flags, message):
    outcome = parse(*flags)
    assert outcome.status == 2 and message in outcome.err


def test_a_folder_or_several_files_give_one_submission(cli, tmp_path):
    (folder := tmp_path / "documents").mkdir()
    files = [save(folder, f"{name}.txt", STORY.replace("p0007", name)) for name in "ab"]
    whole = cli("parse", folder, "--structure", "coref").out
    assert "a_r1_" in whole and "b_r1_" in whole
    assert cli("parse", *files, "--structure", "coref").out == whole
    assert "takes one file" in cli("parse", *files, "--structure", "pst").err


def test_a_server_that_answers_nothing_is_exit_2(parse, tmp_path):
    with stand_in(refusing) as server:
        outcome = parse("--server", server.url, "--model", "m", "-o", tmp_path / "out")
    assert outcome.status == 2 and "refused" in outcome.err.splitlines()[-1] and not (tmp_path / "out").exists()
