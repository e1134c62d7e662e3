"""Keeping this machine's folders, its servers and its secrets out of what is pushed."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from srllm.core.errors import InputError
from srllm.core.markdown import as_text

#: What stands under these keys is the user's wording, on which prompts depend. A label may well be ``/help``.
_WORDING = {"instruction", "prompts", "labels", "types", "symbols", "columns", "inputs", "credit", "license"}
_SECRET_KEY = re.compile(r"token|(?:\w+_)?(?:(?:auth|hub|access|hf)_token|api_key|secret|password)", re.IGNORECASE)
_ABSOLUTE = re.compile(r"~?/|[A-Za-z]:[\\/]|\\\\")
_HUB_TOKEN = re.compile(r"\bhf_[A-Za-z0-9]{30,}")
_ANY_SERVER = "http://SERVER/v1"
#: Anything shorter, such as vLLM's customary key ``EMPTY``, is no secret and may occur by chance.
_SHORTEST_SECRET = 8


def impersonal(value: Any) -> Any:
    """Settings with only the last part of each absolute path, no server's address, and no key that holds a secret."""
    if isinstance(value, str):
        return PureWindowsPath(value).name if _ABSOLUTE.match(value) else value
    if isinstance(value, list):
        return [impersonal(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        impersonal(key): _setting(key, item)
        for key, item in value.items()
        if not (isinstance(item, str) and _SECRET_KEY.fullmatch(str(key)))
    }


def _setting(key: str, value: Any) -> Any:
    if key == "server" and isinstance(value, str):
        return _ANY_SERVER
    return value if key in _WORDING else impersonal(value)


def impersonal_by_task(values: Mapping[str, Any]) -> dict[str, Any]:
    """A task may have any name, so its own is not read as a key."""
    return {name: impersonal(value) for name, value in values.items()}


def impersonal_text(page: str, settings: Any) -> str:
    """A page that was made from ``settings``, with their paths cut as :func:`impersonal` cuts them."""
    for path in sorted(set(absolute_paths(settings)), key=len, reverse=True):
        page = page.replace(as_text(path), as_text(impersonal(path))).replace(path, impersonal(path))
    return page


def absolute_paths(value: Any) -> Iterator[str]:
    if isinstance(value, str) and _ABSOLUTE.match(value):
        yield value
    if isinstance(value, dict):
        value = [part for pair in value.items() if pair[0] not in _WORDING for part in pair]
    if isinstance(value, list):
        for item in value:
            yield from absolute_paths(item)


def check_nothing_leaks(texts: Mapping[str, str], run: Path, recipe: Mapping[str, Any]) -> None:
    """The last check on the files that were rewritten, for what the user's own wording may hold."""
    from huggingface_hub import get_token

    variables = [*_key_variables(recipe), "OPENAI_API_KEY"]
    secrets = {f"the value of {name}": os.environ.get(name) for name in variables} | {"your Hub token": get_token()}
    private = {what: text for what, text in secrets.items() if text and len(text) >= _SHORTEST_SECRET}
    private |= {f"the path {folder}": f"{folder}{os.sep}" for folder in (run.absolute(), Path.home()) if folder.name}
    for name, text in texts.items():
        found = [what for what, secret in private.items() if secret in text]
        if found or _HUB_TOKEN.search(text):
            what = found[0] if found else "what looks like a Hub token"
            raise InputError(f"{name} would show {what}. Take it out of the recipe, and run that again.", run)


def _key_variables(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(name := value.get("api_key_env"), str):
            yield name
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _key_variables(item)
