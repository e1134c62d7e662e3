"""What training leaves on the disk: when a checkpoint is saved, the final weights, and what is cleared afterwards."""

import filecmp
import json
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import peft
import torch
from transformers import TrainerCallback

from srllm.core.writing import MANIFEST
from srllm.training.config import TrainingJob

_SECONDS = "seconds.json"
#: The files of a checkpoint that only resuming needs. FSDP and DeepSpeed keep their own copy of the weights too.
_FOR_RESUMING = ("optimizer*", "scheduler.pt", "scaler.pt", "rng_state*", "pytorch_model_fsdp*", "global_step*")


class CheckpointFolder(TrainerCallback):
    """Makes a checkpoint's folder before the trainer looks for it.

    The trainer takes a step for the best only if its folder exists, and FSDP's shards are written after that. The
    processes would then disagree, and one would wait for ever to load the best weights.
    """

    def on_evaluate(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if control.should_save:
            Path(args.output_dir, f"checkpoint-{state.global_step}").mkdir(parents=True, exist_ok=True)


class WholeRecord(TrainerCallback):
    """Has each checkpoint hold all that a resumed run should report: its validation loss, and the time so far."""

    def __init__(self, resumed: Path | None) -> None:
        self._earlier, self._start, self._is_due = 0.0, time.monotonic(), False
        with suppress(OSError, ValueError):
            self._earlier = float(json.loads((resumed / _SECONDS).read_bytes())) if resumed else 0.0

    @property
    def seconds(self) -> float:
        return self._earlier + time.monotonic() - self._start

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # The trainer would save at an epoch's last step first, and validate afterwards.
        is_last = control.should_training_stop or float(state.epoch).is_integer()
        if control.should_save and is_last and args.eval_strategy == "epoch":
            control.should_save, self._is_due = False, True

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        control.should_save, self._is_due = control.should_save or self._is_due, False

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.should_save and (folder := Path(args.output_dir, f"checkpoint-{state.global_step}")).is_dir():
            (folder / _SECONDS).write_text(json.dumps(self.seconds), encoding="utf-8")


def follow_form_of(resumed: Path | None, trainer: Any) -> None:
    """FSDP reads a checkpoint only in the form that it was saved in, which the launcher's config may no longer name."""
    if resumed and trainer.is_fsdp_enabled:
        is_whole = (resumed / "pytorch_model_fsdp.bin").is_file()
        plugin = trainer.accelerator.state.fsdp_plugin
        plugin.state_dict_config = plugin.optim_state_dict_config = None
        plugin.set_state_dict_type("FULL_STATE_DICT" if is_whole else "SHARDED_STATE_DICT")


def has_diverged(model: Any) -> bool:
    """Whether any trained weight that this process holds is not finite."""
    # Under ZeRO-3 a parameter is empty, and this process's part of it is `ds_tensor`.
    trained = (getattr(one, "ds_tensor", one).detach() for one in model.parameters() if one.requires_grad)
    return not all((part.to_local() if hasattr(part, "to_local") else part).isfinite().all() for part in trained)


def save_model(trainer: Any, target: Path, dtype: torch.dtype) -> None:
    """Every process calls it. ``dtype`` is that of the loaded model, which FSDP has since raised to float32."""
    model = trainer.model
    model.config.use_cache = True
    if not trainer.is_fsdp_enabled:
        trainer.save_model(str(target))
        return
    trainer.accelerator.state.fsdp_plugin.set_state_dict_type("FULL_STATE_DICT")
    weights = trainer.accelerator.get_state_dict(model)
    if not trainer.args.should_save:
        return
    trainer.processing_class.save_pretrained(target)
    if isinstance(model, peft.PeftModel):
        model.save_pretrained(target, state_dict=weights)
        return
    weights = {name: one.to(dtype) if one.is_floating_point() else one for name, one in weights.items()}
    model.save_pretrained(target, state_dict=weights)
    model.config.dtype = dtype
    model.config.save_pretrained(target)


def keeps_optimizer(job: TrainingJob) -> bool:
    """Whether the recipe asks for finished checkpoints to stay whole, by writing out ``save_only_model: false``."""
    sections = (job.pretrain, job.train, getattr(job, "grpo", None))
    return any(section.get("save_only_model") is False for section in sections if section)


def clear_checkpoints(checkpoints: Path, model: Path) -> None:
    """Once ``model`` is saved, leave only the weights that can be loaded, and store those that it has too only once."""
    # Without these records, nothing is resumed from what is left.
    for record in list(checkpoints.rglob(MANIFEST)):
        record.unlink()
    shutil.rmtree(checkpoints / "pretrained", ignore_errors=True)
    for folder in list(checkpoints.rglob("checkpoint-*/")):
        for path in (path for pattern in _FOR_RESUMING for path in list(folder.glob(pattern))):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        for weights in list(folder.glob("*.safetensors")):
            with suppress(OSError):  # the model may lack such a file, and the disk may lack links
                if filecmp.cmp(weights, model / weights.name, shallow=False):
                    (link := weights.with_suffix(".link")).hardlink_to(model / weights.name)
                    link.replace(weights)
