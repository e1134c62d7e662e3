"""A recipe as a whole: finding it, overriding its keys, and validating it before any work starts."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from srllm.builders.registry import DataSection
from srllm.core.config import Section, SettingError
from srllm.core.errors import RecipeError, unknown
from srllm.core.files import read_text
from srllm.core.shipped import shipped
from srllm.core.yaml_text import line_of, load_yaml
from srllm.methods.camr.config import PredictConfig
from srllm.runs.dotted_keys import is_within, read_override, set_key
from srllm.runs.publishing.config import HubConfig
from srllm.scoring.config import EvalConfig
from srllm.training.config import EarlyStopping, ModelSection, PretrainSection, TrainSection
from srllm.training.job import TrainingJob


class Recipe(Section):
    output_dir: str = Field(min_length=1)
    seed: int = Field(default=42, ge=0, lt=2**32)
    #: What to do with a row that is longer than the model can take.
    overlong: Literal["refuse", "skip"] = "refuse"
    #: What to do with a training row whose answer the tokenizer cannot spell.
    unspellable: Literal["refuse", "skip"] = "refuse"
    data: DataSection
    model: ModelSection | None = None
    #: Continued pretraining on structures as plain text, before ``train`` or alone.
    pretrain: PretrainSection | None = None
    train: TrainSection | None = None
    early_stopping: EarlyStopping | None = None
    eval: EvalConfig = EvalConfig()
    predict: PredictConfig | None = None
    hub: HubConfig | None = None

    @field_validator("early_stopping", mode="before")
    @classmethod
    def _switch(cls, value: Any) -> Any:
        return {} if value is True else None if value is False else value

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        model = self.model or {}
        if self.trains and "model_name_or_path" not in model:
            section = "pretrain" if self.train is None else "train"
            raise SettingError(section, "needs a `model` with `model_name_or_path`. A server cannot be trained.")
        quantized = model.get("load_in_4bit") or model.get("load_in_8bit")
        if self.trains and quantized and not model.get("use_peft"):
            raise SettingError("model", "a quantized model trains only through an adapter. Add `use_peft: true`.")
        if self.predict is not None and self.data.builder != "camr":
            raise SettingError("predict", "writes CAMR graphs, so it needs `data.builder: camr`. Remove it.")
        if self.hub and self.hub.model and not self.trains:
            raise SettingError("hub", "names a `model`, and the recipe trains none. Remove it, or add `train`.")
        if self.eval.prompting.name != "zero_shot" and self.data.builder != "gen_sr":
            raise SettingError("eval.prompting", "applies only to `data.builder: gen_sr`. Remove it.")
        return self

    @property
    def trains(self) -> bool:
        return self.train is not None or self.pretrain is not None

    def training_job(self) -> TrainingJob:
        return TrainingJob(
            self.model or {},
            self.train,
            self.early_stopping,
            self.seed,
            skip_overlong=self.overlong == "skip",
            skip_unspellable=self.unspellable == "skip",
            pretrain=self.pretrain,
        )


@dataclass(frozen=True)
class RecipeFile:
    """A recipe as it was written, with the command line's keys set, and not yet validated."""

    path: Path
    text: str
    values: dict[str, Any]
    overrides: list[tuple[str, Any]]

    def validate(self, values: Mapping[str, Any], varied: Mapping[str, str] | None = None, where: str = "") -> Recipe:
        """For a grid's cell, ``varied`` has the axis that set each dotted key, and ``where`` names the cell."""
        values = {key: value for key, value in values.items() if key != "grid"}
        try:
            return Recipe.model_validate(values, context={"recipe_folder": self.path.absolute().parent})
        except ValidationError as error:
            keys, problem = _explain(error.errors()[0])
        dotted = ".".join(map(str, keys))
        if len(keys) == 1 and dotted.partition(".")[0] not in Recipe.model_fields:
            problem = unknown("key", dotted, [*Recipe.model_fields, "grid"])
        for key, axis in (varied or {}).items():
            if is_within(dotted, key) or is_within(key, dotted):
                raise self.error(["grid", axis], f"{where}, {dotted}: {problem}")
        raise self.error(keys, problem)

    def error(self, keys: list[str | int], problem: str) -> RecipeError:
        """Blame the key that ``keys`` lead to, where it was written."""
        dotted = ".".join(map(str, keys))
        if any(is_within(dotted, key) or is_within(key, dotted) for key, _ in self.overrides):
            return RecipeError(f"{dotted} (set on the command line): {problem}", self.path)
        return RecipeError(f"{dotted}: {problem}" if dotted else problem, self.path, line_of(self.text, keys))


def shipped_recipes() -> dict[str, Path]:
    folder = shipped("recipes")
    return {file.relative_to(folder).with_suffix("").as_posix(): file for file in sorted(folder.rglob("*.yaml"))}


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """The recipe of one run. :func:`srllm.runs.studies.grid.load_plan` also reads a study's."""
    file = read_recipe(name, overrides)
    if file.values.get("grid") is not None:
        raise file.error(["grid"], "makes a study of many runs, and one is needed here. Name a cell's recipe.yaml.")
    return file.validate(file.values)


def read_recipe(name: str, overrides: Sequence[str] = ()) -> RecipeFile:
    """``name`` is a path or a shipped name. Each override is ``dotted.key=value``, with the value in YAML."""
    path = _find(name)
    text = read_text(path)
    values = load_yaml(text, path)
    if not isinstance(values, dict):
        raise RecipeError("is not a recipe, which has keys such as `output_dir`, `data` and `model`.", path)
    settings = [read_override(override) for override in overrides]
    for key, value in settings:
        set_key(values, key, deepcopy(value))
    return RecipeFile(path, text, values, settings)


def _find(name: str) -> Path:
    if name == "-" or (Path(name).exists() and not Path(name).is_dir()):
        return Path(name)
    recipes = shipped_recipes()
    short = name.removeprefix("recipes/").removesuffix(".yaml")
    if short not in recipes:
        raise RecipeError(f"no such file, and an {unknown('shipped recipe', short, recipes)}", name)
    return recipes[short]


def _explain(error: Mapping[str, Any]) -> tuple[list[str | int], str]:
    """The keys that lead to a wrong value, and what is wrong with it. The value may be secret and is not shown."""
    keys = [key for key in error["loc"] if key != "[key]"]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, SettingError):
        return [*keys, cause.key], str(cause)
    if error["type"] == "missing":
        return keys, "is missing. Add it."
    if error["type"] in ("model_type", "dict_type"):
        return keys, "should be a mapping of keys to values."
    return keys, str(cause) if cause else error["msg"].removeprefix("Input ") + "."
