"""The methods of simplifying, and their settings."""

from pydantic import Field

from srllm.core.config import Section
from srllm.methods.model_section import LongDecoding, ModelSection
from srllm.methods.parsing import ParserConfig
from srllm.methods.realisation import RealiserConfig
from srllm.models.spec import ModelRef
from srllm.structures.amr.subgraphs import Rules

PROMPTS = ("vanilla", "amr", "subgraphs", "entities", "predicates", "amrcoc")
METHODS = ("amrs3", *PROMPTS)
#: The methods that run Algorithm 1. AMRCoC runs it only to check the model's steps.
SPLITTING = ("amrs3", "subgraphs", "amrcoc")

_PAPER = Rules()


class SimplifierConfig(Section):
    """The defaults are the paper's. A method ignores what it does not use."""

    parser: ParserConfig = ParserConfig()
    generator: RealiserConfig = RealiserConfig()
    sigma: int = Field(default=_PAPER.sigma, ge=0)
    rule3: bool = _PAPER.rule3
    min_descendants: int = Field(default=_PAPER.min_descendants, ge=0)
    keep_scope: bool = _PAPER.keep_scope

    @property
    def rules(self) -> Rules:
        return Rules(self.sigma, self.rule3, self.min_descendants, self.keep_scope)


class PromptedModel(ModelSection):
    """The chat model of ``srllm simplify``. A recipe has its own ``model`` and decoding instead."""

    model: ModelRef
    decoding: LongDecoding = LongDecoding()
