"""The encoder parser's network.

It scores in four steps, each given what the last one chose: where words are cut, which pieces are joined, which nodes
they give, and how those are related. In training each step is given the right choices.
"""

import math
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from srllm.parsing.encoder.layout import NOTATIONS
from srllm.parsing.encoder.tensors import IGNORED, Tensors
from srllm.parsing.encoder.vocabulary import NO_NODE, Vocabulary

RULED_OUT = -1e4
_WIDTH, _PAIR_WIDTH, _HEADS = 384, 192, 6
_MOST_PIECES = 4
#: A distance in pieces is known as far as which two of these it lies between.
_DISTANCES = (-24, -12, -7, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 8, 13, 25)
_DROPOUT = 0.2
#: A loss is the sum over a sentence, divided by a usual number of words. Each word then counts alike in every batch.
_USUAL_WORDS = 16


class PairScores(NamedTuple):
    """Each is by sentence, slot and other slot. Pointing at itself, a slot is the root, or has nothing to point at."""

    parent: Tensor
    #: Whether the other is a parent at all, which a re-entrancy needs.
    relation: Tensor
    antecedent: Tensor
    #: For a function word, the two ends of the relation that it marks.
    marked_child: Tensor
    marked_parent: Tensor
    #: With one more dimension, by role.
    role: Tensor


class EncoderParser(transformers.PreTrainedModel):
    """Any Hugging Face encoder with the parser's layers on top. Its config is the encoder's, with ``graph_parser``."""

    config_class = transformers.AutoConfig
    base_model_prefix = "encoder"
    supports_gradient_checkpointing = True
    _supports_sdpa = True

    def __init__(self, config: Any, encoder: Any = None) -> None:
        super().__init__(config)
        settings = config.graph_parser
        self.vocabulary = Vocabulary(NOTATIONS[settings["task"]], settings["vocabulary"])
        self.encoder = transformers.AutoModel.from_config(config) if encoder is None else encoder
        self.encoder.pooler = None
        self.layers = _Layers(config.hidden_size, config.num_hidden_layers + 1, self.vocabulary)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """The parser's layers keep PyTorch's own initial values, and an encoder sees to its own."""

    def read_words(self, input_ids: Tensor, attention_mask: Tensor, token_words: Tensor, count: int) -> Tensor:
        """A vector for each of ``count`` words: the mean of its tokens, in a learnt mix of the encoder's layers."""
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True)
        weights = self.layers.mix.softmax(0)
        mixed = sum(weight * state for weight, state in zip(weights, states.hidden_states, strict=True))
        members = (token_words[:, None] == torch.arange(count, device=self.device)[:, None]).to(weights.dtype)
        return self.layers.norm(members / members.sum(-1, keepdim=True).clamp(min=1) @ mixed)

    def forward(self, labels: Tensor, batch: Tensors) -> Tensors:
        """The loss of the layouts that :func:`training_batch` made, and each sentence's right and total decisions."""
        layers, cuts = self.layers, batch["cuts"]
        words = self.read_words(batch["input_ids"], batch["attention_mask"], batch["token_words"], cuts.shape[1])
        pieces = layers.pieces(words, batch)
        units = layers.units(pieces, batch)
        pairs = layers.pairs(units, batch)

        is_parent, are_nodes = batch["roles"] != IGNORED, batch["is_node"][:, :, None] & batch["is_node"][:, None]
        choices = [
            (layers.cuts(words), cuts),
            (layers.leaders(pieces), batch["leaders"]),
            (layers.labels(units, batch), labels),
            (pairs.antecedent, batch["antecedents"]),
            (pairs.marked_child, batch["marked_children"]),
            (pairs.marked_parent, batch["marked_parents"]),
            (pairs.role[is_parent], batch["roles"][is_parent]),
        ]
        loss = sum(
            functional.cross_entropy(scores.flatten(0, -2).float(), right.flatten(), reduction="sum")
            for scores, right in choices
        )
        is_piece = batch["leaders"] != IGNORED
        for scores, right in (
            (layers.extras(units)[is_piece], batch["extras"][is_piece]),
            (pairs.relation[are_nodes], is_parent[are_nodes]),
        ):
            loss += functional.binary_cross_entropy_with_logits(scores.float(), right.float(), reduction="sum")
        # Any of a node's parents will do for its place in the tree.
        parents = torch.where(batch["is_root"][:, :, None], batch["is_root"].diag_embed(), is_parent)
        has_parent = parents.any(-1)
        loss -= pairs.parent.float().log_softmax(-1).masked_fill(~parents, RULED_OUT).logsumexp(-1)[has_parent].sum()

        best = pairs.parent.argmax(-1, keepdim=True)
        has_role = (pairs.role.argmax(-1) == batch["roles"]) | batch["is_root"].diag_embed()
        is_node, is_spelt = (labels != IGNORED) & (labels != NO_NODE), choices[2][0].argmax(-1) == labels
        right = (is_spelt & is_node).sum(1) + (parents & has_role).gather(-1, best).sum((1, 2))
        counts = torch.stack([right, is_node.sum(1) + has_parent.sum(1)], dim=1)
        return {"loss": loss / (len(labels) * _USUAL_WORDS), "counts": counts}


