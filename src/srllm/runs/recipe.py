"""A recipe as a whole: finding it, overriding its keys, and validating it before any work starts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from srllm.builders.registry import DataSection
from srllm.core.config import Section, SettingError
from srllm.core.errors import RecipeError, unknown
from srllm.core.files import read_text
from srllm.core.shipped import shipped
from srllm.core.yaml_text import line_of, load_yaml
from srllm.methods.predict_config import PredictConfig
from srllm.scoring.config import EvalConfig
from srllm.training.config import EarlyStopping, ModelSection, TrainSection
from srllm.training.job import TrainingJob

#: The key that a section's value stands for when it is given as one word.
_NAME_KEYS = {
    "model": "model_name_or_path",
    "dataset": "path",
    "files": "train",
    "parser": "model",
    "refiner": "model",
    "agents": "model",
}


class Recipe(Section):
    output_dir: str = Field(min_length=1)
    seed: int = Field(default=42, ge=0, lt=2**32)
    #: What to do with a row that is longer than the model can take.
    overlong: Literal["refuse", "skip"] = "refuse"
    data: DataSection
    model: ModelSection | None = None
    train: TrainSection | None = None
    early_stopping: EarlyStopping | None = None
    eval: EvalConfig = EvalConfig()
    predict: PredictConfig | None = None

    @field_validator("early_stopping", mode="before")
    @classmethod
    def _switch(cls, value: Any) -> Any:
        return {} if value is True else None if value is False else value

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        model = self.model or {}
        if self.train is not None and "model_name_or_path" not in model:
            raise SettingError("train", "needs a `model` with `model_name_or_path`. A server cannot be trained.")
        quantized = model.get("load_in_4bit") or model.get("load_in_8bit")
        if self.train is not None and quantized and not model.get("use_peft"):
            raise SettingError("model", "a quantized model trains only through an adapter. Add `use_peft: true`.")
        if self.predict is not None and self.data.builder != "camr":
            raise SettingError("predict", "writes CAMR graphs, so it needs `data.builder: camr`. Remove it.")
        return self

    def training_job(self) -> TrainingJob:
        return TrainingJob(self.model or {}, self.train or {}, self.early_stopping, self.seed, self.overlong == "skip")


def shipped_recipes() -> dict[str, Path]:
    folder = shipped("recipes")
    return {file.relative_to(folder).with_suffix("").as_posix(): file for file in sorted(folder.rglob("*.yaml"))}


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """``name`` is a path or a shipped name. Each override is ``dotted.key=value``, with the value in YAML."""
    path = _find(name)
    text = read_text(path)
    values = load_yaml(text, path)
    if not isinstance(values, dict):
        raise RecipeError("is not a recipe, which has keys such as `output_dir`, `data` and `model`.", path)
    overridden = [_override(values, override) for override in overrides]
    try:
        return Recipe.model_validate(values, context={"recipe_folder": path.absolute().parent})
    except ValidationError as error:
        keys, problem = _explain(error.errors()[0])
        dotted = ".".join(map(str, keys))
        if any(f"{dotted}.".startswith(f"{key}.") or key.startswith(f"{dotted}.") for key in overridden):
            raise RecipeError(f"{dotted} (set on the command line): {problem}", path) from None
        raise RecipeError(f"{dotted}: {problem}" if dotted else problem, path, line_of(text, keys)) from None


def _find(name: str) -> Path:
    if name == "-" or (Path(name).exists() and not Path(name).is_dir()):
        return Path(name)
    recipes = shipped_recipes()
    short = name.removeprefix("recipes/").removesuffix(".yaml")
    if short not in recipes:
        raise RecipeError(f"no such file, and an {unknown('shipped recipe', short, recipes)}", name)
    return recipes[short]


def _override(values: dict[str, Any], override: str) -> str:
    """Set one key, and return its name. A number picks an item of a list; ``null`` unsets."""
    dotted, equals, text = override.partition("=")
    *parents, last = keys = dotted.split(".")
    if not equals or not all(keys):
        raise RecipeError(f"{override!r} is not key=value. Write, for example, train.max_steps=2.")
    node: Any = values
    for key in parents:
        slot = _slot(node, key, dotted)
        child = node[slot] if isinstance(node, list) else node.get(slot)
        if isinstance(child, str):  # a model, a task or a dataset that is given by its name alone
            child = {_NAME_KEYS.get(key, "name"): child}
        node[slot] = {} if child is None or child is True else child
        node = node[slot]
    value = load_yaml(text, f"the value of {dotted}")
    slot = _slot(node, last, dotted)
    if value is None and isinstance(node, dict) and parents[-1:] != ["labels"]:
        node.pop(slot, None)
    else:
        node[slot] = value
    return dotted


def _slot(node: Any, key: str, dotted: str) -> Any:
    if isinstance(node, dict):
        return next((known for known in node if str(known) == key), key)
    if isinstance(node, list) and key.isdecimal() and int(key) < len(node):
        return int(key)
    what = f"a list of {len(node)}, counted from 0" if isinstance(node, list) else "a single value"
    raise RecipeError(f"cannot set {dotted}: what comes before {key!r} is {what}.")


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
