"""Turning a long sentence into short ones: by the graph rules of AMRS³, or by one of that paper's six prompts."""

from srllm.methods.simplification.checks import CHECKS, mean_checks
from srllm.methods.simplification.config import METHODS, PROMPTS, SimplifierConfig
from srllm.methods.simplification.results import FLAGS, Part, Simplification
from srllm.methods.simplification.simplifier import Simplifier

__all__ = [
    "CHECKS",
    "FLAGS",
    "METHODS",
    "PROMPTS",
    "Part",
    "Simplification",
    "Simplifier",
    "SimplifierConfig",
    "mean_checks",
]
