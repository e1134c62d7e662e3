"""``srllm push``, and what a push prints."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from srllm.cli.options import flag
from srllm.cli.output import Output, print_table, results_to
from srllm.core.errors import InputError
from srllm.core.logging import inform, is_main_process

if TYPE_CHECKING:
    from srllm.runs.hub.client import Receipt, Upload
    from srllm.runs.recipe import HubConfig, Recipe


def print_uploads(uploads: Sequence["Upload"], stream: TextIO, *, public: bool) -> None:
    for upload in uploads:
        print(f"The {upload.kind} {upload.repo} ({'public' if public else 'private'}) would get:\n", file=stream)
        rows = [[name, f"{size:,}"] for name, size in upload.sizes().items()]
        if upload.make_weights:
            rows.append(["the merged weights and their configs", "not made yet"])
        print_table(["file", "bytes"], rows, stream)
        print(file=stream)


def describe(receipt: "Receipt") -> str:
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
                inform(describe(receipt))


def push(
    run: Annotated[Path | None, typer.Argument(help="A run's folder. By default, the working folder.")] = None,
    dataset: Annotated[str | None, typer.Option(metavar="REPO", help="Push the run's dataset to owner/name.")] = None,
    model: Annotated[str | None, typer.Option(metavar="REPO", help="Push the run's model to owner/name.")] = None,
    metric: Annotated[
        tuple[str, str] | None, typer.Option(metavar="NAME REPO", help="Push a metric as a Space.")
    ] = None,
    merged: Annotated[bool, typer.Option("--merged", help="Merge the adapter into its base.")] = False,
    base_model: Annotated[
        str | None, typer.Option(metavar="ID", help="The Hub id of a base model that the run read from a folder.")
    ] = None,
    public: Annotated[bool, typer.Option("--public", help="Make new repos public, and push to public ones.")] = False,
    allow_restricted: Annotated[
        bool, typer.Option("--allow-restricted", help="Push rows whose source may forbid it: you have the right.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would go. Needs no network or token.")] = False,
    output: Output = None,
) -> None:
    """Publish a run's dataset or model, or a metric, on the Hugging Face Hub. New repos are private.

    Without --dataset and --model, a run goes where its recipe's `hub` section says.
    """
    from srllm.runs.hub.checks import saved_recipe
    from srllm.runs.hub.push import packed, run_at, send_all, space_upload

    flags = {"dataset": dataset, "model": model, "merged": merged, "base_model": base_model}
    given = {key: value for key, value in flags.items() if value not in (None, False)}
    spaces = [space_upload(*metric)] if metric else []
    with ExitStack() as stack:
        uploads = []
        if run or given or not metric:
            folder = run_at(run or Path())
            saved = {} if given.keys() & {"dataset", "model"} else saved_recipe(folder).get("hub", {})
            switches = {key: True for key, on in (("public", public), ("allow_restricted", allow_restricted)) if on}
            hub = _settings(saved | given | switches)
            if spaces and hub.public and not public:
                raise InputError("the recipe's repos are public, and the Space would not be. Push it by itself.")
            uploads, public = stack.enter_context(packed(folder, hub)), hub.public
        stream = stack.enter_context(results_to(output))
        if dry_run:
            print_uploads([*uploads, *spaces], stream, public=public)
            return
        for receipt in send_all([*uploads, *spaces], public=public):
            print(describe(receipt), file=stream)


def _settings(values: dict[str, Any]) -> "HubConfig":
    from pydantic import ValidationError

    from srllm.runs.recipe import HubConfig

    if not values.keys() & {"dataset", "model"}:
        raise InputError("name where the run should go, with --dataset owner/name, --model owner/name, or both.")
    try:
        return HubConfig.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
    cause = first.get("ctx", {}).get("error", first["msg"])
    key = str(getattr(cause, "key", None) or first["loc"][0])
    raise InputError(f"{flag(key)}: {cause}")
