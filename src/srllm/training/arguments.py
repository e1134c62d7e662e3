"""A recipe's ``train`` section as the trainer's arguments, with this project's defaults."""

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import Seq2SeqTrainingArguments, Trainer, TrainingArguments, get_scheduler
from transformers.integrations import get_reporting_integration_callbacks, is_tensorboard_available
from transformers.utils import is_liger_kernel_available
from trl import GRPOConfig, SFTConfig

from srllm.core.errors import RecipeError, unknown
from srllm.core.logging import warn
from srllm.models.checkpoint import has_bfloat16
from srllm.training.config import TrainingJob


def sft_config(job: TrainingJob, checkpoints: str | Path, *, has_validation: bool) -> SFTConfig:
    train = {"max_length": None} | _without_leaky_packing(job.train or {}, job.model)
    return trainer_arguments(SFTConfig, train, job, checkpoints, has_validation)


def seq2seq_arguments(job: TrainingJob, checkpoints: str | Path, *, has_validation: bool) -> Seq2SeqTrainingArguments:
    train = {key: value for key, value in (job.train or {}).items() if key != "max_length"}
    # The sampler needs each row's length, which the model does not take.
    return trainer_arguments(
        Seq2SeqTrainingArguments, train | {"remove_unused_columns": False}, job, checkpoints, has_validation
    )


@dataclasses.dataclass
class EncoderArguments(TrainingArguments):
    """The encoder parser's validation loss rises while it still improves, so its best step is the most accurate."""


#: What each trainer measures on the validation rows, if that is more than the loss.
_MEASURED = {
    SFTConfig: ("loss", "mean_token_accuracy", "entropy"),
    GRPOConfig: ("loss", "reward"),
    EncoderArguments: ("loss", "accuracy"),
}


def encoder_arguments(job: TrainingJob, checkpoints: str | Path, *, has_validation: bool) -> EncoderArguments:
    train = {key: value for key, value in (job.train or {}).items() if key not in ("max_length", "model_init_kwargs")}
    own = {"remove_unused_columns": False, "label_names": ["labels"], "ddp_find_unused_parameters": False}
    best = {"metric_for_best_model": "accuracy"} if job.early_stopping else {}
    return trainer_arguments(EncoderArguments, best | train | own, job, checkpoints, has_validation)


def trainer_arguments(
    kind: type,
    train: dict[str, Any],
    job: TrainingJob,
    checkpoints: str | Path,
    has_validation: bool,
    section: str = "train",
) -> Any:
    """``train`` has the settings of the recipe's ``section``, which messages name."""
    if key := min(train.keys() - {field.name for field in dataclasses.fields(kind)}, default=None):
        raise RecipeError(f"{section}.{key}: is not a key of {kind.__name__}, which this model trains with. Remove it.")
    on_cpu = train.get("use_cpu", not torch.accelerator.is_available())
    defaults: dict[str, Any] = {
        "eval_strategy": ("steps" if "eval_steps" in train else "epoch") if has_validation else "no",
        "save_total_limit": 2,
        "report_to": "none",
        "use_cpu": on_cpu,
        "per_device_eval_batch_size": train.get("per_device_train_batch_size", 8),
    }
    if on_cpu:
        # TRL's defaults trade time for a GPU's memory, and older CPUs emulate bfloat16.
        defaults |= {"bf16": has_bfloat16(), "activation_checkpointing": False, "dataloader_pin_memory": False}
    strategy = train.get("eval_strategy", defaults["eval_strategy"])
    if not has_validation and (job.early_stopping or strategy != "no"):
        raise RecipeError(
            f"early stopping and `{section}.eval_strategy` need validation rows, and the dataset has none."
        )
    if job.early_stopping:
        defaults |= _early_stopping_defaults(train, strategy)
    with _as_recipe_error(section):
        args = kind(**defaults | train, output_dir=str(checkpoints), seed=job.seed)
    # With several GPUs in sight the trainer would use DataParallel, which multiplies the batch by their number.
    args._n_gpu = min(args.n_gpu, 1)
    _check_what_would_fail_late(args, section)
    return args


def check_optimizer(args: TrainingArguments, model: Any, section: str = "train") -> None:
    with _as_recipe_error(f"{section}.optim"):
        Trainer.get_optimizer_cls_and_kwargs(args, model)


def _check_what_would_fail_late(args: TrainingArguments, section: str) -> None:
    measured = _MEASURED.get(type(args), ("loss",))
    if (metric := args.metric_for_best_model or "loss").removeprefix("eval_") not in measured:
        raise RecipeError(f"{section}.metric_for_best_model: {unknown('metric', metric, measured)}")
    if args.use_liger_kernel and not is_liger_kernel_available():
        raise RecipeError(f"{section}.use_liger_kernel: needs `pip install liger-kernel`.")
    if "tensorboard" in args.report_to and not is_tensorboard_available():
        raise RecipeError(f"{section}.report_to: needs TensorBoard. Run `pip install tensorboard`.")
    with _as_recipe_error(f"{section}.report_to"):
        for callback in get_reporting_integration_callbacks(args.report_to):
            callback()
    with _as_recipe_error(f"{section}.lr_scheduler_type"):
        optimizer = torch.optim.SGD([torch.zeros(1)], lr=args.learning_rate)
        get_scheduler(args.lr_scheduler_type, optimizer, 1, 10**6, scheduler_specific_kwargs=args.lr_scheduler_kwargs)


@contextmanager
def _as_recipe_error(key: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, ImportError, RuntimeError) as error:
        raise RecipeError(f"{key}: {error}") from error


def _early_stopping_defaults(train: Mapping[str, Any], strategy: str) -> dict[str, Any]:
    if strategy == "no":
        raise RecipeError("early stopping needs evaluation. Remove `train.eval_strategy: no`.")
    return {
        "save_strategy": strategy,
        "save_steps": train.get("eval_steps") or train.get("logging_steps", 10),
        "load_best_model_at_end": True,
        "metric_for_best_model": "eval_loss",
        "restore_callback_states_from_checkpoint": True,
    }


def _without_leaky_packing(train: Mapping[str, Any], model: Mapping[str, Any]) -> dict[str, Any]:
    packing = [key for key in ("packing", "eval_packing", "padding_free") if train.get(key)]
    if packing and train.get("packing_strategy", "bfd") != "bfd":
        raise RecipeError("train.packing_strategy: only bfd keeps every row whole.")
    if packing and "flash" not in (model.get("attn_implementation") or ""):
        warn(
            f"train.{packing[0]} is switched off: only FlashAttention is sure to keep packed rows from attending to "
            "each other. Set model.attn_implementation to use it.",
            once=True,
        )
        return {**train, **dict.fromkeys(packing, False)}
    return dict(train)
