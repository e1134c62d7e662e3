"""Deciding which of a task's examples go to which split, and which carry a structure.

The plan holds a few bytes an example. Splits depend on neither the structure nor its ratio, so that a text-only
control has the same rows, and the test rows do not depend on the seed either.
"""

import hashlib
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from srllm.core.errors import InputError
from srllm.core.reading import digest
from srllm.tasks.config import SPLITS, Split, TaskConfig
from srllm.tasks.layouts import layout_of
from srllm.tasks.loading import Example, TaskReader
from srllm.tasks.near_copies import Texts

DEFAULT_TEST_FRACTION = 0.1
#: In place of a condition's number, for a row that stays plain text.
TEXT_ONLY = -1
#: In place of a split's number, for a row that is left out.
OVER_THE_CAP, REPEATS_A_TEST_ROW = -1, -2

Rows: TypeAlias = NDArray[np.intp]


@dataclass(frozen=True)
class SplitPlan:
    """By example, counted through the task's sources in order."""

    #: An index into ``SPLITS``, or why the example is in none.
    split: NDArray[np.int8]
    #: An index into the conditions, or ``TEXT_ONLY``.
    condition: NDArray[np.int8]
    #: Test examples whose inputs also occur in training or validation.
    seen_in_training: NDArray[np.bool_]


@dataclass(frozen=True)
class Mixture:
    conditions: int
    sr_ratio: float
    validation_fraction: float
    seed: int


def plan_task(reader: TaskReader, mixture: Mixture, can_carry: Callable[[Example], list[bool]]) -> SplitPlan:
    """``can_carry`` says for each condition whether an example has, or can be given, what it takes."""
    hashes, able = array("Q"), array("B")
    given: dict[Split, Rows] = {}
    deciding, texts = _deciding_inputs(reader), []
    has_near_copies = layout_of(reader.task.layout).has_near_copies
    for source in reader.sources:
        start = len(hashes)
        for example in reader.examples(source):
            hashes.append(_input_hash(example, deciding))
            able.extend(can_carry(example))
            if has_near_copies:
                texts.append(" ".join(example.cells[name] for name in deciding))
        if len(hashes) == start:
            raise InputError("has no row with both a label and its inputs.", reader.sources[source][0].name)
        given[source] = np.arange(start, len(hashes))
    inputs = np.array(hashes)
    random = np.random.default_rng(int(digest(mixture.seed, reader.task.name), 16))
    size = len(inputs)
    plan = SplitPlan(np.full(size, OVER_THE_CAP, np.int8), np.full(size, TEXT_ONLY, np.int8), np.zeros(size, bool))
    given = _with_test_rows(reader.task, given, inputs)

    def occur_in(rows: Rows, others: Rows) -> NDArray[np.bool_]:
        if not texts:
            return np.isin(inputs[rows], inputs[others])
        known = Texts(texts[row] for row in others)
        return np.array([texts[row] in known for row in rows], bool)

    if reader.task.overlap == "drop":
        for split in sorted(given.keys() - {"test"}):
            repeats = occur_in(given[split], given["test"])
            if len(repeats) and repeats.all():
                problem = f"every {split} row of {reader.task.name} is also a test row."
                raise InputError(f"{problem} Give it other rows, or set its `overlap` to keep.")
            plan.split[given[split][repeats]] = REPEATS_A_TEST_ROW
            given[split] = given[split][~repeats]
    chosen = _choose_splits(reader.task, given, inputs, mixture.validation_fraction, random)
    for split, rows in chosen.items():
        plan.split[rows] = SPLITS.index(split)
        if split != "test":
            carriers = np.array(able, bool).reshape(len(inputs), mixture.conditions)
            _share_out(plan.condition, random.permutation(rows), carriers, mixture)
            plan.seen_in_training[chosen["test"]] |= occur_in(chosen["test"], rows)
    return plan


def _deciding_inputs(reader: TaskReader) -> list[str]:
    """Rows that agree in these count as one input, and so stay together, as a question's candidate answers do."""
    if layout_of(reader.task.layout).split_by_first_input:
        return reader.inputs[:1]
    return reader.inputs[:-1] if reader.task.metric == "multirc" else reader.inputs


def _input_hash(example: Example, inputs: list[str]) -> int:
    """The same for inputs that differ only in letter case and spacing."""
    parts = [*(turn["content"] for turn in example.history), *(example.cells[name] for name in inputs)]
    text = "\0".join("".join(part.casefold().split()) for part in parts)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _with_test_rows(task: TaskConfig, given: dict[Split, Rows], inputs: NDArray[np.uint64]) -> dict[Split, Rows]:
    if "test" in given:
        if task.test_fraction:
            raise InputError(f"the task {task.name} has test rows of its own. Remove them or its `test_fraction`.")
        return given
    if "train" not in given:
        raise InputError(f"the task {task.name} has only validation rows. Give it `train` or `test` rows.")
    test, train = _hold_out(given["train"], inputs, len(given["train"]) * (task.test_fraction or DEFAULT_TEST_FRACTION))
    return {**given, "train": train, "test": test}


def _choose_splits(
    task: TaskConfig,
    given: dict[Split, Rows],
    inputs: NDArray[np.uint64],
    validation_fraction: float,
    random: np.random.Generator,
) -> dict[Split, Rows]:
    chosen = dict(given)
    # Multiplying by an odd number reorders the hashes and keeps equal inputs together.
    seeded = inputs * (random.integers(1 << 63, dtype=np.uint64) * np.uint64(2) + np.uint64(1))
    if "train" in chosen and "validation" not in chosen:
        share = min(len(chosen["train"]), task.max_rows.get("train", len(inputs))) * validation_fraction
        chosen["validation"], chosen["train"] = _hold_out(chosen["train"], seeded, share)
    if "train" in chosen and not len(chosen["train"]):
        raise InputError(f"the task {task.name} has too few distinct rows to hold some out and train on the rest.")
    for split, rows in chosen.items():
        keys, cap = inputs if split == "test" else seeded, task.max_rows.get(split)
        if cap and cap < len(rows) and task.metric == "multirc":
            chosen[split] = _hold_out(rows, keys, cap)[0]
        else:
            chosen[split] = _ordered(rows, keys)[:cap]
    return chosen


def _ordered(rows: Rows, keys: NDArray[np.uint64]) -> Rows:
    return rows[np.argsort(keys[rows], kind="stable")]


def _hold_out(rows: Rows, keys: NDArray[np.uint64], share: float) -> tuple[Rows, Rows]:
    """Split off about ``share`` rows, and at least one if it is not 0. Equal inputs stay on one side."""
    rows = _ordered(rows, keys)
    if not share or not len(rows):
        return rows[:0], rows
    cut = np.searchsorted(keys[rows], keys[rows[max(1, round(share)) - 1]], side="right")
    return rows[:cut], rows[cut:]


def _share_out(condition: NDArray[np.int8], shuffled: Rows, carriers: NDArray[np.bool_], mixture: Mixture) -> None:
    total = round(len(shuffled) * mixture.sr_ratio)
    for number in range(mixture.conditions):
        quota = len(range(number, total, mixture.conditions))
        free = shuffled[condition[shuffled] == TEXT_ONLY]
        # Rows that lack the structure come last: if they are needed at all, they fall back to text and are counted.
        condition[free[np.argsort(~carriers[free, number], kind="stable")[:quota]]] = number
