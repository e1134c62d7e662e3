"""An encoder-decoder, such as T5 or BART, that runs in this process."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

import torch
import transformers

from srllm.core.distributed import own_share
from srllm.core.errors import ModelError
from srllm.core.logging import warn
from srllm.models import amrlib, checkpoint
from srllm.models.amrbart import AmrBartFormat, is_amrbart
from srllm.models.base import Conversation, Decoding, Reply, Request
from srllm.models.chat_template import TextEncoder
from srllm.models.config import LocalSpec
from srllm.models.local import LocalModel, row_seed


class Seq2SeqFormat(Protocol):
    """Turns messages into tokens and back, in the one way that training and generation share."""

    #: Saved beside a trained model.
    tokenizer: Any
    pad_id: int
    num_beams: int

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        """The encoder's tokens, never cut."""

    def target_ids(self, prompt: Conversation, answer: str) -> list[int]:
        """The training labels, with the stop token."""

    def start_and_stop(self, prompt: Conversation) -> tuple[int, int]: ...

    def text(self, prompt: Conversation, ids: Sequence[int]) -> str:
        """The reply that these tokens spell."""


class PlainFormat:
    """The messages one after another, through the model's own tokenizer."""

    num_beams = 1

    def __init__(self, tokenizer: Any, config: Any) -> None:
        self.tokenizer = tokenizer
        self._text = TextEncoder(tokenizer)
        self.pad_id: int = tokenizer.pad_token_id
        self._start = getattr(config, "decoder_start_token_id", None)
        if None in (self.pad_id, self._start, tokenizer.eos_token_id):
            raise ModelError(f"{config.name_or_path} needs a pad_token, an eos_token and a decoder_start_token_id.")

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        texts = ["\n".join(message["content"] for message in prompt) for prompt in prompts]
        rows = self._text.encode([self._text.guarded(text) for text in texts], framed=True)
        if unread := [text for text, ids in zip(texts, rows, strict=True) if self.tokenizer.unk_token_id in ids]:
            problem = f"{len(unread):,} of {len(rows):,} prompts have characters that the model's tokenizer lacks"
            warn(f"{problem}, and that it will not see. The first ends {unread[0][-60:]!r}.", once=True)
        return rows

    def target_ids(self, prompt: Conversation, answer: str) -> list[int]:
        if (guarded := self._text.guarded(answer)) != answer:
            return self._text.encode([guarded], framed=True)[0]
        return self.tokenizer(text_target=answer, verbose=False)["input_ids"]

    def start_and_stop(self, prompt: Conversation) -> tuple[int, int]:
        return self._start, self.tokenizer.eos_token_id  # type: ignore[return-value]

    def text(self, prompt: Conversation, ids: Sequence[int]) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False).strip()


def open_format(source: checkpoint.Checkpoint, config: Any) -> Seq2SeqFormat:
    if is_amrbart(source, config):
        return AmrBartFormat(source, config)
    if settings := amrlib.settings_of(source, config):
        plain = PlainFormat(amrlib.load_tokenizer(source, settings), config)
        return amrlib.AmrlibFormat(plain, settings.direction)
    return PlainFormat(checkpoint.load_tokenizer(source), config)


class Seq2SeqModel(LocalModel):
    """Sorts prompts by length and runs them in batches. The checkpoint's own generation settings are ignored."""

    def __init__(self, spec: LocalSpec) -> None:
        super().__init__(spec)
        self.format = open_format(self.checkpoint, self.config)
        self.is_amrbart = isinstance(self.format, AmrBartFormat)
        self.amrlib_direction = self.format.direction if isinstance(self.format, amrlib.AmrlibFormat) else None

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        return self.format.prompt_ids(prompts)

    def room(self, answers: Sequence[str] = ()) -> int:
        return self.context

    @functools.cached_property
    def network(self) -> Any:
        network = checkpoint.load_for_inference(self.checkpoint, self.spec)
        # `generate` fills whatever a call leaves unset, such as BART's ban on repeated trigrams, from these.
        (
            network.get_base_model() if hasattr(network, "get_base_model") else network
        ).generation_config = transformers.GenerationConfig()
        return network

    def _replies(
        self, requests: Sequence[Request], prompts: dict[int, list[int]], decoding: Decoding
    ) -> Iterator[Iterable[tuple[int, Reply]]]:
        if any(request.grammar for request in requests):
            raise ModelError(f"{self.checkpoint.name} is an encoder-decoder, which takes no grammar. Switch it off.")
        by_direction = defaultdict(list)
        for row in sorted(prompts, key=lambda row: -len(prompts[row])):
            by_direction[self.format.start_and_stop(requests[row].messages)].append(row)
        # `generate` draws a batch from one random stream, so a row that is sampled has a batch to itself.
        size = 1 if decoding.temperature else self.spec.batch_size
        batches = [rows[at : at + size] for rows in by_direction.values() for at in range(0, len(rows), size)]
        for batch in own_share(batches):
            first = requests[batch[0]]
            start, stop = self.format.start_and_stop(first.messages)
            seed = row_seed(first, prompts[batch[0]])
            written = self._write([prompts[row] for row in batch], self._settings(decoding, start, stop), seed)
            yield [
                (row, self._reply(requests[row], len(prompts[row]), ids, stop))
                for row, ids in zip(batch, written, strict=True)
            ]

    def _reply(self, request: Request, prompt_tokens: int, ids: list[int], stop: int) -> Reply:
        end = ids.index(stop) if stop in ids else len(ids)
        text = self.format.text(request.messages, ids[:end])
        return Reply(text, "stop" if stop in ids else "length", prompt_tokens, min(end + 1, len(ids)))

    def _settings(self, decoding: Decoding, start: int, stop: int) -> Any:
        sampling = {"do_sample": True, "temperature": decoding.temperature, "top_p": decoding.top_p, "top_k": 0}
        beams = decoding.num_beams or self.format.num_beams
        search = {"num_beams": beams, "early_stopping": True} if beams > 1 else {}
        return transformers.GenerationConfig(
            max_new_tokens=min(decoding.max_new_tokens, self.context - 1),
            decoder_start_token_id=start,
            eos_token_id=stop,
            pad_token_id=self.format.pad_id,
            **(sampling if decoding.temperature else search),
        )

    def _write(self, prompts: list[list[int]], settings: Any, seed: int) -> list[list[int]]:
        gaps = [len(prompts[0]) - len(ids) for ids in prompts]
        tokens = [ids + [self.format.pad_id] * gap for ids, gap in zip(prompts, gaps, strict=True)]
        mask = [[1] * len(ids) + [0] * gap for ids, gap in zip(prompts, gaps, strict=True)]
        device = self.network.device
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            written = self.network.generate(
                input_ids=torch.tensor(tokens, device=device),
                attention_mask=torch.tensor(mask, device=device),
                generation_config=settings,
            )
        return written[:, 1:].tolist()
