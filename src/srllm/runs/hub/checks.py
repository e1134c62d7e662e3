"""What may be pushed from a finished run: no restricted rows, and none of this machine's folders or secrets."""

import functools
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from srllm.core.config import dump_yaml, is_repo_id, is_secret, load_yaml
from srllm.core.errors import InputError
from srllm.core.reading import read_text
from srllm.core.templates import as_text
from srllm.data.dataset import BuiltDataset
from srllm.jobs.base import Job
from srllm.jobs.registry import JOBS
from srllm.runs.folder import RunFolder
from srllm.tasks.config import SPLITS

#: What stands under these keys is the user's wording, on which prompts depend. A label may well be ``/help``.
_WORDING = {"instruction", "prompts", "labels", "types", "symbols", "columns", "inputs", "credit", "license"}
_ABSOLUTE = re.compile(r"~?/|[A-Za-z]:[\\/]|\\\\")
_HUB_TOKEN = re.compile(r"\bhf_[A-Za-z0-9]{30,}")
_ANY_SERVER = "http://SERVER/v1"
#: Anything shorter, such as vLLM's customary key ``EMPTY``, is no secret and may occur by chance.
_SHORTEST_SECRET = 8
#: The Hub's ids of licences that allow a changed copy to be passed on.
_OPEN = (
    *("apache-2.0", "mit", "bsd-2-clause", "bsd-3-clause", "gpl-2.0", "gpl-3.0", "unlicense"),
    *("cc0-1.0", "odbl", "odc-by", "pddl", "cdla-permissive-1.0", "cdla-permissive-2.0", "cdla-sharing-1.0"),
    *("cc-by-2.0", "cc-by-2.5", "cc-by-3.0", "cc-by-4.0", "cc-by-sa-3.0", "cc-by-sa-4.0"),
    *("cc-by-nc-2.0", "cc-by-nc-3.0", "cc-by-nc-4.0", "cc-by-nc-sa-2.0", "cc-by-nc-sa-3.0", "cc-by-nc-sa-4.0"),
)
_NO_DERIVATIVES = ("cc-by-nd-4.0", "cc-by-nc-nd-3.0", "cc-by-nc-nd-4.0")
_OPEN_IN_WORDS = ("anyuse", "publicdomain")
_FORBIDDING = re.compile(
    r"(?:\b(?:not?|non|never|cannot)|n't)\W+(?:\w+\W+){0,2}"
    r"(?:publi(?:sh|c(?! domain))|(?:re)?distribut|shar(?:e(?![ -]?alike)|ing)|deriv|permitted|allowed)"
    r"|\b(?:nda?|noderiv\w*|proprietary|confidential|internal|private|restricted|prohibited|forbidden)\b"
    r"|all rights reserved|(?:research|academic|personal|evaluation)(?: \w+)? only|禁止|不得|仅供|仅限|保密",
    re.IGNORECASE,
)
_LDC_NAMES = re.compile(
    r"(?<![a-z])ldc(?![a-z])|linguistic data consortium|camrp|\bamr[ _-]?[123]\.0|ontonotes|gigaword|tacred"
    r"|(?:penn|chinese) treebank",
    re.IGNORECASE,
)
_LDC_FILES = re.compile(r"ldc\d{4}[a-z]\d+|amr-release-\d|amr_annotation_\d", re.IGNORECASE)
#: How sentences are named in AMR 2.0 and 3.0, in the CAMRP corpus, and in the treebanks that they draw on.
_LDC_IDS = re.compile(
    r"bolt(?:12_|-eng-)|DF-\d{3}-|PROXY_[A-Z]{3}_ENG_|(?:AFP|APW|NYT|XIN)_(?:ENG|CMN)_|(?:nw|wb|bc|bn)\.\w+_\d{4}"
    r"|export_amr\.\d|(?:wsj|chtb)_\d{4}"
)


