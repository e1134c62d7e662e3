"""The ``eval`` section of a recipe."""

from typing import Literal

from pydantic import Field

from srllm.core.config import Section
from srllm.models.base import Decoding
from srllm.tasks.config import Names


class EvalConfig(Section):
    #: By default, likelihood where the task has labels and the model can score them.
    mode: Literal["likelihood", "generate"] | None = None
    #: By default, all that the dataset has.
    conditions: Names | None = None
    #: Whether a run that trains also scores the model it started from.
    baseline: bool = True
    batch_size: int = Field(default=16, gt=0)
    decoding: Decoding = Decoding()
