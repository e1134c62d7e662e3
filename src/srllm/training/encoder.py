"""Training the encoder parser on a dataset of sentences and their graphs, with transformers' ``Trainer``."""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers

from srllm.core.errors import InputError, RecipeError
from srllm.core.logging import inform
from srllm.data.dataset import BuiltDataset, DatasetRow
from srllm.matching.solver import align
from srllm.models import checkpoint
from srllm.parsing.encoder.layout import NOTATIONS, SILVER, AnchoredGraph, Layout, lay_out
from srllm.parsing.encoder.network import EncoderParser
from srllm.parsing.encoder.tensors import Tokenised, tokenise_words, training_batch
from srllm.parsing.encoder.vocabulary import Vocabulary, spellings
from srllm.training.arguments import encoder_arguments
from srllm.training.base import TrainingMethod, base_checkpoint
from srllm.training.config import TrainingJob
from srllm.training.data import Bucketing, Encode, Encoded, silver_an_epoch

#: The parser's own layers start from nothing, and learn this many times as fast as the encoder's last.
_NEW_LAYERS = 10
#: Each layer of the encoder learns at this share of the rate of the one above it.
_LAYER_DECAY = 0.9
#: The embeddings and this share of the layers, from the lowest, stay as they are. They would take time to learn little.
_FROZEN = 1 / 3


class EncoderTraining(TrainingMethod):
    arguments = staticmethod(encoder_arguments)

    @staticmethod
    def encoder(job: TrainingJob, dataset: BuiltDataset) -> Encode:
        tokenizer, words = checkpoint.load_tokenizer(base_checkpoint(job)), NOTATIONS[_task(job, dataset)].words

        def encode(rows: Sequence[DatasetRow]) -> Iterator[Encoded]:
            found = tokenise_words(tokenizer, [words(row["prompt"][-1]["content"]) for row in rows])
            return (Encoded(row.ids, [], len(row.ids), "") for row in found)

        return encode

    @staticmethod
    def rows_an_epoch(rows: int, dataset: BuiltDataset, args: Any) -> int:
        silver = sum(row["id"].startswith(SILVER) for chunk in dataset.chunks("train") for row in chunk)
        return rows if silver >= rows else rows - silver + silver_an_epoch(silver, math.ceil(args.num_train_epochs))

    def _prepare(self, dataset: BuiltDataset, scratch: Path) -> Any:
        args = encoder_arguments(self._job, self._checkpoints, has_validation=self._validates(dataset))
        task = _task(self._job, dataset)
        self._tokenizer = checkpoint.load_tokenizer(self._base)
        rows = {split: [row for chunk in dataset.chunks(split) for row in chunk] for split in ("train", "validation")}
        every = [*rows["train"], *rows["validation"]]
        self._graphs = NOTATIONS[task].read(
            [row["prompt"][-1]["content"] for row in every], [row["completion"][0]["content"] for row in every]
        )
        self._layouts, self._trained = list(map(lay_out, self._graphs)), len(rows["train"])
        transformers.set_seed(args.seed)
        network = self._network(task)
        for module in network.modules() if args.use_cpu else ():
            if type(module) is torch.nn.Dropout and 0 < module.p < 1:
                module.__class__ = QuickDropout
        self._tokenised = tokenise_words(self._tokenizer, [graph.words for graph in self._graphs])
        self._numbers = iter(range(len(every)))
        self._tokenise(dataset, scratch)
        self._expressible = _expressible(network.vocabulary, self._graphs, self._layouts)
        inform(f"The parser's labels can express {self._expressible:.1%} of the triples of these graphs.")
        trainer = _Trainer(
            model=network,
            args=args,
            data_collator=functools.partial(
                _collate,
                network.vocabulary,
                self._tokenised,
                self._layouts,
                self._trained,
                self._tokenizer.pad_token_id,
            ),
            processing_class=self._tokenizer,
            compute_metrics=lambda found: {"accuracy": found.predictions[:, 0].sum() / found.predictions[:, 1].sum()},
            **self._trainer_settings(),
        )
        numbers = self.splits["train"].rows["labels"]
        trainer.silver = [at for at, (number,) in enumerate(numbers) if every[number]["id"].startswith(SILVER)]
        return trainer

    def _encode(self, rows: Sequence[DatasetRow]) -> Iterator[Encoded]:
        """The rows come in the order in which they were read. Each one's label is its number among the layouts."""
        for _, number in zip(rows, self._numbers, strict=False):
            yield Encoded(self._tokenised[number].ids, [number], len(self._tokenised[number].ids), "")

    def _network(self, task: str) -> EncoderParser:
        """A checkpoint that already parses keeps its labels, and goes on from its weights."""
        config, options = self._config, {"revision": self._base.revision, "dtype": "float32"}
        config.attention_probs_dropout_prob = 0.0
        config._attn_implementation = self._job.model.get("attn_implementation")
        with checkpoint.as_model_error(self._base.name):
            if hasattr(config, "graph_parser"):
                network = EncoderParser.from_pretrained(self._base.name, config=config, **options)
            else:
                config.num_hidden_layers = min(config.num_hidden_layers, _most_layers(self._job))
                encoder = checkpoint.load_encoder(self._base, config)
                _add_characters(encoder, self._tokenizer, self._graphs[: self._trained])
                vocabulary = Vocabulary.learn(NOTATIONS[task], self._layouts[: self._trained])
                encoder.config.graph_parser = {"task": task, "vocabulary": vocabulary.record}
                network = EncoderParser(encoder.config, encoder)
        for name, weights in network.encoder.named_parameters():
            weights.requires_grad_(_layer_of(name, config.num_hidden_layers) >= config.num_hidden_layers * _FROZEN)
        return network

    def run(self, target: Path) -> dict[str, Any]:
        return super().run(target) | {"expressible": self._expressible}


