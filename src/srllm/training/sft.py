"""Fine-tuning a causal model on a built dataset with TRL's ``SFTTrainer``."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import datasets
import torch
import transformers
import trl

from srllm.builders.dataset import BuiltDataset
from srllm.core.console import inform
from srllm.core.errors import ModelError, RecipeError
from srllm.models import checkpoint
from srllm.models.chat import ChatFormat
from srllm.tasks.config import Split
from srllm.training.arguments import check_optimizer, sft_config
from srllm.training.checkpoints import last_whole_checkpoint
from srllm.training.job import TrainingJob
from srllm.training.reporting import Reporter
from srllm.training.rows import Limit, TokenisedSplit, tokenise
from srllm.training.sampler import BucketingTrainer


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


class FineTuning:
    """Making one checks the settings, the rows and the model, and writes nothing outside ``scratch``."""

    def __init__(self, job: TrainingJob, dataset: BuiltDataset, checkpoints: Path, scratch: Path) -> None:
        if not dataset.file("train"):
            raise RecipeError("the dataset has no training rows. Give a task `train` rows, or remove `train`.")
        self._checkpoints = checkpoints
        self._stack = ExitStack()
        base = base_checkpoint(job)
        args = sft_config(job, checkpoints, has_validation=bool(dataset.file("validation")))
        context = checkpoint.context_length(checkpoint.load_config(base))
        if args.max_length and args.max_length < context:
            limit = Limit(args.max_length, "train.max_length", job.skip_overlong)
        else:
            limit = Limit(context, "the model's context", job.skip_overlong)
        if not (args.packing or args.eval_packing):
            args.max_length = None  # every row is checked here, so that TRL has nothing to cut
        chat = ChatFormat(checkpoint.load_tokenizer(base))
        self._splits: dict[Split, TokenisedSplit] = {
            split: tokenise(dataset, split, chat, limit, scratch, answer_only=args.completion_only_loss is not False)
            for split in dataset.manifest["splits"]
            if split != "test"
        }
        with checkpoint.explaining_failure(base.name):
            self.trainer = self._trainer(job, base, args, chat)
        check_optimizer(args, self.trainer.model)

    def _trainer(self, job: TrainingJob, base: checkpoint.Checkpoint, args: trl.SFTConfig, chat: ChatFormat) -> Any:
        model = trl.ModelConfig(**{key: value for key, value in job.model.items() if key != "trust_remote_code"})
        quantization, adapter = trl.get_quantization_config(model), trl.get_peft_config(model)
        if adapter:
            adapter.revision = base.revision
        args.model_init_kwargs = {
            **base.options,
            "dtype": model.dtype,
            "attn_implementation": model.attn_implementation,
            # Spreading one model over the visible GPUs is for a single process only.
            **({"device_map": None} if args.world_size > 1 or args.use_cpu else {}),
            **(args.model_init_kwargs or {}),
        }
        callbacks: list[Any] = [Reporter(self._stack)]
        if job.early_stopping:
            stopping = job.early_stopping
            callbacks.append(transformers.EarlyStoppingCallback(stopping.patience, stopping.threshold))
        datasets.disable_progress_bars()
        trainer = (trl.SFTTrainer if "train_sampling_strategy" in job.train else BucketingTrainer)(
            model=base.name,
            args=args,
            train_dataset=self._splits["train"].rows,
            eval_dataset=self._splits["validation"].rows if "validation" in self._splits else None,
            processing_class=chat.tokenizer,
            quantization_config=quantization,
            peft_config=adapter,
            callbacks=callbacks,
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.remove_callback(transformers.ProgressCallback)
        _stop_at(trainer.model.generation_config, chat.stop_id)
        return trainer

    def run(self, target: Path) -> dict[str, Any]:
        """Train from the last whole checkpoint, save the model to ``target``, and say how it went."""
        trainer = self.trainer
        resumed = last_whole_checkpoint(self._checkpoints)
        if resumed:
            inform(f"Resuming from {resumed.name}.")
        try:
            with self._stack:
                outcome = trainer.train(resume_from_checkpoint=str(resumed) if resumed else None)
        except torch.OutOfMemoryError as error:
            advice = "Lower train.per_device_train_batch_size and raise train.gradient_accumulation_steps to match."
            raise ModelError(f"training ran out of memory. {advice}") from error
        if not all(weights.isfinite().all() for weights in _own_shards(trainer.model)):
            raise ModelError("training diverged: the weights are no longer finite. Lower train.learning_rate.")
        if trainer.is_fsdp_enabled:
            trainer.accelerator.state.fsdp_plugin.set_state_dict_type("FULL_STATE_DICT")
        trainer.model.config.use_cache = True
        trainer.save_model(str(target))
        state = trainer.state
        return {
            "steps": state.global_step,
            "stopped_early": state.global_step < state.max_steps,
            "best_step": state.best_global_step if trainer.args.load_best_model_at_end else None,
            "resumed_from": resumed.name if resumed else None,
            "processes": trainer.args.world_size,
            "seconds": outcome.metrics["train_runtime"],
            "rows": {split: len(found.rows) for split, found in self._splits.items()},
            "overlong": {split: found.overlong for split, found in self._splits.items()},
            "history": [
                {key: entry[key] for key in ("step", "loss", "eval_loss") if key in entry}
                for entry in state.log_history
                if "loss" in entry or "eval_loss" in entry
            ],
        }


def _stop_at(generation: Any, stop_id: int) -> None:
    """Make the saved model stop at the token that it was taught to end with."""
    declared = generation.eos_token_id
    stops = [] if declared is None else [declared] if isinstance(declared, int) else declared
    generation.eos_token_id = list(dict.fromkeys([*stops, stop_id]))


def _own_shards(model: Any) -> Iterator[torch.Tensor]:
    trained = (weights.detach() for weights in model.parameters() if weights.requires_grad)
    return (weights.to_local() if hasattr(weights, "to_local") else weights for weights in trained)
