"""A system: a model, what it was trained on and how it is asked. Runs that differ only in their seed share one."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import PureWindowsPath
from typing import Any, Self

from srllm.data.conditions import has_raw, shuffled_name
from srllm.data.dataset import PLAIN
from srllm.prompting.strategies import named_strategy
from srllm.runs.recipe import Recipe

UNTUNED, TUNED = "untuned", "tuned"
#: In a run with GRPO, the tuned model before that stage.
SUPERVISED = "supervised"
#: The keys of ``data`` that only say how structures are made.
PARSING = ("parser", "refiner")
TRAINING = ("train", "pretrain", "early_stopping", "grpo", "unspellable")
_NO_MATTER = ("output_dir", "description", "seed", "predict", "hub")
_NO_MATTER_IN_EVAL = ("mode", "conditions", "baseline", "batch_size")
_GREEDY = (("temperature", 0), ("top_p", 1))


@dataclass(frozen=True)
class System:
    #: ``untuned``, ``tuned``, or the name that ``srllm eval --model`` was given.
    model: str
    #: The structures in its training rows, and the share of rows that carry one.
    trained_on: tuple[str, ...]
    sr_ratio: float
    condition: str
    #: Whether conditions name structures, as they do in Gen-SR.
    is_structural: bool
    #: The rest of the recipe, as far as it can change a prediction, as canonical JSON.
    settings: str

    @classmethod
    def of(cls, recipe: Recipe, model: str, condition: str, version: Mapping[str, int] | None = None) -> Self:
        # Without defaults, a key that a later release adds does not set its runs apart from earlier ones.
        settings = recipe.model_dump(mode="json", exclude=set(_NO_MATTER), exclude_defaults=True)
        settings["eval"] = _without(settings.get("eval", {}), *_NO_MATTER_IN_EVAL)
        settings["data"] = _without(settings["data"], "structure", "sr_ratio")
        settings |= version or {}
        structures = structures_of(recipe)
        ratio = getattr(recipe.data, "sr_ratio", 0) if model == TUNED and structures else 0
        is_structural = recipe.job.compares_structures
        return cls(model, structures if ratio else (), ratio, condition, is_structural, _canonical(settings))._pruned()

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        values = {"trained_on": tuple(record["trained_on"]), "settings": _canonical(record["settings"])}
        return cls(**{**record, **values})._pruned()

    def as_record(self) -> dict[str, Any]:
        return asdict(self) | {"settings": json.loads(self.settings)}

    @property
    def stage(self) -> str:
        """How far it was trained, or the name of another checkpoint."""
        settings = json.loads(self.settings)
        stages = {"pretrain": "pretrained", "train": TUNED, "grpo": "GRPO"}
        return ", ".join(name for key, name in stages.items() if key in settings) or self.model

    @property
    def model_name(self) -> str:
        """Without its owner or its folder. A method that needs no model has none."""
        model = json.loads(self.settings).get("model", {})
        own = model.get("model_name_or_path") or model.get("name", "")
        return PureWindowsPath(own if self.model in (UNTUNED, TUNED) else self.model).name

    @property
    def is_parsed(self) -> bool:
        """Whether its training rows or its test rows carry a structure."""
        return self.is_structural and (bool(self.trained_on) or self.condition != PLAIN)

    @property
    def has_structure(self) -> bool:
        return self.is_parsed or (self.is_structural and _has_corpus(json.loads(self.settings)))

    @property
    def reads_training_rows(self) -> bool:
        """Pretraining on files alone does not."""
        settings = json.loads(self.settings)
        return self.model == TUNED and ("train" in settings or not _has_corpus(settings))

    @property
    def is_shuffled(self) -> bool:
        return self.is_parsed and self.shuffled() == self

    def text_only(self) -> Self:
        """Its control. Pretraining on files of structures has no counterpart in text, so the control lacks it."""
        settings = json.loads(self.settings)
        if _has_corpus(settings):
            del settings["pretrain"]
        model = UNTUNED if self.model == TUNED and settings.keys().isdisjoint({"train", "pretrain"}) else self.model
        plain = replace(self, model=model, trained_on=(), sr_ratio=0, condition=PLAIN, settings=_canonical(settings))
        return plain._pruned()

    def shuffled(self) -> Self:
        return self.renamed(shuffled_name)

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """With each structure's name changed."""
        condition = PLAIN if self.condition == PLAIN else rename(self.condition)
        return replace(self, trained_on=tuple(map(rename, self.trained_on)), condition=condition)

    def without_parser(self) -> Self:
        settings = json.loads(self.settings)
        return replace(self, settings=_canonical(settings | {"data": _without(settings["data"], *PARSING)}))

    def _pruned(self) -> Self:
        settings = json.loads(self.settings)
        decoding = settings["eval"].get("decoding", {})
        settings["eval"]["decoding"] = dict(item for item in decoding.items() if item not in _GREEDY)
        # An `eval` section that is written out has an empty `decoding`, and one that is left out has none.
        settings["eval"] = {key: value for key, value in settings["eval"].items() if value != {}}
        if self.model != TUNED:
            settings = _without(settings, *TRAINING)
            model = settings.get("model", {})
            settings["model"] = _without(model, "use_peft", *(key for key in model if key.startswith("lora_")))
        needed = "prompting" in settings["eval"] and named_strategy(settings["eval"]["prompting"]).needs_structure
        if needed and not has_raw(self.condition, needed):
            del settings["eval"]["prompting"]  # such rows are asked zero-shot
        pruned = replace(self, settings=_canonical(settings))
        if not pruned.reads_training_rows:
            pruned = replace(pruned, trained_on=(), sr_ratio=0)
        return pruned.without_parser() if pruned.is_structural and not pruned.is_parsed else pruned


def structures_of(recipe: Recipe) -> tuple[str, ...]:
    return tuple(getattr(recipe.data, "structure", ())) if recipe.job.compares_structures else ()


def _has_corpus(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("pretrain", {}).get("files"))


def _without(values: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _canonical(settings: Mapping[str, Any]) -> str:
    """3 and 3.0 epochs are one setting."""
    plain = json.loads(json.dumps(settings), parse_float=lambda text: _whole_if_it_is(float(text)))
    return json.dumps(plain, sort_keys=True, ensure_ascii=False)


def _whole_if_it_is(number: float) -> float:
    return int(number) if number.is_integer() else number
