"""Everything in a recipe that decides how a model is trained."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from srllm.training.config import EarlyStopping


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
    #: The weights, or the adapter, that pretraining left.
    start_from: Path | None = None
