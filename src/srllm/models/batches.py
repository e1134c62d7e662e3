"""Running a causal network over batches of prompts, computing the opening that they share only once."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer

from srllm.core.processes import own_share

Tokens = Sequence[int]


@dataclass
class Batch:
    """Prompts that the network has read. ``rows`` are their positions among all the prompts."""

    network: Any
    rows: list[int]
    cache: Any
    mask: torch.Tensor

    def read(self, tokens: torch.Tensor, mask: torch.Tensor | None = None, keep: int = 1) -> torch.Tensor:
        """Append tokens to every row, and return the logits at the last ``keep`` positions."""
        self.mask = torch.cat([self.mask, torch.ones_like(tokens) if mask is None else mask], dim=1)
        output = self.network(
            input_ids=tokens,
            attention_mask=self.mask,
            position_ids=(self.mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :],
            cache=self.cache,
            use_cache=True,
            logits_to_keep=keep,
        )
        self.cache = output.cache
        return output.logits[:, -keep:].float()

    def select(self, members: Sequence[int]) -> None:
        """Keep only these members of the batch, which may repeat."""
        chosen = torch.tensor(members, device=self.mask.device)
        self.rows, self.mask = [self.rows[member] for member in members], self.mask[chosen]
        if self.cache is not None:
            self.cache.reorder_cache(chosen)

    def fork(self) -> "Batch":
        return Batch(self.network, list(self.rows), copy.deepcopy(self.cache), self.mask)


def read_prompts(
    network: Any, prompts: dict[int, Tokens], batch_size: int, pad_id: int
) -> Iterator[tuple[Batch, torch.Tensor]]:
    """Give each batch with its next-token logits. The longest come first, so that memory runs out at once if at all.

    Of several processes each gives its share of the batches that one would make, and so computes the same numbers.
    """
    device = network.device
    order = sorted(prompts, key=lambda row: -len(prompts[row]))
    shared = _shared_length(list(prompts.values())) if len(order) > 1 and _allows_inner_padding(network) else 0
    opening = Batch(network, [0], None, torch.zeros((1, 0), dtype=torch.long, device=device))
    if shared:
        opening.read(torch.tensor([prompts[order[0]][:shared]], device=device))
    for start in own_share(range(0, len(order), batch_size)):
        rows = order[start : start + batch_size]
        batch = opening.fork()
        batch.select([0] * len(rows))
        batch.rows = rows
        rests = [prompts[row][shared:] for row in rows]
        gaps = [len(rests[0]) - len(rest) for rest in rests]
        tokens = [[pad_id] * gap + list(rest) for gap, rest in zip(gaps, rests, strict=True)]
        mask = [[0] * gap + [1] * len(rest) for gap, rest in zip(gaps, rests, strict=True)]
        yield batch, batch.read(torch.tensor(tokens, device=device), torch.tensor(mask, device=device))[:, 0]


def _shared_length(prompts: list[Tokens]) -> int:
    """The length of the common opening, leaving each prompt at least one token of its own."""
    first, last = min(map(tuple, prompts)), max(map(tuple, prompts))
    common = next((at for at, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))
    return min(common, min(map(len, prompts)) - 1)


def _allows_inner_padding(network: Any) -> bool:
    """Padding between the opening and the rest would use up a sliding window, and disturb a recurrent state."""
    return all(type(layer) is DynamicLayer for layer in DynamicCache(config=network.config).layers)
