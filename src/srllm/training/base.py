"""What every training method shares: its model, its trainer's settings, resuming, progress and saving."""

import json
import re
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import datasets
import peft
import transformers
import trl
from transformers import TrainerCallback

from srllm.core.errors import InputError, ModelError, RecipeError
from srllm.core.logging import inform, progress
from srllm.data.dataset import BuiltDataset, DatasetRow
from srllm.models import checkpoint
from srllm.tasks.config import Split
from srllm.training import saving
from srllm.training.arguments import check_optimizer
from srllm.training.config import TrainingJob
from srllm.training.cpu_head import score_only_labels
from srllm.training.data import Encode, Encoded, Limit, TokenisedSplit, tokenise

Splits: TypeAlias = dict[Split, TokenisedSplit]
#: How safetensors and tokenizers, and then torch.save, word a write that failed. None of them raises an OSError.
_FAILED_WRITE = re.compile(r"\(os error \d+\)|PytorchStreamWriter failed|unexpected pos \d+ vs \d+")
_SMALLER_BATCH = "Lower {0}.per_device_train_batch_size and raise {0}.gradient_accumulation_steps to match."


def last_whole_checkpoint(folder: Path, processes: int = 1) -> Path | None:
    """The latest checkpoint that was saved to its end, which the trainer's state marks, or ``None``."""
    steps = [int(path.name[11:]) for path in folder.glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", path.name)]
    for step in sorted(steps, reverse=True):
        checkpoint = folder / f"checkpoint-{step}"
        try:
            _state(checkpoint)
        except (OSError, ValueError):
            continue
        # Each of several processes saves its own random state, and the main one does not wait for the others.
        states = [zipfile.is_zipfile(file) for file in checkpoint.glob("rng_state_*.pth")]
        if not states or sum(states) == processes:
            return checkpoint
    return None


def _state(checkpoint: Path) -> dict[str, Any]:
    return json.loads((checkpoint / "trainer_state.json").read_bytes())


class Reporter(TrainerCallback):
    def __init__(self, stack: ExitStack, measures: Sequence[str]) -> None:
        self._stack, self._measures = stack, measures

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance = self._stack.enter_context(progress("Training", state.max_steps))
        self._advance(state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance(1)

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        for key in self._measures:
            if key in logs:
                name = key.replace("eval_", "validation ")
                inform(f"Step {state.global_step:,} of {state.max_steps:,}: {name} {float(logs[key]):.4f}")


def base_checkpoint(job: TrainingJob) -> checkpoint.Checkpoint:
    model = job.model
    found = checkpoint.find_checkpoint(
        model["model_name_or_path"],
        model.get("model_revision"),
        trust_remote_code=model.get("trust_remote_code", False),
    )
    if found.base:
        raise ModelError(f"{found.name} is an adapter. Train from its base model, or merge the two first.")
    if model.get("load_in_4bit") or model.get("load_in_8bit"):
        checkpoint.require_bitsandbytes()
    return found


def require_training_rows(dataset: BuiltDataset) -> None:
    if not dataset.file("train"):
        raise RecipeError("the dataset has no training rows. Give a task `train` rows, or remove `train`.")


class TrainingMethod(ABC):
    """Making one checks the settings, the rows and the model, and writes nothing outside ``scratch``."""

    #: The recipe's section that holds its settings.
    section = "train"
    #: What is shown and recorded of all that its trainer logs.
    measures: tuple[str, ...] = ("loss", "eval_loss", "eval_accuracy")

    def __init__(
        self, job: TrainingJob, dataset: BuiltDataset, checkpoints: Path, scratch: Path, tokenised: Splits | None = None
    ) -> None:
        require_training_rows(dataset)
        self._job, self._checkpoints = job, checkpoints
        self._stack = ExitStack()
        self._base = base_checkpoint(job)
        self._config = checkpoint.load_config(self._base)
        self._limit = Limit.of(job, self._config)
        self.splits = dict(tokenised or {})
        with _without_dataset_bars():
            self.trainer = self._prepare(dataset, scratch)
        self.trainer.remove_callback(transformers.PrinterCallback)
        self.trainer.remove_callback(transformers.ProgressCallback)
        check_optimizer(self.trainer.args, self.trainer.model, self.section)
        is_on_cpu = self.trainer.args.device.type == "cpu" and not self.trainer.is_fsdp_enabled
        if is_on_cpu and isinstance(self.trainer, trl.SFTTrainer | trl.GRPOTrainer):
            model = self.trainer.model
            temperature = getattr(self.trainer.args, "temperature", 1.0)
            score_only_labels(model.get_base_model() if isinstance(model, peft.PeftModel) else model, temperature)

    @staticmethod
    @abstractmethod
    def arguments(job: TrainingJob, checkpoints: str | Path, *, has_validation: bool) -> Any:
        """The trainer's arguments. Raises :class:`RecipeError` for settings that it would not take."""

    @staticmethod
    @abstractmethod
    def encoder(job: TrainingJob, dataset: BuiltDataset) -> Encode:
        """How rows become tokens, without the weights."""

    @staticmethod
    def rows_an_epoch(rows: int, dataset: BuiltDataset, args: Any) -> int:
        """How many of the dataset's training ``rows`` one epoch reads."""
        return rows

    @abstractmethod
    def _prepare(self, dataset: BuiltDataset, scratch: Path) -> Any:
        """Call ``_tokenise``, and make the trainer."""

    @abstractmethod
    def _encode(self, rows: Sequence[DatasetRow]) -> Iterator[Encoded]: ...

    def _validates(self, dataset: BuiltDataset) -> bool:
        return bool(dataset.file("validation"))

    def _tokenise(self, dataset: BuiltDataset, scratch: Path) -> None:
        for split in dataset.manifest["splits"]:
            if split != "test" and split not in self.splits:
                chunks, total = dataset.chunks(split), dataset.count(split)
                self.splits[split] = tokenise(chunks, total, split, self._encode, self._limit, scratch)

    def _model_settings(self, args: Any) -> tuple[dict[str, Any], Any, Any]:
        """The options to load the model with, its quantization and its adapter."""
        model = trl.ModelConfig(**{key: value for key, value in self._job.model.items() if key != "trust_remote_code"})
        model.dtype = checkpoint.training_dtype(
            self._job.model.get("dtype"), self._config, on_cpu=args.device.type == "cpu", has_adapter=model.use_peft
        )
        quantization, adapter = trl.get_quantization_config(model), trl.get_peft_config(model)
        if adapter:
            adapter.revision = self._base.revision
        options = {
            **self._base.options,
            "dtype": model.dtype,
            "attn_implementation": model.attn_implementation,
            # Spreading one model over the visible GPUs is for a single process only.
            **({"device_map": None} if args.world_size > 1 or args.use_cpu else {}),
        }
        return options, quantization, adapter

    @property
    def _buckets(self) -> bool:
        return "train_sampling_strategy" not in (self._job.train or {})

    def _trainer_settings(self) -> dict[str, Any]:
        callbacks: list[Any] = [Reporter(self._stack, self.measures), saving.CheckpointFolder()]
        if stopping := self._job.early_stopping:
            callbacks.append(transformers.EarlyStoppingCallback(stopping.patience, stopping.threshold))
        return {
            "train_dataset": self.splits["train"].rows,
            "eval_dataset": self.splits["validation"].rows if "validation" in self.splits else None,
            "callbacks": callbacks,
        }

    def run(self, target: Path) -> dict[str, Any]:
        """Train from the last whole checkpoint, save the model to ``target``, and say how it went."""
        trainer = self.trainer
        resumed = last_whole_checkpoint(self._checkpoints, trainer.args.world_size)
        if resumed:
            inform(f"Resuming from {resumed.name}.")
        if planned := resumed and _steps_planned_if_finished(resumed):
            # From the checkpoint at which it stopped, the trainer would take one more step before it noticed.
            trainer.args.max_steps, trainer.args.num_train_epochs = -1, 0
        dtype, record = trainer.model.dtype, saving.WholeRecord(resumed)
        trainer.add_callback(record)
        saving.follow_form_of(resumed, trainer)
        with (
            self._stack,
            checkpoint.fast_matmul(),
            checkpoint.quiet_libraries(),
            checkpoint.out_of_memory_as(
                ModelError(f"training ran out of memory. {_SMALLER_BATCH.format(self.section)}")
            ),
            _as_write_error(self._checkpoints),
        ):
            trainer.train(resume_from_checkpoint=str(resumed) if resumed else None)
        seconds = round(record.seconds, 4)
        if saving.has_diverged(trainer.model):
            raise ModelError(
                f"training diverged: the weights are no longer finite. Lower {self.section}.learning_rate."
            )
        with checkpoint.quiet_libraries(), _as_write_error(self._checkpoints.parent):
            self._save(target, dtype)
        state = trainer.state
        return {
            "steps": state.global_step,
            "stopped_early": state.global_step < (planned or state.max_steps),
            "best_step": state.best_global_step if trainer.args.load_best_model_at_end else None,
            "resumed_from": resumed.name if resumed else None,
            "processes": trainer.args.world_size,
            "seconds": seconds,
            "dtype": str(dtype).removeprefix("torch."),
            "rows": {split: len(found.rows) for split, found in self.splits.items()},
            "overlong": {split: found.overlong for split, found in self.splits.items()},
            "unspellable": {split: found.unspellable for split, found in self.splits.items()},
            "history": [
                {key: entry[key] for key in ("step", *self.measures) if key in entry}
                for entry in state.log_history
                if entry.keys() & self.measures and "train_runtime" not in entry
            ],
        }

    def _save(self, target: Path, dtype: Any) -> None:
        saving.save_model(self.trainer, target, dtype)


@contextmanager
def _as_write_error(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if _FAILED_WRITE.search(str(error)):
            raise InputError("cannot be written. Make room on the disk; the same command resumes.", folder) from error
        raise


def _steps_planned_if_finished(folder: Path) -> int | None:
    """If training stopped at this checkpoint, the steps that it was given."""
    state = _state(folder)
    control = state.get("stateful_callbacks", {}).get("TrainerControl", {})
    return state["max_steps"] if control.get("args", {}).get("should_training_stop") else None


@contextmanager
def _without_dataset_bars() -> Iterator[None]:
    were_shown = not datasets.are_progress_bars_disabled()
    datasets.disable_progress_bars()
    try:
        yield
    finally:
        if were_shown:
            datasets.enable_progress_bars()
