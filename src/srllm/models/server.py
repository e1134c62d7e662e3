"""A model behind an OpenAI-compatible server, such as vLLM, OpenAI itself or ``transformers serve``."""

import email.utils
import itertools
import os
import queue
import random
import re
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from srllm.core.config import Section
from srllm.core.errors import ModelError
from srllm.core.logging import inform, warn
from srllm.core.reading import digest
from srllm.models.base import Decoding, OnReply, Reply, Request, require_one_beam
from srllm.structures.model_output import without_thinking

_LONGEST_RETRY_AFTER = 600
_OVERLONG = re.compile(r"context[ _](length|size|window)|max(imum)?[ _-]model[ _-]len|prompt is too long", re.I)
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30.0
_PROBE = Request([{"role": "user", "content": "Say yes."}])


@dataclass(frozen=True)
class FailedRequest:
    """An exchange that gave no usable reply."""

    kind: str
    detail: str = ""
    #: Whether sending the same request again might work.
    may_pass: bool = True
    retry_after: float = 0.0
    #: The server works; it is the model's answer that is of no use.
    answered: bool = False
    used: Reply = field(default=Reply(""))

    def __str__(self) -> str:
        return f"{self.kind} ({self.detail})" if self.detail else self.kind


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def is_openai(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" and f".{parts.hostname}".endswith(".api.openai.com")


class Endpoint:
    """Safe to share among threads."""

    def __init__(self, url: str, name: str, key: str | None, timeout: float) -> None:
        import openai

        self._url, self._name, self._key, self._timeout = url, name, key, timeout
        # Left alone, the client sends the OpenAI account that it finds in the environment to any host.
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        withheld = [] if is_openai(url) else ["OpenAI-Organization", "OpenAI-Project", *filter(None, custom)]
        self._headers = {name: openai.Omit() for name in withheld if name.lower() != "authorization"}
        self._headers["Authorization"] = f"Bearer {key}" if key else openai.Omit()
        self._client = openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=0)

    def ask(self, request: Request, decoding: Decoding) -> Reply | FailedRequest:
        """Raises :class:`ModelError` where no other request could fare better, as when the key is refused."""
        import openai

        # OpenAI's newer models take only the new name, and several other servers only the old one.
        limit = "max_completion_tokens" if is_openai(self._url) else "max_tokens"
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._name,
                messages=list(request.messages),
                temperature=decoding.temperature,
                top_p=decoding.top_p,
                seed=request.seed,
                **{limit: decoding.max_new_tokens},
                extra_body={"structured_outputs": {"grammar": request.grammar}} if request.grammar else None,
                extra_headers=self._headers,
            )
            return _read(_Completion.model_validate_json(response.http_response.content), request.grammar)
        except openai.APIStatusError as error:
            return self._refusal(error.response, request)
        except openai.APITimeoutError:
            return FailedRequest(f"no reply within {self._timeout:g} seconds")
        except openai.APIConnectionError as error:
            return FailedRequest("the connection failed", self._quotable(str(error.__cause__ or "")))
        except ValidationError:
            return FailedRequest("the reply is not a chat completion")
        except UnicodeEncodeError:
            return FailedRequest("the prompt is not valid Unicode", may_pass=False, answered=True)

    def _refusal(self, response: Any, request: Request) -> Reply | FailedRequest:
        status, detail = response.status_code, self._quotable(response.text)
        if status in (401, 403):  # the body is left out, because some servers quote the key in it
            fix = "Check the key." if self._key else "Name the variable that holds its key: api_key_env, --api-key-env."
            raise ModelError(f"{self._url} refused access (HTTP {status}). {fix}")
        if status in (404, 405):
            raise ModelError(
                f"{self._url} does not serve {self._name!r} (HTTP {status}: {detail}). "
                "Check the name, and the URL, which usually ends in /v1."
            )
        if status in (400, 413, 422):
            if status == 413 or _OVERLONG.search(response.text):
                return Reply("", "overlong", error=detail)
            if request.grammar and "structured_outputs" in response.text:
                raise ModelError(f"{self._url} does not take a grammar. Serve with vLLM, or decode without one.")
        pause = _retry_after(response.headers.get("retry-after", ""))
        if pause > _LONGEST_RETRY_AFTER:
            raise ModelError(
                f"{self._url} asks for a pause of {pause:,.0f} seconds (HTTP {status}). "
                "Run the command again then; finished replies are kept."
            )
        return FailedRequest(
            f"HTTP {status}", detail, may_pass=status in (408, 409, 429) or status >= 500, retry_after=pause
        )

    def _quotable(self, text: str) -> str:
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:300]


def _read(completion: _Completion, grammar: str | None) -> Reply | FailedRequest:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    content = choice.message.content or ""
    reply = Reply(without_thinking(content), "stop", usage.prompt_tokens or 0, usage.completion_tokens or 0)
    if choice.finish_reason in ("length", "model_length"):
        return replace(reply, finish="length")
    if choice.finish_reason not in ("stop", "eos", "eos_token", "stop_sequence"):
        may_pass = choice.finish_reason != "content_filter"
        return FailedRequest(
            "the reply was broken off", choice.finish_reason or "", may_pass, answered=True, used=reply
        )
    if not reply.text:
        return FailedRequest("the reply is empty", answered=True, used=reply)
    if grammar and not any(_follows(text, grammar) for text in (content, reply.text)):
        raise ModelError("the server ignores the grammar it was given. Serve with vLLM, or decode without one.")
    return reply


def _follows(text: str, grammar: str) -> bool:
    from llguidance import LLMatcher, LLTokenizer

    tokenizer = LLTokenizer("byte")
    matcher = LLMatcher(tokenizer, LLMatcher.grammar_from_lark(grammar), log_level=0)
    if matcher.is_error():  # it names a model's own tokens, so only the server can check it
        return True
    return matcher.consume_tokens(tokenizer.tokenize_str(text)) and matcher.is_accepting()


def _retry_after(header: str) -> float:
    """The header gives seconds or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    date = email.utils.parsedate_tz(header)
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else 0.0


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
            spent = _with_tokens_of(outcome.used if isinstance(outcome, FailedRequest) else outcome, spent)
            if isinstance(outcome, Reply):
                return spent
            if not outcome.may_pass or attempt == self.spec.retries:
                break
            warn(f"{self.spec.server}: {outcome.kind}; trying again.", once=True)
            backoff = min(_FIRST_PAUSE * 2 ** min(attempt, 10), _LONGEST_PAUSE) * random.uniform(0.75, 1)
            if stop.wait(max(backoff, outcome.retry_after)):
                break
        assert isinstance(outcome, FailedRequest)
        if not outcome.answered and not stop.wait(outcome.retry_after):
            self._require_service(endpoint, decoding)
        return replace(spent, text="", finish="failed", error=str(outcome))

    def _require_service(self, endpoint: Endpoint, decoding: Decoding) -> None:
        """Tell one bad request from a server that would fail them all, by asking it something trivial."""
        outcome = endpoint.ask(_PROBE, decoding.model_copy(update={"max_new_tokens": 16}))
        if isinstance(outcome, FailedRequest) and not outcome.answered:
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
