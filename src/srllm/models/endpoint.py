"""One exchange with an OpenAI-compatible server, and what its answer or its refusal means."""

import email.utils
import os
import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from srllm.core.errors import ModelError, option
from srllm.models.base import Decoding, Reply, Request
from srllm.structures.model_output import without_thinking

#: The seconds for which a server may keep a job waiting before the job stops.
LONGEST_WAIT = 600
_OVERLONG = re.compile(r"context[ _](length|size|window)|max(imum)?[ _-]model[ _-]len|prompt is too long", re.I)
_UNSUPPORTED = re.compile(r"Unsupported (?:parameter|value): '(temperature|top_p|seed)'")
#: vLLM, llama.cpp and ``transformers serve`` pass these to the chat template. A server that refuses them gets none.
_TEMPLATE_OPTIONS = "chat_template_kwargs"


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
    #: The server only asks for fewer requests.
    is_rate_limit: bool = False

    def __str__(self) -> str:
        return f"{self.kind} ({self.detail})" if self.detail else self.kind


_CUT_OFF_THINKING = FailedRequest(
    "the reply was cut off while thinking", "raise max_new_tokens, or have it think less", may_pass=False, answered=True
)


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

    def __init__(self, url: str, name: str, key: str | None, timeout: float, extra_body: Mapping[str, Any]) -> None:
        import openai

        self._url, self._name, self._key, self._timeout, self._extra_body = url, name, key, timeout, extra_body
        self._switches_thinking_off = not is_openai(url) and _TEMPLATE_OPTIONS not in extra_body
        # Left alone, the client sends the OpenAI account that it finds in the environment to any host.
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        withheld = [] if is_openai(url) else ["OpenAI-Organization", "OpenAI-Project", *filter(None, custom)]
        self._headers = {name: openai.Omit() for name in withheld if name.lower() != "authorization"}
        self._headers["Authorization"] = f"Bearer {key}" if key else openai.Omit()
        self._client = openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=0)

    def ask(self, request: Request, decoding: Decoding) -> Reply | FailedRequest:
        """Raises :class:`ModelError` where no other request could fare better, as when the key is refused."""
        body = self._body(request, decoding)
        if not self._switches_thinking_off:
            return self._within_deadline(body, request)
        # A local model's template has thinking switched off too.
        outcome = self._within_deadline(body | {_TEMPLATE_OPTIONS: {"enable_thinking": False}}, request)
        if isinstance(outcome, FailedRequest) and _TEMPLATE_OPTIONS in outcome.detail:
            outcome = self._within_deadline(body, request)
            self._switches_thinking_off &= isinstance(outcome, FailedRequest) and not outcome.answered
        return outcome

    def _body(self, request: Request, decoding: Decoding) -> dict[str, Any]:
        # OpenAI's newer models take only the new name, and several other servers only the old one.
        limit = "max_completion_tokens" if is_openai(self._url) else "max_tokens"
        body = {
            "temperature": decoding.temperature,
            "top_p": decoding.top_p,
            "seed": request.seed,
            limit: decoding.max_new_tokens,
            "structured_outputs": {"grammar": request.grammar} if request.grammar else None,
            **self._extra_body,
        }
        return {key: value for key, value in body.items() if value is not None}

    def _within_deadline(self, body: Mapping[str, Any], request: Request) -> Reply | FailedRequest:
        """The client's own timeout starts again with each byte that arrives, so the exchange has a thread."""
        outcome: Future[Reply | FailedRequest] = Future()
        deadline = time.monotonic() + self._timeout

        def exchange() -> None:
            try:
                outcome.set_result(self._exchange(body, request, deadline))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=exchange, daemon=True).start()
        try:
            return outcome.result(self._timeout)
        except TimeoutError:
            return FailedRequest(f"no reply within {self._timeout:g} seconds")

    def _exchange(self, body: Mapping[str, Any], request: Request, deadline: float) -> Reply | FailedRequest:
        import openai

        try:
            with self._client.chat.completions.with_streaming_response.create(
                model=self._name, messages=list(request.messages), extra_body=body, extra_headers=self._headers
            ) as response:
                try:
                    # Past the deadline the connection is closed, which tells the server to stop.
                    content = b"".join(takewhile(lambda _: time.monotonic() < deadline, response.iter_bytes()))
                except Exception as error:  # here the client passes on its HTTP library's own errors
                    return FailedRequest("the connection failed", self._quotable(str(error)))
            return _read(_Completion.model_validate_json(content), request.grammar)
        except openai.APIStatusError as error:
            return self._refusal(error.response, request)
        except openai.APITimeoutError as error:
            raise TimeoutError from error
        except openai.APIConnectionError as error:
            return FailedRequest("the connection failed", self._quotable(str(error.__cause__ or error)))
        except ValidationError:
            return FailedRequest("the reply is not a chat completion", self._quotable(content.decode(errors="replace")))
        except UnicodeEncodeError:
            return FailedRequest("the prompt is not valid Unicode", may_pass=False, answered=True)

    def _refusal(self, response: Any, request: Request) -> Reply | FailedRequest:
        status, detail = response.status_code, self._quotable(response.text)
        if status in (401, 403):  # the body is left out, because some servers quote the key in it
            fix = "Check the key." if self._key else f"Name the variable that holds its key in {option('api_key_env')}."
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
            if "output limit was reached" in response.text:  # how OpenAI says it at times
                return _CUT_OFF_THINKING
            if refused := _UNSUPPORTED.search(response.text):
                raise ModelError(
                    f"{self._url} refuses `{refused[1]}` for {self._name!r} ({detail}). Leave it out: give "
                    f"""{option("extra_body")} the value '{{"{refused[1]}": null}}'."""
                )
        if status == 402 or (status == 429 and "insufficient_quota" in response.text):
            raise ModelError(f"the quota at {self._url} is spent (HTTP {status}: {detail}). Finished replies are kept.")
        if status == 429 and "request too large" in response.text.lower():  # more than a whole minute's tokens
            return FailedRequest("HTTP 429", detail, may_pass=False, answered=True)
        pause = _retry_after(response.headers.get("retry-after", ""))
        if pause > LONGEST_WAIT:
            raise ModelError(
                f"{self._url} asks for a pause of {pause:,.0f} seconds (HTTP {status}). "
                "Run the command again then; finished replies are kept."
            )
        may_pass = status in (408, 409, 429) or status >= 500
        return FailedRequest(f"HTTP {status}", detail, may_pass, pause, is_rate_limit=status == 429)

    def _quotable(self, text: str) -> str:
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:300]


def _read(completion: _Completion, grammar: str | None) -> Reply | FailedRequest:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    content = choice.message.content or ""
    reply = Reply(without_thinking(content), "stop", usage.prompt_tokens or 0, usage.completion_tokens or 0)
    if choice.finish_reason in ("length", "model_length"):
        if reply.text:
            return replace(reply, finish="length")
        return replace(_CUT_OFF_THINKING, used=reply)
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
