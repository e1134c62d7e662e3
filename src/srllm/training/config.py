"""The sections of a recipe that decide how a model is trained. All but ``early_stopping`` pass through to TRL."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
)

from srllm.core.config import InputPaths, Section, SettingError, home_path, without_secrets
from srllm.core.errors import unknown
from srllm.core.logging import warn
from srllm.models.config import LocalSpec, ModelSpec, model_spec
from srllm.structures.registry import STRUCTURES

#: Keys that TRL or transformers have renamed. Recipes that use the old names keep working.
_RENAMED = {
    "evaluation_strategy": "eval_strategy",
    "gradient_checkpointing": "activation_checkpointing",
    "gradient_checkpointing_kwargs": "activation_checkpointing_kwargs",
    "max_seq_length": "max_length",
    "torch_dtype": "dtype",
    "warmup_ratio": "warmup_steps",  # which reads a value below 1 as a ratio
}
_TOKENISED_HERE = "srllm tokenises the rows itself, with the model's own template, and never cuts one"
_REFUSED = {
    "output_dir": "it stands once, at the top of the recipe",
    "seed": "it stands once, at the top of the recipe",
    "resume_from_checkpoint": "a run resumes by itself",
    "push_to_hub": "it would publish checkpoints unchecked. Use the `hub` section, or `srllm push`",
    "hub_token": "the recipe is saved with the run. Set HF_TOKEN instead",
    "trust_remote_code": "it belongs under `model`",
    "assistant_only_loss": "the loss already falls on the answer only",
    **dict.fromkeys(
        ("chat_template_path", "dataset_kwargs", "dataset_text_field", "eos_token", "pad_token", "truncation_mode"),
        _TOKENISED_HERE,
    ),
}
_REFUSED_IN_GRPO = _REFUSED | {
    "chat_template_kwargs": _TOKENISED_HERE,
    "log_completions_hub_repo": "it would publish the rows unchecked",
    "remove_unused_columns": "the reward reads every column",
    "reward_weights": "each row has one reward, its task's metric",
}
_COUNTS = (
    *("per_device_train_batch_size", "per_device_eval_batch_size", "gradient_accumulation_steps"),
    *("num_generations", "max_completion_length", "generation_batch_size", "steps_per_generation", "num_iterations"),
)
_OUR_MODEL_KEYS = {"trust_remote_code": bool}


class EarlyStopping(Section):
    """Stops training when the validation loss no longer falls, and keeps the best step."""

    #: Stop after this many evaluations without progress.
    patience: int = Field(default=2, gt=0)
    #: The loss must fall by more than this to count as progress.
    threshold: float = Field(default=0.0, ge=0)


def _check_model(section: Any) -> dict[str, Any]:
    if isinstance(section, str):
        section = {"model_name_or_path": section}
    if not isinstance(section, dict):
        raise ValueError("should be a folder, a Hub id, or a mapping with `model_name_or_path` or `server`.")
    if "server" in section:
        return model_spec(section).model_dump(exclude_unset=True)
    from trl import ModelConfig

    values = _checked(section, _field_types(ModelConfig) | _OUR_MODEL_KEYS)
    if not values.get("model_name_or_path"):
        raise ValueError("needs `model_name_or_path`: a folder or a Hub id.")
    if values.get("load_in_4bit") and values.get("load_in_8bit"):
        raise SettingError("load_in_8bit", "cannot go with load_in_4bit. Choose one.")
    if "use_peft" not in values and any(key.startswith("lora_") for key in values):
        raise ValueError("has LoRA settings but no `use_peft`. Add `use_peft: true`, or `false` to tune all weights.")
    if os.path.isdir(folder := home_path(values["model_name_or_path"])):  # noqa: PTH112 - the name may be too long
        values["model_name_or_path"] = str(folder.resolve())
    inference_spec(values)
    return values


def _check_train(section: dict[str, Any]) -> dict[str, Any]:
    from transformers import Seq2SeqTrainingArguments
    from trl import SFTConfig

    # Which of the two applies is known only once the model is found.
    return _trainer_section(section, _field_types(Seq2SeqTrainingArguments) | _field_types(SFTConfig), _REFUSED)


def _check_grpo(section: dict[str, Any]) -> dict[str, Any]:
    from trl import GRPOConfig

    values = _trainer_section(section, _field_types(GRPOConfig) | {"fault_penalty": float}, _REFUSED_IN_GRPO)
    if not 0 <= values.get("fault_penalty", 0) <= 1:
        raise SettingError("fault_penalty", "is a share of the reward, and should be from 0 to 1.")
    return values


def _trainer_section(section: dict[str, Any], types: Mapping[str, Any], refused: Mapping[str, str]) -> dict[str, Any]:
    if key := min(section.keys() & refused.keys(), default=""):
        raise SettingError(key, f"cannot be set here: {refused[key]}.")
    values = _checked(section, types)
    for key in _COUNTS:
        if key in values and (values[key] or 0) < 1:
            raise SettingError(key, "should be at least 1.")
    for key in ("learning_rate", "num_train_epochs", "max_length", "temperature"):
        if values.get(key) is not None and values[key] <= 0:
            raise SettingError(key, "should be greater than 0.")
    return values


def _check_pretrain(section: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    settings = _check_train({key: value for key, value in section.items() if key != "files"})
    if "files" not in section:
        return settings
    try:
        files = TypeAdapter(dict[str, InputPaths]).validate_python(section["files"], context=info.context)
    except ValidationError:
        raise SettingError("files", "should give each structure its files, as in {amr: graphs.txt}.") from None
    if kind := min(files.keys() - STRUCTURES.keys(), default=None):
        raise SettingError("files", unknown("structure", kind, STRUCTURES))
    return settings | {"files": files}


TrlModelSection = Annotated[dict[str, Any], BeforeValidator(_check_model)]
TrainSection = Annotated[dict[str, Any], AfterValidator(_check_train)]
PretrainSection = Annotated[dict[str, Any], AfterValidator(_check_pretrain)]
GrpoSection = Annotated[dict[str, Any], AfterValidator(_check_grpo)]


def inference_spec(model: Mapping[str, Any], **changes: Any) -> ModelSpec:
    """How to run the model that a ``model`` section names."""
    if "server" in model:
        return model_spec(dict(model))
    known = {key: value for key, value in model.items() if key in LocalSpec.model_fields and value is not None}
    return LocalSpec.model_validate(known | changes)


def _field_types(config: type) -> dict[str, Any]:
    return {field.name: field.type for field in dataclasses.fields(config) if field.init}


def _checked(section: Mapping[str, Any], types: Mapping[str, Any]) -> dict[str, Any]:
    """Dataclasses check no types, so a wrong one would otherwise fail in the middle of training."""
    values = {}
    for given, value in section.items():
        key = _RENAMED.get(given, given)
        if key not in types:
            raise SettingError(given, f"{unknown('key', str(given), types)} This section takes TRL's argument names.")
        if isinstance(value, dict) and without_secrets(value) != value:
            warn(
                f"the secret in {given} is left out, since the recipe is saved. A Hub token goes in HF_TOKEN.",
                once=True,
            )
            value = without_secrets(value)
        if isinstance(value, str) and types[key] == list[str] | None:
            value = [value]
        try:
            checked = TypeAdapter(types[key]).validate_python(value)
        except ValidationError as error:
            raise SettingError(given, f"{error.errors()[0]['msg']}, not {value!r}.") from None
        except PydanticUserError:  # a type that only the library can check
            checked = value
        # A whole number stays one: `eval_steps: 1` is a count, and an enum stays its name.
        values[key] = checked if isinstance(value, str) and type(checked) in (bool, int, float) else value
    return values


@dataclass(frozen=True)
class TrainingJob:
    model: dict[str, Any]
    #: ``None`` where there is only pretraining.
    train: dict[str, Any] | None
    early_stopping: EarlyStopping | None = None
    seed: int = 42
    #: Leave out rows that are too long, instead of refusing to train.
    skip_overlong: bool = False
    #: Leave out rows whose answer the tokenizer cannot spell, instead of refusing to train.
    skip_unspellable: bool = False
    #: The settings of continued pretraining on structures, which comes before ``train``.
    pretrain: dict[str, Any] | None = None
    #: The settings of GRPO, which comes after ``train``.
    grpo: dict[str, Any] | None = None
    #: The weights, or the adapter, that the stage before left.
    start_from: Path | None = None
