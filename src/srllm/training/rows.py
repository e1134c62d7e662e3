"""Dataset rows as tokens and labels, checked before any training starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets
from datasets.arrow_writer import ArrowWriter

from srllm.builders.dataset import BuiltDataset, DatasetRow
from srllm.core.console import progress, warn
from srllm.core.errors import InputError
from srllm.models.chat import ChatFormat
from srllm.tasks.config import Split

IGNORED = -100
_IDS = datasets.List(datasets.Value("int32"))
_FEATURES = datasets.Features({"input_ids": _IDS, "labels": _IDS, "length": datasets.Value("int32")})


@dataclass(frozen=True)
class Limit:
    tokens: int
    #: Where the limit comes from, in words.
    origin: str
    skip: bool


@dataclass(frozen=True)
class TokenisedSplit:
    rows: datasets.Dataset
    overlong: int


def tokenise(
    dataset: BuiltDataset, split: Split, chat: ChatFormat, limit: Limit, scratch: Path, *, answer_only: bool = True
) -> TokenisedSplit:
    """Labels fall on the answer and one stop token. The rows are kept in a file in ``scratch``, not in memory."""
    file = scratch / f"{split}.arrow"
    overlong: list[tuple[int, str]] = []
    total = sum(count["rows"] for count in dataset.manifest["counts"] if count["split"] == split)
    with ArrowWriter(features=_FEATURES, path=str(file)) as writer, progress(f"Tokenising {split}", total) as advance:
        for chunk in dataset.chunks(split):
            columns: dict[str, list[Any]] = {name: [] for name in _FEATURES}
            for row, prompt, answer in _encoded(chunk, chat):
                length = len(prompt) + len(answer)
                if length > limit.tokens:
                    overlong.append((length, f"{row['id']} of {row['task']}"))
                    continue
                columns["input_ids"].append(prompt + answer)
                columns["labels"].append(([IGNORED] * len(prompt) if answer_only else prompt) + answer)
                columns["length"].append(length)
            writer.write_batch(columns)
            advance(len(chunk))
        writer.finalize()
    if overlong:
        length, name = max(overlong)
        problem = (
            f"{len(overlong):,} of {total:,} {split} rows are longer than {limit.origin}, {limit.tokens:,} tokens. "
            f"The longest is {name}, with {length:,}."
        )
        if len(overlong) == total:
            raise InputError(f"{problem} Raise the limit or shorten the rows.")
        if not limit.skip:
            raise InputError(f"{problem} Raise the limit, or set `overlong: skip` to leave them out.")
        warn(f"{problem} They are left out.")
    return TokenisedSplit(datasets.Dataset.from_file(str(file)), len(overlong))


def _encoded(rows: list[DatasetRow], chat: ChatFormat) -> Iterator[tuple[DatasetRow, list[int], list[int]]]:
    texts = [row["completion"][0]["content"] for row in rows]
    prompts = chat.prompt_ids([row["prompt"] for row in rows])
    for row, text, prompt, answer in zip(rows, texts, prompts, chat.answer_ids(texts), strict=True):
        if unspelt := chat.unspellable(text, answer):
            raise InputError(
                f"the tokenizer cannot spell {unspelt!r} in the answer to {row['id']} of {row['task']}, so the model "
                "could never write it. Use another model, or reword the answer."
            )
        yield row, prompt, [*answer, chat.stop_id]
