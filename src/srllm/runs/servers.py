"""Trying every server that recipes name before any work, since one may first be needed hours later."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from srllm.core.config import home_path
from srllm.core.errors import ModelError
from srllm.core.logging import warn
from srllm.models.cache import Store
from srllm.models.server import ServerModel, ServerSpec
from srllm.runs.folder import RunFolder
from srllm.runs.recipe import Recipe
from srllm.runs.systems import structures_of


def probe_servers(recipes: Sequence[Recipe]) -> None:
    """Raise if one fails. Where stored replies may be all that is needed, only warn."""
    models = {model.fingerprint: model for recipe in recipes for model in map(ServerModel, _servers(recipe))}
    has_begun = any(RunFolder(home_path(recipe.output_dir)).dataset.is_dir() for recipe in recipes)
    answered = Store("servers")
    for key, model in models.items():
        try:
            model.probe()
        except ModelError as error:
            if not has_begun and not answered.get([key]):
                raise
            warn(f"{error} Going on, as far as stored replies reach.")
        else:
            answered.put({key: True})


def _servers(recipe: Recipe) -> Iterator[ServerSpec]:
    if recipe.model and "server" in recipe.model:
        yield ServerSpec(**recipe.model)
    structures = structures_of(recipe)
    is_used = {"parser": bool(structures), "refiner": any("_nld" in name for name in structures)}
    for key, section in recipe.data:
        if is_used.get(key, True) or not recipe.job.compares_structures:
            yield from servers_within(section)
    yield from servers_within(recipe.predict)


def servers_within(value: object) -> Iterator[ServerSpec]:
    if isinstance(value, ServerSpec):
        yield value
    elif isinstance(value, BaseModel | dict | list | tuple):
        members = value if isinstance(value, list | tuple) else dict(value).values()
        for member in members:
            yield from servers_within(member)
