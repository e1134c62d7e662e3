"""What the commands that push print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from srllm.cli.output import print_table
from srllm.core.console import inform, is_main_process

if TYPE_CHECKING:
    from srllm.runs.publishing.parcel import Parcel
    from srllm.runs.publishing.remote import Receipt
    from srllm.runs.recipe import Recipe


def print_parcels(parcels: Sequence["Parcel"], stream: TextIO, *, public: bool) -> None:
    for parcel in parcels:
        print(f"The {parcel.kind} {parcel.repo} ({'public' if public else 'private'}) would get:\n", file=stream)
        rows = [[name, f"{size:,}"] for name, size in parcel.sizes().items()]
        if parcel.make_weights:
            rows.append(["the merged weights and their configs", "not made yet"])
        print_table(["file", "bytes"], rows, stream)
        print(file=stream)


def describe(receipt: "Receipt") -> str:
    state = "Pushed" if receipt.is_changed else "Up to date:"
    sight = "private" if receipt.is_private else "public"
    removed = f" Removed {', '.join(receipt.removed)}." if receipt.removed else ""
    return f"{state} {receipt.parcel.repo}@{receipt.commit} ({sight}), at {receipt.url}{removed}"


def push_after_run(recipe: "Recipe") -> None:
    """Follow the recipe's ``hub`` section, if it has one."""
    if recipe.hub and is_main_process():
        from srllm.runs.publishing.pushing import packed, send_all
        from srllm.runs.stages import run_folder

        with packed(run_folder(recipe), recipe.hub) as parcels:
            for receipt in send_all(parcels, public=recipe.hub.public):
                inform(describe(receipt))
