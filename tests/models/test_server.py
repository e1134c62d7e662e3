import email.utils
import json
import threading
import time

import pytest
from pydantic import ValidationError

from srllm.core.errors import ModelError
from srllm.core.reading import digest
from srllm.models import server as server_module
from srllm.models.base import Decoding, Reply, Request
from srllm.models.cache import Cached, Store
from srllm.models.endpoint import is_openai
from srllm.models.server import ServerModel, ServerSpec
from tests.support.stand_in import HANG, Response, completion, in_turn, stand_in


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(server_module, "_FIRST_PAUSE", 0.001)


def requests(*texts, **options):
    return [Request([{"role": "user", "content": text}], **options) for text in texts]


def ask(server, *texts, grammar=None, on_reply=None, **settings):
    model = ServerModel(ServerSpec(**server.spec, **settings))
    return model.generate(requests(*texts, grammar=grammar), Decoding(), on_reply)


def test_requests_overlap_up_to_the_limit_and_replies_keep_their_order():
    together, running, peak = threading.Barrier(3, timeout=20), [], []

    def answer(call):
        running.append(call)
        peak.append(len(running))
        together.wait()
        running.remove(call)
        return call.text.upper()

    threads = []
    with stand_in(answer) as server:
        replies = ask(server, *"abcdef", concurrency=3, on_reply=lambda *_: threads.append(threading.get_ident()))
    assert [reply.text for reply in replies] == list("ABCDEF")
    assert max(peak) == 3
    assert threads == [threading.get_ident()] * 6


def test_each_sample_is_a_request_with_its_seed_and_tokens_add_up():
    with stand_in(in_turn("<think>hm</think> fine")) as server:
        model = ServerModel(ServerSpec(**server.spec, concurrency=1))
        decoding = Decoding(max_new_tokens=9, temperature=0.5)
        replies = model.generate(requests("a", seed=1) + requests("a", seed=2), decoding)
    assert replies == [Reply("fine", "stop", 7, 2)] * 2
    assert (model.prompt_tokens, model.completion_tokens) == (14, 4)
    sent = [(call.body["seed"], call.body["max_tokens"], call.body["temperature"]) for call in server.calls]
    assert sent == [(1, 9, 0.5), (2, 9, 0.5)]


@pytest.mark.parametrize(
    "fault",
    [
        Response("busy", 429),
        Response("oops", 500),
        Response("<html>a proxy's page</html>"),
        Response('{"choices": []}'),
        Response('{"choices": [{"mess', headers={"Content-Length": 500}),
        completion(""),
        completion(None),
        completion("half an ans", "abort"),
        completion("half an ans", None),
    ],
)
def test_a_passing_fault_is_retried(fault):
    with stand_in(in_turn(fault, "whole")) as server:
        (reply,) = ask(server, "a")
    assert (reply.text, reply.finish, len(server.calls)) == ("whole", "stop", 2)


def test_a_hang_times_out_and_is_retried():
    with stand_in(in_turn(HANG, "whole")) as server:
        assert ask(server, "a", timeout=0.5)[0].text == "whole"


