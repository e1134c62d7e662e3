"""Running a causal network over batches: reading prompts, decoding within a grammar, and ranking answers.

``generate`` in transformers keeps computing finished rows, draws every row from one random stream, and applies the
checkpoint's own sampling defaults. Here a row leaves its batch when it ends, and depends only on its own seed.
"""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import llguidance
import llguidance.hf
import numpy as np
import torch
from transformers.cache_utils import DynamicCache, DynamicLayer

from srllm.core.distributed import own_share
from srllm.core.errors import ModelError
from srllm.models.base import Decoding
from srllm.models.checkpoint import one_token_attention

Tokens = Sequence[int]
# The defaults guard a shared server, and refuse the grammar of a sentence with several hundred words.
_LIMITS = llguidance.LLParserLimits(
    initial_lexer_fuel=100_000_000, step_lexer_fuel=10_000_000, max_lexer_states=1_000_000, verbose_errors=False
)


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
    network: Any, prompts: dict[int, Tokens], batch_size: int, pad_id: int, *, alone: bool = False
) -> Iterator[tuple[Batch, torch.Tensor]]:
    """Give each batch with its next-token logits. The longest come first, so that memory runs out at once if at all.

    Of several processes each gives its share of the batches that one would make, and so computes the same numbers,
    unless the prompts are its ``alone``.
    """
    device = network.device
    order = sorted(prompts, key=lambda row: -len(prompts[row]))
    shared = _shared_length(list(prompts.values())) if len(order) > 1 and _allows_inner_padding(network) else 0
    opening = Batch(network, [0], None, torch.zeros((1, 0), dtype=torch.long, device=device))
    if shared:
        opening.read(torch.tensor([prompts[order[0]][:shared]], device=device))
    starts = range(0, len(order), batch_size)
    for start in starts if alone else own_share(starts):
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
    """Whether padding may stand between the shared opening and the rest of a prompt.

    It would use up a sliding window, and disturb a recurrent state.
    """
    return all(type(layer) is DynamicLayer for layer in DynamicCache(config=network.config).layers)


def grammar_vocabulary(tokenizer: Any, size: int, stop_id: int) -> llguidance.LLTokenizer:
    """Index a tokenizer for matching. This takes about a second, so keep the result."""
    return llguidance.hf.from_tokenizer(tokenizer, n_vocab=max(size, len(tokenizer)), eos_token=stop_id)


