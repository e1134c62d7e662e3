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
from srllm.metrics.verdict import verdict_of
from srllm.prompting.strategies import named_strategy
from srllm.runs.folder import PredictionIndex, RunFolder
from srllm.runs.report.tables import corrected_p, correction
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
        rows = {"name": name.task, "type": _dataset_type(name.task, dataset or task.get("source")), "split": "test"}
        about = {
            "srllm": record["version"],
            # Scores on other test rows stand beside these, and do not replace them.
            "trial": ".".join([name.task, *asked, record["dataset"]["splits"]["test"][:8]]),
            "rows": score["rows"],
            "faults": _faults(score["faults"]),
        }
        kind = "text-classification" if task.get("labels") and "conditions" in task else "text-generation"
        if metrics := _metrics(score["metrics"], untuned.get("metrics", {})):
            metrics = _labelled(metrics, f"{name.task} ({', '.join(asked)})", about)
            results.append({"task": {"type": kind}, "dataset": rows, "metrics": metrics})
    return results


def verdicts_of(folder: RunFolder, tasks: Mapping[str, Any]) -> str:
    """A section on how the run's tuned model compares with its controls, or nothing if it has none."""
    index, comparisons = PredictionIndex(folder.predictions), []
    for one in read_record(folder.results).get("comparisons", []):
        name = EvalName(one["task"], one["model"], one["condition"], one["mode"])
        control = replace(name, **one["against"])
        is_own = control.model != UNTUNED or _is_base_of(name, control, index, folder)
        if name.model == TUNED and name.task in tasks and is_own:
            comparisons.append(one | {"verdict": verdict_of(one["difference"], corrected_p(one))})
    return section("comparisons", comparisons=comparisons, correction=correction(comparisons)) if comparisons else ""


def with_scores(card: Card, name: str, results: list[Result]) -> Card:
    """Earlier scores of the same trials are replaced, and all else stays."""
    if not results:
        return card
    first, *others = card.metadata.get("model-index") or [{"name": name}]
    new, merged = {_trial(metric) for result in results for metric in result["metrics"]}, []
    for result in map(_upgraded, first.get("results") or []):
        if kept := [metric for metric in result.get("metrics", []) if _trial(metric) not in new]:
            merged.append(result | {"metrics": kept})
    merged += results
    ours = [metric for result in merged for metric in result["metrics"] if _trial(metric)]
    table = f"{_OPENING}\n\n{section('scores', metrics=ours)}\n\n{_CLOSING}"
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


def _labelled(metrics: list[dict[str, Any]], title: str, about: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each metric says what it is of, since the Hub's client joins the results that name one dataset."""
    return [one | {"name": f"{title}: {one['type']}", "args": {**one.get("args", {}), **about}} for one in metrics]


def _trial(metric: Mapping[str, Any]) -> str | None:
    """``None`` for a score that srllm did not write."""
    settings = metric.get("args")
    return settings.get("trial") if isinstance(settings, dict) and "srllm" in settings else None


def _upgraded(result: Result) -> Result:
    """The first release gave each trial as a config of the dataset, which has none such."""
    rows = dict(result.get("dataset", {}))
    if not (isinstance(rows.get("args"), dict) and "srllm" in rows["args"]):
        return result
    about = rows.pop("args") | {"trial": rows.pop("config")}
    return result | {"dataset": rows, "metrics": _labelled(result["metrics"], rows["name"], about)}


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
