import json

import pytest

from srllm.structures.camr.reader import repair_camr
from srllm.structures.camr.writer import write_linear
from srllm.structures.graph_files import read_items
from tests.support.stand_in import Response, completion, stand_in

CAT, RAIN = "(x2 / 睡-01 :arg0 (x1 / 猫))", "(x1 / 下雨-01 :aspect (x2 / 了))"
REPLIES = {
    "x1_猫 x2_睡": CAT,
    "x1_难 x2_说": "I cannot parse this.",
    "x1_下雨 x2_了": f"Here it is: {RAIN[:-1]}",
    "x1_鸟 x2_飞 x3_远": completion("(x2 / 飞-01 :arg0 (x1 / 鸟) :manner (x3 / 遥", "length"),
    "x1_坏 x2_了": Response('{"error": {"message": "refused"}}', 400),
}


@pytest.fixture
def server():
    with stand_in(lambda call: REPLIES.get(call.text, "Yes.")) as server:
        yield server


@pytest.fixture
def parse(cli, server, tmp_path):
    def run(text, *flags):
        (file := tmp_path / "in.txt").write_text(text, encoding="utf-8")
        structure = () if "--structure" in flags else ("--structure", "camr")
        return cli("parse", file, *structure, "--server", server.url, "--model", "m", *flags)

    return run


def graphs_in(path):
    readings = [(item.id, repair_camr(item).graph) for item in read_items(path)]
    return [(name, graph and write_linear(graph)) for name, graph in readings]


@pytest.mark.parametrize("flags", [(), ("--to", "camr"), ("--to", "tuples"), ("--json",)])
def test_ids_are_kept_and_a_failure_holds_its_place(parse, tmp_path, flags):
    result = parse("17\t猫 睡\n5\tx1_难 x2_说\n9\t下雨 了\n", *flags, "-o", tmp_path / "out")
    assert (result.status, result.out) == (0, "")
    assert graphs_in(tmp_path / "out") == [("17", CAT), ("5", None), ("9", RAIN)]
    assert "in.txt:2: 'I cannot parse this.' holds no graph" in result.err
    assert "parsed 2 of 3 sentences; 1 failed, 1 repaired, 0 cut off" in result.err


def test_linear_output_has_a_line_for_each_line(parse):
    result = parse("猫 睡\n\n坏 了\n鸟 飞 远\n难 说\n", "--to", "linear")
    mark = 'the server gave no answer: HTTP 400 ({"error": {"message": "refused"}}).'
    assert result.out.split("\n") == [CAT, "", mark, "(x2 / 飞-01 :arg0 (x1 / 鸟))", "", ""]
    assert "parsed 2 of 5 sentences; 3 failed, 1 repaired, 1 cut off" in result.err


def test_sentences_without_ids_are_numbered_and_text_carries_them(parse, tmp_path):
    parse("猫 睡\n\n下雨 了\n", "-o", tmp_path / "out")
    items = list(read_items(tmp_path / "out"))
    assert [(item.id, item.tokens) for item in items] == [("1", ("猫", "睡")), ("2", ()), ("3", ("下雨", "了"))]
    assert items[1].metadata["error"] == "the sentence is empty."


def test_json_keeps_the_reply_and_lists_its_repairs(parse):
    row = json.loads(parse("下雨 了\n", "--json").out)
    assert (row["camr"], row["output"], row["error"]) == (RAIN, REPLIES["x1_下雨 x2_了"], None)
    assert len(row["repairs"]) == 2


def test_a_longer_file_asks_only_for_its_new_sentences(parse, server):
    parse("猫 睡\n")
    assert parse("猫 睡\n下雨 了\n", "--to", "linear").out == f"{CAT}\n{RAIN}\n"
    assert [call.text for call in server.calls] == ["x1_猫 x2_睡", "x1_下雨 x2_了"]
    assert "structured_outputs" not in server.calls[0].body


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("", (), "is empty"),
        ("1\t猫 睡\n1\t下雨 了\n", (), "in.txt:2: the id 1 is also that of line 1"),
        ('{"id": "a b", "tokens": ["猫"]}\n', (), "in.txt:1: the id 'a b' has a space"),
        ('{"tokens": []}\n', (), "holds no sentence"),
        ("猫 睡\n", ("--json", "--to", "linear"), "Give one"),
        ("猫 睡\n", ("--column", "text"), "--column is not for camr"),
        ("猫 睡\n", ("--lexicon", "absent.json"), "absent.json: no such file"),
        ("猫 睡\n", ("--structure", "amr", "--no-grammar"), "--grammar is only for --structure camr"),
        ("猫 睡\n", ("--structure", "cmar"), "Did you mean 'camr'"),
    ],
)
def test_bad_input_is_refused_before_any_request(parse, server, text, flags, message):
    result = parse(text, *flags)
    assert (result.status, result.out, server.calls) == (2, "", [])
    assert message in result.err


def test_camr_needs_a_model(cli):
    result = cli("parse", "any.txt", "--structure", "camr")
    assert result.status == 2
    assert "Add --model" in result.err


def test_text_that_is_not_tokenised_is_written_with_the_words_that_the_model_saw(parse, server):
    server.answer = lambda call: "(x1 / thing)"
    written = parse("邻居家的小猫整个下午都在窗台上睡觉\n").out
    assert "x3_" in server.calls[0].text and f"# ::wid {server.calls[0].text}\n" in written


def test_a_local_model_keeps_to_the_grammar_unless_told_not_to(cli, tiny, tmp_path):
    (file := tmp_path / "in.txt").write_text("猫 睡\n下雨 了\n", encoding="utf-8")
    command = ["parse", file, "--structure", "camr", "--model", tiny(), "--max-new-tokens", 40, "--json"]
    kept, free = (
        [json.loads(line) for line in cli(*command, *more).out.splitlines()] for more in ([], ["--no-grammar"])
    )
    assert [row["output"][:2] for row in kept] == ["(x", "(x"]
    assert [row["camr"] for row in free] == [None, None]
