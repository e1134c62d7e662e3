"""Structured representations for language models.

The names exported here, the command line and the recipe keys are the public interface. Other modules are internal.
"""

from typing import Any

from srllm.core.errors import InputError, ModelError, RecipeError, SrllmError
from srllm.core.package import VERSION as __version__

__all__ = ["InputError", "ModelError", "RecipeError", "SrllmError", "__version__", "load_metric"]


def load_metric(name: str, **settings: Any) -> Any:
    """Load one of srllm's metrics as an ``evaluate`` module, from any folder and without a network.

    ``settings`` go to ``evaluate.load``: ``num_process`` and ``process_id``, for example.
    """
    from srllm.metrics.evaluate_module import load

    return load(name, **settings)
