import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from srllm.core.config import dump_yaml
from srllm.structures.camr.reader import repair_camr
from srllm.structures.camr.writer import write_linear
from srllm.structures.graph_files import read_items
from tests.support.agents import FAIL, PASS, cast, part_of
from tests.support.recipes import contents, record, write_recipe
from tests.support.stand_in import Response, in_turn, stand_in

CORPUS = """\
# ::id export_amr.1
# ::snt 俺 笑
(x2 / 笑-01 :arg0() (x1 / 我))

# ::id export_amr.2
# ::snt 狗 叫
(x2 / 叫-01 :arg0() (x1 / 狗))
"""
INPUT = "31\t猫 追 蝴蝶\n7\t难 说\n12\t俺 在 家 睡\n40\t鸟 飞\n"
GOLD = {
    "31": "(x2 / 追-01 :arg0 (x1 / 猫) :arg1 (x3 / 蝴蝶))",
    "7": "(x1 / 难-01 :arg0 (x2 / 说-01))",
    "12": "(x4 / 睡-01 :arg0 (x1 / 我) :location (x3 / 家 :ralign (x2 / 在)))",
    "40": "(x2 / 飞-01 :arg0 (x1 / 鸟))",
}
UNSETTLED = "(x2 / 飞-01 :arg0 (x9 / 鹰))"
#: A hallucination, a refusal, a lost bracket (and 我 for 俺, which only the lexicon allows), and a fault past rules.
REPLIES = {
    "x1_猫 x2_追 x3_蝴蝶": GOLD["31"].replace("蝴蝶", "蜻蜓"),
    "x1_难 x2_说": "I cannot parse this.",
    "x1_俺 x2_在 x3_家 x4_睡": GOLD["12"][:-1],
    "x1_鸟 x2_飞": UNSETTLED,
}


def replying(call):
    return REPLIES.get(call.text, "(x1 / thing)")


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return str(path)


def graph_file(path, graphs):
    return write(path, "".join(f"# ::id {name}\n{graph}\n\n" for name, graph in graphs.items()))


def graphs_in(path):
    readings = {item.id: repair_camr(item).graph for item in read_items(path)}
    return [(name, graph and write_linear(graph)) for name, graph in readings.items()]


@pytest.fixture
def server():
    with stand_in(cast(parser=replying)) as server:
        yield server


@pytest.fixture
def run(cli, server, tmp_path):
    """Run a recipe that prompts the server, with these changes to its ``predict`` section or to other sections."""
    corpus, sentences = write(tmp_path / "corpus.txt", CORPUS), write(tmp_path / "test_a.txt", INPUT)

    def run(*overrides, sections=None, **predict):
        recipe = {
            "output_dir": str(tmp_path / "run"),
            "data": {"builder": "camr", "files": {"train": corpus}, "validation_fraction": 0},
            "model": server.spec | {"retries": 0},
            "predict": {"input": sentences} | predict,
        }
        return cli("run", write(tmp_path / "recipe.yaml", dump_yaml(recipe | (sections or {}))), *overrides)

    return run


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "run" / "submissions" / "test_a"


def test_sentences_become_a_submission_in_step_with_the_input(run, folder):
    result = run()
    assert result.status == 0, result.err
    expected = [("31", GOLD["31"]), ("7", None), ("12", GOLD["12"]), ("40", UNSETTLED)]
    assert graphs_in(folder / "tuples.txt") == graphs_in(folder / "graphs.txt") == expected
    assert "\n\n7\tx0\troot\t-\t:top\t-\t-\tx0\troot\t-\n\n" in (folder / "tuples.txt").read_text(encoding="utf-8")
    assert (folder / "max_len.txt").read_text() == "31\t3\n7\t2\n12\t4\n40\t2\n"
    assert "1 sentence(s) have no graph and will score nothing: 7." in result.err
    assert "3 of 4 sentences have a graph" in result.out


