"""The memory and the disk that a run needs, and warning before the work starts where it has less."""

import heapq
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from srllm.core.config import home_path
from srllm.core.logging import inform, warn
from srllm.data.dataset import BuiltDataset, DatasetRow
from srllm.models import checkpoint
from srllm.models.config import LocalSpec
from srllm.models.loading import open_local
from srllm.models.memory import GB, Hardware, inference_memory
from srllm.runs.folder import RunFolder
from srllm.runs.recipe import Recipe
from srllm.runs.train import is_trained, training_key
from srllm.tasks.config import Split
from srllm.training.config import inference_spec

#: The longest row in tokens is taken to be among so many that are longest in characters.
_CANDIDATES = 64
#: A run's stages that load its model. The first stands for every kind of training.
STAGES = ("train", "eval")
_TRAINING = ("pretrain", "train", "grpo")
_SMALLER_MODEL = "set model.dtype to bfloat16 or model.load_in_4bit"


@dataclass(frozen=True)
class Lengths:
    """In tokens. Before the rows are built they are 0, which leaves what the model alone takes."""

    #: The longest row that is trained on, with its answer.
    train: int = 0
    #: The longest prompt that is scored.
    test: int = 0


@dataclass(frozen=True)
class Need:
    """What one stage takes, in bytes."""

    #: ``pretrain``, ``train``, ``grpo`` or ``eval``.
    stage: str
    #: The batch on each device that the memory is for.
    rows: int
    tokens: int
    #: On each device.
    memory: float
    #: In the run folder: the most while the stage runs, and what stays.
    disk: float = 0
    kept: float = 0


def local_spec(recipe: Recipe) -> LocalSpec | None:
    spec = recipe.model and inference_spec(recipe.model, batch_size=recipe.eval.batch_size)
    return spec if isinstance(spec, LocalSpec) else None


def lengths_of(recipe: Recipe, dataset: BuiltDataset, stages: Collection[str] = STAGES) -> Lengths:
    if not stages or not (spec := local_spec(recipe)):
        return Lengths()
    train = test = 0
    if recipe.trains and "train" in stages:
        from srllm.training.methods import method_for

        encode = method_for(job := recipe.training_job()).encoder(job, dataset)
        train = max((row.length for row in encode(_longest(dataset, "train", "validation"))), default=0)
    if "eval" in stages and (tested := [row["prompt"] for row in _longest(dataset, "test")]):
        # A task that cuts its rows into windows never shows the model a longer prompt.
        windows = [task["windows"]["window"] for task in dataset.manifest["tasks"].values() if task.get("fits_itself")]
        test = max(windows or map(len, open_local(spec).prompt_ids(tested)))
    return Lengths(train, test)


def _longest(dataset: BuiltDataset, *splits: Split) -> list[DatasetRow]:
    rows = (row for split in splits for chunk in dataset.chunks(split) for row in chunk)
    return heapq.nlargest(_CANDIDATES, rows, key=_characters)


def _characters(row: DatasetRow) -> int:
    return sum(len(turn["content"]) for turn in (*row["prompt"], *row["completion"]))


def needs_of(
    recipe: Recipe, hardware: Hardware, lengths: Lengths, stages: Collection[str] = STAGES, config: Any = None
) -> list[Need]:
    """For those of the ``stages`` that run the recipe's own model here. ``config`` stands in for that model's."""
    if not stages or not (spec := local_spec(recipe)):
        return []
    config = config or checkpoint.load_config(checkpoint.checkpoint_of(spec))
    context = checkpoint.context_length(config)
    prompt = min(lengths.test, context)
    reply = recipe.eval.decoding.max_new_tokens + getattr(recipe.eval.prompting, "max_new_tokens", 0)
    reply = min(reply, context - prompt) if prompt and checkpoint.architecture(config) != "encoder" else 0
    try:
        needs = list(_training(recipe, config, hardware, min(lengths.train, context))) if "train" in stages else []
        if "eval" in stages:
            memory = inference_memory(spec, config, hardware, prompt, reply)
            needs.append(Need("eval", spec.batch_size, prompt + reply, memory))
    except (ValueError, AttributeError, ImportError) as error:  # an unusual network may run well all the same
        inform(f"The memory of {spec.model_name_or_path} cannot be estimated: {str(error).splitlines()[0]}")
        return []
    return needs


