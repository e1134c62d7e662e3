"""Dataset rows as tokens and labels, checked before any training starts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeAlias

import datasets
from datasets.arrow_writer import ArrowWriter

from srllm.builders.dataset import DatasetRow
from srllm.core.console import progress, warn
from srllm.core.errors import InputError
from srllm.models.checkpoint import context_length
from srllm.training.job import TrainingJob

IGNORED = -100
_IDS = datasets.List(datasets.Value("int32"))
_FEATURES = datasets.Features({"input_ids": _IDS, "labels": _IDS, "length": datasets.Value("int32")})


@dataclass(frozen=True)
class Limit:
    tokens: int
    #: Where the limit comes from, in words.
    origin: str
    skip_overlong: bool
    skip_unspellable: bool

    @classmethod
    def of(cls, job: TrainingJob, config: Any) -> Self:
        context, asked = context_length(config), (job.train or {}).get("max_length")
        tokens, origin = (asked, "train.max_length") if asked and asked < context else (context, "the model's context")
        return cls(tokens, origin, job.skip_overlong, job.skip_unspellable)

    def fault(self, row: "Encoded") -> str | None:
        return "unspellable" if row.unspelt else "overlong" if row.length > self.tokens else None


@dataclass(frozen=True, slots=True)
class Encoded:
    input_ids: list[int]
    labels: list[int]
    #: What has to be within the limit.
    length: int
    #: The characters of the answer that the tokenizer loses.
    unspelt: str


Encode: TypeAlias = Callable[[Sequence[DatasetRow]], Iterator[Encoded]]


@dataclass(frozen=True)
class TokenisedSplit:
    rows: datasets.Dataset
    overlong: int
    unspellable: int


def tokenise(
    chunks: Iterable[Sequence[DatasetRow]],
    total: int,
    split: str,
    encode: Encode,
    limit: Limit,
    scratch: Path,
) -> TokenisedSplit:
    """The rows are kept in a file in ``scratch``, not in memory."""
    file = scratch / f"{split}.arrow"
    overlong: list[tuple[int, str]] = []
    unspellable: list[tuple[str, str]] = []
    with ArrowWriter(features=_FEATURES, path=str(file)) as writer, progress(f"Tokenising {split}", total) as advance:
        for chunk in chunks:
            kept = []
            for row, found in zip(chunk, encode(chunk), strict=True):
                name = f"{row['id']} of {row['task']}"
                if (fault := limit.fault(found)) == "unspellable":
                    unspellable.append((found.unspelt, name))
                elif fault:
                    overlong.append((found.length, name))
                else:
                    kept.append(found)
            writer.write_batch({name: [getattr(found, name) for found in kept] for name in _FEATURES})
            advance(len(chunk))
        writer.finalize()
    is_empty = len(overlong) + len(unspellable) == total
    if unspellable:
        characters, name = unspellable[0]
        problem = (
            f"the tokenizer cannot spell {characters!r} in the answer to {name}, so the model could never write it. "
            f"{len(unspellable):,} of {total:,} {split} rows have such an answer."
        )
        _settle(problem, "Use another model", "unspellable", limit.skip_unspellable, is_empty and not overlong)
    if overlong:
        length, name = max(overlong)
        problem = (
            f"{len(overlong):,} of {total:,} {split} rows are longer than {limit.origin}, {limit.tokens:,} tokens. "
            f"The longest is {name}, with {length:,}."
        )
        _settle(problem, "Raise the limit", "overlong", limit.skip_overlong, is_empty)
    return TokenisedSplit(datasets.Dataset.from_file(str(file)), len(overlong), len(unspellable))


def _settle(problem: str, fix: str, key: str, skip: bool, leaves_none: bool) -> None:
    if leaves_none:
        raise InputError(f"{problem} {fix} or change the rows.")
    if not skip:
        raise InputError(f"{problem} {fix}, or set `{key}: skip` to leave them out.")
    warn(f"{problem} They are left out.")