class _Layers(nn.Module):
    def __init__(self, size: int, depth: int, vocabulary: Vocabulary) -> None:
        super().__init__()
        labels, extras = len(vocabulary.rules), len(vocabulary.extras)
        self._base_of_rule = vocabulary.base_of_rule
        self.mix = nn.Parameter(torch.linspace(-2, 2, depth))
        self.norm = nn.Sequential(nn.LayerNorm(size), nn.Dropout(_DROPOUT))
        self.cuts = _perceptron(size, len(vocabulary.cuts))
        self.part = nn.Linear(size, size * _MOST_PIECES // 4)
        self.whole = nn.Linear(size // 4, size)
        self.joining = _PairLayer(size, 1)
        self.joined = nn.Linear(size, size)
        self.spelling = _perceptron(size, labels + 3)
        self.extras = _perceptron(size, extras)
        nn.init.constant_(self.extras[-1].bias, -7.0)  # nearly every extra is absent from nearly every piece
        self.slot = nn.Linear(size, _WIDTH)
        # The last stands for a label that the vocabulary lacks, and in training for one that may be wrong.
        self.label = nn.Embedding(labels + extras + 1, _WIDTH)
        nn.init.normal_(self.label.weight, std=0.3)
        self.nearness = nn.Embedding(len(_DISTANCES) + 1, _HEADS)
        self.context = nn.ModuleList(_SlotLayer() for _ in range(2))
        self.pairing = _PairLayer(_WIDTH, len(PairScores._fields) - 1 + len(vocabulary.roles))

    def pieces(self, words: Tensor, batch: Tensors) -> Tensor:
        """A whole word keeps its vector. A piece's also depends on which piece of its word it is."""
        vectors, part = _gathered(words, batch["piece_words"]), batch["piece_parts"]
        which = functional.one_hot(part.clamp(max=_MOST_PIECES), _MOST_PIECES + 1)[..., 1:, None]
        own = (functional.gelu(self.part(vectors)).unflatten(-1, (_MOST_PIECES, -1)) * which).sum(-2)
        return vectors + self.whole(own) * (part > 0)[..., None]

    def leaders(self, pieces: Tensor) -> Tensor:
        """For each piece, scores of itself and the earlier ones as the first of its unit."""
        places = torch.arange(pieces.shape[1], device=pieces.device)[None]
        return self.joining(pieces, _distances(places))[..., 0].masked_fill(
            places[:, None] > places[..., None], RULED_OUT
        )

    def units(self, pieces: Tensor, batch: Tensors) -> Tensor:
        places = torch.arange(pieces.shape[1], device=pieces.device)
        follows = (batch["leaders"][:, None] == places[:, None]) & (places != places[:, None])
        return pieces + self.joined(follows.to(pieces.dtype) @ pieces) * follows.any(-1, keepdim=True)

    def labels(self, units: Tensor, batch: Tensors) -> Tensor:
        """The network also decides, unit by unit, how far to trust the counts of the training graphs."""
        scores = self.spelling(units).float()
        trust, scores = scores[..., :3] + 1.5, scores[..., 3:]
        sentence, piece, label, with_text, anywhere = batch["counts"].T
        evidence = torch.stack([with_text.log1p(), (anywhere > 0).float(), anywhere.log1p() / 4], dim=-1)
        scores = scores.index_put(
            (sentence, piece, label), (trust[sentence, piece] * evidence).sum(-1), accumulate=True
        )
        return scores.masked_fill(~batch["has_base"][..., self._base_of_rule], RULED_OUT)

    def pairs(self, units: Tensor, batch: Tensors) -> PairScores:
        places, labels, is_node = batch["slot_pieces"], batch["slot_labels"], batch["is_node"]
        if self.training:
            labels = labels.masked_fill(
                torch.rand(labels.shape, device=labels.device) < 0.1, len(self.label.weight) - 1
            )
        slots, distances = self.slot(_gathered(units, places)) + self.label(labels), _distances(places)
        bias = self.nearness(distances).masked_fill((places < 0)[:, None, :, None], RULED_OUT).permute(0, 3, 1, 2)
        for layer in self.context:
            slots = layer(slots, bias)
        scores = self.pairing(slots, distances)
        itself = torch.eye(places.shape[1], dtype=torch.bool, device=places.device)
        pointers = scores[..., :5].masked_fill(~(is_node[:, None] | itself)[..., None], RULED_OUT)
        return PairScores._make([*pointers.unbind(-1), scores[..., 5:]])


class _SlotLayer(nn.Module):
    """A transformer layer in which the slots, with their labels, see each other."""

    def __init__(self) -> None:
        super().__init__()
        self.attending = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 3 * _WIDTH))
        self.attended = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.Dropout(_DROPOUT))
        self.feed = nn.Sequential(nn.LayerNorm(_WIDTH), _perceptron(_WIDTH, _WIDTH))

    def forward(self, slots: Tensor, bias: Tensor) -> Tensor:
        query, key, value = self.attending(slots).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        weights = (query @ key.mT / math.sqrt(query.shape[-1]) + bias).softmax(-1)
        slots = slots + self.attended((weights.to(value.dtype) @ value).transpose(1, 2).flatten(2))
        return slots + self.feed(slots)


