"""A recipe as a whole: finding it, overriding its dotted keys, and validating it before any work starts."""

import difflib
import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, ValidationError, field_validator, model_validator

from srllm.core.config import Section, SettingError, home_path, is_repo_id, line_of, load_yaml, split_revision
from srllm.core.errors import RecipeError, unknown, worded
from srllm.core.package import shipped
from srllm.core.reading import read_text
from srllm.jobs.base import Job
from srllm.jobs.registry import JOBS, DataSection, PredictSection
from srllm.scoring.scorer import EvalConfig
from srllm.training.config import (
    EarlyStopping,
    GrpoSection,
    PretrainSection,
    TrainingJob,
    TrainSection,
    TrlModelSection,
)

#: A shipped name, a path, or the values themselves.
RecipeSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
#: Values by their dotted keys, or a command line's ``dotted.key=value``, with the value in YAML.
Overrides: TypeAlias = Mapping[str, Any] | Sequence[str]
#: The key that a section's value stands for when it is given as one word.
_NAME_KEYS = {
    "model": "model_name_or_path",
    "dataset": "path",
    "files": "train",
    "parser": "model",
    "refiner": "model",
    "agents": "model",
    "generator": "model",
    "bertscore": "model_type",
}


def repo_id(name: str) -> str:
    if not is_repo_id(name):
        pinned = " A push goes to the main branch, so it takes no @revision." if "@" in name else ""
        raise ValueError(f"{name!r} is not a repo's id. Write owner/name, in letters, digits, -, _ and dots.{pinned}")
    return name


def _pinned_id(name: str) -> str:
    repo_id(split_revision(name)[0])
    return name


RepoId = Annotated[str, AfterValidator(repo_id)]


class HubConfig(Section):
    """Where a run is pushed when it ends. The flags of ``srllm push`` have the same names."""

    #: The repo for the dataset, as ``owner/name``.
    dataset: RepoId | None = None
    #: The repo for the model or its adapter, as ``owner/name``.
    model: RepoId | None = None
    #: Push whole weights, with the adapter merged into its base.
    merged: bool = False
    #: The Hub's id for a base model that the run read from a folder.
    base_model: Annotated[str, AfterValidator(_pinned_id)] | None = None
    #: Make new repos public, and allow a push to a public one. A private repo stays private.
    public: bool = False
    #: Push rows, and files made from them, although their source may forbid it.
    allow_restricted: bool = False

    @model_validator(mode="after")
    def _names_a_repo(self) -> Self:
        if not (self.dataset or self.model):
            raise ValueError("names no repo. Add `dataset: owner/name`, `model: owner/name`, or both.")
        for key in ("merged", "base_model"):
            if getattr(self, key) and not self.model:
                raise SettingError(key, "applies only when a model is pushed. Name its repo, or remove this.")
        return self


def is_within(key: str, section: str) -> bool:
    """Whether a dotted key is ``section`` or lies in it."""
    return f"{key}.".startswith(f"{section}.")


def read_override(override: str) -> tuple[str, Any]:
    dotted, equals, text = override.partition("=")
    if not equals or not all(dotted.split(".")):
        raise RecipeError(f"{override!r} is not key=value. Write, for example, train.max_steps=2.")
    return dotted, load_yaml(text, f"the value of {dotted}")


def set_key(values: dict[str, Any], dotted: str, value: Any) -> None:
    """A number picks an item of a list; ``None`` unsets."""
    *parents, last = _steps(values, dotted)
    node: Any = values
    for key in parents:
        slot = _slot(node, key, dotted)
        child = node[slot] if isinstance(node, list) else node.get(slot)
        if child is None and value is None and "labels" not in parents:
            return
        if isinstance(child, str):  # a model, a task or a dataset that is given by its name alone
            child = {_NAME_KEYS.get(key, "name"): child}
        node[slot] = {} if child is None or child is True else child
        node = node[slot]
    slot = _slot(node, last, dotted)
    if value is None and isinstance(node, dict) and parents[-1:] != ["labels"]:
        node.pop(slot, None)
    else:
        node[slot] = value


def _steps(values: Mapping[str, Any], dotted: str) -> list[str]:
    """A grid's own keys are dotted, and so are those of its named settings."""
    first, *rest = keys = dotted.split(".")
    if first != "grid" or not rest:
        return keys
    named = values["grid"].get(rest[0]) if isinstance(values.get("grid"), dict) else None
    if isinstance(named, dict) and rest[1:]:
        within = ".".join(rest[1:])
        label = next((str(label) for label in named if is_within(within, str(label))), within)
        return [first, rest[0], label, *filter(None, [within[len(label) + 1 :]])]
    return [first, ".".join(rest)]


