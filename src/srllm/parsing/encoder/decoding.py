"""From the network's scores to layouts. Each is a connected graph whose concepts its sentence accounts for."""

import math
import re
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

from srllm.parsing.encoder.layout import Layout, Slot, Units, cut_words
from srllm.parsing.encoder.network import RULED_OUT, EncoderParser, PairScores
from srllm.parsing.encoder.tensors import Tensors, Tokenised, piece_tensors, slot_tensors, token_tensors, unit_tensors
from srllm.parsing.encoder.vocabulary import Vocabulary

Scores: TypeAlias = NDArray[np.float64]
#: A node has at most one child under each of these.
_SINGLE_ROLE = re.compile(r"arg[0-9]|name|unit|polarity", re.IGNORECASE)
#: The chance above which a pair outside the tree is related. Like the next, it was chosen on held-out Chinese rows.
_REENTRANT = 0.9
#: How much the role's log-probability counts in the choice of a parent.
_ROLE_WEIGHT = 0.5


def predict_layouts(
    network: EncoderParser, sentences: Sequence[Sequence[str]], rows: Sequence[Tokenised], pad_id: int
) -> list[Layout]:
    """One for each sentence, which must have a word."""
    vocabulary, layers = network.vocabulary, network.layers

    def placed(tensors: Tensors) -> Tensors:
        return {name: tensor.to(network.device) for name, tensor in tensors.items()}

    words = network.read_words(**placed(token_tensors(rows, pad_id)), count=max(map(len, sentences)))
    pieces = [
        cut_words(sentence, [_best_cut(vocabulary, word, row) for word, row in zip(sentence, scores, strict=False)])
        for sentence, scores in zip(sentences, _array(layers.cuts(words)), strict=True)
    ]
    vectors = layers.pieces(words, placed(piece_tensors(pieces)))
    units = [
        Units(sentence, own, _leaders(scores, [bool(sentence[piece.word]) for piece in own]))
        for sentence, own, scores in zip(sentences, pieces, _array(layers.leaders(vectors)), strict=True)
    ]
    batch = placed(unit_tensors(vocabulary, units))
    vectors = layers.units(vectors, batch)
    labels, extras = _array(layers.labels(vectors, batch)), _array(layers.extras(vectors).float().sigmoid())
    slots = [_slots(vocabulary, *own) for own in zip(units, labels, extras, strict=True)]
    pairs = layers.pairs(vectors, placed(slot_tensors(vocabulary, list(zip(units, slots, strict=True)))))
    pairs = PairScores._make(scores.float() for scores in pairs)
    return [
        _related(vocabulary, units[at], own, PairScores(*(scores[at, : len(own), : len(own)] for scores in pairs)))
        for at, own in enumerate(slots)
    ]


def _array(scores: torch.Tensor) -> Scores:
    return scores.cpu().double().numpy()


def _best_cut(vocabulary: Vocabulary, word: str, scores: Scores) -> tuple[int, ...]:
    fitting = (at for at, offsets in enumerate(vocabulary.cuts) if not offsets or offsets[-1] < len(word))
    return vocabulary.cuts[max(fitting, key=lambda at: scores[at])]


def _leaders(scores: Scores, has_text: Sequence[bool]) -> list[int]:
    """A piece joins only a unit that an earlier piece leads."""
    leaders: list[int] = []
    for piece in range(len(has_text)):
        open_units = [other for other in dict.fromkeys(leaders) if has_text[other] and has_text[piece]]
        leaders.append(max([piece, *open_units], key=scores[piece].__getitem__))
    return leaders


def _slots(vocabulary: Vocabulary, units: Units, labels: Scores, extras: Scores) -> list[Slot]:
    texts = {piece: text for piece, text in units.texts().items() if text}
    spelt = {piece: _best_concept(vocabulary, text, units.words, labels[piece]) for piece, text in texts.items()}
    slots = [Slot(piece, spelt.get(piece)) for piece in range(len(units.pieces))]
    extras = extras[: len(slots)]
    # The network may be sure of an extra and unsure of its place, so each stands as often as its chances add up to.
    for label in np.flatnonzero(extras.sum(0) > 0.5):
        likeliest = np.argsort(-extras[:, label], kind="stable")[: math.ceil(extras[:, label].sum() - 0.5)]
        slots += [Slot(int(piece), vocabulary.extras[label], is_extra=True) for piece in likeliest]
    slots = vocabulary.notation.settle(
        units, slots, lambda piece: dict(zip(vocabulary.extras, extras[piece], strict=True))
    )
    if all(slot.concept is None or vocabulary.notation.is_constant(slot.concept) for slot in slots):
        slots.append(Slot(0, vocabulary.notation.empty, is_extra=True))
    return sorted(slots, key=lambda slot: (slot.piece, slot.is_extra, slot.concept or ""))


def _best_concept(vocabulary: Vocabulary, text: str, words: Sequence[str], scores: Scores) -> str | None:
    fits = vocabulary.notation.fits
    while (concept := vocabulary.concept(text, best := int(scores.argmax()))) is None or not fits(concept, words):
        scores[best] = -np.inf
    return concept or None


