"""One exchange with a chat-completions endpoint, and what its many ways of going wrong mean."""

import email.utils
import os
import re
import time
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from srllm.core.errors import ModelError
from srllm.models.base import Decoding, Reply, Request, without_thinking

_LONGEST_RETRY_AFTER = 600
_OVERLONG = re.compile(r"context[ _](length|size|window)|max(imum)?[ _-]model[ _-]len|prompt is too long", re.I)


@dataclass(frozen=True)
class Fault:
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

    def ask(self, request: Request, decoding: Decoding) -> Reply | Fault:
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
            return Fault(f"no reply within {self._timeout:g} seconds")
        except openai.APIConnectionError as error:
            return Fault("the connection failed", self._quotable(str(error.__cause__ or "")))
        except ValidationError:
            return Fault("the reply is not a chat completion")
        except UnicodeEncodeError:
            return Fault("the prompt is not valid Unicode", may_pass=False, answered=True)

    def _refusal(self, response: Any, request: Request) -> Reply | Fault:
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
        return Fault(f"HTTP {status}", detail, may_pass=status in (408, 409, 429) or status >= 500, retry_after=pause)

    def _quotable(self, text: str) -> str:
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:300]


def _read(completion: _Completion, grammar: str | None) -> Reply | Fault:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    content = choice.message.content or ""
    reply = Reply(without_thinking(content), "stop", usage.prompt_tokens or 0, usage.completion_tokens or 0)
    if choice.finish_reason in ("length", "model_length"):
        return replace(reply, finish="length")
    if choice.finish_reason not in ("stop", "eos", "eos_token", "stop_sequence"):
        may_pass = choice.finish_reason != "content_filter"
        return Fault("the reply was broken off", choice.finish_reason or "", may_pass, answered=True, used=reply)
    if not reply.text:
        return Fault("the reply is empty", answered=True, used=reply)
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
