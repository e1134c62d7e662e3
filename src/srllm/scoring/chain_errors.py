"""What a resolver got wrong: its wrong and missed links, each mention in its sentence, and the labels it confuses."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from srllm.metrics.camr_coref import ScoredDocument
from srllm.structures.brackets import without_sense
from srllm.structures.camr.graph import anchor_parts, is_anchor
from srllm.structures.coref.chains import Chain, Mention
from srllm.structures.coref.documents import Document
from srllm.structures.items import read_tokens


class ChainLink(NamedTuple):
    """A mention and the one before it in its chain. It ``is_shared`` if a chain on the other side has both."""

    antecedent: Mention
    mention: Mention
    is_shared: bool

    @property
    def distance(self) -> int:
        return self.mention.sentence - self.antecedent.sentence


def chain_links(own: Iterable[Chain], other: Iterable[Chain]) -> Iterator[ChainLink]:
    places = [{mention.place for mention in chain.mentions} for chain in other]
    for chain in own:
        mentions = {mention.place: mention for mention in chain.mentions}.values()
        for first, second in itertools.pairwise(sorted(mentions, key=lambda mention: mention.sentence)):
            yield ChainLink(first, second, any(first.place in one and second.place in one for one in places))


def confused_labels(documents: Iterable[ScoredDocument]) -> Counter[tuple[str, str]]:
    """(gold, predicted), for the mentions that both sides have."""
    found: Counter[tuple[str, str]] = Counter()
    for document in documents:
        gold = [mention for chain in document.gold for mention in chain.mentions]
        right, labels = {(one.place, one.label) for one in gold}, {one.place: one.label for one in reversed(gold)}
        for one in (mention for chain in document.predicted for mention in chain.mentions):
            if one.place in labels and (one.place, one.label) not in right:
                found[labels[one.place], one.label] += 1
    return found


class Quotation(NamedTuple):
    """A mention's sentence, in ``pieces`` that are each part of the mention or not."""

    name: str
    pieces: Sequence[tuple[str, bool]]
    remark: str


def quotation(mention: Mention, document: Document | None) -> Quotation:
    """Without its sentence, a mention is quoted by its gloss or its concept."""
    name = f"s{mention.sentence} {mention.variable}"
    sentence = next((one for one in document.sentences if one.number == mention.sentence), None) if document else None
    if sentence is None or not sentence.words:
        return Quotation(name, [(mention.concept, True)], mention.gloss)
    tokens, node = read_tokens(sentence.words), sentence.nodes.get(mention.variable)
    if sentence.words.startswith("x1_") and is_anchor(mention.variable):
        claimed = {number - 1 for number, _ in anchor_parts(mention.variable) if number <= len(tokens)}
    else:
        claimed = set()
    claimed = claimed or _spelling(tokens, (node and node.wording) or without_sense(mention.concept))
    pieces = [piece for at, token in enumerate(tokens) for piece in ((token, at in claimed), (" ", False))]
    return Quotation(name, pieces, "" if claimed else f"(the concept {mention.concept})")


def _spelling(tokens: Sequence[str], wording: str) -> set[int]:
    """The first run of tokens that spells the wording, or else the first token that holds it."""
    for start in range(len(tokens)):
        for end, text in enumerate(itertools.accumulate(tokens[start : start + len(wording)]), start + 1):
            if text.lower() == wording.lower():
                return set(range(start, end))
    return next(({at} for at, token in enumerate(tokens) if wording and wording in token), set())
