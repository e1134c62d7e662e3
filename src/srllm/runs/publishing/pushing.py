"""Pushing a run. All of it is checked before any of it is sent."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from srllm.builders.dataset import BuiltDataset
from srllm.core.errors import InputError
from srllm.runs.folder import RUN, STUDY, RunFolder
from srllm.runs.publishing import remote
from srllm.runs.publishing.config import HubConfig
from srllm.runs.publishing.dataset import check_rows_may_go, dataset_parcel
from srllm.runs.publishing.licences import restrictions
from srllm.runs.publishing.model import check_base_is_named, model_parcel
from srllm.runs.publishing.parcel import Parcel
from srllm.runs.publishing.privacy import check_nothing_leaks
from srllm.runs.publishing.source import FinishedRun
from srllm.runs.recipe import Recipe


def check_repos(recipe: Recipe) -> None:
    """Before a run starts, that its ``hub`` section could be followed at the end."""
    if not (hub := recipe.hub):
        return
    if hub.model:
        check_base_is_named(recipe.model or {}, hub)
        remote.check_target("model", hub.model, public=hub.public)
    if hub.dataset:
        remote.check_target("dataset", hub.dataset, public=hub.public)


def check_rows(recipe: Recipe, dataset: BuiltDataset) -> None:
    """Before a run trains or scores, that its rows could be pushed."""
    if (hub := recipe.hub) and hub.dataset and not hub.allow_restricted:
        check_rows_may_go(restrictions(dataset, recipe.data.model_dump(mode="json")), hub.dataset, allowed=False)


def run_at(path: Path) -> RunFolder:
    if (path / STUDY).is_file():
        raise InputError("holds a study. Name one of its cells' folders.", path)
    if not (path / RUN).is_file():
        raise InputError("is not a run's folder. Name the `output_dir` of a recipe that has run.", path.absolute())
    return RunFolder(path)


@contextmanager
def packed(folder: RunFolder, hub: HubConfig) -> Iterator[list[Parcel]]:
    """The dataset and the model that ``hub`` names. No run can change their files until the block ends."""
    with folder.claimed():
        run, parcels = FinishedRun.open(folder), []
        if hub.dataset:
            check_rows_may_go(run.restrictions, hub.dataset, allowed=hub.allow_restricted)
            parcels.append(dataset_parcel(run, hub.dataset))
        if hub.model:
            parcels.append(model_parcel(run, hub.model, hub))
        for parcel in parcels:
            check_nothing_leaks(parcel.written(), folder.path, run.recipe)
        yield parcels


def send_all(parcels: Sequence[Parcel], *, public: bool) -> Iterator[remote.Receipt]:
    for parcel in parcels:
        remote.check_target(parcel.kind, parcel.repo, public=public)
    for parcel in parcels:
        yield remote.send(parcel, public=public)
