"""The ``predict`` section of a recipe."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from srllm.core.config import InputPath, InputPaths, Section, as_list
from srllm.methods.camr.agents import AgentsConfig
from srllm.methods.camr.parser import CamrParserConfig


class PredictConfig(Section):
    #: Tokenised sentences, with or without ids.
    input: InputPath
    #: Whether the run's own model keeps to the grammar. By default, a local one does and a server does not.
    grammar: bool | None = None
    #: Further parsers, and files that other systems have written for the same input. All of them vote.
    models: Annotated[list[CamrParserConfig], BeforeValidator(as_list)] = Field(default_factory=list)
    outputs: InputPaths = Field(default_factory=list)
    agents: AgentsConfig | None = None
