"""A run's dataset as a dataset repo."""

from collections.abc import Sequence

from srllm.core.console import warn
from srllm.core.errors import InputError
from srllm.core.files import read_text
from srllm.runs.publishing.cards import CARD, Card, section
from srllm.runs.publishing.licences import hub_licences
from srllm.runs.publishing.parcel import Parcel
from srllm.runs.publishing.privacy import impersonal_by_task, impersonal_text
from srllm.runs.publishing.source import FinishedRun, shown_recipe

#: These quote the user's files and servers, to help with mending them.
_FOR_THE_USER = ("fallback_examples", "seen_examples")


def check_rows_may_go(reasons: Sequence[str], repo: str, *, allowed: bool) -> None:
    if not reasons:
        return
    if not allowed:
        raise InputError(
            f"not pushing the dataset {repo}, whose source may forbid it. {'; '.join(reasons)}. State an open "
            "`license` if it has one; if you have the right to pass these rows on, add --allow-restricted "
            "(in a recipe, `hub.allow_restricted: true`)."
        )
    warn(f"{repo} gets rows whose source may forbid it. {'; '.join(reasons)}.")


def dataset_parcel(run: FinishedRun, repo: str) -> Parcel:
    dataset, manifest = run.dataset, run.dataset.manifest
    report = {
        task: {key: value for key, value in found.items() if key not in _FOR_THE_USER}
        for task, found in manifest["report"].items()
    }
    for found in report.values():
        if "signature" in found:  # it names an encoder, which may be a folder
            found["signature"] = impersonal_text(found["signature"], manifest)
    record = manifest | {"tasks": impersonal_by_task(manifest["tasks"]), "report": impersonal_by_task(report)}
    built = Card.read(impersonal_text(read_text(dataset.folder / CARD), manifest), str(dataset.folder / CARD))
    recipe = shown_recipe({key: run.recipe.get(key) for key in ("output_dir", "seed", "data")}, repo)
    licences = hub_licences(manifest["tasks"].values())
    card = Card(built.metadata, f"{built.body.rstrip()}\n\n{section('dataset', repo=repo, recipe=recipe)}\n")
    card = card.with_metadata({"license": licences[0] if len(licences) == 1 else licences})
    paths = [
        *filter(None, map(dataset.file, manifest["splits"])),
        *(dataset.folder / one for one in manifest["assets"]),
    ]
    return Parcel("dataset", repo, card, record, {path.relative_to(dataset.folder).as_posix(): path for path in paths})
