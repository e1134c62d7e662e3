"""The ``hub`` section of a recipe. The flags of ``srllm push`` have the same names."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from srllm.core.config import Section, SettingError
from srllm.core.hub_ids import is_repo_id, split_revision


def repo_id(name: str) -> str:
    if not is_repo_id(name):
        pinned = " A push goes to the main branch, so it takes no @revision." if "@" in name else ""
        raise ValueError(f"{name!r} is not a repo's id. Write owner/name, in letters, digits, -, _ and dots.{pinned}")
    return name


def _pinned_id(name: str) -> str:
    repo_id(split_revision(name)[0])
    return name


RepoId = Annotated[str, AfterValidator(repo_id)]


class HubConfig(Section):
    dataset: RepoId | None = None
    model: RepoId | None = None
    #: Push whole weights, with the adapter merged into its base.
    merged: bool = False
    #: The Hub's id for a base model that the run read from a folder.
    base_model: Annotated[str, AfterValidator(_pinned_id)] | None = None
    public: bool = False
    #: Push rows, and files made from them, although their source may forbid it.
    allow_restricted: bool = False

    @model_validator(mode="after")
    def _names_a_repo(self) -> Self:
        if not (self.dataset or self.model):
            raise ValueError("names no repo. Add `dataset: owner/name`, `model: owner/name`, or both.")
        for key in ("merged", "base_model"):
            if getattr(self, key) and not self.model:
                raise SettingError(key, "applies only when a model is pushed. Name its repo, or remove this.")
        return self