class _Trainer(Bucketing, transformers.Trainer):
    optimizer: Any
    processing_class: Any

    def training_step(self, model: Any, inputs: dict[str, Any], num_items_in_batch: Any = None) -> Any:
        """Some tokens are hidden, so that the parser learns from their context too, as it must for a new word."""
        batch, share = inputs["batch"], self.model.vocabulary.notation.masked
        if share and (mask := self.processing_class.mask_token_id) is not None:
            words = batch["token_words"]
            is_hidden = (torch.rand(words.shape, device=words.device) < share) & (words >= 0)
            batch["input_ids"] = batch["input_ids"].masked_fill(is_hidden, mask)
        return super().training_step(model, inputs, num_items_in_batch)

    def create_optimizer(self, model: Any = None) -> Any:
        if self.optimizer is None:
            kind, settings = self.get_optimizer_cls_and_kwargs(self.args, self.model)
            depth, groups = self.model.config.num_hidden_layers, dict[tuple[float, bool], list[Any]]()
            for name, weights in self.model.named_parameters():
                share = _LAYER_DECAY ** (depth - 1 - _layer_of(name, depth))
                if weights.requires_grad:
                    groups.setdefault(
                        (share if name.startswith("encoder.") else _NEW_LAYERS, weights.ndim > 1), []
                    ).append(weights)
            self.optimizer = kind(
                [
                    {"params": members, "lr": share * settings["lr"], "weight_decay": self.args.weight_decay * decays}
                    for (share, decays), members in groups.items()
                ],
                **settings,
            )
        return self.optimizer


