"""Where a run goes on the Hub, for ``Run.push_to_hub``, ``srllm push`` and a recipe's ``hub`` section."""

from typing import TYPE_CHECKING, TypedDict

from srllm.api.arguments import from_options
from srllm.core.errors import InputError, option
from srllm.core.logging import inform, is_main_process

if TYPE_CHECKING:
    from srllm.runs.folder import RunFolder
    from srllm.runs.hub.client import Receipt
    from srllm.runs.recipe import HubConfig, Recipe


class PushOptions(TypedDict, total=False):
    merged: bool
    base_model: str | None
    public: bool
    allow_restricted: bool


def hub_settings(folder: "RunFolder", model: str | None, dataset: str | None, options: PushOptions) -> "HubConfig":
    """Without a repo, the options are laid over the ``hub`` section of the run's recipe."""
    from srllm.runs.hub.checks import saved_recipe
    from srllm.runs.recipe import HubConfig

    chosen = {"model": model, "dataset": dataset, **options}
    values = saved_recipe(folder).get("hub", {}) if model is None and dataset is None else {}
    values |= {key: value for key, value in chosen.items() if value not in (None, False)}
    if not values.keys() & {"dataset", "model"}:
        repos = ", ".join(option(kind, "owner/name") for kind in ("dataset", "model"))
        raise InputError(f"name where the run should go, with {repos}, or both.")
    return from_options(HubConfig, **values)


def receipt_text(receipt: "Receipt") -> str:
    state = "Pushed" if receipt.is_changed else "Up to date:"
    sight = "private" if receipt.is_private else "public"
    removed = f" Removed {', '.join(receipt.removed)}." if receipt.removed else ""
    return f"{state} {receipt.upload.repo}@{receipt.commit} ({sight}), at {receipt.url}{removed}"


def push_after_run(recipe: "Recipe") -> None:
    """Follow the recipe's ``hub`` section, if it has one."""
    if recipe.hub and is_main_process():
        from srllm.runs.hub.push import packed, send_all
        from srllm.runs.pipeline import run_folder

        with packed(run_folder(recipe), recipe.hub) as uploads:
            for receipt in send_all(uploads, public=recipe.hub.public):
                inform(receipt_text(receipt))
