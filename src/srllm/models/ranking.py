"""The likelihood of each of a few given answers after each prompt."""

from collections.abc import Sequence

import torch

from srllm.models.batches import Batch, Tokens


def distinguish(answers: Sequence[Tokens], stop_id: int) -> list[list[int]]:
    """Add the stop token to the answers if one of them opens another, which otherwise could never win."""
    nested = any(len(short) < len(long) and long[: len(short)] == short for short in answers for long in answers)
    return [[*answer, stop_id] if nested else list(answer) for answer in answers]


def answer_likelihoods(batch: Batch, logits: torch.Tensor, answers: Sequence[Tokens]) -> list[list[float]]:
    """Log-probabilities by row and answer. One-token answers need nothing beyond the prompts' own logits."""
    totals = logits.log_softmax(-1)[:, [answer[0] for answer in answers]]
    for column, answer in enumerate(answers):
        if len(answer) > 1:
            tokens = torch.tensor(answer, device=batch.mask.device).expand(len(batch.rows), -1)
            later = batch.fork().read(tokens[:, :-1], keep=len(answer) - 1).log_softmax(-1)
            totals[:, column] += later.gather(-1, tokens[:, 1:, None].to(later.device)).sum(dim=(1, 2))
    return totals.tolist()
