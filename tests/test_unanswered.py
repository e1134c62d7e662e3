"""A request that a server failed is never scored as the model's error, in whatever format its row is written."""

import json
import re
from pathlib import Path

import pytest

import srllm
from tests.support.coref import STORY, STORY_CHAINS, save
from tests.support.stand_in import Response, refusing, stand_in

GRAPH = "(x2 / 睡-01 :arg0 (x1 / 猫))"
GOLD = "".join(f"# ::id {at}\n# ::snt {word} 睡\n{GRAPH}\n\n" for at, word in enumerate("猫狗", 1))
MARK = "the server gave no answer: HTTP 503."
PARSED = f"# ::id 1\n# ::snt 猫 睡\n{GRAPH}\n\n# ::id 2\n# ::snt 狗 睡\n# ::error {MARK}\n\n"
FORMATS = ["camr", "tuples", "linear", "penman", "jsonl"]


def overlong(call):
    return Response('{"error": {"message": "This model\'s maximum context length is 8 tokens"}}', 400)


def assert_withheld(outcome):
    assert (outcome.status, outcome.out) == (2, "") and "is withheld: " in outcome.err


@pytest.mark.parametrize("to", ["tuples", "linear"])
def test_formats_without_headers_carry_the_mark(cli, tmp_path, to):
    texts, gold, parsed = save(tmp_path, "in", "猫 睡\n狗 睡\n"), save(tmp_path, "gold", GOLD), tmp_path / "out"
    with stand_in(lambda call: refusing(call) if "狗" in call.text else GRAPH) as server:
        served = ("--server", server.url, "--model", "m")
        assert cli("parse", texts, "--structure", "camr", *served, "--to", to, "-o", parsed).status == 0
    assert_withheld(cli("score", "align_smatch", parsed, gold))
    assert {line.count("\t") for line in parsed.read_text("utf-8").splitlines() if line} == {9 * (to == "tuples")}


@pytest.mark.parametrize(("first", "second"), list(zip(FORMATS, FORMATS[1:] + FORMATS[:1], strict=True)))
def test_converting_keeps_the_mark(cli, tmp_path, first, second):
    path, gold = save(tmp_path, "parsed", PARSED), save(tmp_path, "gold", GOLD)
    for to in (first, second):
        assert cli("convert", path, "--repair", "--to", to, "-o", tmp_path / to).status == 0
        path = tmp_path / to
        assert_withheld(cli("score", "align_smatch", path, gold))


def test_a_system_that_was_not_answered_does_not_just_abstain(cli, tmp_path):
    assert_withheld(cli("ensemble", save(tmp_path, "gold", GOLD), save(tmp_path, "parsed", PARSED)))


@pytest.mark.parametrize(
    ("metric", "text"), [("smatch", "(o / owl)"), ("bleu", "An owl hunts."), ("camr_coref", STORY_CHAINS)]
)
@pytest.mark.parametrize("mark", [{"error": MARK}, {"fault": "failed", "error": "HTTP 503."}])
def test_a_table_s_row_withholds_the_score(cli, tmp_path, metric, text, mark):
    rows = [{"prediction": text, "reference": text}, {"id": "b", "prediction": "", "reference": text} | mark]
    path = save(tmp_path, "rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert_withheld(outcome := cli("score", metric, path, path))
    assert "rows.jsonl:2: " in outcome.err and "HTTP 503" in outcome.err


def test_a_missing_prediction_is_not_told_to_go():
    with pytest.warns(srllm.SrllmWarning):
        scores = srllm.score("smatch", [None], ["(o / owl)"])
    assert scores["problems"][0]["detail"] == "the graph is missing."


@pytest.mark.parametrize("form", [(), ("--json",)])
@pytest.mark.parametrize("failure", [refusing, overlong])
def test_chains_that_lack_a_window_are_not_scored(cli, tmp_path, failure, form):
    story, gold, parsed = save(tmp_path, "story", STORY), save(tmp_path, "gold", STORY_CHAINS), tmp_path / "out"
    with stand_in(lambda call: failure(call) if "sentence#3" in call.text else "none") as server:
        flags = ("--server", server.url, "--model", "m", "--instruction", "Link.", "--window", 400, *form)
        assert cli("parse", story, "--structure", "coref", *flags, "-o", parsed).status == 0
    assert_withheld(cli("score", "camr_coref", parsed, gold))
    if not form:
        with_others = save(tmp_path, "all", STORY_CHAINS + parsed.read_text("utf-8"))
        assert "unanswered: the server gave no answer" in cli("check", with_others).out
        with pytest.raises(srllm.InputError, match="withheld"):
            srllm.score("camr_coref", [parsed.read_text("utf-8")], [STORY_CHAINS])


@pytest.mark.parametrize("failure", [refusing, overlong])
@pytest.mark.parametrize(
    ("command", "text"),
    [
        (("simplify", "--method", "vanilla"), "The owl hunts by night.\nA yak grazes.\n"),
        (("generate",), "(o / owl)\n(y / yak)\n"),
    ],
)
def test_plain_text_has_no_line_for_an_unanswered_row(cli, tmp_path, command, text, failure):
    path, earlier = save(tmp_path, "in", text), Path(save(tmp_path, "out", "earlier"))
    with stand_in(lambda call: failure(call) if "yak" in call.text else "The owl hunts.") as server:
        arguments = (*command, path, "--server", server.url, "--model", "m")
        shown, saved = cli(*arguments), cli(*arguments, "-o", earlier)
        assert (shown.status, shown.out, saved.status, earlier.read_text()) == (2, "The owl hunts.\n", 2, "earlier")
        reason = "refused" if failure is refusing else "maximum context length"
        assert re.search(f"in:2: nothing is written.*{reason}", saved.err) and "in:2: the output ends" in shown.err
        server.answer = lambda call: "A yak eats."
        assert cli(*arguments).out == "The owl hunts.\nA yak eats.\n"


@pytest.mark.parametrize("metric", ["bleu", "fkgl", "l2sca"])
def test_simplified_rows_carry_the_mark(cli, tmp_path, metric):
    path, rows = save(tmp_path, "in", "The owl hunts by night.\nA yak grazes.\n"), tmp_path / "out.jsonl"
    with stand_in(lambda call: refusing(call) if "yak" in call.text else "The owl hunts.") as server:
        flags = ("--method", "vanilla", "--server", server.url, "--model", "m", "--json")
        assert cli("simplify", path, *flags, "-o", rows).status == 0
    assert_withheld(cli("score", metric, rows, *[path] * (metric == "bleu")))
