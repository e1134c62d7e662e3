"""Structured representations for language models.

The names exported here, the command line and the recipe keys are the public interface. Other modules are internal.
"""

from srllm.core.errors import InputError, ModelError, RecipeError, SrllmError
from srllm.core.version import VERSION as __version__

__all__ = ["InputError", "ModelError", "RecipeError", "SrllmError", "__version__"]