@pytest.mark.parametrize("header", [lambda: "1", lambda: email.utils.formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_is_honoured(header):
    def answer(call):
        return Response("busy", 429, {"Retry-After": header()}) if len(server.calls) == 1 else "fine"

    with stand_in(answer) as server:
        assert ask(server, "a")[0].text == "fine"
    assert server.calls[1].time - server.calls[0].time >= 1


@pytest.mark.parametrize(
    ("bad", "finish", "tries"),
    [
        (Response("oops", 500), "failed", 3),
        (Response("filtered", 400), "failed", 1),
        (completion(""), "failed", 3),
        (completion("<think>on and on"), "failed", 3),
        (completion("part", "content_filter"), "failed", 1),
        (completion("part", "length"), "length", 1),
        (Response("This model's maximum context length is 8 tokens", 400), "overlong", 1),
    ],
)
def test_one_bad_request_is_flagged_and_spoils_no_other(bad, finish, tries):
    with stand_in(lambda call: bad if call.text == "b" else "fine") as server:
        replies = ask(server, "a", "b", "c", retries=2)
    assert [reply.finish for reply in replies] == ["stop", finish, "stop"]
    assert [call.text for call in server.calls].count("b") == tries


@pytest.mark.parametrize(
    ("fault", "message", "most_calls"),
    [
        (Response("no", 401), "refused access", 2),
        (Response("no such model", 404), "does not serve 'stand-in'", 2),
        (Response("oops", 500), "is not answering even a trivial request: HTTP 500", 6),
        (Response("unknown setting", 400), "unknown setting", 4),
        (Response("busy", 429, {"Retry-After": 7200}), "pause of 7,200 seconds", 2),
    ],
)
def test_a_server_that_answers_nothing_fails_fast(fault, message, most_calls):
    with stand_in(in_turn(fault)) as server, pytest.raises(ModelError, match=message):
        ask(server, *map(str, range(100)), concurrency=2, retries=1)
    assert len(server.calls) <= most_calls


def test_a_server_that_has_stopped_is_one_error():
    with stand_in(in_turn("fine")) as server:
        pass
    with pytest.raises(ModelError, match="the connection failed"):
        ask(server, "a", "b")


def test_replies_in_flight_are_handed_on_before_an_error():
    def answer(call):
        time.sleep(0.2 * (call.text == "slow"))
        return "fine" if call.text == "slow" else Response("no", 401)

    received = {}
    with stand_in(answer) as server, pytest.raises(ModelError):
        ask(server, "slow", "refused", on_reply=received.__setitem__)
    assert received[0].text == "fine"


def test_the_openai_account_is_not_sent_to_another_host(monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "made-up-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: made-up-secret\nauthorization: made-up-secret")
    with stand_in(in_turn("fine")) as server:
        ask(server, "a")
        ask(server, "a", api_key_env="OPENAI_API_KEY")
    assert "made-up-secret" not in str(server.calls[0])
    assert server.calls[1].headers["authorization"] == "Bearer made-up-secret"


def test_only_openai_over_https_counts_as_openai():
    assert is_openai("https://api.openai.com/v1")
    assert not is_openai("http://api.openai.com/v1")
    assert not is_openai("https://api.openai.com.example/v1")


@pytest.mark.parametrize("status", [400, 401, 404])
def test_a_key_that_the_server_quotes_is_not_shown(monkeypatch, status):
    monkeypatch.setenv("MY_KEY", "made-up-secret")
    with stand_in(in_turn(Response("bad: made-up-secret", status))) as server, pytest.raises(ModelError) as error:
        ask(server, "a", api_key_env="MY_KEY")
    assert "made-up-secret" not in str(error.value)


def test_a_missing_key_is_named_before_anything_is_sent(monkeypatch):
    monkeypatch.delenv("MY_KEY", raising=False)
    with stand_in(in_turn("fine")) as server, pytest.raises(ModelError, match="MY_KEY"):
        ask(server, "a", api_key_env="MY_KEY")
    assert server.calls == []


@pytest.mark.parametrize(
    "settings",
    [
        {"server": "http://me:made-up-secret@localhost/v1"},
        {"server": "http://localhost/v1?key=made-up-secret"},
        {"server": "http://localhost/v1", "api_key_env": "made-up-secret"},
    ],
)
def test_a_secret_cannot_enter_the_settings(settings):
    with pytest.raises(ValidationError) as error:
        ServerSpec(name="m", **settings)
    assert "made-up-secret" not in str(error.value)


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions"])
def test_the_usual_spellings_of_a_url_are_one_server(path):
    assert ServerSpec(server=f"http://localhost:8000{path}", name="m").server == "http://localhost:8000/v1"


def test_a_grammar_is_sent_as_vllm_takes_it():
    with stand_in(in_turn("yes")) as server:
        assert ask(server, "a", grammar='start: "yes" | "no"')[0].text == "yes"
    assert server.calls[0].body["structured_outputs"] == {"grammar": 'start: "yes" | "no"'}


@pytest.mark.parametrize("answer", ["maybe", "ye", Response("Unexpected fields: structured_outputs", 422)])
def test_a_server_that_ignores_or_refuses_a_grammar_is_an_error(answer):
    with stand_in(in_turn(answer)) as server, pytest.raises(ModelError, match="grammar"):
        ask(server, "a", grammar='start: "yes" | "no"')


@pytest.mark.parametrize("headers", [{"Retry-After": 0.02}, {}])
def test_a_rate_limit_uses_up_no_retries(headers):
    lock, seen = threading.Lock(), []

    def one_in_four(call):
        with lock:
            seen.append(call)
            return Response("slow down", 429, headers) if len(seen) % 4 else call.text

    texts = list(map(str, range(20)))
    with stand_in(one_in_four) as server:
        assert [reply.text for reply in ask(server, *texts, retries=0)] == texts


def test_one_thread_s_pause_holds_the_others():
    paused = threading.Event()

    def answer(call):
        if call.text == "a" and not paused.is_set():
            paused.set()
            return Response("slow down", 429, {"Retry-After": 1.5})
        time.sleep(0.7 * (call.text == "b"))
        return "fine"

    with stand_in(answer) as server:
        ask(server, "a", "b", "c", concurrency=2)
    first = {call.text: call.time for call in reversed(server.calls)}
    assert first["c"] - first["a"] >= 1.5


def test_a_rate_limit_that_never_lifts_stops_the_job(monkeypatch):
    monkeypatch.setattr(server_module, "LONGEST_WAIT", 0.05)
    with stand_in(in_turn(Response("slow down", 429))) as server, pytest.raises(ModelError, match="slow down"):
        ask(server, "a")


def test_a_spent_quota_stops_at_once_and_a_request_above_the_limit_fails_alone():
    spent = Response('{"error": {"code": "insufficient_quota"}}', 429)
    with stand_in(in_turn(spent)) as server, pytest.raises(ModelError, match=r"quota .* is spent"):
        ask(server, "a")
    assert len(server.calls) == 1
    with stand_in(lambda call: Response("Request too large for m", 429) if call.text == "b" else "fine") as server:
        assert [reply.finish for reply in ask(server, "a", "b")] == ["stop", "failed"]


def test_a_reply_that_drips_is_given_up_at_the_deadline():
    slow = completion("slow")
    slow.drip = 0.1
    with stand_in(in_turn(slow, "whole")) as server:
        assert ask(server, "a", timeout=1.5)[0].text == "whole"


def reasoning_model(call):
    for key in ("temperature", "top_p", "seed"):
        if key in call.body:
            message = f"Unsupported parameter: '{key}' is not supported with this model."
            return Response(json.dumps({"error": {"message": message, "param": key}}), 400)
    return "fine"


def test_a_refused_setting_is_named_and_can_be_left_out():
    with stand_in(reasoning_model) as server:
        with pytest.raises(ModelError, match=r'refuses `temperature`.*{"temperature": null}'):
            ask(server, "a")
        body = '{"temperature": null, "top_p": null, "seed": null, "reasoning_effort": "low"}'
        assert ask(server, "a", extra_body=body)[0].text == "fine"
    assert server.calls[-1].body["reasoning_effort"] == "low"


@pytest.mark.parametrize("body", ["{temperature: 1", "[1]", {"stream": True}])
def test_an_extra_body_that_cannot_be_sent_is_refused(body):
    with pytest.raises(ValidationError, match="extra_body"):
        ServerSpec(server="http://localhost", name="m", extra_body=body)


def test_only_a_body_or_a_revision_changes_the_key_of_stored_replies():
    settings = [{}, {"extra_body": {}, "timeout": 5}, {"extra_body": {"seed": None}}, {"revision": "2"}]
    keys = [ServerModel(ServerSpec(server="http://localhost", name="m", **one)).fingerprint for one in settings]
    assert keys[0] == keys[1] == digest("server", "http://localhost/v1", "m") and len(set(keys)) == 3


def qwen3(call):
    thinks = call.body.get("chat_template_kwargs", {}).get("enable_thinking", True)
    return completion("<think>Well, first", "length") if thinks else "yes"


def test_a_served_model_does_not_think_unless_it_is_told_to():
    with stand_in(qwen3) as server:
        assert ask(server, "a")[0].text == "yes"
        (reply,) = ask(server, "a", extra_body={"chat_template_kwargs": {"enable_thinking": True}})
    assert reply.finish == "failed" and "cut off while thinking" in reply.error and len(server.calls) == 2


def test_a_server_that_refuses_the_thinking_switch_is_sent_it_once():
    def strict(call):
        return Response("Unknown name chat_template_kwargs", 400) if "chat_template_kwargs" in call.body else "fine"

    with stand_in(strict) as server:
        assert [reply.text for reply in ask(server, "a", "b", concurrency=1)] == ["fine", "fine"]
    assert len(server.calls) == 3


@pytest.mark.parametrize("content", ["<think>Well", None])
def test_a_reply_cut_off_while_thinking_is_asked_again(content):
    with stand_in(in_turn(completion(content, "length"), "yes")) as server:
        model = Cached(ServerModel(ServerSpec(**server.spec)))
        assert [model.generate(requests("a"), Decoding())[0].finish for _ in range(2)] == ["failed", "stop"]


def test_such_a_reply_that_an_earlier_release_stored_is_asked_again():
    with stand_in(in_turn("yes")) as server:
        model = Cached(ServerModel(ServerSpec(**server.spec)))
        settings = digest(model.fingerprint, Decoding().model_dump())
        keys = {text: digest(settings, [[("content", text), ("role", "user")]], 0, None) for text in "ab"}
        Store("replies").put({keys["a"]: {"text": "", "finish": "length"}, keys["b"]: {"text": "kept"}})
        assert [reply.text for reply in model.generate(requests("a", "b"), Decoding())] == ["yes", "kept"]