def test_the_report_counts_each_step_and_lists_what_is_left(run, folder):
    run()
    report = record(folder / "report.json")
    (system,) = report["systems"]
    assert [system[count] for count in ("unreadable", "repaired", "fixed", "unsettled")] == [1, 1, 1, 1]
    assert (system["findings"]["ungrounded"], system["agents"]) == (2, None)
    assert [(row["id"], "holds no graph" in row["problem"]) for row in report["missing"]] == [("7", True)]
    assert report["unsettled"] == [{"id": "40", "problems": ["x9 / 鹰 is not in the sentence"]}]


def test_test_rows_are_scored_too(run, tmp_path):
    result = run(f"data.files.test={write(tmp_path / 'dev.txt', CORPUS)}")
    assert re.search(r"(?s)Scores in percent.*3 of 4 sentences have a graph", result.out)
    assert "submission" not in record(tmp_path / "run" / "results.json")


def test_the_agents_mend_what_rules_could_not_and_leave_a_transcript(run, server, folder):
    server.answer = cast(
        parser=replying,
        words=lambda call: FAIL if "鹰" in call.text else PASS,
        corrector=lambda call: f"GRAPH: {GOLD['40' if '鸟' in call.text else '7']}",
    )
    result = run(agents=server.spec)
    assert graphs_in(folder / "tuples.txt") == list(GOLD.items())
    rows = [json.loads(line) for line in (folder / "agents.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [(row["id"], row["outcome"], row["before"], row["after"], len(row["turns"])) for row in rows] == [
        ("7", "corrected", "I cannot parse this.", GOLD["7"], 3),
        ("40", "corrected", UNSETTLED, GOLD["40"], 5),
    ]
    counts = record(folder / "report.json")["systems"][0]["agents"]
    assert (counts["taken"], counts["changed"], counts["requests"], counts["prompt_tokens"]) == (2, 2, 8, 56)
    assert "took 2 of untuned and changed 2 (corrected 2)" in result.out
    run()
    assert not (folder / "agents.jsonl").exists()


def test_other_models_and_files_vote_and_one_without_a_graph_abstains(run, folder, tmp_path):
    other = graph_file(tmp_path / "other.txt", {"40": GOLD["40"], "99": GOLD["40"], "7": GOLD["7"]})
    with stand_in(lambda call: GOLD["40"] if "鸟" in call.text else "No.") as second:
        result = run(models=[second.spec], outputs=other)
    assert graphs_in(folder / "tuples.txt") == list(GOLD.items())
    report = record(folder / "report.json")
    counts = [(system["name"], system["unreadable"]) for system in report["systems"]]
    assert counts == [("untuned", 1), ("stand-in", 3), (other, 2)]
    assert report["missing"] == report["unsettled"] == []
    assert "left out 1 graph(s)" in result.err


def test_graphs_too_large_to_vote_on_do_not_stop_the_run(run, folder, tmp_path):
    runaway = f"(x2 / thing {' '.join(f':mod (x{number} / thing)' for number in range(10, 1200))})"
    files = [graph_file(tmp_path / name, {"31": runaway, "7": runaway}) for name in ("one.txt", "two.txt")]
    assert "a graph is left out of the vote" in run(outputs=files).err
    assert graphs_in(folder / "tuples.txt")[:2] == [("31", GOLD["31"]), ("7", runaway)]
    listed = record(folder / "report.json")["unsettled"][0]
    assert listed == {"id": "7", "problems": ["every graph is too large to vote on, so the first is taken"]}


@pytest.mark.parametrize(
    "graphs",
    [{"2": GOLD["7"]}, {"2": GOLD["7"], "1": GOLD["31"]}, {"31": GOLD["31"], "7": GOLD["7"]}],
    ids=["ids are positions", "positions out of order", "other ids, in order"],
)
def test_sentences_without_ids_are_numbered_and_pair_with_a_file(run, folder, tmp_path, graphs):
    write(tmp_path / "test_a.txt", "猫 追 蝴蝶\n难 说\n")
    run(outputs=graph_file(tmp_path / "other.txt", graphs))
    assert graphs_in(folder / "tuples.txt") == [("1", GOLD["31"]), ("2", GOLD["7"])]


def test_a_second_run_asks_nothing_and_writes_the_same(run, server, folder):
    run(agents={"model": server.spec, "graphs": "all"})
    before, asked = contents(folder), len(server.calls)
    assert {part_of(call) for call in server.calls} == {"parser", "form", "words", "corrector"}
    assert run(agents={"model": server.spec, "graphs": "all"}).status == 0
    assert (contents(folder), len(server.calls)) == (before, asked)


def test_a_request_that_failed_is_counted_and_asked_again(run, server, folder):
    server.answer = lambda call: Response("{}", 400) if "鸟" in call.text else replying(call)
    incomplete = folder.with_name("test_a.incomplete")
    assert (run().status, folder.exists()) == (2, False)
    assert record(incomplete / "report.json")["systems"][0]["no_reply"] == 1
    server.answer = replying
    assert (run().status, incomplete.exists()) == (0, False)
    assert graphs_in(folder / "tuples.txt")[-1] == ("40", UNSETTLED)


@pytest.mark.parametrize("part", ["models", "agents"])
@pytest.mark.parametrize("message", ["the worker died", "This model's maximum context length is 8 tokens"])
def test_a_voter_or_an_agent_that_was_not_answered_gives_no_submission(run, folder, part, message):
    run()
    before = contents(folder)
    refusal = Response(json.dumps({"error": {"message": message}}), 400)
    with stand_in(lambda call: refusal if "鸟" in call.text else replying(call)) as other:
        result = run(**{part: other.spec})
    assert (result.status, contents(folder)) == (2, before)
    assert "the submission is not whole" in result.err and message in result.err


def test_a_run_that_fails_leaves_the_earlier_submission(run, folder):
    run()
    before = contents(folder)
    with stand_in(in_turn(Response("", 503))) as down:
        result = run(agents=down.spec | {"retries": 0})
    assert (result.status, contents(folder)) == (2, before)


def test_each_input_keeps_its_own_submission(run, folder, tmp_path):
    run()
    before = contents(folder)
    run(f"predict.input={write(tmp_path / 'test_b.txt', '鸟 飞')}")
    assert contents(folder) == before
    assert graphs_in(folder.parent / "test_b" / "tuples.txt") == [("1", UNSETTLED)]


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("input", None, "bad.txt: no such file"),
        ("input", "1\t猫 睡\n1\t狗 叫\n", "bad.txt:2: the id 1 is also that of line 1"),
        ("outputs", None, "bad.txt: no such file"),
        ("outputs", f"{GOLD['31']}\n{GOLD['7']}\n", "has 2 graphs and"),
        ("outputs", f"# ::id 99\n{GOLD['31']}\n", "shares no id"),
        ("outputs", f"# ::id 31\n# ::snt 猫 追蝴蝶\n{GOLD['31']}\n", "has other tokens than"),
        ("outputs", "# ::id 31\n(c / chase-01)\n", "holds no CAMR graph"),
        ("models", None, "bad.txt"),
        ("agents", None, "bad.txt"),
    ],
)
def test_a_fault_in_the_section_shows_before_any_work(run, server, tmp_path, key, text, message):
    if text:
        write(tmp_path / "bad.txt", text)
    result = run(**{key: str(tmp_path / "bad.txt")})
    assert (result.status, server.calls, (tmp_path / "run").exists()) == (2, [], False)
    assert message in result.err


