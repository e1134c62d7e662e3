"""Pushing a run, a metric's Space, or new scores for a card. All of it is checked before any of it is sent."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from srllm.core.config import is_repo_id, split_revision
from srllm.core.errors import InputError, unknown
from srllm.core.package import PACKAGE, VERSION, shipped
from srllm.core.reading import read_text
from srllm.core.templates import render
from srllm.data.dataset import BuiltDataset
from srllm.metrics.base import evaluate_modules
from srllm.runs.folder import RUN, STUDY, RunFolder
from srllm.runs.hub import client
from srllm.runs.hub.cards import CARD, Card, results_of, section, with_scores
from srllm.runs.hub.checks import FinishedRun, check_nothing_leaks, impersonal_by_task, restrictions
from srllm.runs.hub.client import HubError, Snapshot, Upload, writable
from srllm.runs.hub.repos import check_base_is_named, check_rows_may_go, dataset_upload, model_upload
from srllm.runs.recipe import HubConfig, Recipe, repo_id

_ARCHIVE = f"srllm-{VERSION}.zip"
_OUR_IMPORTS = re.compile(r"(?:^from srllm\b.*\n)+", re.MULTILINE)
_ABOUT_THE_SPACE = re.compile(r"^## As a Space\n.*?(?=^## |\Z)", re.DOTALL | re.MULTILINE)
_SOURCE_FILES = (".py", ".jinja", ".yaml", ".txt")
#: A Space's own default is older than srllm allows.
_PYTHON = "3.11"


def check_repos(recipe: Recipe) -> None:
    """Before a run starts, that its ``hub`` section could be followed at the end."""
    if not (hub := recipe.hub):
        return
    if hub.model:
        check_base_is_named(recipe.model or {}, hub)
        client.check_target("model", hub.model, public=hub.public)
    if hub.dataset:
        client.check_target("dataset", hub.dataset, public=hub.public)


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
def packed(folder: RunFolder, hub: HubConfig) -> Iterator[list[Upload]]:
    """The dataset and the model that ``hub`` names. No run can change their files until the block ends."""
    with folder.claimed():
        run, uploads = FinishedRun.open(folder), []
        if hub.dataset:
            check_rows_may_go(run.restrictions, hub.dataset, allowed=hub.allow_restricted)
            uploads.append(dataset_upload(run, hub.dataset))
        if hub.model:
            uploads.append(model_upload(run, hub.model, hub))
        for upload in uploads:
            check_nothing_leaks(upload.written(), folder.path, run.recipe)
        yield uploads


def send_all(uploads: Sequence[Upload], *, public: bool) -> Iterator[client.Receipt]:
    for upload in uploads:
        client.check_target(upload.kind, upload.repo, public=public)
    for upload in uploads:
        yield client.send(upload, public=public)


def space_upload(metric: str, repo: str, *, gradio: bool = False) -> Upload:
    """srllm is on no package index, so the Space carries its source. Only a static Space needs no paid plan."""
    if metric not in evaluate_modules():
        raise InputError(unknown("metric", metric, evaluate_modules()))
    try:
        name = repo_id(repo).partition("/")[2]
    except ValueError as error:
        raise InputError(str(error)) from None
    if "." in name or name == "app":
        raise InputError(f"evaluate cannot load a Space called {name}. Choose a name without dots, other than app.")
    folder = shipped("evaluation") / metric
    texts = {file: read_text(folder / file) for file in (CARD, f"{metric}.py", "app.py", "requirements.txt")}
    fallback = Path(__file__).with_name("space_imports.py.jinja")
    script = _OUR_IMPORTS.sub(
        lambda found: render(fallback, imports=found[0].strip(), repo=repo, archive=_ARCHIVE) + "\n",
        texts[f"{metric}.py"],
    )
    files = {
        f"{name}.py": script.encode(),  # evaluate looks for a script with the Space's own name
        "requirements.txt": texts["requirements.txt"].encode(),
        _ARCHIVE: _source(),
    }
    card = Card.read(texts[CARD])
    if gradio:
        settings = {"python_version": _PYTHON}
        files["app.py"] = texts["app.py"].replace(f'"{metric}.py"', f'"{name}.py"').encode()
    else:
        settings = {"sdk": "static", "app_file": "index.html"}
        files["index.html"] = render(
            Path(__file__).with_name("space_page.html.jinja"), repo=repo, **card.metadata
        ).encode()
    about = section("space", repo=repo, archive=_ARCHIVE, python=_PYTHON) + "\n\n"
    card = Card(card.metadata | settings, _ABOUT_THE_SPACE.sub(lambda _: about, card.body))
    return Upload("space", repo, card, {"metric": metric, "version": VERSION}, files)


def _source() -> bytes:
    """The package without recipes, which in a checkout may be the user's. The same code gives the same bytes."""
    files = (file for file in PACKAGE.rglob("*") if file.suffix in _SOURCE_FILES and file.is_file())
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for path in sorted(file.relative_to(PACKAGE.parent) for file in files):
            if "_shipped" not in path.parts:
                content = (PACKAGE.parent / path).read_bytes()
                archive.writestr(zipfile.ZipInfo(path.as_posix()), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


@dataclass(frozen=True)
class CardUpdate:
    #: As it was given, which is its name in the results.
    model: str
    scored: Snapshot

    @classmethod
    def prepare(cls, model: str | None) -> Self:
        """Check, before any scoring, that the scores could be written."""
        try:
            repo, revision = split_revision(model or "")
        except ValueError as error:
            raise InputError(str(error)) from None
        if not model or not is_repo_id(repo) or Path(repo).is_dir():
            raise InputError("--update-card writes to a model on the Hub. Name one with --model owner/name.")
        latest = writable("model", repo)
        scored = Snapshot.take("model", repo, revision) if latest and revision else latest
        if scored is None:
            raise HubError(f"the Hub has no model {repo} that the token can see. Push it first.")
        update = cls(model, scored)
        update._same_model(latest).card()
        return update

    def write(self, folder: RunFolder) -> str:
        """Returns the commit."""
        repo = self.scored.repo
        latest = self._same_model(Snapshot.take("model", repo))
        tasks = impersonal_by_task(BuiltDataset.open(folder.dataset).manifest["tasks"])
        card = with_scores(latest.card(), repo.partition("/")[2], results_of(folder, self.model, tasks))
        return latest.commit_on_top({CARD: str(card).encode()}, [], f"Add scores with srllm {VERSION}")

    def _same_model(self, latest: Snapshot | None) -> Snapshot:
        """The card is that of the main branch, and must not get another model's scores."""
        if latest is None or latest.files | {CARD: ""} != self.scored.files | {CARD: ""}:
            repo = self.scored.repo
            raise HubError(
                f"the main branch of {repo} has other files than the revision to score. Score {repo} itself."
            )
        return latest
