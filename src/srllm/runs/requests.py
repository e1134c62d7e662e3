"""Counting the requests that runs would send to servers, and so pay for, without sending any."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from srllm.core.reading import digest
from srllm.data.conditions import parts_of
from srllm.data.dataset import BuiltDataset, DatasetRow
from srllm.jobs.registry import scorer_of
from srllm.models.base import Decoding, Model, OnReply, Reply, Request
from srllm.models.cache import Cached, NotCachedError
from srllm.models.server import ServerModel, ServerSpec
from srllm.runs.recipe import Recipe
from srllm.runs.servers import servers_within
from srllm.runs.systems import structures_of
from srllm.scoring.scorer import EvalJob
from srllm.tasks.config import SPLITS


class _Rehearsed(ServerModel):
    """Notes each request, and makes up a reply that differs from every other."""

    def __init__(self, spec: ServerSpec, asked: set[int], salt: str) -> None:
        super().__init__(spec)
        self._asked, self._salt = asked, salt

    def generate(self, requests: Sequence[Request], decoding: Decoding, on_reply: OnReply | None = None) -> list[Reply]:
        replies, settings = [], decoding.model_dump_json()
        for position, request in enumerate(requests):
            self._asked.add(key := hash((self._salt, settings, repr(request))))
            replies.append(Reply(f"reply {key}"))
            if on_reply:
                on_reply(position, replies[-1])
        return replies


class RequestCount:
    """Equal requests are sent once, however many runs make them, so a study's cells share one count."""

    def __init__(self) -> None:
        self._asked: dict[tuple[str, ServerSpec], set[int]] = defaultdict(set)
        self._uncounted: set[tuple[str, ServerSpec]] = set()

    def totals(self) -> list[tuple[str, ServerSpec, int | None]]:
        """Each use of a server, with its number of requests if that can be told. Retries come on top."""
        uses = dict.fromkeys([*self._asked, *sorted(self._uncounted, key=str)])
        return [(*use, None if use in self._uncounted else len(self._asked[use])) for use in uses]

    def add_uncounted(self, use: str, section: object) -> None:
        self._uncounted |= {(use, spec) for spec in servers_within(section)}

    def add_structures(self, recipe: Recipe, plain: BuiltDataset) -> None:
        """Those for the structures that a build would add to the ``plain`` rows, whatever the cache holds of them."""
        conditions, data = structures_of(recipe), dict(recipe.data)
        parser, refiner = (next(servers_within(data.get(key)), None) for key in ("parser", "refiner"))
        for split in SPLITS:
            for row in (row for chunk in plain.chunks(split) for row in chunk):
                carried = conditions if split == "test" else _drawn(row, conditions, data["sr_ratio"], recipe.seed)
                texts = [row["inputs"][name] for name in plain.manifest["tasks"][row["task"]]["structured_inputs"]]
                for part in (part for condition in carried for part in parts_of(condition)):
                    keys = [(part.kind, text) for text in texts if text]
                    if parser:
                        self._asked["parser", parser].update(map(hash, keys))
                    if refiner and part.described:
                        samples = range(data["refiner"].samples if data["refiner"].decoding.temperature else 1)
                        source = hash(repr(data["parser"]))
                        self._asked["refiner", refiner].update(hash((source, key, n)) for key in keys for n in samples)

    def add_trial(self, spec: ServerSpec, job: EvalJob, rows: Sequence[DatasetRow], stands_for: str = "") -> None:
        """Scores the rows with made-up replies. They may be plain ones that stand for rows yet to be built."""
        model: Model = _Rehearsed(spec, self._asked["eval", spec], stands_for)
        model = model if stands_for else Cached(model, is_read_only=True)
        with suppress(NotCachedError):  # a scorer's own model, such as BERTScore's, comes after the requests
            scorer_of(job.task).predict(replace(job, model=model), rows, lambda _: None)


def _drawn(row: DatasetRow, conditions: Sequence[str], ratio: float, seed: int) -> Sequence[str]:
    """One condition for a share of the training rows. They are not the rows that the build will draw, but as many."""
    draw = int(digest(seed, row["task"], row["id"])[:8], 16) / 16**8
    return [conditions[int(draw / ratio * len(conditions))]] if draw < ratio else []
