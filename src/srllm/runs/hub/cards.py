"""A repo's card, which is YAML metadata above Markdown, and the scores on it. The templates are in data_cards/hub/."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from srllm.core.config import dump_yaml, is_repo_id, load_yaml
from srllm.core.errors import InputError
from srllm.core.package import shipped
from srllm.core.templates import as_block, as_text, render
from srllm.core.writing import MANIFEST, read_record
from srllm.prompting.strategies import named_strategy
from srllm.runs.folder import PredictionIndex, RunFolder
from srllm.runs.systems import TUNED, UNTUNED
from srllm.scoring.loop import EvalName

CARD = "README.md"
_FRONT_MATTER = re.compile(r"\s*---\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)
#: A push may leave these out because they no longer hold.
_SOMETIMES_OURS = ("base_model", "base_model_relation", "datasets", "language", "model-index", "pipeline_tag")
Result = dict[str, Any]
#: The table stands between the last pair of these, below the prompts that the user worded, and is replaced whole.
_OPENING, _CLOSING = "<!-- srllm: scores -->", "<!-- srllm: end of scores -->"
_TABLE = re.compile(rf"\A(.*)^{_OPENING}.*?^{_CLOSING}", re.DOTALL | re.MULTILINE)
PLACE_OF_SCORES = f"{_OPENING}\n{_CLOSING}"
_ZERO_SHOT = "zero_shot"


@dataclass(frozen=True)
class Card:
    metadata: dict[str, Any]
    body: str

    @classmethod
    def read(cls, text: str, where: str = CARD) -> Self:
        found = _FRONT_MATTER.match(text)
        metadata = (load_yaml(f"\n{found[1]}", where) or {}) if found else {}
        if not isinstance(metadata, dict):
            raise InputError("has metadata that is not a mapping of keys to values. Mend it on the Hub.", where)
        return cls(metadata, text[found.end() :] if found else text)

    def __str__(self) -> str:
        return f"---\n{dump_yaml(self.metadata)}---\n{self.body}"

    def with_metadata(self, values: dict[str, Any]) -> Self:
        """Empty values are left out."""
        return replace(self, metadata=self.metadata | {key: value for key, value in values.items() if value})

    def inheriting(self, earlier: "Card") -> Self:
        """With what the owner added to the earlier card's metadata, such as a model's licence."""
        ours = {*self.metadata, *_SOMETIMES_OURS}
        return self.with_metadata({key: value for key, value in earlier.metadata.items() if key not in ours})


def section(name: str, /, **values: Any) -> str:
    """A template must pass whatever a user wrote through ``text`` or ``block``."""
    return render(shipped("data_cards") / "hub" / f"{name}.md", text=as_text, block=as_block, **values)


def results_of(folder: RunFolder, model: str, tasks: Mapping[str, Any], dataset: str | None = None) -> list[Result]:
    """One model's scores in a run, as ``model-index`` has them. ``dataset`` is the rows' repo, if any."""
    record, index = read_record(folder.results), PredictionIndex(folder.predictions)
    scores = {
        EvalName(score["task"], score["model"], score["condition"], score["mode"]): score
        for score in record.get("scores", [])
    }
    results = []
    for name, score in scores.items():
        if name.model != model or name.task not in tasks:
            continue
        task, prompting = tasks[name.task], _prompting(index, name)
        asked = [name.condition, name.mode, *([] if prompting == _ZERO_SHOT else [prompting])]
        base = replace(name, model=UNTUNED)
        untuned = scores.get(base, {}) if model == TUNED and _is_base_of(name, base, index, folder) else {}
        rows = {
            "name": f"{name.task} ({', '.join(asked)})",
            "type": _dataset_type(name.task, dataset or task.get("source")),
            # Scores on other test rows stand beside these, and do not replace them.
            "config": ".".join([name.task, *asked, record["dataset"]["splits"]["test"][:8]]),
            "split": "test",
            "args": {"srllm": record["version"], "rows": score["rows"], "faults": _faults(score["faults"])},
        }
        kind = "text-classification" if task.get("labels") and "conditions" in task else "text-generation"
        if metrics := _metrics(score["metrics"], untuned.get("metrics", {})):
            results.append({"task": {"type": kind}, "dataset": rows, "metrics": metrics})
    return results


def with_scores(card: Card, name: str, results: list[Result]) -> Card:
    """Earlier scores of the same trials are replaced, and all else stays."""
    if not results:
        return card
    first, *others = card.metadata.get("model-index") or [{"name": name}]
    new = {result["dataset"]["config"]: result for result in results}
    merged = [new.pop(result.get("dataset", {}).get("config"), result) for result in first.get("results") or []]
    merged += new.values()
    ours = [result for result in merged if _is_ours(result)]
    table = f"{_OPENING}\n\n{section('scores', results=ours)}\n\n{_CLOSING}"
    body, found = _TABLE.subn(lambda above: above[1] + table, card.body)
    metadata = card.metadata | {"model-index": [first | {"results": merged}, *others]}
    return Card(metadata, body if found else f"{body.rstrip()}\n\n{table}\n")


def _is_base_of(tuned: EvalName, untuned: EvalName, index: PredictionIndex, folder: RunFolder) -> bool:
    """``srllm eval`` with overrides may since have scored another model as untuned, or asked the two differently."""
    if untuned not in index.about or tuned not in index.entries:
        return False
    scored = index.about[untuned]["system"]["settings"]["model"]
    trained = read_record(folder.model / MANIFEST)["settings"]["model"]
    is_same = all(scored.get(key) == trained.get(key) for key in ("model_name_or_path", "model_revision"))
    return is_same and index.entries[untuned]["asking"] == index.entries[tuned]["asking"]


def _is_ours(result: Result) -> bool:
    settings = result.get("dataset", {}).get("args")
    return isinstance(settings, dict) and "srllm" in settings


def _metrics(metrics: Mapping[str, Any], untuned: Mapping[str, Any]) -> list[dict[str, Any]]:
    found = []
    for name, metric in metrics.items():
        figures = dict(zip(("low", "high"), metric["interval"], strict=True))
        if name in untuned:
            figures["untuned"] = untuned[name]["score"]
        if math.isfinite(metric["score"]):
            settings = {key: round(value, 4) for key, value in figures.items() if math.isfinite(value)}
            found.append({"type": name, "value": round(metric["score"], 4), "args": settings})
    return found


def _faults(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {fault}" for fault, count in counts.items() if count) or "none"


def _prompting(index: PredictionIndex, name: EvalName) -> str:
    if about := index.about.get(name):
        return named_strategy(about["system"]["settings"]["eval"].get("prompting", _ZERO_SHOT)).name
    return "prompted" if "prompting" in index.entries.get(name, {}) else _ZERO_SHOT


def _dataset_type(task: str, repo: str | None) -> str:
    """The Hub wants what could be an id here, even for rows that it does not have."""
    return repo if repo and is_repo_id(repo) else re.sub(r"[^\w-]+", "", task, flags=re.ASCII) or "custom"
