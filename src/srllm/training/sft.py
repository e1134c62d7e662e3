"""Fine-tuning a causal model on a built dataset with TRL's ``SFTTrainer``."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import peft
import trl

from srllm.data.dataset import BuiltDataset, DatasetRow
from srllm.models import checkpoint
from srllm.models.chat_template import ChatFormat, unspellable
from srllm.training.arguments import sft_config
from srllm.training.base import TrainingMethod, base_checkpoint
from srllm.training.config import TrainingJob
from srllm.training.data import IGNORED, Bucketing, Encode, Encoded


class _BucketingTrainer(Bucketing, trl.SFTTrainer):
    pass


class FineTuning(TrainingMethod):
    arguments = staticmethod(sft_config)

    @staticmethod
    def encoder(job: TrainingJob, dataset: BuiltDataset) -> Encode:
        return functools.partial(encode_chats, ChatFormat(checkpoint.load_tokenizer(base_checkpoint(job))))

    def _prepare(self, dataset: BuiltDataset, scratch: Path) -> Any:
        args = sft_config(self._job, self._checkpoints, has_validation=self._validates(dataset))
        if not (args.packing or args.eval_packing):
            args.max_length = None  # every row is checked here, so that TRL has nothing to cut
        self._chat = ChatFormat(checkpoint.load_tokenizer(self._base))
        self._answer_only = args.completion_only_loss is not False
        self._tokenise(dataset, scratch)
        options, quantization, adapter = self._model_settings(args)
        args.model_init_kwargs = options | (args.model_init_kwargs or {})
        start = self._job.start_from
        with checkpoint.as_model_error(self._base.name):
            trainer = (_BucketingTrainer if self._buckets else trl.SFTTrainer)(
                model=str(start) if start and not adapter else self._base.name,
                args=args,
                processing_class=self._chat.tokenizer,
                quantization_config=quantization,
                peft_config=adapter,
                **self._trainer_settings(),
            )
        if start and adapter:
            peft.set_peft_model_state_dict(trainer.model, peft.load_peft_weights(str(start), device="cpu"))
        checkpoint.stop_at(trainer.model.generation_config, self._chat.stop_id)
        return trainer

    def _encode(self, rows: Sequence[DatasetRow]) -> Iterator[Encoded]:
        return encode_chats(self._chat, rows, answer_only=self._answer_only)


def encode_chats(chat: ChatFormat, rows: Sequence[DatasetRow], *, answer_only: bool = True) -> Iterator[Encoded]:
    """Labels fall on the answer and one stop token."""
    texts = [row["completion"][0]["content"] for row in rows]
    prompts = chat.prompt_ids([row["prompt"] for row in rows])
    for text, prompt, answer in zip(texts, prompts, chat.answer_ids(texts), strict=True):
        tokens = [*prompt, *answer, chat.stop_id]
        labels = [IGNORED] * len(prompt) + tokens[len(prompt) :] if answer_only else tokens
        yield Encoded(tokens, labels, len(tokens), unspellable(chat.tokenizer, text, answer))
