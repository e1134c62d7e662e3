"""Writing the scores of ``srllm eval --model`` to that model's card."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from srllm.builders.dataset import BuiltDataset
from srllm.core.errors import InputError
from srllm.core.hub_ids import is_repo_id, split_revision
from srllm.core.version import VERSION
from srllm.runs.folder import RunFolder
from srllm.runs.publishing.cards import CARD
from srllm.runs.publishing.privacy import impersonal_by_task
from srllm.runs.publishing.remote import HubError, Snapshot, writable
from srllm.runs.publishing.scores import results_of, with_scores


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
