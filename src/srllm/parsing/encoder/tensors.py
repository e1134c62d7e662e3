"""Sentences and layouts as the tensors that the encoder parser's network reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from torch import Tensor

from srllm.parsing.encoder.layout import Layout, Piece, Slot, Units
from srllm.parsing.encoder.vocabulary import NO_NODE, Vocabulary, spellings

Tensors: TypeAlias = dict[str, Tensor]
IGNORED = -100


@dataclass(frozen=True)
class Tokenised:
    ids: list[int]
    #: For each token, the word that it belongs to, or -1.
    words: list[int]


def tokenise_words(tokenizer: Any, sentences: Sequence[Sequence[str]]) -> list[Tokenised]:
    """Nothing is cut off. A word may have no token."""
    found = tokenizer(
        [" ".join(words) for words in sentences], return_offsets_mapping=True, split_special_tokens=True, verbose=False
    )
    rows = []
    for words, ids, offsets in zip(sentences, found["input_ids"], found["offset_mapping"], strict=True):
        owners = [owner for at, word in enumerate(words) for owner in [at] * len(word) + [at + 1]]
        rows.append(Tokenised(ids, [min(owners[end - 1], len(words) - 1) if end else -1 for _, end in offsets]))
    return rows


def _padded(rows: Sequence[Sequence[Any]], filler: Any) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (width - len(row))] for row in rows])


def token_tensors(rows: Sequence[Tokenised], pad_id: int) -> Tensors:
    return {
        "input_ids": _padded([row.ids for row in rows], pad_id),
        "attention_mask": _padded([[1] * len(row.ids) for row in rows], 0),
        "token_words": _padded([row.words for row in rows], -1),
    }


def piece_tensors(sentences: Sequence[Sequence[Piece]]) -> Tensors:
    def parts(pieces: Sequence[Piece]) -> list[int]:
        """0 for a whole word, and from 1 for the pieces of one that is cut."""
        words = [piece.word for piece in pieces]
        return [at - words.index(word) + 1 if words.count(word) > 1 else 0 for at, word in enumerate(words)]

    return {
        "piece_words": _padded([[piece.word for piece in pieces] for pieces in sentences], 0),
        "piece_parts": _padded([parts(pieces) for pieces in sentences], 0),
    }


def unit_tensors(vocabulary: Vocabulary, sentences: Sequence[Units], own: Sequence[Sequence[int]] = ()) -> Tensors:
    """``own`` is each piece's label in training. It is taken out of the counts, as a new sentence is not in them."""
    leaders = _padded([units.leaders for units in sentences], IGNORED)
    has_base = torch.ones((*leaders.shape, len(vocabulary.bases)), dtype=torch.bool)
    counts = []
    for at, units in enumerate(sentences):
        for piece, text in units.texts().items():
            choices = vocabulary.choices(text)
            has_base[at, piece] = torch.tensor(choices.has_base)
            for label, found in choices.counts.items():
                is_own = bool(own) and own[at][piece] == label
                counts.append([at, piece, label, *(max(count - is_own, 0) for count in found)])
    return {"leaders": leaders, "has_base": has_base, "counts": torch.tensor(counts, dtype=torch.long).view(-1, 5)}


def slot_tensors(vocabulary: Vocabulary, sentences: Sequence[tuple[Units, Sequence[Slot]]]) -> Tensors:
    extras = {concept: at for at, concept in enumerate(vocabulary.extras, len(vocabulary.rules))}

    def label(slot: Slot, texts: Mapping[int, str]) -> int:
        if slot.concept is None:
            return NO_NODE
        found = extras.get(slot.concept) if slot.is_extra else vocabulary.label(texts[slot.piece], slot.concept)
        return len(vocabulary.rules) + len(extras) if found is None else found

    labels = [[label(slot, texts) for slot in slots] for units, slots in sentences for texts in [units.texts()]]
    return {
        "slot_pieces": _padded([[slot.piece for slot in slots] for _, slots in sentences], -1),
        "slot_labels": _padded(labels, NO_NODE),
        "is_node": _padded([[slot.concept is not None for slot in slots] for _, slots in sentences], False),
    }


def training_batch(
    vocabulary: Vocabulary, rows: Sequence[Tokenised], layouts: Sequence[Layout], pad_id: int, *, are_counted: bool
) -> dict[str, Any]:
    """The arguments of ``EncoderParser.forward``. ``are_counted`` says that the vocabulary was learnt from these."""
    labels = []
    for layout in layouts:
        found = {piece: vocabulary.label(*pair) for piece, pair in spellings(layout).items()}
        labels.append(
            [IGNORED if (label := found.get(at)) is None else label for at in range(len(layout.units.pieces))]
        )
    cuts = {offsets: at for at, offsets in enumerate(vocabulary.cuts)}
    batch = token_tensors(rows, pad_id) | piece_tensors([layout.units.pieces for layout in layouts])
    batch |= unit_tensors(vocabulary, [layout.units for layout in layouts], labels if are_counted else ())
    batch |= slot_tensors(vocabulary, [(layout.units, layout.slots) for layout in layouts])
    batch["cuts"] = _padded([[cuts.get(one, IGNORED) for one in layout.units.cuts()] for layout in layouts], IGNORED)
    return {"labels": _padded(labels, IGNORED), "batch": batch | _right_answers(vocabulary, layouts, batch)}


def _right_answers(vocabulary: Vocabulary, layouts: Sequence[Layout], batch: Tensors) -> Tensors:
    shape = batch["slot_pieces"].shape
    itself = torch.arange(shape[1]).expand(shape)
    answers = {
        "extras": torch.zeros((*batch["leaders"].shape, len(vocabulary.extras)), dtype=torch.bool),
        "is_root": itself == torch.tensor([[layout.root] for layout in layouts]),
        "roles": torch.full((*shape, shape[1]), IGNORED),
        "antecedents": itself.masked_fill(~batch["is_node"], IGNORED),
        "marked_children": itself.masked_fill(batch["slot_pieces"] < 0, IGNORED),
        "marked_parents": torch.full(shape, IGNORED),
    }
    roles = {role: at for at, role in enumerate(vocabulary.roles)}
    for at, layout in enumerate(layouts):
        for slot in layout.slots:
            if slot.is_extra and slot.concept in vocabulary.extras:
                answers["extras"][at, slot.piece, vocabulary.extras.index(slot.concept)] = True
        for parent, role, child, marker in layout.relations:
            answers["roles"][at, child, parent] = roles.get(role, roles["mod"])
            if marker is not None:
                answers["marked_children"][at, marker], answers["marked_parents"][at, marker] = child, parent
        for node, antecedent in layout.corefs.items():
            answers["antecedents"][at, node] = antecedent
    return answers
