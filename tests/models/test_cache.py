import subprocess
import sys

import pytest

from srllm.core.errors import InputError
from srllm.models.base import Decoding, Reply, Request
from srllm.models.cache import Cached, Store


class Echo:
    """Answers in reverse order, fails on "fail", and is interrupted by "stop"."""

    def __init__(self, fingerprint="echo"):
        self.fingerprint, self.asked = fingerprint, []

    def generate(self, requests, decoding, on_reply):
        for position, request in reversed(list(enumerate(requests))):
            text = request.messages[0]["content"]
            if text == "stop":
                raise KeyboardInterrupt
            self.asked.append(text)
            on_reply(position, Reply("", "failed") if text == "fail" else Reply(text.upper(), "stop", 3, 1))


def requests(*texts, **options):
    return [Request([{"role": "user", "content": text}], **options) for text in texts]


def test_equal_requests_are_asked_once_and_each_is_reported():
    model, reported = Echo(), {}
    Cached(model).generate(requests("a"), Decoding())
    replies = Cached(model).generate(requests("b", "a", "é", "b"), Decoding(), reported.__setitem__)
    assert replies == [Reply(text, "stop", 3, 1) for text in "BAÉB"]
    assert reported == dict(enumerate(replies))
    assert sorted(model.asked) == ["a", "b", "é"]


@pytest.mark.parametrize(
    ("fingerprint", "options", "decoding"),
    [("other", {}, {}), ("echo", {"seed": 1}, {}), ("echo", {"grammar": "g"}, {}), ("echo", {}, {"top_p": 0.5})],
)
def test_whatever_may_change_a_reply_is_in_the_key(fingerprint, options, decoding):
    Cached(Echo()).generate(requests("a"), Decoding())
    model = Echo(fingerprint)
    Cached(model).generate(requests("a", **options), Decoding(**decoding))
    assert model.asked == ["a"]


def test_replies_before_an_interruption_are_kept_and_failures_are_not():
    with pytest.raises(KeyboardInterrupt):
        Cached(Echo()).generate(requests("stop", "fail", "a"), Decoding())
    model = Echo()
    Cached(model).generate(requests("fail", "a"), Decoding())
    assert model.asked == ["fail"]


def test_a_damaged_cache_names_its_file_and_the_fix():
    store = Store("things")
    store.put({"a": 1})
    store.path.write_text("not a database " * 100)
    with pytest.raises(InputError, match=r"things-v1\.sqlite: .*Delete the file"):
        store.get(["a"])


def test_a_cache_that_cannot_be_made_names_the_variable(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SRLLM_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(InputError, match="SRLLM_CACHE"):
        Store("things").put({"a": 1})


@pytest.mark.slow
def test_processes_share_a_store():
    code = "from srllm.models.cache import Store\nfor n in range(50): Store('things').put({{f'{0}-{{n}}': n}})"
    writers = [subprocess.Popen([sys.executable, "-c", code.format(name)]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    expected = {f"{name}-{n}": n for name in "abc" for n in range(50)}
    assert Store("things").get(expected) == expected


def test_a_full_cache_drops_its_oldest_entries(monkeypatch):
    monkeypatch.setenv("SRLLM_CACHE_MB", "0.1")
    store = Store("things")
    for number in range(60):
        store.put({str(number): "x" * 10_000})
    assert store.path.stat().st_size < 150_000
    assert list(store.get(["0", "59"])) == ["59"]


def test_a_limit_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("SRLLM_CACHE_MB", "2GB")
    with pytest.raises(InputError, match="SRLLM_CACHE_MB is '2GB'"):
        Store("things")


def test_a_cache_that_is_off_neither_reads_nor_writes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SRLLM_CACHE", "off")
    model = Echo()
    for _ in range(2):
        Cached(model).generate(requests("a"), Decoding())
    assert model.asked == ["a", "a"] and not (tmp_path / "off").exists()


def test_the_command_shows_and_clears_only_the_cache_s_own_files(cli):
    store = Store("replies")
    store.put({"a": 1})
    (notes := store.path.with_name("notes.sqlite")).touch()
    assert str(store.path) in cli("cache").out and store.get(["a"])
    assert cli("cache", "--clear").status == 0
    assert not store.get(["a"]) and notes.exists()
