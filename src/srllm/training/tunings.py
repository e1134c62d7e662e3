"""Choosing how to train, by the recipe and the model's architecture."""

from pathlib import Path
from typing import TypeAlias

from srllm.builders.dataset import BuiltDataset
from srllm.core.errors import RecipeError
from srllm.models.checkpoint import load_config
from srllm.training.arguments import seq2seq_arguments, sft_config
from srllm.training.base import Tuning, base_checkpoint
from srllm.training.job import TrainingJob
from srllm.training.pretraining import Pretraining, PretrainingFirst, pretraining_job
from srllm.training.seq2seq import Seq2SeqTuning
from srllm.training.sft import FineTuning

Training: TypeAlias = Tuning | PretrainingFirst


def check_arguments(job: TrainingJob, folder: str) -> None:
    """What can be known of the settings without the rows."""
    configure = sft_config if is_causal(job) else seq2seq_arguments
    if job.train is not None:
        configure(job, folder, has_validation=True)
    if job.pretrain is not None:
        configure(pretraining_job(job), folder, has_validation=False)


def prepare(job: TrainingJob, dataset: BuiltDataset, checkpoints: Path, scratch: Path) -> Training:
    if not is_causal(job):
        return Seq2SeqTuning(job, dataset, checkpoints, scratch)
    if job.pretrain is None:
        return FineTuning(job, dataset, checkpoints, scratch)
    return (Pretraining if job.train is None else PretrainingFirst)(job, dataset, checkpoints, scratch)


def is_causal(job: TrainingJob) -> bool:
    causal = not load_config(base_checkpoint(job)).is_encoder_decoder
    if job.pretrain is not None and not causal:
        raise RecipeError("pretrain: is for causal models, and this one is an encoder-decoder. Remove it.")
    return causal