class Constraint:
    """One answer's place in its grammar."""

    def __init__(self, vocabulary: llguidance.LLTokenizer, grammar: str) -> None:
        self._stop_id = vocabulary.eos_token
        self._matcher = llguidance.LLMatcher(
            vocabulary, llguidance.LLMatcher.grammar_from_lark(grammar), log_level=0, limits=_LIMITS
        )
        self._check()

    def allows(self, token: int) -> bool:
        """Whether one token can come next, which is far cheaper to find than all that can."""
        if token == self._stop_id:
            return self._matcher.is_accepting()
        return self._matcher.validate_tokens([token]) == 1

    def ends_with(self, tokens: list[int]) -> bool:
        """Follow the tokens as far as they are allowed, and say whether they all were and the answer can end."""
        return self._matcher.try_consume_tokens(tokens) == len(tokens) and self._matcher.is_accepting()

    def restrict(self, scores: torch.Tensor) -> torch.Tensor:
        """Rule out the tokens that cannot come next."""
        allowed = np.unpackbits(np.frombuffer(self._matcher.compute_bitmask(), np.uint8), bitorder="little")
        self._check()
        return torch.from_numpy(np.where(allowed[: len(scores)].view(bool), scores.numpy(), np.float32("-inf")))

    def advance(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._check()

    def _check(self) -> None:
        """Raise if the matcher has failed, since it then allows only the stop token, which would pass for an answer."""
        if self._matcher.is_error():
            raise ModelError(f"the grammar cannot be used: {self._matcher.get_error()}")


def accepts(grammar: str, text: str) -> bool:
    """Whether the whole text is in the grammar."""
    return Constraint(llguidance.LLTokenizer("byte"), grammar).ends_with(list(text.encode()))


@dataclass
class Generation:
    """An answer being written."""

    budget: int
    seed: int
    constraint: Constraint | None = None
    tokens: list[int] = field(default_factory=list)
    #: The token with which the model ended it.
    stop: int | None = None
    random: torch.Generator | None = None

    @property
    def stopped(self) -> bool:
        return self.stop is not None

    @property
    def done(self) -> bool:
        return self.stopped or len(self.tokens) >= self.budget


def decode(
    batch: Batch, logits: torch.Tensor, drafts: Mapping[int, Generation], decoding: Decoding, stop_ids: Collection[int]
) -> Iterator[int]:
    """Write the draft of each row in the batch, and yield each row as it ends."""
    while True:
        own = [drafts[row] for row in batch.rows]
        tokens = _sampled(logits, own, decoding) if decoding.temperature else _likeliest(logits, own)
        for row, draft, token in zip(batch.rows, own, tokens, strict=True):
            if token in stop_ids:
                draft.stop = token
            else:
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
        with one_token_attention(batch.network):
            logits = batch.read(latest)[:, 0]


def _likeliest(logits: torch.Tensor, drafts: Sequence[Generation]) -> list[int]:
    best = _argmax(logits)
    for at, draft in enumerate(drafts):
        if draft.constraint and not draft.constraint.allows(best[at]):
            best[at] = int(draft.constraint.restrict(logits[at].cpu()).numpy().argmax())
    return best


def _sampled(logits: torch.Tensor, drafts: Sequence[Generation], decoding: Decoding) -> list[int]:
    """All rows at once, on the logits' device, and each as ``torch.multinomial`` would with its own generator."""
    scores = logits / decoding.temperature
    noise = torch.empty_like(scores)
    for at, draft in enumerate(drafts):
        if draft.constraint:
            scores[at] = draft.constraint.restrict(scores[at].cpu())
        draft.random = draft.random or torch.Generator(noise.device).manual_seed(draft.seed)
        noise[at].exponential_(generator=draft.random)
    shares = scores.softmax(-1)
    if decoding.top_p < 1:
        # The tokens that are rarer than this cannot together reach into the nucleus, so they need no sorting.
        likely = int((shares >= (1 - decoding.top_p) / shares.shape[1]).sum(-1).max())
        top, tokens = shares.topk(max(likely, 1))
        shares = torch.zeros_like(shares).scatter_(-1, tokens, top * (top.cumsum(-1) - top < decoding.top_p))
    return _argmax(shares / noise)


def _argmax(scores: torch.Tensor) -> list[int]:
    """On a CPU, numpy's is several times as fast as torch's."""
    return (scores.numpy() if scores.is_cpu else scores).argmax(-1).tolist()


def sample_tokens(
    network: Any, prompts: Sequence[Tokens], decoding: Decoding, pad_id: int, stop_ids: Collection[int]
) -> list[list[int]]:
    """A reply to each prompt, with the token that ended it, seeded by torch's own generator. Repeats are read once."""
    distinct = list(dict.fromkeys(map(tuple, prompts)))
    ((batch, logits),) = read_prompts(network, dict(enumerate(distinct)), len(distinct), pad_id, alone=True)
    members = [batch.rows.index(distinct.index(tuple(prompt))) for prompt in prompts]
    batch.select(members)
    batch.rows = list(range(len(prompts)))
    seeds = torch.randint(2**31, (len(prompts),)).tolist()
    drafts = [Generation(decoding.max_new_tokens, seed) for seed in seeds]
    ended = [drafts[row] for row in sorted(decode(batch, logits[members], dict(enumerate(drafts)), decoding, stop_ids))]
    return [draft.tokens + ([] if draft.stop is None else [draft.stop]) for draft in ended]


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
