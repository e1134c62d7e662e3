"""A model behind an OpenAI-compatible server: vLLM, OpenAI itself, ``transformers serve``."""

import itertools
import os
import queue
import random
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator

from srllm.core.config import Section
from srllm.core.console import inform, warn
from srllm.core.digest import digest
from srllm.core.errors import ModelError
from srllm.models.base import Decoding, OnReply, Reply, Request, require_one_beam
from srllm.models.endpoint import Endpoint, Fault, is_openai

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30.0
_PROBE = Request([{"role": "user", "content": "Say yes."}])


class ServerSpec(Section):
    """Where a served model is. It holds no secret, so it may be saved with a run."""

    model_config = ConfigDict(hide_input_in_errors=True)

    server: str
    name: str = Field(min_length=1)
    #: The environment variable that holds the key. Unset, only OpenAI's own host gets one, from OPENAI_API_KEY.
    api_key_env: str | None = None
    concurrency: int = Field(default=8, ge=1, le=1000)
    #: Seconds to wait for one reply.
    timeout: float = Field(default=300.0, gt=0, le=86_400)
    retries: int = Field(default=4, ge=0)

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


class ServerModel:
    """Sends one request a reply, ``concurrency`` at a time.

    A request that keeps failing gets a ``failed`` reply. A server that answers nothing raises :class:`ModelError`.
    """

    def __init__(self, spec: ServerSpec) -> None:
        self.spec = spec
        #: What this object has used so far, as the server counts it.
        self.prompt_tokens = self.completion_tokens = 0
        self._endpoint: Endpoint | None = None

    @property
    def fingerprint(self) -> str:
        return digest("server", self.spec.server, self.spec.name)

    def generate(self, requests: Sequence[Request], decoding: Decoding, on_reply: OnReply | None = None) -> list[Reply]:
        require_one_beam(decoding, self.spec.name)
        if not requests:
            return []
        if self._endpoint is None:
            self._endpoint = Endpoint(self.spec.server, self.spec.name, self.require_key(), self.spec.timeout)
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
        spent = Reply("")
        for attempt in itertools.count():
            outcome = endpoint.ask(request, decoding)
            spent = _with_tokens_of(outcome.used if isinstance(outcome, Fault) else outcome, spent)
            if isinstance(outcome, Reply):
                return spent
            if not outcome.may_pass or attempt == self.spec.retries:
                break
            warn(f"{self.spec.server}: {outcome.kind}; trying again.", once=True)
            backoff = min(_FIRST_PAUSE * 2 ** min(attempt, 10), _LONGEST_PAUSE) * random.uniform(0.75, 1)
            if stop.wait(max(backoff, outcome.retry_after)):
                break
        assert isinstance(outcome, Fault)
        if not outcome.answered and not stop.wait(outcome.retry_after):
            self._require_service(endpoint, decoding)
        return replace(spent, text="", finish="failed", error=str(outcome))

    def _require_service(self, endpoint: Endpoint, decoding: Decoding) -> None:
        """Tell one bad request from a server that would fail them all, by asking it something trivial."""
        outcome = endpoint.ask(_PROBE, decoding.model_copy(update={"max_new_tokens": 16}))
        if isinstance(outcome, Fault) and not outcome.answered:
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