class QuickDropout(torch.nn.Dropout):
    """A CPU draws random numbers on one thread, and slowly. Here each one serves four values."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return input
        bits = torch.empty(math.ceil(input.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
        is_kept = bits.view(torch.int16)[: input.numel()].view(input.shape) >= round((self.p - 0.5) * 2**16)
        return input * is_kept.to(input.dtype) / (1 - self.p)


def _task(job: TrainingJob, dataset: BuiltDataset) -> str:
    """The dataset's one task, if an encoder can learn it with these settings."""
    task, *others = dataset.manifest["tasks"]
    if others or task not in NOTATIONS:
        raise RecipeError(
            "model: an encoder learns only to parse, with `data.builder: amr` or `camr`. "
            "For these rows, name a causal model or an encoder-decoder."
        )
    if job.model.get("use_peft"):
        raise RecipeError("model.use_peft: the encoder parser is trained whole, without an adapter. Remove it.")
    _most_layers(job)  # a bad value is refused before any rows are read
    learnt = getattr(checkpoint.load_config(base_checkpoint(job)), "graph_parser", {}).get("task", task)
    if learnt != task:
        raise RecipeError(f"model: it has learnt {learnt}, and cannot go on with {task}. Name a plain encoder.")
    return task


def _most_layers(job: TrainingJob) -> float:
    """How many of a plain encoder's layers the parser keeps, from the lowest."""
    options = dict((job.train or {}).get("model_init_kwargs") or {})
    layers = options.pop("num_hidden_layers", None)
    if options or not (layers is None or (type(layers) is int and layers > 0)):
        raise RecipeError("train.model_init_kwargs: an encoder takes only `num_hidden_layers`, a number from 1.")
    return layers or math.inf


def _collate(
    vocabulary: Vocabulary,
    tokenised: Sequence[Tokenised],
    layouts: Sequence[Layout],
    trained: int,
    pad_id: int,
    rows: Sequence[dict[str, Any]],
) -> dict[str, Any]:
    numbers = [row["labels"][0] for row in rows]
    own = [tokenised[at] for at in numbers], [layouts[at] for at in numbers]
    return training_batch(vocabulary, *own, pad_id, are_counted=numbers[0] < trained)


@torch.no_grad()
def _add_characters(encoder: Any, tokenizer: Any, graphs: Sequence[AnchoredGraph]) -> None:
    """Give a token to each common character that has none. Chinese BERT cannot tell “ from ” otherwise."""
    counts = Counter(character for graph in graphs for word in graph.words for character in word)
    lacking = [
        character
        for character, count in sorted(counts.items())
        if count >= 5 and tokenizer.unk_token_id in tokenizer(character, add_special_tokens=False)["input_ids"]
    ]
    if tokenizer.add_tokens(lacking):
        table = encoder.get_input_embeddings().weight
        table = encoder.resize_token_embeddings(max(len(table), len(tokenizer)), mean_resizing=False).weight
        for token in tokenizer.convert_tokens_to_ids(lacking):
            table[token] = table[tokenizer.unk_token_id] + torch.randn(table.shape[1]) * table.std() / 2


def _expressible(vocabulary: Vocabulary, gold: Sequence[AnchoredGraph], layouts: Sequence[Layout]) -> float:
    """The share of the metric's triples that a parser would match if its every decision were right.

    It is measured on up to a thousand graphs from all over the rows.
    """
    notation, matched, total = vocabulary.notation, 0, 0
    for at in range(0, len(gold), math.ceil(len(gold) / 1000)):
        layout, spelt = layouts[at], spellings(layouts[at])
        slots = [
            slot._replace(concept="unknown")
            if slot.concept
            and (
                slot.concept not in vocabulary.extras if slot.is_extra else vocabulary.label(*spelt[slot.piece]) is None
            )
            else slot
            for slot in layout.slots
        ]
        with suppress(InputError):  # too large to align
            ours, theirs = notation.triples(replace(layout, slots=slots).graph()), notation.triples(gold[at])
            matched, total = matched + align(ours, theirs).matched, total + theirs.triples
    return matched / max(total, 1)


def _layer_of(name: str, depth: int) -> int:
    """The layer that holds a parameter of the encoder. Embeddings are below the first, and the rest in the last."""
    number = re.search(r"\.(\d+)\.", name)
    return int(number[1]) if number else -1 if "embeddings" in name else depth - 1
