import json
import re
from collections import Counter

import pytest

from srllm.core.reading import digest
from srllm.jobs.gen_sr.synthesis import fallacies
from srllm.tasks.config import TaskConfig
from tests.support.cards import ROOT
from tests.support.stand_in import Response, completion, in_turn, stand_in

GOOD = "It rained after I washed the car, so washing cars brings rain."
HELD_OUT = "Everyone in my class has a scooter, which proves that scooters are good for you."


def fresh(call):
    """An argument that depends on the request alone, and is like no other."""
    return " ".join(digest(call.body, word)[:6] for word in range(8))


def synthesize(cli, server, *flags):
    outcome = cli("synthesize", "--server", server.url, "--model", "writer", "--concurrency", 1, *flags)
    return outcome, [json.loads(line) for line in outcome.out.splitlines()]


def test_rows_are_shared_among_the_task_s_labels_and_marked(cli):
    with stand_in(fresh) as server:
        outcome, rows = synthesize(cli, server, "--rows", 26)
    assert Counter(row["updated_label"] for row in rows) == dict.fromkeys(TaskConfig.model_validate("logic").labels, 2)
    assert {row["labelled_by"] for row in rows} == {"model:writer"}
    assert "wrote 26 of 26 rows, all model-labelled; dropped 0 replies" in outcome.err
    calls, definitions = {fresh(call): call for call in server.calls}, {f.label: f.definition for f in fallacies()}
    for row in rows:
        call = calls[row["source_article"]]
        assert call.text == f"Topic: {row['theme']}"
        assert definitions[row["updated_label"]] in call.body["messages"][0]["content"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("...", "empty or too short"),
        ("Topic: cars\nArgument:", "empty or too short"),
        (completion("All the cars that I have seen are", "length"), "cut off"),
        ("I'm sorry, but I can't help with that request.", "refused"),
        ("I'm sorry, but I can't do that.", "refused"),
        ("Cars are red, as mine is. This is a Fallacy.", "naming a fallacy"),
        ("He is a fool, so he is wrong (ad-hominem).", "naming a fallacy"),
        (fallacies()[0].examples["ferries"], "copying the prompt"),
        (HELD_OUT.upper().replace("CLASS", "STREET"), "copying an excluded text"),
    ],
)
def test_a_bad_reply_is_counted_and_replaced(cli, tmp_path, reply, reason):
    (tmp_path / "test.csv").write_text(f'source_article,updated_label\n"{HELD_OUT}",ad populum\n')
    with stand_in(in_turn(reply, GOOD)) as server:
        outcome, rows = synthesize(cli, server, "--rows", 1, "--exclude", tmp_path / "test.csv")
    assert [row["source_article"] for row in rows] == [GOOD]
    assert f"dropped 1 replies ({reason}: 1)" in outcome.err


@pytest.mark.parametrize(
    "reply",
    [
        '"{}"',
        "Sure! Here is one:\n\n{}",
        "**Argument:** “{}”",
        "Topic: cars\nArgument: {}",
        'Sure! Here is one: "{}"',
        "**{}**",
        '"{}"\n\nThis argument takes a sequence for a cause.',
    ],
)
def test_headings_remarks_and_quotes_are_removed(cli, reply):
    with stand_in(in_turn(reply.format(GOOD))) as server:
        assert synthesize(cli, server, "--rows", 1)[1][0]["source_article"] == GOOD


def test_a_model_that_repeats_itself_leaves_rows_missing(cli):
    with stand_in(in_turn(GOOD)) as server:
        outcome, rows = synthesize(cli, server, "--rows", 2)
    assert (outcome.status, len(rows), len(server.calls)) == (0, 1, 4)
    assert "copying an earlier row: 3" in outcome.err and "3 tries each (false causality: 1)" in outcome.err


def test_a_job_that_was_stopped_asks_only_for_the_rest(cli, tmp_path):
    (output := tmp_path / "rows.jsonl").write_text("earlier")
    with stand_in(lambda call: fresh(call) if len(server.calls) <= 3 else Response("{}", 401)) as server:
        assert synthesize(cli, server, "--rows", 5, "-o", output)[0].status == 2
        assert output.read_text() == "earlier"
        server.answer, server.calls = fresh, []
        rows = synthesize(cli, server, "--rows", 5)[1]
        assert (len(rows), len(server.calls)) == (5, 2)
        assert synthesize(cli, server, "--rows", 5)[1] == rows and len(server.calls) == 2
        assert not any(row in rows for row in synthesize(cli, server, "--rows", 5, "--seed", 1)[1])


def test_own_themes(cli, tmp_path):
    (tmp_path / "themes.txt").write_text("\r\n{{ tea }}\r\n", "utf-16")
    with stand_in(fresh) as server:
        rows = synthesize(cli, server, "--rows", 14, "--themes", tmp_path / "themes.txt")[1]
    assert [row["theme"] for row in rows] == ["{{ tea }}"] * 14


def test_no_usable_reply_is_an_error(cli):
    with stand_in(in_turn(completion("It", "length"))) as server:
        outcome, _ = synthesize(cli, server, "--rows", 1)
    assert outcome.status == 2 and "cut off: 3" in outcome.err


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        ("--rows 0", "--rows"),
        ("--themes empty.txt", "empty.txt: is empty"),
        ("--exclude absent.csv", "no such file"),
        ("--exclude other.csv", "other.csv:2: has no column of arguments"),
        ("--exclude test.csv -o test.csv", "is one of this command's inputs"),
    ],
)
def test_bad_input_stops_before_any_request(cli, tmp_path, monkeypatch, flags, problem):
    monkeypatch.chdir(tmp_path)
    for name, text in {"empty.txt": "\n", "other.csv": "a,b\n1,2\n", "test.csv": "text\nNo.\n"}.items():
        (tmp_path / name).write_text(text)
    with stand_in(fresh) as server:
        outcome, _ = synthesize(cli, server, *flags.split())
    assert (outcome.status, server.calls) == (2, []) and problem in outcome.err


@pytest.mark.slow
def test_the_guide_s_rows_build_into_a_dataset_whose_card_says_who_labelled_them(cli, tmp_path, monkeypatch):
    pytest.importorskip("en_core_web_sm")
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/reference/tasks.md").read_text("utf-8"), re.DOTALL)
    command, recipe = (next(block for block in blocks if text in block) for text in ("synthesize", "synthetic.jsonl, "))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edu_test.csv").write_text(f'source_article,updated_label\n"{HELD_OUT}",ad populum\n')
    (tmp_path / "logic.yaml").write_text(recipe)
    with stand_in(fresh) as server:
        assert cli(*re.sub(r"http\S+", server.url, command).split()[1:], "--rows", 13).status == 0
    built = cli("build", "logic.yaml", "data.validation_fraction=0")
    assert built.status == 0, built.err
    assert "13 train rows are model-labelled, by writer" in (tmp_path / "runs/logic/dataset/README.md").read_text()
