"""What training would read and how long it would go on, worked out without the weights."""

import functools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from srllm.builders.dataset import BuiltDataset, DatasetRow
from srllm.core.console import progress
from srllm.models import checkpoint
from srllm.models.chat import ChatFormat
from srllm.models.seq2seq import open_format
from srllm.tasks.config import Split
from srllm.training.arguments import seq2seq_arguments, sft_config
from srllm.training.base import base_checkpoint, require_training_rows
from srllm.training.job import TrainingJob
from srllm.training.pretraining import documents, encode_documents, pretraining_job
from srllm.training.rows import Encode, Limit
from srllm.training.seq2seq import encode_pairs, fit_format
from srllm.training.sft import encode_chats
from srllm.training.tunings import is_causal

#: Gives each row's length in tokens, and its fault if it has one: ``overlong`` or ``unspellable``.
Measure = Callable[[Sequence[DatasetRow]], Iterable[tuple[int, str | None]]]


@dataclass(frozen=True)
class Group:
    """Rows of one kind. They have no lengths where no tokenizer would read them."""

    split: str
    task: str
    structure: str
    rows: int
    median: int | None = None
    longest: int | None = None
    overlong: int = 0
    unspellable: int = 0


@dataclass(frozen=True)
class Phase:
    #: ``pretrain`` or ``train``.
    name: str
    #: Its training rows, and then any validation rows.
    groups: list[Group]
    limit: Limit
    steps: int
    rows_a_step: int
    #: Packing or early stopping may make the steps fewer.
    may_be_fewer: bool


def survey(job: TrainingJob, dataset: BuiltDataset, folder: str) -> list[Phase]:
    require_training_rows(dataset)
    base = base_checkpoint(job)
    config, phases = checkpoint.load_config(base), []
    encode: Encode
    if is_causal(job):
        chat = ChatFormat(checkpoint.load_tokenizer(base))
        encode, configure = functools.partial(encode_chats, chat), sft_config
    else:
        format = open_format(base, config)
        fit_format(format, dataset, has_adapter=bool(job.model.get("use_peft")))
        encode, configure = functools.partial(encode_pairs, format), seq2seq_arguments
    if job.pretrain is not None:
        first = pretraining_job(job)
        limit = Limit.of(first, config)
        measure = _within(limit, functools.partial(encode_documents, chat))
        groups = grouped("pretraining", *documents(job, dataset), measure)
        phases.append(_phase("pretrain", first, groups, limit, configure(first, folder, has_validation=False)))
    if job.train is not None:
        args = configure(job, folder, has_validation=bool(dataset.file("validation")))
        limit, groups = Limit.of(job, config), []
        splits: tuple[Split, ...] = ("train", "validation")
        for split in splits:
            groups += grouped(split, dataset.chunks(split), dataset.count(split), _within(limit, encode))
        phases.append(_phase("train", job, groups, limit, args))
    return phases


def grouped(split: str, chunks: Iterable[Sequence[DatasetRow]], total: int, measure: Measure) -> list[Group]:
    lengths, faults = defaultdict(list), defaultdict(list)
    with progress(f"Tokenising {split}", total) as advance:
        for chunk in chunks:
            for row, (length, fault) in zip(chunk, measure(chunk), strict=True):
                lengths[row["task"], row["structure"]].append(length)
                faults[row["task"], row["structure"]].append(fault)
            advance(len(chunk))
    return [
        Group(
            split,
            *name,
            rows=len(found),
            median=statistics.median_low(found),
            longest=max(found),
            overlong=faults[name].count("overlong"),
            unspellable=faults[name].count("unspellable"),
        )
        for name, found in lengths.items()
    ]


def _within(limit: Limit, encode: Encode) -> Measure:
    return lambda rows: ((found.length, limit.fault(found)) for found in encode(rows))


def _phase(name: str, job: TrainingJob, groups: list[Group], limit: Limit, args: Any) -> Phase:
    rows = sum(one.rows - one.overlong - one.unspellable for one in groups if one.split != "validation")
    at_once = args.train_batch_size * args.world_size
    batches = rows // at_once if args.dataloader_drop_last else math.ceil(rows / at_once)
    an_epoch = math.ceil(batches / args.gradient_accumulation_steps)
    steps = args.max_steps if args.max_steps > 0 else math.ceil(args.num_train_epochs * an_epoch)
    may_be_fewer = bool(job.early_stopping) or (getattr(args, "packing", False) and args.max_steps <= 0)
    return Phase(name, groups, limit, steps, at_once * args.gradient_accumulation_steps, may_be_fewer)