def impersonal(value: Any) -> Any:
    """Settings with only the last part of each absolute path, no server's address, and no key that holds a secret."""
    if isinstance(value, str):
        return PureWindowsPath(value).name if _ABSOLUTE.match(value) else value
    if isinstance(value, list):
        return [impersonal(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {impersonal(key): _setting(key, item) for key, item in value.items() if not is_secret(key, item)}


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


def hub_licences(tasks: Iterable[Mapping[str, Any]]) -> list[str]:
    """The Hub refuses a card whose ``license`` is not one of its own ids."""
    known = {_bare(name): name for name in (*_OPEN, *_NO_DERIVATIVES)}
    stated = (task.get("license") for task in tasks)
    return list(dict.fromkeys(known.get(_bare(text), "other") if text else "unknown" for text in stated))


def restrictions(dataset: BuiltDataset, data: Mapping[str, Any]) -> list[str]:
    """Why the rows should not be passed on, if there is a reason. ``data`` is the recipe's section."""
    job, tasks = JOBS[dataset.manifest["builder"]], dataset.manifest["tasks"]
    reasons = [f"{name}: {reason}" for name, task in tasks.items() if (reason := _by_statement(job, name, task))]
    # A name must open its part of a path, since models are often called after the corpus that they learnt from.
    parts = (part for path in absolute_paths(data) for part in PureWindowsPath(path).parts)
    if found := _LDC_FILES.search(json.dumps(data)) or next(filter(None, map(_LDC_NAMES.match, parts)), None):
        reasons.append(f"the recipe names {found[0]}, which is the LDC's")
    if job.is_annotated:
        ids = (row["id"] for split in SPLITS for chunk in dataset.chunks(split) for row in chunk)
        if first := next(filter(_LDC_IDS.match, ids), None):
            reasons.append(f"the row {first} is named like those of the LDC's corpora")
    return reasons


def _by_statement(job: Job, name: str, task: Mapping[str, Any]) -> str | None:
    licence = task.get("license") or ""
    if found := _LDC_NAMES.search(" ".join(filter(None, (licence, task.get("credit"), name)))):
        return f"its name, credit or licence says {found[0]!r}, so the LDC licenses it"
    if is_repo_id(source := task.get("source") or "") and (found := _LDC_NAMES.search(source)):
        return f"its source's name has {found[0]!r}, so the LDC licenses it"
    if _FORBIDDING.search(licence):
        return f"its licence is {licence!r}"
    is_others = job.is_annotated or name in job.published_tasks or source
    if is_others and _bare(re.split("[;(]", licence)[0]) not in (*map(_bare, _OPEN), *_OPEN_IN_WORDS):
        return f"its licence, {licence!r}, is not known to allow it" if licence else "its `license` is not stated"
    return None


def _bare(licence: str) -> str:
    """``CC BY-SA 4.0`` and ``cc-by-sa-4.0`` are one licence, and so are ``Apache License 2.0`` and ``apache-2.0``."""
    return re.sub(r"licen[cs]e|version|\W", "", licence.lower())


@dataclass(frozen=True)
class FinishedRun:
    folder: RunFolder
    #: As it was saved. It is not validated again, because its inputs may be gone.
    recipe: dict[str, Any]
    dataset: BuiltDataset

    @classmethod
    def open(cls, folder: RunFolder) -> Self:
        dataset = BuiltDataset.open(folder.dataset)
        if not dataset.manifest:
            raise InputError("has no dataset yet. Run its recipe first.", folder.path)
        if not dataset.is_whole():
            raise InputError("has changed since it was built. Run `srllm build` again.", folder.dataset)
        return cls(folder, saved_recipe(folder), dataset)

    @functools.cached_property
    def restrictions(self) -> list[str]:
        return restrictions(self.dataset, self.recipe["data"])


def saved_recipe(folder: RunFolder) -> dict[str, Any]:
    recipe = load_yaml(read_text(folder.recipe), folder.recipe)
    if not isinstance(recipe, dict) or "data" not in recipe:
        raise InputError("is not the recipe that the run saved. Run the recipe again.", folder.recipe)
    return recipe


def shown_recipe(recipe: dict[str, Any], repo: str) -> str:
    """For a card. It has no ``hub`` section, so that a reader who runs it pushes nothing."""
    kept = {key: value for key, value in recipe.items() if key != "hub" and value is not None}
    return dump_yaml(impersonal(kept) | {"output_dir": f"runs/{repo.rpartition('/')[2]}"})
