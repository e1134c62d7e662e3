"""Fine-tuning an encoder-decoder with ``Seq2SeqTrainer``, with one token for each of a dataset's symbols."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from transformers import AddedToken

from srllm.core.errors import RecipeError
from srllm.data.dataset import BuiltDataset, DatasetRow
from srllm.models import checkpoint
from srllm.models.chat_template import unspellable
from srllm.models.seq2seq import PlainFormat, Seq2SeqFormat, open_format
from srllm.training.arguments import seq2seq_arguments
from srllm.training.base import TrainingMethod, base_checkpoint
from srllm.training.config import TrainingJob
from srllm.training.data import IGNORED, Bucketing, Encode, Encoded


def add_symbols(tokenizer: Any, symbols: Sequence[str]) -> dict[int, list[int]]:
    """Add the symbols, each with the space before it. Gives each new token with the tokens that spelt it until now."""
    known = tokenizer.get_vocab()
    spellings = {
        f" {symbol}": tokenizer(symbol.lstrip(":"), add_special_tokens=False)["input_ids"]
        for symbol in symbols
        if f" {symbol}" not in known
    }
    tokenizer.add_tokens([AddedToken(symbol, normalized=False) for symbol in spellings])
    return {tokenizer.convert_tokens_to_ids(symbol): pieces for symbol, pieces in spellings.items()}


@torch.no_grad()
def grow_embeddings(network: Any, pieces: Mapping[int, list[int]]) -> None:
    """A new token starts as the mean of the tokens that spelt it."""
    if not pieces:
        return
    head = network.get_output_embeddings().weight
    own_head = None if head is network.get_input_embeddings().weight else head.clone()
    size = max(len(head), max(pieces) + 1)
    network.resize_token_embeddings(size, mean_resizing=False)
    if own_head is not None:  # Flan-T5's config says that its head is tied, so resizing replaces it with the embeddings
        rows = torch.cat([own_head, own_head.new_zeros(size - len(own_head), own_head.shape[1])])
        network.get_output_embeddings().weight = torch.nn.Parameter(rows)
    for table in (network.get_input_embeddings().weight, network.get_output_embeddings().weight):
        for token, spelling in pieces.items():
            table[token] = table[spelling].mean(0)


class _BucketingTrainer(Bucketing, transformers.Seq2SeqTrainer):
    pass


class Seq2SeqTraining(TrainingMethod):
    arguments = staticmethod(seq2seq_arguments)

    @staticmethod
    def encoder(job: TrainingJob, dataset: BuiltDataset) -> Encode:
        base = base_checkpoint(job)
        format = open_format(base, checkpoint.load_config(base))
        fit_format(format, dataset, has_adapter=bool(job.model.get("use_peft")))
        return functools.partial(encode_pairs, format)

    def _prepare(self, dataset: BuiltDataset, scratch: Path) -> Any:
        args = seq2seq_arguments(self._job, self._checkpoints, has_validation=self._validates(dataset))
        options, quantization, adapter = self._model_settings(args)
        self._format = open_format(self._base, self._config)
        pieces = fit_format(self._format, dataset, has_adapter=bool(adapter))
        self._tokenise(dataset, scratch)
        transformers.set_seed(args.seed)
        with checkpoint.as_model_error(self._base.name):
            quantized = {"quantization_config": quantization} if quantization else {}
            network = transformers.AutoModelForSeq2SeqLM.from_pretrained(self._base.name, **options, **quantized)
            grow_embeddings(network, pieces)
            if adapter:
                adapter.task_type = "SEQ_2_SEQ_LM"
                network = peft.get_peft_model(network, adapter)
        trainer = _BucketingTrainer if self._buckets else transformers.Seq2SeqTrainer
        return trainer(
            model=network,
            args=args,
            data_collator=_Collator(self._format),
            processing_class=self._format.tokenizer,
            **self._trainer_settings(),
        )

    def _encode(self, rows: Sequence[DatasetRow]) -> Iterator[Encoded]:
        return encode_pairs(self._format, rows)


def fit_format(format: Seq2SeqFormat, dataset: BuiltDataset, *, has_adapter: bool) -> dict[int, list[int]]:
    """Give the tokenizer the dataset's symbols. Returns each new token with the tokens that spelt it."""
    tasks = dataset.manifest["tasks"].values()
    is_plain = isinstance(format, PlainFormat)
    if not is_plain and not all(task.get("variables") for task in tasks):
        raise RecipeError(
            "AMRBART trains only on `data.builder: amr` with `data.variables: true`, as do amrlib models."
        )
    # An adapter leaves the embeddings as they are, so it could not learn a new token.
    symbols = [symbol for task in tasks for symbol in task.get("symbols", ())] if is_plain and not has_adapter else []
    return add_symbols(format.tokenizer, symbols)


def encode_pairs(format: Seq2SeqFormat, rows: Sequence[DatasetRow]) -> Iterator[Encoded]:
    """The labels open with the decoder's start token, which differs between AMRBART's two directions."""
    for row, prompt in zip(rows, format.prompt_ids([row["prompt"] for row in rows]), strict=True):
        answer = row["completion"][0]["content"]
        target = format.target_ids(row["prompt"], answer)
        lost = unspellable(format.tokenizer, answer, target) if isinstance(format, PlainFormat) else ""
        start, _ = format.start_and_stop(row["prompt"])
        yield Encoded(prompt, [start, *target], max(len(prompt), len(target)), lost)


@dataclass(frozen=True)
class _Collator:
    format: Seq2SeqFormat

    def __call__(self, rows: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
        return {
            "input_ids": _padded([row["input_ids"] for row in rows], self.format.pad_id),
            "attention_mask": _padded([[1] * len(row["input_ids"]) for row in rows], 0),
            "decoder_input_ids": _padded([row["labels"][:-1] for row in rows], self.format.pad_id),
            "labels": _padded([row["labels"][1:] for row in rows], IGNORED),
        }


def _padded(rows: list[list[int]], filler: int) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [filler] * (width - len(row)) for row in rows])
