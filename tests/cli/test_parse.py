import importlib.util
import json
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import suppress

import pytest

from srllm.models.base import Decoding, Request
from srllm.models.server import ServerModel, ServerSpec
from srllm.parsing.spacy_parser import MODEL
from tests.support.stand_in import HANG, in_turn, refusing, stand_in

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def texts(tmp_path):
    path = tmp_path / "texts.txt"
    path.write_text("The ferry left. We waited.\n\nYes, it rained\n")
    return path


def through(server):
    return "--server", server.url, "--model", "stand-in"


@pytest.mark.skipif(not importlib.util.find_spec(MODEL), reason="run `srllm download`")
def test_without_a_model_each_line_gets_its_trees(cli, texts):
    outcome = cli("parse", texts, "--structure", "pst")
    assert [line.count("(ROOT") for line in outcome.out.splitlines()] == [2, 0, 1]
    assert "texts.txt:2: the text is empty" in outcome.err
    assert "parsed 2 of 3 texts; 1 failed" in outcome.err


@pytest.mark.parametrize("options", [(), ("--json",)])
@pytest.mark.parametrize(
    ("structure", "reply"),
    [
        ("fol", "Left(ferry) ∨ Sank(ferry)\nWaited(we)"),
        ("amr", "(l / leave-11 :ARG0 (f / ferry))\n(l / wait-01 :ARG1 (f / we))"),
    ],
)
def test_describe_reads_the_output_and_failures_keep_their_places(cli, texts, tmp_path, structure, reply, options):
    with stand_in(lambda call: reply if "ferry" in call.text else "Sorry.") as server:
        parsed = cli("parse", texts, "--structure", structure, *through(server), *options, "-o", tmp_path / "out")
    assert "parsed 1 of 3 texts; 2 failed" in parsed.err
    assert "prompt tokens" in parsed.err
    first, *others = cli("describe", tmp_path / "out", "--structure", structure).out.splitlines()
    assert "ferry" in first.lower()
    assert "wait" in first.lower()
    assert others == ["", ""]


def test_the_formulas_of_one_text_are_conjoined(cli, texts):
    with stand_in(in_turn("Left(ferry) ∨ Sank(ferry)\nWaited(we)")) as server:
        lines = cli("parse", texts, "--structure", "fol", *through(server)).out.splitlines()
    assert lines[:2] == ["(Left(ferry) ∨ Sank(ferry)) ∧ Waited(we)", "(())"]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("rows.csv", 'id,Review\nr1,"Bees, too"\n', ("--column", "review")),
        ("rows", '{"id": "r1", "text": "Bees, too\\ud83d"}\n', ()),
    ],
)
def test_texts_from_a_table(cli, tmp_path, name, content, options):
    (tmp_path / name).write_text(content)
    with stand_in(in_turn("Too(bees)")) as server:
        outcome = cli("parse", tmp_path / name, "--structure", "fol", "--json", *options, *through(server))
    assert json.loads(outcome.out) == {"id": "r1", "text": "Bees, too", "fol": "Too(bees)", "error": None}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--structure", "fol", "--model", "spacy"), "For fol, name a model"),
        (("--structure", "pst", "--instruction", "Parse."), "spaCy takes no instruction"),
        (("--structure", "pts"), "Did you mean 'pst'"),
        (("--structure", "fol", "--server", "http://localhost/v1"), "Add --model"),
        (("--structure", "fol", "--model", "http://localhost/v1"), "Give the URL as --server"),
        (("--structure", "fol", "--model", "m", "--server", "localhost:8000"), "--server: expected a URL"),
        (("--structure", "fol", "--model", "m", "--server", "http://me:made-up@localhost"), "--server: the URL must"),
        (("--structure", "pst", "--max-new-tokens", "0"), "--max-new-tokens: Input should be greater than 0"),
    ],
)
def test_wrong_flags_exit_2_with_one_message(cli, texts, options, message):
    outcome = cli("parse", texts, *options)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert "made-up" not in outcome.err


@pytest.mark.slow
def test_a_killed_run_resumes_without_repeating_an_answered_request(tmp_path):
    wanted = [f"bee{number}" for number in range(40)]
    (tmp_path / "texts").write_text("\n".join(wanted))
    answered, hung, killed, lock = [], threading.Semaphore(0), threading.Event(), threading.Lock()

    def answer(call):
        with lock:
            if len(answered) < 20 or killed.is_set():
                answered.append(call.text)
                return f"Hums({call.text})"
        hung.release()
        return HANG

    with stand_in(answer) as server:
        command = [sys.executable, "-m", "srllm", "parse", tmp_path / "texts", "--structure", "fol", *through(server)]
        with subprocess.Popen([*command, "--concurrency", "4"], stdout=subprocess.DEVNULL) as run:
            halfway = all(hung.acquire(timeout=60) for _ in range(4))
            run.kill()
        assert halfway
        killed.set()
        resumed = subprocess.run(command, capture_output=True, text=True, check=True)
    assert resumed.stdout.splitlines() == [f"Hums({text})" for text in wanted]
    assert sorted(answered) == sorted(wanted)


