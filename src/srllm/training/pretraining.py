"""Continued pretraining on structures as plain text, alone or before fine-tuning (SR-LLM, appendix C.3)."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from accelerate import PartialState

from srllm.core.errors import InputError
from srllm.core.logging import inform, is_main_process
from srllm.core.reading import chunks, file_digest
from srllm.core.writing import MANIFEST, read_record, replace_folder, write_record
from srllm.data.dataset import PLAIN, BuiltDataset, DatasetRow
from srllm.models.chat_template import ChatFormat
from srllm.structures.registry import STRUCTURES
from srllm.tasks.loading import find_files
from srllm.training.config import TrainingJob
from srllm.training.data import Encoded, tokenise
from srllm.training.sft import FineTuning

_ROWS_AT_ONCE = 2000


def corpus_fingerprints(job: TrainingJob) -> list[tuple[str, str]]:
    return [(kind, file_digest(file)) for kind, file in _files(job)]


def pretraining_job(job: TrainingJob) -> TrainingJob:
    settings = {key: value for key, value in (job.pretrain or {}).items() if key != "files"}
    return replace(job, train=settings, early_stopping=None)


class Pretraining(FineTuning):
    """The loss falls on every token of a document, which has no chat template around it.

    A document is a structure from ``pretrain.files``, or else a training row's input with whatever structure it has.
    """

    def __init__(self, job: TrainingJob, dataset: BuiltDataset, checkpoints: Path, scratch: Path) -> None:
        super().__init__(pretraining_job(job), dataset, checkpoints, scratch)

    def _validates(self, dataset: BuiltDataset) -> bool:
        return False

    def _tokenise(self, dataset: BuiltDataset, scratch: Path) -> None:
        rows, total = documents(self._job, dataset)
        self.splits["train"] = tokenise(rows, total, "pretraining", self._encode, self._limit, scratch)

    def _encode(self, rows: Sequence[DatasetRow]) -> Iterator[Encoded]:
        return encode_documents(self._chat, rows)


def documents(job: TrainingJob, dataset: BuiltDataset) -> tuple[Iterator[list[DatasetRow]], int]:
    """What pretraining reads, in chunks, and how many rows that is."""
    if not (corpus := _files(job)):
        return dataset.chunks("train"), dataset.count("train")
    rows, total = _structures(corpus), sum(1 for kind, file in corpus for _ in STRUCTURES[kind].read(file))
    return chunks(rows, _ROWS_AT_ONCE), total


def encode_documents(chat: ChatFormat, rows: Sequence[DatasetRow]) -> Iterator[Encoded]:
    start = [] if chat.tokenizer.bos_token_id is None else [chat.tokenizer.bos_token_id]
    end = chat.stop_id if chat.tokenizer.eos_token_id is None else chat.tokenizer.eos_token_id
    for ids in chat.answer_ids([row["prompt"][-1]["content"] for row in rows]):
        tokens = [*start, *ids, end]
        yield Encoded(tokens, tokens, len(tokens), "")


def _structures(corpus: Sequence[tuple[str, Path]]) -> Iterator[DatasetRow]:
    for kind, file in corpus:
        for entry in STRUCTURES[kind].read(file):
            try:
                text = STRUCTURES[kind].normalise(entry.text)
            except InputError as error:
                raise InputError(error.problem, file, entry.line) from None
            prompt = [{"role": "user", "content": text}]
            name = f"line {entry.line}"
            yield DatasetRow(id=name, task=file.name, structure=kind, condition=PLAIN, prompt=prompt, completion=[])


class PretrainingFirst:
    """Pretrains, then fine-tunes the same weights or adapter. Both are checked first, and each resumes on its own."""

    def __init__(self, job: TrainingJob, dataset: BuiltDataset, checkpoints: Path, scratch: Path) -> None:
        self._job, self._dataset, self._checkpoints, self._scratch = job, dataset, checkpoints, scratch
        self._tokenised = FineTuning(job, dataset, checkpoints, scratch).splits
        gc.collect()  # only one of the two models is held at a time
        self._first: Pretraining | None = Pretraining(job, dataset, checkpoints / "pretraining", scratch)

    def run(self, target: Path) -> dict[str, Any]:
        pretrained = self._checkpoints / "pretrained"
        if self._first and not read_record(pretrained / MANIFEST):
            inform("Pretraining.")
            draft = target.with_name("pretrained")
            summary = self._first.run(draft)
            if is_main_process():
                write_record(draft / MANIFEST, {"training": summary})
                replace_folder(draft, pretrained)
        PartialState().wait_for_everyone()
        self._first = None
        gc.collect()
        inform("Fine-tuning.")
        job = replace(self._job, start_from=pretrained)
        second = FineTuning(job, self._dataset, self._checkpoints, self._scratch, self._tokenised)
        return second.run(target) | {"pretraining": read_record(pretrained / MANIFEST)["training"]}


def _files(job: TrainingJob) -> list[tuple[str, Path]]:
    named = (job.pretrain or {}).get("files", {})
    return [(kind, file) for kind, patterns in named.items() for file in find_files(patterns)]