def _slot(node: Any, key: str, dotted: str) -> Any:
    if isinstance(node, dict):
        return next((known for known in node if str(known) == key), key)
    if isinstance(node, list) and key.isdecimal() and len(key) < 10 and int(key) < len(node):
        return int(key)
    what = f"a list of {len(node)}, counted from 0" if isinstance(node, list) else "a single value"
    raise RecipeError(f"cannot set {dotted}: what comes before {key!r} is {what}.")


class Recipe(Section):
    #: The run's folder.
    output_dir: str = Field(min_length=1)
    #: A sentence or two for whoever reads the answer, such as where the rows come from. It changes no result.
    description: str | None = None
    #: Seeds the choice of rows, training and sampling.
    seed: int = Field(default=42, ge=0, lt=2**32)
    #: What to do with a row that is longer than the model can take. ``skip`` leaves it out of training and scores it as
    #: wrong, and counts both. No row is ever cut.
    overlong: Literal["refuse", "skip"] = "refuse"
    #: What to do with a training row whose answer the tokenizer cannot spell. ``skip`` leaves it out and counts it.
    unspellable: Literal["refuse", "skip"] = "refuse"
    #: The dataset to build. Its ``builder`` names the job, and decides its other keys.
    data: DataSection
    #: A folder, or a Hub id with an optional ``@revision``. As a mapping it takes the keys of TRL's ``ModelConfig`` and
    #: ``trust_remote_code``, or those of a server, which cannot be trained.
    model: TrlModelSection | None = None
    #: Continued pretraining on structures as plain text, before ``train`` or alone. It takes the keys of ``train``, and
    #: ``files`` such as ``{amr: graphs.txt}``, without which it reads the training rows' inputs and their structures.
    pretrain: PretrainSection | None = None
    #: The keys of TRL's ``SFTConfig``, or of ``Seq2SeqTrainingArguments`` for an encoder-decoder. ``{}`` trains with
    #: the defaults, and without this section the model is only scored. The defaults are TRL's, except that
    #: ``max_length`` is the model's context, two checkpoints are kept, and validation rows are scored each epoch, in
    #: batches of the training size. Batches hold rows of like length unless ``train_sampling_strategy`` is set. On a
    #: CPU, ``activation_checkpointing`` is off, and so is ``bf16`` without bfloat16 instructions. ``packing`` and
    #: ``padding_free`` need FlashAttention. For an encoder-decoder, ``max_length`` bounds input and answer each.
    #: Renamed keys, such as ``warmup_ratio``, still work. A tracker that closes its run when training ends, as MLflow
    #: does, gets the test scores as a second run.
    train: TrainSection | None = None
    #: Stop when the validation loss no longer falls. ``true`` takes the defaults.
    early_stopping: EarlyStopping | None = None
    #: Reinforcement learning after ``train``, rewarded by each task's metric. It takes the keys of TRL's
    #: ``GRPOConfig``, and ``fault_penalty`` (0.5): the share of its score that an invalid or ungrounded graph loses.
    grpo: GrpoSection | None = None
    #: How the test rows are asked and scored.
    eval: EvalConfig = EvalConfig()
    #: For ``camr``: unlabelled sentences to parse into a submission.
    predict: PredictSection | None = None
    #: Repos to push to when the run ends.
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
        if self.grpo is not None and self.train is None:
            raise SettingError("grpo", "follows supervised tuning. Add a `train` section, or remove this.")
        quantized = model.get("load_in_4bit") or model.get("load_in_8bit")
        if self.trains and quantized and not model.get("use_peft"):
            raise SettingError("model", "a quantized model trains only through an adapter. Add `use_peft: true`.")
        if self.hub and self.hub.model and not self.trains:
            raise SettingError("hub", "names a `model`, and the recipe trains none. Remove it, or add `train`.")
        if self.eval.prompting.name != "zero_shot" and not self.job.check_prompting:
            able = " or ".join(f"`data.builder: {name}`" for name, job in JOBS.items() if job.check_prompting)
            raise SettingError("eval.prompting", f"applies only to {able}. Remove it.")
        return self

    @property
    def job(self) -> Job:
        return JOBS[self.data.builder]

    @property
    def trains(self) -> bool:
        return self.train is not None or self.pretrain is not None

    def without_grpo(self) -> Self:
        return self.model_copy(update={"grpo": None})

    def training_job(self) -> TrainingJob:
        return TrainingJob(
            self.model or {},
            self.train,
            self.early_stopping,
            self.seed,
            skip_overlong=self.overlong == "skip",
            skip_unspellable=self.unspellable == "skip",
            pretrain=self.pretrain,
            grpo=self.grpo,
        )