@pytest.fixture
def real_server(tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    serve = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMALL_MODEL, "--dtype", "float32"]
    log = tmp_path / "serve.log"
    with log.open("w") as stream:
        process = subprocess.Popen([*serve, "--host", "127.0.0.1", "--port", str(port)], stdout=stream, stderr=stream)
    try:
        deadline = time.monotonic() + 600
        while True:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
                break
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


@pytest.mark.slow
def test_a_real_server(cli, real_server, texts):
    model = ServerModel(ServerSpec(server=real_server, name=SMALL_MODEL))
    question = [{"role": "user", "content": "What is the capital of France?"}]
    (whole,) = model.generate([Request(question)], Decoding(max_new_tokens=40))
    (cut,) = model.generate([Request(question)], Decoding(max_new_tokens=2))
    assert ("Paris" in whole.text, whole.finish) == (True, "stop")
    assert (cut.finish, cut.completion_tokens, cut.prompt_tokens > 10) == ("length", 2, True)

    flags = ("--server", real_server, "--model", SMALL_MODEL, "--instruction", "Parse.", "--max-new-tokens", 2)
    first, second = (cli("parse", texts, "--structure", "pst", *flags) for _ in range(2))
    assert first.out == second.out == "(())\n" * 3
    assert ("prompt tokens" in first.err, "prompt tokens" in second.err) == (True, False)


def test_a_text_that_looks_like_a_header_stays_one_item(cli, tmp_path):
    (tmp_path / "texts.txt").write_text("see ::id 9 owls\nowls\n")
    with stand_in(in_turn("(o / owl)")) as server:
        model = ["--server", server.url, "--model", "stand-in"]
        cli("parse", tmp_path / "texts.txt", "--structure", "amr", *model, "-o", tmp_path / "graphs")
    assert [
        line.count("owl") for line in cli("describe", tmp_path / "graphs", "--structure", "amr").out.splitlines()
    ] == [1, 1]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("Owls hunt.\nMice hide.\n", ("parse", "--structure", "amr")),
        ("猫 睡\n下雨 了\n", ("parse", "--structure", "camr")),
        ("(o / owl)\n\n(m / mouse)\n", ("generate",)),
    ],
)
def test_when_every_row_fails_the_status_is_2_and_earlier_output_stays(cli, tmp_path, text, command):
    (tmp_path / "in").write_text(text, encoding="utf-8")
    (tmp_path / "out").write_text("earlier")
    with stand_in(refusing) as server:
        outcome = cli(*command, tmp_path / "in", *through(server), "-o", tmp_path / "out")
    assert (
        outcome.status == 2 and "every row failed (2 of 2)" in outcome.err and "refused" in outcome.err.splitlines()[-1]
    )
    assert (tmp_path / "out").read_text() == "earlier"


@pytest.mark.parametrize("form", [(), ("--json",)])
@pytest.mark.parametrize(("structure", "metric"), [("amr", "smatch"), ("camr", "align_smatch")])
def test_a_row_that_the_server_failed_is_not_scored_as_the_model_s_error(cli, tmp_path, structure, metric, form):
    graph, parsed, gold = "(x2 / 睡-01 :arg0 (x1 / 猫))", tmp_path / "parsed.txt", tmp_path / "gold.txt"
    (texts := tmp_path / "texts.txt").write_text(
        "猫 睡\n狗 睡\n" if structure == "camr" else "A cat.\nA yak.\n", "utf-8"
    )

    def parse(answer, output):
        with stand_in(lambda call: answer(call) if "狗" in call.text or "yak" in call.text else graph) as server:
            served = ("--server", server.url, "--model", output.name)
            assert cli("parse", texts, "--structure", structure, *served, *form, "-o", output).status == 0

    parse(lambda call: graph, gold)
    parse(refusing, parsed)
    refused = cli("score", metric, parsed, gold)
    assert (refused.status, refused.out) == (2, "")
    assert "the score is withheld: HTTP 400" in refused.err
    parse(lambda call: "I cannot.", parsed)
    assert "1 unreadable" in cli("score", metric, parsed, gold).out
