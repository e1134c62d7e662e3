"""Choosing the training row that a one-shot prompt shows before each test row."""

import functools
import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from srllm.builders.dataset import PLAIN, BuiltDataset, DatasetRow
from srllm.core.digest import digest
from srllm.core.errors import RecipeError
from srllm.methods.prompting.base import user
from srllm.models.base import Conversation
from srllm.scoring.row_inputs import inputs_of, plain_message
from srllm.tasks.config import Split

#: Enough for the luck of single examples to average out, and few enough to search for each test row.
_POOL = 128


@dataclass(frozen=True)
class Shots:
    """One task's examples, by structure and then by id."""

    task: str
    seed: int
    pools: Mapping[str, Mapping[str, Conversation]]

    def for_row(self, row: DatasetRow) -> Conversation:
        """Each row draws its own, by its id alone: conditions with the same pool show it the same example."""
        self.require(row["structure"])
        pool = self.pools[row["structure"]]
        return pool[min(pool, key=lambda example: digest(self.seed, row["id"], example))]

    def require(self, structure: str) -> None:
        if self.pools.get(structure):
            return
        if self.pools[PLAIN]:
            lack = f"none that has {structure} and"
            fix = "Raise `data.sr_ratio` or the task's `max_rows`, or leave it out of `eval.conditions`."
        else:
            lack = "none that"
            fix = "Give the task training rows of its own, or use another strategy."
        raise RecipeError(
            f"eval.prompting: an example comes from the training rows, and {self.task} has {lack} differs from "
            f"every test input. {fix}"
        )


def shots_of(dataset: BuiltDataset, task: str, seed: int) -> Shots:
    return _gather(dataset.folder, digest(dataset.manifest["splits"], dataset.manifest["tasks"]), task, seed)


@functools.lru_cache(maxsize=4)
def _gather(folder: Path, version: str, name: str, seed: int) -> Shots:
    """``version`` keeps a folder that was built again from getting its earlier rows."""
    dataset = BuiltDataset.open(folder)
    task = dataset.manifest["tasks"][name]

    def rows(split: Split) -> Iterator[DatasetRow]:
        return (row for chunk in dataset.chunks(split) for row in chunk if row["task"] == name)

    def spelling(row: DatasetRow) -> str:
        """A pair that is the other way round gives its answer away too."""
        return "\0".join(sorted("".join(text.casefold().split()) for text in inputs_of(task, row).values()))

    tested = {spelling(row) for row in rows("test")}
    drawn: dict[str, list[tuple[str, str, DatasetRow]]] = {condition: [] for condition in task["conditions"]}
    for row in rows("train"):
        if spelling(row) not in tested:
            heap = drawn[row["structure"]]
            push = heapq.heappush if len(heap) < _POOL else heapq.heappushpop
            push(heap, (digest(seed, row["id"]), row["id"], row))
    pools = {
        structure: {row["id"]: [row["prompt"][-1], *row["completion"]] for *_, row in heap}
        for structure, heap in drawn.items()
    }
    # A training row has one structure. Taking it away gives plain text the very examples that this structure has.
    source = next((heap for structure, heap in drawn.items() if structure != PLAIN and heap), drawn[PLAIN])
    pools[PLAIN] = {row["id"]: [user(plain_message(task, row)), *row["completion"]] for *_, row in source}
    return Shots(name, seed, pools)
