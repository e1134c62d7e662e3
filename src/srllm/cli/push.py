"""``srllm push``, and what a push prints."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from srllm.api.hub import PushOptions, hub_settings, receipt_text
from srllm.api.printing import print_table
from srllm.cli.output import Output, results_to
from srllm.core.errors import InputError

if TYPE_CHECKING:
    from srllm.runs.hub.client import Upload


def print_uploads(uploads: Sequence["Upload"], stream: TextIO, *, public: bool) -> None:
    for upload in uploads:
        print(f"The {upload.kind} {upload.repo} ({'public' if public else 'private'}) would get:\n", file=stream)
        rows = [[name, f"{size:,}"] for name, size in upload.sizes().items()]
        if upload.make_weights:
            rows.append(["the merged weights and their configs", "not made yet"])
        print_table(["file", "bytes"], rows, stream)
        print(file=stream)


def push(
    run: Annotated[Path | None, typer.Argument(help="A run's folder. By default, the working folder.")] = None,
    dataset: Annotated[str | None, typer.Option(metavar="REPO", help="Push the run's dataset to owner/name.")] = None,
    model: Annotated[str | None, typer.Option(metavar="REPO", help="Push the run's model to owner/name.")] = None,
    metric: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="NAME REPO", help="Push a metric as a static Space, for evaluate.load."),
    ] = None,
    gradio: Annotated[
        bool,
        typer.Option("--gradio", help="Give the metric's Space a page that scores. The Hub asks a paid plan for it."),
    ] = False,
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
    from srllm.runs.hub.push import packed, run_at, send_all, space_upload

    options = PushOptions(merged=merged, base_model=base_model, public=public, allow_restricted=allow_restricted)
    if gradio and not metric:
        raise InputError("--gradio is for a metric's Space. Add --metric NAME REPO, or remove it.")
    spaces = [space_upload(*metric, gradio=gradio)] if metric else []
    with ExitStack() as stack:
        uploads = []
        if not metric or merged or any(one is not None for one in (run, dataset, model, base_model)):
            folder = run_at(run or Path())
            hub = hub_settings(folder, model, dataset, options)
            if spaces and hub.public and not public:
                raise InputError("the recipe's repos are public, and the Space would not be. Push it by itself.")
            uploads, public = stack.enter_context(packed(folder, hub)), hub.public
        stream = stack.enter_context(results_to(output))
        if dry_run:
            print_uploads([*uploads, *spaces], stream, public=public)
            return
        for receipt in send_all([*uploads, *spaces], public=public):
            print(receipt_text(receipt), file=stream)
