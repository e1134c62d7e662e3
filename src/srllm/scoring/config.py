"""The ``eval`` section of a recipe."""

from typing import Any, Literal

from pydantic import Field, field_serializer

from srllm.core.config import Section
from srllm.methods.prompting.registry import ZERO_SHOT, StrategySection, wording_fingerprint
from srllm.models.base import Decoding
from srllm.tasks.config import Names


class EvalConfig(Section):
    #: By default, likelihood where the task has labels and the model can score them.
    mode: Literal["likelihood", "generate"] | None = None
    #: By default, all that the dataset has; but a server is sent no grammar.
    conditions: Names | None = None
    #: Whether a run that trains also scores the model it started from.
    baseline: bool = True
    batch_size: int = Field(default=16, gt=0)
    decoding: Decoding = Decoding()
    prompting: StrategySection = ZERO_SHOT

    def way_of_asking(self, mode: str, seed: int) -> Any:
        """Whatever, beside the rows and the model, can change a prediction.

        The rows are the test rows, and the training rows too if ``prompting.needs_example``.
        """
        sampling = (self.decoding.model_dump(exclude_unset=True), seed)
        if self.prompting == ZERO_SHOT:
            return sampling if mode == "generate" else ()
        return self.prompting.model_dump(), wording_fingerprint(), sampling

    @field_serializer("decoding")
    def _only_what_was_set(self, decoding: Decoding) -> dict[str, Any]:
        """A scorer may have defaults of its own, which must also hold when the saved recipe is run."""
        return decoding.model_dump(exclude_unset=True)
