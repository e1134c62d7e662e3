"""A model behind an OpenAI-compatible server, such as vLLM, OpenAI itself or ``transformers serve``."""

import functools
import itertools
import json
import os
import queue
import random
import re
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, JsonValue, field_validator

from srllm.core.config import Section, without_secrets
from srllm.core.errors import ModelError
from srllm.core.logging import inform, warn
from srllm.core.reading import digest
from srllm.models.base import Decoding, OnReply, Reply, Request, require_one_beam
from srllm.models.endpoint import LONGEST_WAIT, Endpoint, FailedRequest, is_openai

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30.0
#: The trivial requests: before any work, and after a request has failed.
GREETING = Request([{"role": "user", "content": "Say hello."}])
_PROBE = Request([{"role": "user", "content": "Say yes."}])


class ServerSpec(Section):
    """A model behind an OpenAI-compatible server. These keys are saved with a run, so they hold no secret."""

    model_config = ConfigDict(hide_input_in_errors=True)

    #: The base URL. ``/v1`` is added if it has no path.
    server: str
    #: The model's name on that server.
    name: str = Field(min_length=1)
    #: The environment variable that holds the key. Unset, only OpenAI's own host gets one, from OPENAI_API_KEY.
    api_key_env: str | None = None
    #: Requests that are sent at once. Use 1 for a server that answers one at a time.
    concurrency: int = Field(default=8, ge=1, le=1000)
    #: Seconds to wait for one reply.
    timeout: float = Field(default=300.0, gt=0, le=86_400)
    #: Further attempts at a request that failed.
    retries: int = Field(default=4, ge=0)
    #: Further fields for each request. One that is ``null`` is left out, even if srllm would send it.
    extra_body: dict[str, JsonValue] | None = None
    #: Any name for the weights that are served now. Replies and scores under another revision are not reused.
    revision: str | None = None

    def __hash__(self) -> int:
        return hash((self.server, self.name))

    @field_validator("extra_body", mode="before")
    @classmethod
    def _from_json(cls, body: Any) -> Any:
        """A flag gives it as text."""
        try:
            return json.loads(body) if isinstance(body, str) else body
        except json.JSONDecodeError:
            raise ValueError("""expected a JSON object, such as '{"temperature": null}'.""") from None

    @field_validator("extra_body")
    @classmethod
    def _leaves_the_question(cls, body: dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
        if own := [key for key in ("model", "messages", "stream", "n") if key in (body or {})]:
            raise ValueError(f"srllm decides `{own[0]}` itself. Remove it.")
        if without_secrets(body) != body:
            raise ValueError("holds a key, and is saved with the run. Name a variable that holds it in api_key_env.")
        return body or None

    @field_validator("server")
    @classmethod
    def _base_url(cls, url: str) -> str:
        if "@" in url or "?" in url:
            raise ValueError(
                "the URL must not hold a password or a query, because it is saved with the run. "
                "Put the key in an environment variable, and name that in api_key_env."
            )
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("expected a URL such as http://localhost:8000/v1.")
        path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        return f"{parts.scheme}://{parts.netloc}{path}"

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("expected the name of an environment variable, in capitals, and not the key itself.")
        return name


class _Pause:
    """A rate limit's pause, which all threads keep. Without ``Retry-After``, it doubles until one gets through."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._until = 0.0
        self._limited_since: float | None = None

    def wait(self, stop: threading.Event) -> bool:
        """False if the job was stopped meanwhile."""
        while (left := self._until - time.monotonic()) > 0:
            if stop.wait(left):
                return False
        return True

    def extend(self, retry_after: float) -> float:
        """Returns the seconds for which nothing has got through."""
        with self._lock:
            now = time.monotonic()
            self._limited_since = self._limited_since or now
            waited = now - self._limited_since
            self._until = max(self._until, now + (retry_after or min(max(waited, _FIRST_PAUSE), _LONGEST_PAUSE)))
        return waited

    def got_through(self) -> None:
        with self._lock:
            self._limited_since = None


class ServerModel:
    """Sends one request a reply, ``concurrency`` at a time.

    A request that keeps failing gets a ``failed`` reply. A server that answers nothing raises :class:`ModelError`.
    """

    def __init__(self, spec: ServerSpec) -> None:
        self.spec = spec
        #: What this object has used so far, as the server counts it.
        self.prompt_tokens = self.completion_tokens = 0
        self._pause = _Pause()

    @property
    def fingerprint(self) -> str:
        changes = [json.dumps(one, sort_keys=True) for one in (self.spec.extra_body, self.spec.revision) if one]
        return digest("server", self.spec.server, self.spec.name, *changes)

    @functools.cached_property
    def _endpoint(self) -> Endpoint:
        spec = self.spec
        return Endpoint(spec.server, spec.name, self.require_key(), spec.timeout, spec.extra_body or {})

    def probe(self) -> None:
        """Raise :class:`ModelError` unless the server answers a trivial request with these settings."""
        outcome, _ = self._ask_patiently(self._endpoint, GREETING, Decoding(max_new_tokens=16), threading.Event())
        self._require_answered(outcome)

    def generate(self, requests: Sequence[Request], decoding: Decoding, on_reply: OnReply | None = None) -> list[Reply]:
        require_one_beam(decoding, self.spec.name)
        if not requests:
            return []
        replies: dict[int, Reply] = {}
        try:
            for position, reply in self._as_answered(self._endpoint, requests, decoding):
                replies[position] = reply
                self.prompt_tokens += reply.prompt_tokens
                self.completion_tokens += reply.completion_tokens
                if on_reply is not None:
                    on_reply(position, reply)
        finally:
            if replies:
                used = f"{self.prompt_tokens:,} prompt tokens and {self.completion_tokens:,} completion tokens"
                inform(f"{self.spec.name}: {used} so far")
        return [replies[position] for position in range(len(requests))]

    def require_key(self) -> str | None:
        """The key, if this server is to get one. Call it before long work, to learn early that it is missing."""
        variable = self.spec.api_key_env or ("OPENAI_API_KEY" if is_openai(self.spec.server) else None)
        if variable is None:
            return None
        key = os.environ.get(variable, "").strip()
        if not re.fullmatch(r"[!-~]+", key):
            raise ModelError(f"the environment variable {variable} holds no usable key. Set it to the server's key.")
        return key

    def _as_answered(
        self, endpoint: Endpoint, requests: Sequence[Request], decoding: Decoding
    ) -> Iterator[tuple[int, Reply]]:
        """A request is sent only once an earlier reply has been handed on, so a kill loses just those in flight."""
        outcomes: queue.SimpleQueue[tuple[int, Reply | Exception]] = queue.SimpleQueue()
        stop = threading.Event()

        def work(position: int) -> None:
            try:
                outcomes.put((position, self._ask(endpoint, requests[position], decoding, stop)))
            except Exception as error:
                outcomes.put((position, error))

        waiting, in_flight = iter(range(len(requests))), 0
        errors: list[Exception] = []
        try:
            while True:
                for position in itertools.islice(waiting, 0 if errors else self.spec.concurrency - in_flight):
                    # Not an executor, whose threads would keep Ctrl-C waiting for a server that hangs.
                    threading.Thread(target=work, args=(position,), daemon=True).start()
                    in_flight += 1
                if not in_flight:
                    break
                position, outcome = outcomes.get()
                in_flight -= 1
                if isinstance(outcome, Exception):
                    # Those still in flight are paid for, so their replies are collected before giving up.
                    errors.append(outcome)
                    stop.set()
                else:
                    yield position, outcome
        finally:
            stop.set()
        if errors:
            raise errors[0]

    def _ask(self, endpoint: Endpoint, request: Request, decoding: Decoding, stop: threading.Event) -> Reply:
        outcome, spent = self._ask_patiently(endpoint, request, decoding, stop)
        if isinstance(outcome, Reply):
            return spent
        if not outcome.answered and not stop.wait(outcome.retry_after):
            # Tell one bad request from a server that would fail them all.
            self._require_answered(endpoint.ask(_PROBE, decoding.model_copy(update={"max_new_tokens": 16})))
        return replace(spent, text="", finish="failed", error=str(outcome))

    def _ask_patiently(
        self, endpoint: Endpoint, request: Request, decoding: Decoding, stop: threading.Event
    ) -> tuple[Reply | FailedRequest, Reply]:
        """The last attempt's outcome, and its reply with the tokens of all. A rate limit uses up no attempt."""
        outcome: Reply | FailedRequest = FailedRequest("the job was stopped")
        spent, failures = Reply(""), 0
        while self._pause.wait(stop):
            outcome = endpoint.ask(request, decoding)
            spent = _with_tokens_of(outcome.used if isinstance(outcome, FailedRequest) else outcome, spent)
            if isinstance(outcome, FailedRequest) and outcome.is_rate_limit:
                self._slow_down(outcome)
                continue
            self._pause.got_through()
            if isinstance(outcome, Reply) or not outcome.may_pass or failures == self.spec.retries:
                break
            warn(f"{self.spec.server}: {outcome.kind}; trying again.", once=True)
            backoff = min(_FIRST_PAUSE * 2 ** min(failures, 10), _LONGEST_PAUSE)
            failures += 1
            if stop.wait(max(backoff * random.SystemRandom().uniform(0.75, 1), outcome.retry_after)):
                break
        return outcome, spent

    def _slow_down(self, limit: FailedRequest) -> None:
        warn(f"{self.spec.server} limits the rate of requests (HTTP 429); waiting as it asks.", once=True)
        if self._pause.extend(limit.retry_after) > LONGEST_WAIT:
            raise ModelError(
                f"{self.spec.server} has let no request through for {LONGEST_WAIT:g} seconds: {limit}. "
                "Run the command again later; finished replies are kept."
            )

    def _require_answered(self, outcome: Reply | FailedRequest) -> None:
        if isinstance(outcome, FailedRequest) and not outcome.answered and not outcome.is_rate_limit:
            raise ModelError(
                f"{self.spec.server} is not answering even a trivial request: {outcome}. Check that it runs and "
                f"serves {self.spec.name!r}, then run the command again; finished replies are kept."
            )


def _with_tokens_of(reply: Reply, earlier: Reply) -> Reply:
    return replace(
        reply,
        prompt_tokens=reply.prompt_tokens + earlier.prompt_tokens,
        completion_tokens=reply.completion_tokens + earlier.completion_tokens,
    )
