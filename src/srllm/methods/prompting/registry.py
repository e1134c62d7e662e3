"""Finding the strategy that a recipe names."""

import functools
import importlib
import pkgutil
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from srllm.core.digest import digest, file_digest
from srllm.core.errors import unknown
from srllm.methods.prompting import strategies
from srllm.methods.prompting.base import PROMPTS, Strategy


def strategy_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(strategies.__path__)]


def named_strategy(value: Any) -> Strategy:
    """Read a name, or a mapping with ``name`` and that strategy's options. Raises ``ValueError``."""
    if isinstance(value, Strategy):
        return value
    section = {"name": value} if isinstance(value, str) else value
    if not isinstance(section, dict) or "name" not in section:
        raise ValueError(f"needs one name, or a mapping with `name`: one of {', '.join(strategy_names())}.")
    if section["name"] not in strategy_names():
        raise ValueError(unknown("strategy", str(section["name"]), strategy_names()))
    module = importlib.import_module(f"{strategies.__name__}.{section['name']}")
    own = [one for one in vars(module).values() if isinstance(one, type) and one.__module__ == module.__name__]
    (strategy,) = (one for one in own if issubclass(one, Strategy))
    return strategy.model_validate(section)


@functools.cache
def wording_fingerprint() -> str:
    """Changes when a release rewords a prompt."""
    return digest({file.name: file_digest(file) for file in sorted(PROMPTS.glob("*.jinja"))})


StrategySection = Annotated[SerializeAsAny[Strategy], BeforeValidator(named_strategy)]
ZERO_SHOT = named_strategy("zero_shot")