class _PairLayer(nn.Module):
    """Scores of each ordered pair, from the sum and the product of its two vectors and from its distance."""

    def __init__(self, size: int, scores: int) -> None:
        super().__init__()
        self.ends = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, 4 * _PAIR_WIDTH), nn.Dropout(_DROPOUT))
        self.distance = nn.Embedding(len(_DISTANCES) + 2, _PAIR_WIDTH)
        nn.init.normal_(self.distance.weight, std=0.5)
        self.scores = nn.Linear(_PAIR_WIDTH, scores)

    def forward(self, vectors: Tensor, distances: Tensor) -> Tensor:
        first, second, left, right = self.ends(vectors).chunk(4, dim=-1)
        itself = torch.eye(vectors.shape[1], dtype=torch.bool, device=vectors.device)
        kinds = functional.one_hot(distances.masked_fill(itself, len(_DISTANCES) + 1), len(_DISTANCES) + 2)
        # In place, as this is the largest tensor of all.
        pairs = (first[:, :, None] + second[:, None]).addcmul_(left[:, :, None], right[:, None])
        return self.scores(pairs.add_(kinds.to(self.distance.weight.dtype) @ self.distance.weight).relu_())


def _perceptron(size: int, scores: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(size, 512), nn.GELU(), nn.Dropout(_DROPOUT), nn.Linear(512, scores))


def _gathered(vectors: Tensor, places: Tensor) -> Tensor:
    return vectors.gather(1, places.clamp(min=0)[..., None].expand(-1, -1, vectors.shape[-1]))


def _distances(places: Tensor) -> Tensor:
    gaps = places[:, None] - places[:, :, None]
    return torch.bucketize(gaps, torch.tensor(_DISTANCES, device=places.device), right=True)
