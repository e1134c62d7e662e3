"""Going on from supervised tuning with TRL's ``GRPOTrainer`` (Shao et al. 2024), rewarded by each task's metric."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
import trl
from trl.import_utils import is_vllm_available
from trl.models import unwrap_model_for_generation

from srllm.core.errors import InputError, RecipeError
from srllm.data.dataset import BuiltDataset, DatasetRow
from srllm.data.rows import source_columns
from srllm.models import checkpoint
from srllm.models.base import Decoding
from srllm.models.chat_template import ChatFormat
from srllm.models.generation import sample_tokens
from srllm.scoring.completions import Completion
from srllm.scoring.rewards import Reward
from srllm.structures.model_output import without_thinking
from srllm.tasks.config import Split
from srllm.training.arguments import trainer_arguments
from srllm.training.base import Splits, TrainingMethod, base_checkpoint
from srllm.training.config import TrainingJob
from srllm.training.data import Encode, Encoded, Limit, tokenise
from srllm.training.sft import FineTuning, encode_chats

_FAULT_PENALTY = 0.5


def grpo_config(job: TrainingJob, checkpoints: str | Path, *, has_validation: bool) -> trl.GRPOConfig:
    """Validation is off unless it is asked for, since it samples replies to every validation row."""
    settings = {key: value for key, value in (job.grpo or {}).items() if key != "fault_penalty"}
    defaults = {"eval_strategy": "steps" if "eval_steps" in settings else "no"}
    if settings.get("load_best_model_at_end"):
        defaults["metric_for_best_model"] = "reward"
    job = replace(job, early_stopping=None)
    args = trainer_arguments(trl.GRPOConfig, defaults | settings, job, checkpoints, has_validation, "grpo")
    if args.use_vllm and not is_vllm_available():
        raise RecipeError("grpo.use_vllm: needs vLLM. Run `pip install 'trl[vllm]'`.")
    return args


def grpo_limit(job: TrainingJob, config: Any) -> Limit:
    """That of supervised tuning, whose rows GRPO takes, and one on their answers."""
    longest = (job.grpo or {}).get("max_completion_length", trl.GRPOConfig.max_completion_length)
    return replace(Limit.of(job, config), answer_tokens=longest)


class TaskRewards:
    """A reward function for TRL that judges each completion as its row's task would."""

    #: TRL logs it under this name.
    __name__ = "metric"

    def __init__(self, job: TrainingJob, dataset: BuiltDataset) -> None:
        penalty = (job.grpo or {}).get("fault_penalty", _FAULT_PENALTY)
        trained = {count["task"] for count in dataset.manifest["counts"] if count["split"] != "test"}
        tasks = {name: task for name, task in dataset.manifest["tasks"].items() if name in trained}
        self._rewards = {name: Reward.of(name, task, dataset.folder, penalty) for name, task in tasks.items()}
        self.metrics = list(dict.fromkeys(reward.metric for reward in self._rewards.values()))

    def __call__(self, completions: Sequence[Any], row: Sequence[str], **_: Any) -> list[float]:
        """``row`` has each completion's dataset row, as JSON."""
        return [
            self._reward(turns[-1]["content"], json.loads(one)) for turns, one in zip(completions, row, strict=True)
        ]

    def _reward(self, text: str, row: DatasetRow) -> float:
        reference, *others = row.get("references") or [row["completion"][0]["content"]]
        prompt = tuple(message["content"] for message in row["prompt"])
        database = source_columns(row).get("db_id")
        try:
            return self._rewards[row["task"]](
                Completion(without_thinking(text), reference, prompt, tuple(others), database)
            )
        except InputError as error:
            raise InputError(f"the answer to {row['id']} of {row['task']} gives no reward: {error.problem}") from None


class _Trainer(trl.GRPOTrainer):
    """Prompts the model as supervised tuning and scoring do, and takes the rows in the same order after a break."""

    chat: ChatFormat

    def _tokenize_prompts(self, prompts: list[Any]) -> Any:
        return self.chat.prompt_ids(prompts), None, {}

    def _get_train_sampler(self, dataset: Any = None) -> Any:
        sampler = super()._get_train_sampler(dataset)
        if self.shuffle_dataset:
            self.remove_callback(_Reshuffler)
            self.add_callback(_Reshuffler(sampler.generator))
        return sampler

    def _generate_single_turn(self, prompt_ids: list[list[int]], *others: Any, **options: Any) -> Any:
        """On a CPU, where the replies that have ended would cost ``generate`` as much as the rest."""
        args = self.args
        is_plain = not (args.top_k or args.min_p or args.generation_kwargs or args.repetition_penalty != 1)
        if args.use_vllm or self.is_fsdp_enabled or args.device.type != "cpu" or not is_plain:
            return super()._generate_single_turn(prompt_ids, *others, **options)
        decoding = Decoding(max_new_tokens=args.max_completion_length, temperature=args.temperature, top_p=args.top_p)
        unwrapped = unwrap_model_for_generation(
            self.model_wrapped, self.accelerator, gradient_checkpointing_kwargs=args.activation_checkpointing_kwargs
        )
        with unwrapped as network, torch.no_grad(), self.accelerator.autocast():
            return sample_tokens(network, prompt_ids, decoding, self.chat.pad_id, self.eos_token_ids), None, None