def test_a_missing_key_shows_before_any_work(run, server, monkeypatch):
    monkeypatch.delenv("AGENTS_KEY", raising=False)
    result = run(agents=server.spec | {"api_key_env": "AGENTS_KEY"})
    assert (result.status, server.calls) == (2, [])
    assert "AGENTS_KEY holds no usable key" in result.err


def test_wrong_keys_are_named(run, cli, tmp_path):
    assert "predict.agents.rounds" in run("predict.agents.rounds=0", agents="some/model").err
    assert "Did you mean 'outputs'" in run(output="x").err
    assert "needs `data.builder: camr`" in cli("run", write_recipe(tmp_path, predict={"input": "x"})).err


def test_the_model_that_a_run_tunes_is_the_one_that_predicts(run, server, tiny, folder):
    sections = {"model": str(tiny()), "train": {"max_steps": 1}, "eval": {"decoding": {"max_new_tokens": 30}}}
    result = run(sections=sections)
    assert result.status == 0, result.err
    assert [system["name"] for system in record(folder / "report.json")["systems"]] == ["tuned"]
    assert [name for name, _ in graphs_in(folder / "tuples.txt")] == list(GOLD)


def test_the_official_scorer_reads_the_submission_and_agrees(run, cli, folder, tmp_path):
    script = Path(os.environ.get("SRLLM_CAMRP_TOOLS", "")) / "align_smatch.py"
    if not script.is_file():
        pytest.skip("needs the shared task's scorer: set SRLLM_CAMRP_TOOLS")
    run()
    gold, tuples, lengths = tmp_path / "gold.tsv", folder / "tuples.txt", folder / "max_len.txt"
    cli("convert", graph_file(tmp_path / "gold.txt", GOLD), "--to", "tuples", "-o", gold)
    command = [
        sys.executable,
        "-B",
        script,
        "-f",
        tuples,
        gold,
        "-lf",
        lengths,
        "--pr",
        "--significant",
        "6",
        "-r",
        "20",
    ]
    official = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Error" not in official.stdout + official.stderr
    precision, recall, _ = map(float, re.findall(r"\d\.\d+", official.stdout))
    ours = json.loads(cli("score", "align_smatch", tuples, gold, "--max-len", lengths, "--json").out)
    assert (precision, recall) == pytest.approx((ours["precision"], ours["recall"]), abs=1e-6)


