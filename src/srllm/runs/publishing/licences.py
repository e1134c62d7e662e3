"""What a task's licence is called on the Hub, and whether its rows may be passed on. This is a guard, not advice."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from srllm.builders.dataset import BuiltDataset
from srllm.builders.simplify_corpora import CORPORA
from srllm.core.hub_ids import is_repo_id
from srllm.runs.publishing.privacy import absolute_paths
from srllm.tasks.config import SPLITS, builtin_tasks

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
#: Most corpora that these builders read are the LDC's.
_ANNOTATED = ("amr", "camr", "coref")
#: Newsela is handed out under an agreement, so a corpus of that name is never the user's own.
_SIMPLIFIED = (*CORPORA, "newsela")


def hub_licences(tasks: Iterable[Mapping[str, Any]]) -> list[str]:
    """The Hub refuses a card whose ``license`` is not one of its own ids."""
    known = {_bare(name): name for name in (*_OPEN, *_NO_DERIVATIVES)}
    stated = (task.get("license") for task in tasks)
    return list(dict.fromkeys(known.get(_bare(text), "other") if text else "unknown" for text in stated))


def restrictions(dataset: BuiltDataset, data: Mapping[str, Any]) -> list[str]:
    """Why the rows should not be passed on, if there is a reason. ``data`` is the recipe's section."""
    builder, tasks = dataset.manifest["builder"], dataset.manifest["tasks"]
    reasons = [f"{name}: {reason}" for name, task in tasks.items() if (reason := _by_statement(builder, name, task))]
    # A name must open its part of a path, since models are often called after the corpus that they learnt from.
    parts = (part for path in absolute_paths(data) for part in PureWindowsPath(path).parts)
    if found := _LDC_FILES.search(json.dumps(data)) or next(filter(None, map(_LDC_NAMES.match, parts)), None):
        reasons.append(f"the recipe names {found[0]}, which is the LDC's")
    if builder in _ANNOTATED:
        ids = (row["id"] for split in SPLITS for chunk in dataset.chunks(split) for row in chunk)
        if first := next(filter(_LDC_IDS.match, ids), None):
            reasons.append(f"the row {first} is named like those of the LDC's corpora")
    return reasons


def _by_statement(builder: str, name: str, task: Mapping[str, Any]) -> str | None:
    licence = task.get("license") or ""
    if found := _LDC_NAMES.search(" ".join(filter(None, (licence, task.get("credit"), name)))):
        return f"its name, credit or licence says {found[0]!r}, so the LDC licenses it"
    if is_repo_id(source := task.get("source") or "") and (found := _LDC_NAMES.search(source)):
        return f"its source's name has {found[0]!r}, so the LDC licenses it"
    if _FORBIDDING.search(licence):
        return f"its licence is {licence!r}"
    known_by_name = builtin_tasks() if builder == "gen_sr" else _SIMPLIFIED
    is_others = builder in _ANNOTATED or name in known_by_name or source
    if is_others and _bare(re.split("[;(]", licence)[0]) not in (*map(_bare, _OPEN), *_OPEN_IN_WORDS):
        return f"its licence, {licence!r}, is not known to allow it" if licence else "its `license` is not stated"
    return None


def _bare(licence: str) -> str:
    """``CC BY-SA 4.0`` and ``cc-by-sa-4.0`` are one licence, and so are ``Apache License 2.0`` and ``apache-2.0``."""
    return re.sub(r"licen[cs]e|version|\W", "", licence.lower())