class _Reshuffler(transformers.TrainerCallback):
    """TRL's sampler draws each epoch from one stream, which a run that resumes would start again."""

    def __init__(self, generator: torch.Generator) -> None:
        self._generator = generator

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._generator.manual_seed(args.seed + (int(state.epoch) << 20))


class Grpo(TrainingMethod):
    """It trains the weights, or the adapter, in the job's ``start_from``."""

    section = "grpo"
    measures = ("reward", "eval_reward")
    arguments = staticmethod(grpo_config)

    @staticmethod
    def encoder(job: TrainingJob, dataset: BuiltDataset) -> Encode:
        return FineTuning.encoder(job, dataset)

    @staticmethod
    def rows_an_epoch(rows: int, dataset: BuiltDataset, args: Any) -> int:
        prompts = args.generation_batch_size // args.num_generations
        return rows // prompts * args.generation_batch_size * args.num_iterations

    def _prepare(self, dataset: BuiltDataset, scratch: Path) -> Any:
        self._job = replace(self._job, early_stopping=None)  # which is for supervised tuning
        args = grpo_config(self._job, self._checkpoints, has_validation=self._validates(dataset))
        self._chat = ChatFormat(checkpoint.load_tokenizer(self._base))
        self._rewards = TaskRewards(self._job, dataset)
        self.splits = rewarded_rows(self._job, dataset, args, scratch)
        options, quantization, adapter = self._model_settings(args)
        options = {"device_map": "auto"} | options | (args.model_init_kwargs or {})
        start = str(self._job.start_from)
        with checkpoint.as_model_error(start):
            if adapter:
                options |= {"quantization_config": quantization} if quantization else {}
                base = transformers.AutoModelForCausalLM.from_pretrained(self._base.name, **options)
                model: Any = peft.PeftModel.from_pretrained(base, start, is_trainable=True)
            else:
                model = start
            args.model_init_kwargs = None if adapter else options
            trainer = _Trainer(
                model, self._rewards, args, processing_class=self._chat.tokenizer, **self._trainer_settings()
            )
        trainer.chat = self._chat
        return trainer

    def _encode(self, rows: Sequence[DatasetRow]) -> Iterator[Encoded]:
        return encode_chats(self._chat, rows)

    def _save(self, target: Path, dtype: Any) -> None:
        model = self.trainer.model
        if "ref" in getattr(model, "peft_config", ()):  # the frozen copy from which `beta` keeps it from straying
            model.delete_adapter("ref")
        super()._save(target, dtype)

    def run(self, target: Path) -> dict[str, Any]:
        return super().run(target) | {"rewards": self._rewards.metrics}


def rewarded_rows(job: TrainingJob, dataset: BuiltDataset, args: trl.GRPOConfig, scratch: Path) -> Splits:
    """The rows whose answer the model has room to write. It needs no weights."""
    limit, encode = grpo_limit(job, checkpoint.load_config(base_checkpoint(job))), Grpo.encoder(job, dataset)
    splits: Splits = {}
    names: tuple[Split, ...] = ("train",) if args.eval_strategy == "no" else ("train", "validation")
    for split in names:
        found = tokenise(dataset.chunks(split), dataset.count(split), split, encode, limit, scratch, keep_rows=True)
        splits[split] = replace(found, rows=found.rows.with_transform(_with_prompts, columns=["row"]))
    if (rows := len(splits["train"].rows)) < (prompts := args.generation_batch_size // args.num_generations):
        raise RecipeError(f"grpo: a batch has {prompts:,} prompts, and there are {rows:,} rows. Make it smaller.")
    return splits


def _with_prompts(batch: Mapping[str, list[str]]) -> dict[str, list[Any]]:
    return {"prompt": [json.loads(row)["prompt"] for row in batch["row"]], "row": batch["row"]}
