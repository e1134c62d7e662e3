"""Answers kept on disk, so that nothing is computed or paid for twice."""

import json
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path
from typing import Any

import platformdirs

from srllm.core.errors import InputError, SrllmError
from srllm.core.logging import warn
from srllm.core.reading import digest
from srllm.core.writing import MANIFEST, read_record
from srllm.models.base import Decoding, Model, OnReply, Reply, Request
from srllm.models.server import ServerModel

#: Part of each file's name, so that releases with different formats can share a folder.
FORMAT = 1
_SECONDS_TO_WAIT_FOR_LOCK = 120
_SECONDS_BETWEEN_WRITES = 1
#: As the value of SRLLM_CACHE, nothing is read or stored.
_OFF = "off"
_DEFAULT_MEGABYTES = 2000
_BYTES_IN_USE = (
    "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
_DROP_OLDEST_TENTH = "DELETE FROM entries WHERE rowid <= (SELECT min(rowid) + count(*) / 10 FROM entries)"
_only_cached = ContextVar("only_cached", default=False)


class NotCachedError(SrllmError):
    """Within :func:`only_cached`, a model would have had to run."""


@contextmanager
def only_cached() -> Iterator[None]:
    """Stop at the first thing that the cache lacks, before it is computed or paid for."""
    token = _only_cached.set(True)
    try:
        yield
    finally:
        _only_cached.reset(token)


def cache_folder() -> Path:
    return Path(os.environ.get("SRLLM_CACHE") or platformdirs.user_cache_dir("srllm")).expanduser()


def cache_files() -> list[Path]:
    return sorted(cache_folder().glob("*-v[0-9]*.sqlite"))


def _size_limit() -> float:
    """In bytes, for each file."""
    written = os.environ.get("SRLLM_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", written):
        raise InputError(f"SRLLM_CACHE_MB is {written!r}. Set it to a number of megabytes, such as 500.")
    return float(written) * 1e6


class Store:
    """JSON values by key, in one SQLite file that processes may share. A write is whole or absent, even if killed."""

    def __init__(self, name: str, *, is_read_only: bool = False) -> None:
        """One that ``is_read_only`` drops what it is given, and lets a model go on within :func:`only_cached`."""
        self._is_read_only = is_read_only
        self.path = cache_folder() / f"{name}-v{FORMAT}.sqlite"
        self._is_off, self._limit = os.environ.get("SRLLM_CACHE") == _OFF, _size_limit()

    def get(self, keys: Iterable[str], is_usable: Callable[[Any], bool] = lambda value: True) -> dict[str, Any]:
        """The values of those keys that have a usable one."""
        query = "SELECT key, value FROM entries WHERE key IN (SELECT value FROM json_each(?))"
        wanted = list(keys)
        with self._transaction() as database:
            found = {key: json.loads(value) for key, value in database.execute(query, [json.dumps(wanted)])}
        found = {key: value for key, value in found.items() if is_usable(value)}
        if _only_cached.get() and not self._is_read_only and len(found) < len(set(wanted)):
            raise NotCachedError(f"{self.path} lacks an answer, and no model may run now.")
        return found

    def put(self, entries: Mapping[str, Any]) -> None:
        if self._is_read_only:
            return
        rows = [(key, json.dumps(value)) for key, value in entries.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", rows)
            if database.execute(_BYTES_IN_USE).fetchone()[0] > self._limit:
                database.execute(_DROP_OLDEST_TENTH)
                warn(f"{self.path} is full, so its oldest entries go. Raise SRLLM_CACHE_MB to keep more.", once=True)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        # A connection each time survives forks and threads. The journal is not WAL, which fails on network disks.
        try:
            if not self._is_off:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = ":memory:" if self._is_off else self.path
            with closing(sqlite3.connect(file, timeout=_SECONDS_TO_WAIT_FOR_LOCK)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
                yield database
        except (OSError, sqlite3.Error) as error:
            problem = f"the cache cannot be used ({getattr(error, 'strerror', None) or error})."
            fix = "Delete the file if it is damaged, or set SRLLM_CACHE to a folder that can be written."
            raise InputError(f"{problem} {fix}", self.path) from error


class Cached:
    """A model whose replies are stored as they arrive. Equal requests are asked once; failures are asked again."""

    def __init__(self, model: Model, *, is_read_only: bool = False) -> None:
        self.model = model
        self._store = Store("replies", is_read_only=is_read_only)

    @property
    def fingerprint(self) -> str:
        return self.model.fingerprint

    def generate(self, requests: Sequence[Request], decoding: Decoding, on_reply: OnReply | None = None) -> list[Reply]:
        settings = digest(self.fingerprint, decoding.model_dump())
        positions: dict[str, list[int]] = {}
        for position, request in enumerate(requests):
            messages = [sorted(message.items()) for message in request.messages]
            positions.setdefault(digest(settings, messages, request.seed, request.grammar), []).append(position)
        replies: dict[int, Reply] = {}
        unstored: dict[str, Any] = {}
        stored_at = time.monotonic()

        def deliver(key: str, reply: Reply) -> None:
            for position in positions[key]:
                replies[position] = reply
                if on_reply is not None:
                    on_reply(position, reply)

        def store() -> None:
            nonlocal stored_at
            if unstored:
                self._store.put(unstored)
                unstored.clear()
                stored_at = time.monotonic()

        def keep(index: int, reply: Reply) -> None:
            # An overlong prompt is not kept either: it may fit once the server has a longer context.
            if reply.finish in ("stop", "length"):
                unstored[missing[index]] = asdict(reply)
            # A write waits for the disk, which takes as long as a quick local model's reply. A server's is paid for.
            if is_served or time.monotonic() - stored_at > _SECONDS_BETWEEN_WRITES:
                store()
            deliver(missing[index], reply)

        # Earlier releases stored a server's reply that was cut off while thinking, which holds no answer.
        is_served = isinstance(self.model, ServerModel)
        stored = self._store.get(positions, lambda reply: bool(reply["text"]) or not is_served)
        for key, fields in stored.items():
            deliver(key, Reply(**fields))
        if missing := [key for key in positions if key not in stored]:
            try:
                self.model.generate([requests[positions[key][0]] for key in missing], decoding, keep)
            finally:
                store()
        return [replies[position] for position in range(len(requests))]


def uncached(model: Model) -> Model:
    """The model behind a cache, for what else it offers than replies."""
    return model.model if isinstance(model, Cached) else model


def checkpoint_file(model: Model, name: str) -> Path | None:
    """One of a local model's files, if it has it."""
    checkpoint = getattr(uncached(model), "checkpoint", None)
    return checkpoint.file(name) if checkpoint else None


def trained_task(model: Model, task: str) -> dict[str, Any]:
    """The description of a task that one of our recipes taught the model. It is empty for any other model."""
    manifest = checkpoint_file(model, MANIFEST)
    return read_record(manifest).get("tasks", {}).get(task, {}) if manifest else {}


def knows_amr_natively(model: Model) -> bool:
    """Whether it is AMRBART, which takes a sentence or a PENMAN graph alone."""
    return getattr(uncached(model), "is_amrbart", False)
