"""The decoding loop.

``generate`` in transformers keeps computing finished rows, draws every row from one random stream, and applies the
checkpoint's own sampling defaults. Here a row leaves its batch when it ends, and depends only on its own seed.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import torch
from transformers import TopPLogitsWarper

from srllm.models.base import Decoding
from srllm.models.batches import Batch
from srllm.models.constraints import Constraint


@dataclass
class Draft:
    """An answer being written."""

    budget: int
    random: torch.Generator
    constraint: Constraint | None = None
    tokens: list[int] = field(default_factory=list)
    stopped: bool = False

    @property
    def done(self) -> bool:
        return self.stopped or len(self.tokens) >= self.budget


def decode(
    batch: Batch, logits: torch.Tensor, drafts: Mapping[int, Draft], decoding: Decoding, stop_ids: Collection[int]
) -> Iterator[int]:
    """Write the draft of each row in the batch, and yield each row as it ends."""
    while True:
        for row, scores in zip(batch.rows, logits.cpu(), strict=True):
            draft = drafts[row]
            token = _choose(scores, draft, decoding)
            draft.stopped = token in stop_ids
            if not draft.stopped:
                draft.tokens.append(token)
                if draft.constraint:
                    draft.constraint.advance(token)
            if draft.done:
                yield row
        going = [member for member, row in enumerate(batch.rows) if not drafts[row].done]
        if not going:
            return
        if len(going) < len(batch.rows):
            batch.select(going)
        latest = torch.tensor([drafts[row].tokens[-1:] for row in batch.rows], device=batch.mask.device)
        logits = batch.read(latest)[:, 0]


def _choose(scores: torch.Tensor, draft: Draft, decoding: Decoding) -> int:
    if decoding.temperature == 0:
        best = int(scores.numpy().argmax())
        if draft.constraint and not draft.constraint.allows(best):
            return int(draft.constraint.restrict(scores).numpy().argmax())
        return best
    if draft.constraint:
        scores = draft.constraint.restrict(scores)
    scores = scores / decoding.temperature
    if decoding.top_p < 1:
        scores = TopPLogitsWarper(decoding.top_p)(None, scores[None])[0]
    return int(torch.multinomial(scores.softmax(-1), 1, generator=draft.random))
