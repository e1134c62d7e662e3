"""Dataset rows as tokens and labels, checked before any training starts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import datasets
from datasets.arrow_writer import ArrowWriter

from srllm.builders.dataset import DatasetRow
from srllm.core.console import progress, warn
from srllm.core.errors import InputError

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


@dataclass(frozen=True, slots=True)
class Encoded:
    input_ids: list[int]
    labels: list[int]
    #: What has to be within the limit.
    length: int
    #: The characters of the answer that the tokenizer loses.
    unspelt: str


@dataclass(frozen=True)
class TokenisedSplit:
    rows: datasets.Dataset
    overlong: int
    unspellable: int


def tokenise(
    chunks: Iterable[Sequence[DatasetRow]],
    total: int,
    split: str,
    encode: Callable[[Sequence[DatasetRow]], Iterator[Encoded]],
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
                if found.unspelt:
                    unspellable.append((found.unspelt, name))
                elif found.length > limit.tokens:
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