def test_output_for_other_sentences_is_refused(run, tmp_path):
    other = graph_file(tmp_path / "other.txt", dict.fromkeys(GOLD, "(x2 / 吃-01 :arg0 (x1 / 牛))"))
    assert "other.txt: seems to be for other sentences" in run(outputs=[other]).err


def test_a_sentence_that_the_model_writes_itself_grounds_nothing(run, server, folder):
    server.answer = cast(parser=lambda call: "# ::snt 狮子 吃\n(x2 / 吃-01 :arg0 (x1 / 狮子))")
    run()
    assert graphs_in(folder / "tuples.txt")[0] == ("31", "(x2 / 追-01 :arg0 (x1 / 猫))")


def test_two_inputs_of_one_name_keep_a_submission_each(run, folder, tmp_path):
    (tmp_path / "b").mkdir()
    for _ in range(2):
        run()
        run(input=write(tmp_path / "b" / "test_a.txt", "40\t鸟 飞\n"))
    assert [record(found / "report.json")["sentences"] for found in sorted(folder.parent.iterdir())] == [4, 1]


def test_the_model_gets_the_recipe_s_instruction_and_grammar(run, server):
    server.answer = lambda call: "(x99 / thing)"
    assert run("data.instruction=Parse it.", grammar=True).status == 0
    assert {call.body["messages"][0]["content"] for call in server.calls} == {"Parse it."}
    assert all("start:" in call.body["structured_outputs"]["grammar"] for call in server.calls)


def test_the_agents_take_their_keys_beside_a_server_s_and_know_the_lexicon(run, server, folder):
    corrected = GOLD["12"].replace(":location", ":source")
    server.answer = cast(
        parser=replying,
        form=lambda call: FAIL if ":location" in call.text else PASS,
        corrector=lambda call: f"GRAPH: {corrected}" if "俺" in call.text else "I cannot.",
    )
    assert run(agents=server.spec | {"graphs": "all"}).status == 0
    assert dict(graphs_in(folder / "tuples.txt"))["12"] == corrected