def _training(recipe: Recipe, config: Any, hardware: Hardware, longest: int) -> Iterator[Need]:
    for stage in _TRAINING:
        if (settings := getattr(recipe, stage, None)) is None:
            continue
        from srllm.training.footprint import TrainedNetwork

        network = TrainedNetwork(recipe.model or {}, config, settings, hardware)
        limit = ((recipe.train or {}) if stage == "grpo" else settings).get("max_length")
        tokens = limit if limit and (settings.get("packing") or limit < longest) else longest
        if stage == "grpo":
            from srllm.training.grpo import grpo_config

            args = grpo_config(recipe.training_job(), recipe.output_dir, has_validation=True)
            found, tokens = network.grpo(args, tokens), tokens + args.max_completion_length
        else:
            found = network.supervised(tokens)
        # The trainer writes a checkpoint before it deletes the oldest. The last one's weights are the model's.
        saved = 0 if settings.get("save_strategy") == "no" else settings.get("save_total_limit") or 2
        disk = found.model + found.checkpoint * (saved + 1 if saved else 0)
        if settings.get("save_only_model") is False:
            kept = found.model + saved * found.checkpoint
        else:
            kept = found.model * (1 if network.hardware.sharding == "FSDP" else max(saved, 1))
        yield Need(stage, settings.get("per_device_train_batch_size", 8), tokens, found.memory, disk, kept)


def disk_of(runs: Sequence[Sequence[Need]]) -> tuple[float, float]:
    """The most that runs take, one after another, and what stays. A run's checkpoints are cleared as it ends."""
    kept = sum(need.kept for needs in runs for need in needs)
    return kept + max((sum(need.disk - need.kept for need in needs) for needs in runs), default=0), kept


def _free_disk(output_dir: str) -> int:
    folder = home_path(output_dir).absolute()
    return shutil.disk_usage(next(one for one in (folder, *folder.parents) if one.exists())).free


def gigabytes(size: float) -> str:
    return f"{size / GB:,.0f} GB" if size >= 10 * GB else f"{max(size / GB, 0.1):.1f} GB"


def largest(runs: Sequence[Sequence[Need]]) -> list[Need]:
    """For each stage, the need of the run that takes most memory in it."""
    by_size = sorted((need for needs in runs for need in needs), key=lambda need: need.memory)
    by_stage = {need.stage: need for need in by_size}
    return [by_stage[stage] for stage in (*_TRAINING, "eval") if stage in by_stage]


def shortfalls(runs: Sequence[Sequence[Need]], hardware: Hardware, output_dir: str) -> Iterator[str]:
    """What the runs lack, with the keys that would mend it. Hardware of unknown size lacks nothing."""
    for need in largest(runs):
        if not hardware.memory or need.memory <= hardware.memory:
            continue
        if need.stage == "eval":
            fix = f"Lower eval.batch_size, or {_SMALLER_MODEL}."
            if hardware.gpus and hardware.processes > 1:
                fix += " Or launch only `train`: without a launcher, `srllm eval` spreads the model over the GPUs."
        else:
            fix = (
                f"Lower {need.stage}.per_device_train_batch_size, set {need.stage}.activation_checkpointing, train an "
                f"adapter with model.use_peft, or {_SMALLER_MODEL}."
            )
            if hardware.gpus > 1 and not hardware.sharding:
                fix += " Or launch with accelerate_configs/fsdp.yaml, which divides the weights among the GPUs."
        amount = f"{'about' if need.tokens else 'at least'} {gigabytes(need.memory)}{' on each' * (hardware.gpus > 1)}"
        yield f"{need.stage} will probably not fit {hardware}: it needs {amount}. {fix}"
    if hardware.memory and (most := disk_of(runs)[0]) > (free := _free_disk(output_dir)):
        yield (
            f"training may take {gigabytes(most)} of disk, and {gigabytes(free)} is free. Change `output_dir`, or "
            "set train.save_total_limit to 1 or train.save_strategy to no."
        )


def warn_unless_it_fits(
    recipes: Sequence[Recipe], stages: Collection[str] = STAGES, dataset: BuiltDataset | None = None
) -> bool:
    """For a run or a study's cells. Without a run's ``dataset``, it is about the models alone.

    Returns whether they lack anything.
    """
    hardware, runs, known = Hardware.here(), [], dict[str, list[Need]]()
    for recipe in recipes:
        left = [stage for stage in stages if stage == "eval" or not _is_trained(recipe, dataset)]
        if (key := recipe.model_dump_json(exclude={"output_dir", "seed", "data"}) + str(left)) not in known:
            known[key] = needs_of(recipe, hardware, lengths_of(recipe, dataset, left) if dataset else Lengths(), left)
        runs.append(known[key])
    lacks = list(shortfalls(runs, hardware, recipes[0].output_dir))
    for message in lacks:
        warn(message, once=True)
    if hardware.processes < hardware.gpus and any(need.stage in _TRAINING for needs in runs for need in needs):
        warn(
            f"{hardware.gpus} GPUs are in sight, and without a launcher one process trains, on one device's batch. "
            "To multiply it by their number, start with `accelerate launch` and one of accelerate_configs/.",
            once=True,
        )
    return bool(lacks)


def _is_trained(recipe: Recipe, dataset: BuiltDataset | None) -> bool:
    """Without the rows, any model in the run's folder is taken to be the recipe's."""
    folder = RunFolder(home_path(recipe.output_dir))
    if not recipe.trains:
        return True
    return folder.model.is_dir() and (not dataset or is_trained(training_key(recipe, dataset), folder))
