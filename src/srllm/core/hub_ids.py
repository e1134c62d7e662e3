"""Names on the Hugging Face Hub: ``owner/name``, and ``owner/name@revision`` for a branch, a tag or a commit."""

import re
from pathlib import Path

_PART = r"(?![^/@]*(?:--|\.\.))\w(?:[\w.-]{0,94}\w)?"
_REPO = re.compile(f"{_PART}/{_PART}", re.ASCII)
# Early models and datasets have no owner.
_PINNED = re.compile(rf"((?:{_PART}/)?{_PART})@(\S*)", re.ASCII)


def is_repo_id(name: str) -> bool:
    return bool(_REPO.fullmatch(name)) and not name.endswith(".git")


def split_revision(name: str, revision: str | None = None) -> tuple[str, str | None]:
    """The id and its revision, which may also be given apart. A folder keeps its name, ``@`` or not.

    Raises ``ValueError``, as a section's validator does.
    """
    pinned = _PINNED.fullmatch(name)
    if not pinned or Path(name).is_dir():
        return name, revision
    if not pinned[2]:
        raise ValueError(f"{name} has nothing after the @. Add a branch, a tag or a commit, or remove the @.")
    if revision not in (None, pinned[2]):
        raise ValueError(f"{name} is also given the revision {revision!r}. Keep one of the two.")
    return pinned[1], pinned[2]
