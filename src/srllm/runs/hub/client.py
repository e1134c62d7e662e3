"""Sending an upload to the Hub as one commit, with errors that name the cause."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi, constants, get_token
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError, RevisionNotFoundError
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from srllm.core.errors import SrllmError, option
from srllm.core.logging import inform, warn
from srllm.core.package import VERSION
from srllm.core.writing import FORMAT, MANIFEST
from srllm.runs.hub.cards import CARD, Card

Kind: TypeAlias = Literal["dataset", "model", "space"]
Content: TypeAlias = Path | bytes
#: What a repo may hold when it has just been made on the Hub's site.
_OF_A_NEW_REPO = {".gitattributes", CARD, "LICENSE"}
_LOG_IN = "Run `hf auth login`, or set HF_TOKEN, with a token that may write."
_AGAIN = "Run the same command again: a push is one commit, so the repo is whole, and what arrived is not sent twice."


@dataclass(frozen=True)
class Upload:
    kind: Kind
    repo: str
    card: Card
    #: Becomes srllm.json, which also lists the files, so that the next push knows which of them are ours to remove.
    record: Mapping[str, Any]
    files: Mapping[str, Content]
    #: Makes the files that take too long for a dry run: the merged weights.
    make_weights: Callable[[], Mapping[str, Content]] | None = None

    def contents(self) -> dict[str, Content]:
        names = sorted({CARD, MANIFEST, *self.files})
        record = as_json({"format": FORMAT, **self.record, "files": names})
        everything = {**self.files, CARD: str(self.card).encode(), MANIFEST: record}
        return {name: everything[name] for name in names}

    def sizes(self) -> dict[str, int]:
        return {
            name: len(content) if isinstance(content, bytes) else content.stat().st_size
            for name, content in self.contents().items()
        }

    def written(self) -> dict[str, str]:
        """The text of the files that were written for this push, as against copied."""
        made = ((name, content) for name, content in self.contents().items() if isinstance(content, bytes))
        return {name: content.decode(errors="replace") for name, content in made}


def as_json(value: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode()


class HubError(SrllmError):
    """The Hub cannot be reached or refuses, or a push would do harm there."""


@dataclass(frozen=True)
class Snapshot:
    """A repo at one commit."""

    kind: Kind
    repo: str
    commit: str
    is_private: bool
    #: By path, a fingerprint of the content.
    files: dict[str, str]

    @classmethod
    def take(cls, kind: Kind, repo: str, revision: str | None = None) -> Self | None:
        """``None`` if there is no such repo."""
        with _explaining(f"read {repo}"):
            try:
                found = HfApi().repo_info(repo, repo_type=kind, revision=revision)
            except RepositoryNotFoundError:
                return None
            tree = HfApi().list_repo_tree(repo, repo_type=kind, revision=found.sha, recursive=True)
            files = {file.path: file.blob_id for file in tree if isinstance(file, RepoFile)}
        return cls(kind, repo, str(found.sha), bool(found.private), files)

    def card(self) -> Card:
        return Card.read(self._text(CARD), f"{self.repo}/{CARD}")

    def own_files(self) -> list[str]:
        """Those that the last push sent."""
        try:
            return [name for name in json.loads(self._text(MANIFEST))["files"] if name in self.files]
        except (ValueError, KeyError, TypeError):
            return []

    def commit_on_top(self, files: Mapping[str, Content], removed: Sequence[str], message: str) -> str:
        """Returns the new commit. It fails if someone else has committed since."""
        with _explaining(f"push to {self.repo}"):
            operations: list[CommitOperation] = [
                *(CommitOperationAdd(name, content) for name, content in files.items()),
                *(CommitOperationDelete(name) for name in removed),
            ]
            made = HfApi().create_commit(
                self.repo, operations, repo_type=self.kind, commit_message=message, parent_commit=self.commit
            )
        return made.oid

    def _text(self, name: str) -> str:
        if name not in self.files:
            return ""
        with _explaining(f"read {self.repo}"):
            file = HfApi().hf_hub_download(self.repo, name, repo_type=self.kind, revision=self.commit)
            return Path(file).read_bytes().decode("utf-8-sig")


@dataclass(frozen=True)
class Receipt:
    """What a push did."""

    upload: Upload
    commit: str
    is_private: bool
    is_changed: bool
    removed: list[str]

    @property
    def url(self) -> str:
        prefix = constants.REPO_TYPES_URL_PREFIXES.get(self.upload.kind, "")
        return f"{constants.ENDPOINT}/{prefix}{self.upload.repo}"


def writable(kind: Kind, repo: str) -> Snapshot | None:
    """The repo as it is now, if it is there. Raises unless the token may write to it, as far as the Hub tells."""
    if not get_token():
        raise HubError(f"cannot push to {repo}: there is no Hub token. {_LOG_IN}")
    with _explaining(f"push to {repo}"):
        user = HfApi().whoami()
    role = user.get("auth", {}).get("accessToken", {}).get("role")
    if role == "read":
        raise HubError(f"cannot push to {repo}: the Hub token may only read. {_LOG_IN}")
    if snapshot := Snapshot.take(kind, repo):
        with _explaining(f"push to {repo}"):
            HfApi().auth_check(repo, repo_type=kind, write=True)
        return snapshot
    owners = [user["name"], *(organisation["name"] for organisation in user.get("orgs", []))]
    # A fine-grained token need not be shown its owner's organisations.
    if role == "write" and repo.partition("/")[0].lower() not in map(str.lower, owners):
        raise HubError(f"cannot push to {repo}: the Hub token can make repos only under {', '.join(owners)}.")
    return None


def check_target(kind: Kind, repo: str, *, public: bool) -> Snapshot | None:
    """Like :func:`writable`, and refuses a repo where a push would show or replace more than was meant."""
    snapshot = writable(kind, repo)
    if snapshot is None:
        return None
    if not (snapshot.is_private or public):
        fix = f"To push there, add {option('public', True)} (in a recipe, `hub.public: true`)."
        raise HubError(f"the {kind} {repo} is public. {fix}")
    if (others := sorted(snapshot.files.keys() - _OF_A_NEW_REPO)) and not snapshot.own_files():
        raise HubError(
            f"the {kind} {repo} holds files that srllm did not push, such as {others[0]}. "
            "Choose another name, or delete them."
        )
    return snapshot


def send(upload: Upload, *, public: bool) -> Receipt:
    """One commit, which also removes the files of the last push that this one lacks."""
    if upload.make_weights:
        upload = replace(upload, files={**upload.files, **upload.make_weights()}, make_weights=None)
    snapshot = check_target(upload.kind, upload.repo, public=public) or _create(upload, public=public)
    if public and snapshot.is_private:
        warn(f"{upload.repo} stays private. Make it public in its settings, which also shows its earlier commits.")
    earlier, own = snapshot.card(), snapshot.own_files()
    if upload.kind != "space" and not own and earlier.body.strip():
        warn(f"the text of {upload.repo}'s card is replaced. It stays in the repo's history.")
    upload = replace(upload, card=upload.card.inheriting(earlier))
    contents = upload.contents()
    removed = [name for name in own if name not in contents]
    inform(f"Pushing the {upload.kind} {upload.repo}.")
    commit = snapshot.commit_on_top(contents, removed, f"Push with srllm {VERSION}")
    return Receipt(upload, commit, snapshot.is_private, commit != snapshot.commit, removed)


def _create(upload: Upload, *, public: bool) -> Snapshot:
    with _explaining(f"make {upload.repo}"):
        sdk = upload.card.metadata["sdk"] if upload.kind == "space" else None
        HfApi().create_repo(upload.repo, repo_type=upload.kind, private=not public, space_sdk=sdk)
    if snapshot := check_target(upload.kind, upload.repo, public=public):
        return snapshot
    raise HubError(f"{upload.repo} was made, but the Hub does not show it yet. Run the same command again.")


@contextmanager
def _explaining(action: str) -> Iterator[None]:
    """The client wraps a failed upload in a ``RuntimeError``, and a card that the Hub refuses in a ``ValueError``."""
    try:
        yield
    except (OSError, RuntimeError, ValueError, httpx.HTTPError) as error:
        raise HubError(f"cannot {action}: {_problem(error)}") from error


def _problem(error: BaseException) -> str:
    if isinstance(error, RuntimeError) and error.__cause__:
        # The storage's address is signed, so it is not shown.
        response = getattr(error.__cause__, "response", None)
        cause = f"status {response.status_code}" if response is not None else type(error.__cause__).__name__
        return f"{str(error).rstrip('.')} ({cause}). {_AGAIN}"
    said = " ".join(str(error).split()).rstrip(".") or type(error).__name__
    if isinstance(error, RevisionNotFoundError):
        return "it has no such branch, tag or commit."
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        said = f"the Hub answered {status} ({(error.server_message or error.response.reason_phrase).rstrip('.')})"
        if status in (401, 403):
            return f"{said}. {_LOG_IN}"
        return f"{said}. {_AGAIN}" if status in (408, 409, 412, 429) or status >= 500 else f"{said}."
    if constants.is_offline_mode():
        return "HF_HUB_OFFLINE is set. Unset it."
    if isinstance(error, httpx.TransportError):
        return f"the connection to {constants.ENDPOINT} failed ({said}). {_AGAIN}"
    return f"{said}." if isinstance(error, ValueError) else f"{said}. {_AGAIN}"
