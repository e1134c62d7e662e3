"""Choosing the training method for a recipe, and measuring what it would read, without the weights."""

import functools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from srllm.core.errors import RecipeError
from srllm.core.logging import progress
from srllm.core.registry import Registry
from srllm.data.dataset import BuiltDataset, DatasetRow
from srllm.models import checkpoint
from srllm.models.chat_template import ChatFormat
from srllm.tasks.config import Split
from srllm.training.base import TrainingMethod, base_checkpoint, require_training_rows
from srllm.training.config import TrainingJob
from srllm.training.data import Encode, Limit
from srllm.training.grpo import Grpo, TaskRewards, grpo_config, grpo_limit, rewarded_rows
from srllm.training.pretraining import Pretraining, PretrainingFirst, documents, encode_documents, pretraining_job

Training: TypeAlias = TrainingMethod | PretrainingFirst
#: Gives each row's length in tokens, and its fault if it has one: ``overlong`` or ``unspellable``.
Measure = Callable[[Sequence[DatasetRow]], Iterable[tuple[int, str | None]]]
#: By the architecture that each trains, as :func:`srllm.models.checkpoint.architecture` names it.
TRAINING_METHODS: Registry[type[TrainingMethod]] = Registry(
    "architecture",
    causal="srllm.training.sft:FineTuning",
    encoder="srllm.training.encoder:EncoderTraining",
    seq2seq="srllm.training.seq2seq:Seq2SeqTraining",
)


def check_arguments(job: TrainingJob, folder: str) -> None:
    """What can be known of the settings without the rows."""
    method = method_for(job)
    if job.train is not None:
        method.arguments(job, folder, has_validation=True)
    if job.pretrain is not None:
        method.arguments(pretraining_job(job), folder, has_validation=False)
    if job.grpo is not None:
        grpo_config(job, folder, has_validation=True)


def check_grpo(job: TrainingJob, dataset: BuiltDataset, scratch: Path) -> None:
    """Raise now whatever would otherwise stop GRPO once supervised tuning is done."""
    method_for(job)
    require_training_rows(dataset)
    TaskRewards(job, dataset)
    rewarded_rows(job, dataset, grpo_config(job, scratch, has_validation=bool(dataset.file("validation"))), scratch)


def prepare(job: TrainingJob, dataset: BuiltDataset, checkpoints: Path, scratch: Path) -> Training:
    """Check the settings, the rows and the model, and give what trains it. With GRPO, that is the last stage alone."""
    method = method_for(job)
    if job.grpo is not None:
        return Grpo(job, dataset, checkpoints, scratch)
    if job.pretrain is None:
        return method(job, dataset, checkpoints, scratch)
    return (Pretraining if job.train is None else PretrainingFirst)(job, dataset, checkpoints, scratch)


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
    #: ``pretrain``, ``train`` or ``grpo``, whose rows of a step are the replies that it samples.
    name: str
    #: Its training rows, and then any validation rows.
    groups: list[Group]
    limit: Limit
    steps: int
    rows_a_step: int
    #: Packing or early stopping may make the steps fewer.
    may_be_fewer: bool


def length_stats(job: TrainingJob, dataset: BuiltDataset, folder: str, processes: int) -> list[Phase]:
    """Each phase of training, as so many ``processes`` would run it."""
    require_training_rows(dataset)
    base = base_checkpoint(job)
    config, phases = checkpoint.load_config(base), []
    method = method_for(job)
    encode, configure = method.encoder(job, dataset), method.arguments
    if job.pretrain is not None:
        first = pretraining_job(job)
        limit = Limit.of(first, config)
        measure = _within(limit, functools.partial(encode_documents, ChatFormat(checkpoint.load_tokenizer(base))))
        groups = grouped("pretraining", *documents(job, dataset), measure)
        args = configure(first, folder, has_validation=False)
        phases.append(_phase("pretrain", first, dataset, groups, limit, args, processes))
    if job.train is not None:
        args = configure(job, folder, has_validation=bool(dataset.file("validation")))
        limit, groups = Limit.of(job, config), []
        splits: tuple[Split, ...] = ("train", "validation")
        for split in splits:
            groups += grouped(split, dataset.chunks(split), dataset.count(split), _within(limit, encode))
        phases.append(_phase("train", job, dataset, groups, limit, args, processes))
    if job.grpo is not None:
        TaskRewards(job, dataset)
        args, limit = grpo_config(job, folder, has_validation=bool(dataset.file("validation"))), grpo_limit(job, config)
        groups = grouped("grpo", dataset.chunks("train"), dataset.count("train"), _within(limit, encode))
        phases.append(_phase("grpo", job, dataset, groups, limit, args, processes))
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


def _phase(
    name: str, job: TrainingJob, dataset: BuiltDataset, groups: list[Group], limit: Limit, args: Any, processes: int
) -> Phase:
    rows = sum(one.rows - one.overlong - one.unspellable for one in groups if one.split != "validation")
    rows = (Grpo if name == "grpo" else method_for(job)).rows_an_epoch(rows, dataset, args)
    at_once = args.train_batch_size * processes
    batches = rows // at_once if args.dataloader_drop_last else math.ceil(rows / at_once)
    an_epoch = math.ceil(batches / args.gradient_accumulation_steps)
    steps = args.max_steps if args.max_steps > 0 else math.ceil(args.num_train_epochs * an_epoch)
    may_be_fewer = bool(job.early_stopping) or (getattr(args, "packing", False) and args.max_steps <= 0)
    return Phase(name, groups, limit, steps, at_once * args.gradient_accumulation_steps, may_be_fewer)


def method_for(job: TrainingJob) -> type[TrainingMethod]:
    architecture = checkpoint.architecture(checkpoint.load_config(base_checkpoint(job)))
    for name, section in (("pretrain", job.pretrain), ("grpo", job.grpo)):
        if section is not None and architecture != "causal":
            problem = "is for causal models, and this one is an encoder-decoder or an encoder. Remove it."
            raise RecipeError(f"{name}: {problem}")
    return TRAINING_METHODS[architecture]