def _related(vocabulary: Vocabulary, units: Units, slots: Sequence[Slot], pairs: PairScores) -> Layout:
    nodes = [at for at, slot in enumerate(slots) if slot.concept]
    is_constant = np.array([vocabulary.notation.is_constant(slot.concept or "") for slot in slots])
    chances, roles = _array(pairs.relation.sigmoid()), _array(pairs.role.log_softmax(-1))
    # A relation whose role is in doubt is less likely to be there.
    scores = _array(pairs.parent.log_softmax(-1)) + roles.max(-1) * (1 - np.eye(len(slots))) * _ROLE_WEIGHT
    scores[:, is_constant] = 10 * RULED_OUT
    sure = vocabulary.notation.sure_parents(slots)
    for child, parent in sure.items():
        scores[child, parent] = -RULED_OUT
        roles[child, parent] = [0 if role == "op" else RULED_OUT for role in vocabulary.roles]
    parents = spanning_tree(scores[np.ix_(nodes, nodes)])
    root = next(nodes[node] for node, parent in enumerate(parents) if parent == node)
    ends = [(nodes[parent], nodes[node]) for node, parent in enumerate(parents) if parent != node]

    can_share = np.array([slot.concept is not None for slot in slots]) & ~is_constant
    can_share[list(sure.values())] = False
    ends += _reentrancies(ends, chances * can_share * can_share[:, None])

    named, markers = _roles(vocabulary, ends, roles), _markers(units, slots, ends, pairs)
    antecedents = _array(pairs.antecedent).argmax(-1)
    corefs: dict[int, int] = {}
    for node in nodes:
        first = antecedent = int(antecedents[node])
        while first in corefs:
            first = corefs[first]
        if first != node:
            corefs[node] = antecedent
    return Layout(units, slots, root, [(pair[0], named[pair], pair[1], markers.get(pair)) for pair in ends], corefs)


def _reentrancies(tree: Sequence[tuple[int, int]], chances: Scores) -> list[tuple[int, int]]:
    """The likely relations beyond the tree's that close no cycle, the likeliest first, and at most as many."""
    reaches = np.eye(len(chances), dtype=bool)
    likely = sorted(np.argwhere(chances > _REENTRANT).tolist(), key=lambda pair: -chances[pair[0], pair[1]])
    ends: dict[tuple[int, int], None] = {}
    for parent, child in [*tree, *((parent, child) for child, parent in likely)]:
        if not reaches[child, parent] and len(ends) < 2 * len(tree):
            ends[parent, child] = None
            reaches |= reaches[:, parent, None] & reaches[child]
    return list(ends)[len(tree) :]


def _roles(vocabulary: Vocabulary, ends: Sequence[tuple[int, int]], scores: Scores) -> dict[tuple[int, int], str]:
    """The surest relations choose first, and a role such as :ARG0 is then taken for their parent."""
    named: dict[tuple[int, int], str] = {}
    taken: set[tuple[int, str]] = set()
    for parent, child in sorted(ends, key=lambda pair: -scores[pair[::-1]].max()):
        ranked = (vocabulary.roles[at] for at in np.argsort(-scores[child, parent], kind="stable"))
        named[parent, child] = role = next(role for role in ranked if (parent, role) not in taken)
        if _SINGLE_ROLE.fullmatch(role):
            taken.add((parent, role))
    return named


def _markers(
    units: Units, slots: Sequence[Slot], ends: Sequence[tuple[int, int]], pairs: PairScores
) -> dict[tuple[int, int], int]:
    """By relation, the slot of its function words."""
    children, parents = _array(pairs.marked_child.softmax(-1)), _array(pairs.marked_parent.log_softmax(-1))
    texts, markers = units.texts(), dict[tuple[int, int], int]()
    words = [at for at, slot in enumerate(slots) if not slot.is_extra and texts.get(slot.piece)]
    for at in sorted((at for at in words if children[at, at] < 0.5), key=lambda at: children[at, at]):
        if free := [pair for pair in ends if pair not in markers and at not in pair]:
            best = max(free, key=lambda pair: np.log(children[at, pair[1]] + 1e-9) + parents[at, pair[0]])
            markers[best] = at
    return markers


def spanning_tree(scores: Scores) -> list[int]:
    """Each node's parent in the best tree with one root, which is its own parent. ``scores`` is by node and parent."""
    size, best = len(scores), scores.argmax(1)
    ends = best
    for _ in range(size.bit_length()):
        ends = ends[ends]
    if best[ends[0]] == ends[0] and (ends == ends[0]).all():
        return best.tolist()  # each node's best parent already makes such a tree
    graph = np.full((size + 1, size + 1), -np.inf)
    graph[1:, 1:] = scores
    # Being the root costs more than any tree can gain, so only one node is.
    graph[1:, 0] = scores.diagonal() - size * (np.ptp(scores) + 1)
    np.fill_diagonal(graph, -np.inf)
    return [int(parent) - 1 if parent else node for node, parent in enumerate(_chu_liu_edmonds(graph)[1:])]


def _chu_liu_edmonds(scores: Scores) -> NDArray[np.intp]:
    """The best parents under node 0: take each node's best, and contract a cycle among them until there is none."""
    parents = scores.argmax(1)
    ends = parents
    for _ in range(len(scores).bit_length()):
        ends = ends[ends]
    if not ends.any():
        return parents
    cycle = [ends[ends > 0][0]]
    while parents[cycle[-1]] != cycle[0]:
        cycle.append(parents[cycle[-1]])
    inside, rest = np.array(cycle), np.delete(np.arange(len(scores)), cycle)
    entering = scores[inside][:, rest] - scores[inside, parents[inside]][:, None]
    leaving, contracted = scores[rest][:, inside], np.full((len(rest) + 1, len(rest) + 1), -np.inf)
    contracted[:-1, :-1] = scores[rest][:, rest]
    contracted[:-1, -1], contracted[-1, :-1] = leaving.max(1), entering.max(0)
    found = _chu_liu_edmonds(contracted)
    for at, parent in enumerate(found[1:-1], 1):
        parents[rest[at]] = rest[parent] if parent < len(rest) else inside[leaving[at].argmax()]
    parents[inside[entering[:, found[-1]].argmax()]] = rest[found[-1]]
    return parents