@dataclass(frozen=True)
class RecipeFile:
    """A recipe as it was written, with the overrides set, and not yet validated. One that was a dict has no path."""

    path: Path | None
    text: str
    values: dict[str, Any]
    overrides: list[tuple[str, Any]]

    def validate(self, values: Mapping[str, Any], varied: Mapping[str, str] | None = None, where: str = "") -> Recipe:
        """For a grid's cell, ``varied`` has the axis that set each dotted key, and ``where`` names the cell."""
        values = {key: value for key, value in values.items() if key != "grid"}
        try:
            return Recipe.model_validate(values, context={"recipe_folder": self.path and self.path.absolute().parent})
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
            where = worded(shell="on the command line", python="in `overrides`")
            return RecipeError(f"{dotted} (set {where}): {problem}", self.path)
        return RecipeError(f"{dotted}: {problem}" if dotted else problem, self.path, line_of(self.text, keys))


def shipped_recipes() -> dict[str, Path]:
    folder = shipped("recipes")
    return {file.relative_to(folder).with_suffix("").as_posix(): file for file in sorted(folder.rglob("*.yaml"))}


def load_recipe(source: RecipeSource, overrides: Overrides = ()) -> Recipe:
    """The recipe of one run. :func:`srllm.runs.grid.load_plan` also reads a study's."""
    file = read_recipe(source, overrides)
    return one_recipe(file, file.values)


def one_recipe(file: RecipeFile, values: Mapping[str, Any]) -> Recipe:
    if values.get("grid") is not None:
        raise file.error(["grid"], "makes a study of many runs, and one is needed here. Name a cell's recipe.yaml.")
    return file.validate(values)


def read_recipe(source: RecipeSource, overrides: Overrides = ()) -> RecipeFile:
    """The caller's own dicts are never changed."""
    if isinstance(source, Mapping):
        path, text, values = None, "", _as_if_yaml(source)
    elif isinstance(source, str | os.PathLike):
        path = _find(os.fspath(source))
        values = load_yaml(text := read_text(path), path)
    else:
        raise RecipeError(f"`recipe` must be a shipped name, a path or a dict, not {type(source).__name__}.")
    if not isinstance(values, dict):
        raise RecipeError("is not a recipe, which has keys such as `output_dir`, `data` and `model`.", path)
    settings = _read_overrides(overrides)
    for key, value in settings:
        set_key(values, key, deepcopy(value))
    return RecipeFile(path, text, values, settings)


def _read_overrides(overrides: Overrides) -> list[tuple[str, Any]]:
    if not isinstance(overrides, Mapping | list | tuple) or not all(isinstance(one, str) for one in overrides):
        raise RecipeError("`overrides` must be a dict of dotted keys, such as {'train.max_steps': 2}.")
    if isinstance(overrides, Mapping):
        return [(key, _as_if_yaml(value)) for key, value in overrides.items()]
    return [read_override(override) for override in overrides]


def _as_if_yaml(value: Any) -> Any:
    """A copy in the types that YAML gives, so that it is saved and fingerprinted as a file's would be."""
    if isinstance(value, Mapping) and not hasattr(value, "column_names"):  # which a DatasetDict has
        return {_as_if_yaml(key): _as_if_yaml(member) for key, member in value.items()}
    if isinstance(value, list | tuple | range):
        return [_as_if_yaml(member) for member in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if type(value).__module__ == "numpy" else value


def _find(name: str) -> Path:
    if name == "-" or ((path := home_path(name)).exists() and not path.is_dir()):
        return home_path(name)
    recipes = shipped_recipes()
    short = name.removeprefix("recipes/").removesuffix(".yaml")
    if short not in recipes:
        near = [one for one in recipes if one.startswith(f"{short}/")] or difflib.get_close_matches(short, recipes, n=1)
        advice = (
            f"Did you mean {' or '.join(map(repr, near))}?" if near else "Check the path, or try the recipe quickstart."
        )
        raise RecipeError(f"no such file, and no recipe that comes with srllm has that name. {advice}", name)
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
