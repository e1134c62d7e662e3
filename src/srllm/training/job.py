"""Everything in a recipe that decides how a model is trained."""

from dataclasses import dataclass
from typing import Any

from srllm.training.config import EarlyStopping


@dataclass(frozen=True)
class TrainingJob:
    model: dict[str, Any]
    train: dict[str, Any]
    early_stopping: EarlyStopping | None = None
    seed: int = 42
    #: Leave out rows that are too long, instead of refusing to train.
    skip_overlong: bool = False
