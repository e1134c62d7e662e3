"""Answers kept on disk, so that nothing is computed or paid for twice."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path
from typing import Any

import platformdirs

from srllm.core.errors import InputError, SrllmError
from srllm.core.reading import digest
from srllm.core.writing import MANIFEST, read_record
from srllm.models.base import Decoding, Model, OnReply, Reply, Request

#: Part of each file's name, so that releases with different formats can share a folder.
FORMAT = 1
_SECONDS_TO_WAIT_FOR_LOCK = 120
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


class Store:
    """JSON values by key, in one SQLite file that processes may share. A write is whole or absent, even if killed."""

    def __init__(self, name: str) -> None:
        self.path = cache_folder() / f"{name}-v{FORMAT}.sqlite"

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        """The values of those keys that have one."""
        query = "SELECT key, value FROM entries WHERE key IN (SELECT value FROM json_each(?))"
        wanted = list(keys)
        with self._transaction() as database:
            found = {key: json.loads(value) for key, value in database.execute(query, [json.dumps(wanted)])}
        if _only_cached.get() and len(found) < len(set(wanted)):
            raise NotCachedError(f"{self.path} lacks an answer, and no model may run now.")
        return found

    def put(self, entries: Mapping[str, Any]) -> None:
        rows = [(key, json.dumps(value)) for key, value in entries.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        # A connection each time survives forks and threads. The journal is not WAL, which fails on network disks.
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=_SECONDS_TO_WAIT_FOR_LOCK)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
                yield database
        except (OSError, sqlite3.Error) as error:
            problem = f"the cache cannot be used ({getattr(error, 'strerror', None) or error})."
            fix = "Delete the file if it is damaged, or set SRLLM_CACHE to a folder that can be written."
            raise InputError(f"{problem} {fix}", self.path) from error


class Cached:
    """A model whose replies are stored as they arrive. Equal requests are asked once; failures are asked again."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._store = Store("replies")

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

        def deliver(key: str, reply: Reply) -> None:
            for position in positions[key]:
                replies[position] = reply
                if on_reply is not None:
                    on_reply(position, reply)

        def keep(index: int, reply: Reply) -> None:
            # An overlong prompt is not kept either: it may fit once the server has a longer context.
            if reply.finish in ("stop", "length"):
                self._store.put({missing[index]: asdict(reply)})
            deliver(missing[index], reply)

        stored = self._store.get(positions)
        for key, fields in stored.items():
            deliver(key, Reply(**fields))
        if missing := [key for key in positions if key not in stored]:
            self.model.generate([requests[positions[key][0]] for key in missing], decoding, keep)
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
