"""What is known of a document so far: its windows' chains merged, and the entities worth showing to the next one."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from srllm.structures.coref.chains import ROOT, Chain, Place, linear_mention, rooted
from srllm.structures.coref.clusters import Clusters
from srllm.structures.coref.documents import Document, Node, Sentence

_MOST_WORDINGS = 3


@dataclass(frozen=True, slots=True)
class Carried:
    """An earlier entity: the one node by which an answer can name it, and what its mentions have called it."""

    node: Node
    wordings: tuple[str, ...]

    @property
    def line(self) -> str:
        return " ".join([linear_mention(self.node.mention()), *self.wordings])


class Entities:
    """Chains that share a mention are one chain. ``label`` is for a window's root that turns out to have an earlier."""

    def __init__(self, document: Document, label: str) -> None:
        self._document, self._label = document, label
        self._clusters = Clusters()
        self._labels: dict[Place, str] = {}
        self._kinds: dict[Place, str] = {}
        self._last_said: dict[str, Node] = {}
        self._passed = 0

    def merge(self, chains: Iterable[Chain]) -> None:
        """Every mention must be a node of the document. It keeps the first label but ``root`` that it is given."""
        for chain in chains:
            for mention in chain.mentions:
                self._clusters.link(chain.mentions[0].place, mention.place)
                self._kinds.setdefault(mention.place, chain.kind)
                if self._labels.get(mention.place, ROOT) == ROOT:
                    self._labels[mention.place] = mention.label

    def to_carry(self, sentences: Sequence[Sentence], count: int) -> list[Carried]:
        """The likeliest to be mentioned in these sentences come first."""
        self._leave_behind(sentences[0])
        chosen: dict[Place, Carried] = {}
        for group in self._candidates(sentences, count):
            if len(chosen) == count:
                break
            # A chain is shown by its root, against which the task's labels are defined.
            if group[0] not in chosen and (root := self._root(group))[0] < sentences[0].number:
                nodes = self._document.nodes
                wordings = dict.fromkeys(nodes[place].wording for place in (root, *reversed(group)))
                news = (wording for wording in wordings if wording not in nodes[root].concept)
                chosen[group[0]] = Carried(nodes[root], tuple(itertools.islice(news, _MOST_WORDINGS)))
        return list(chosen.values())

    def chains(self) -> list[Chain]:
        nodes = self._document.nodes
        return [
            rooted(self._kinds[group[0]], (nodes[place].mention(self._labels[place]) for place in group), self._label)
            for group in self._document.in_order(self._clusters)
        ]

    def _leave_behind(self, first_shown: Sentence) -> None:
        """The nodes before it can be carried from now on, even those that are in no chain yet."""
        while (sentence := self._document.sentences[self._passed]).number < first_shown.number:
            self._last_said |= {node.wording: node for node in reversed(list(sentence.nodes.values())) if node.wording}
            self._passed += 1

    def _candidates(self, sentences: Sequence[Sentence], count: int) -> Iterator[list[Place]]:
        """Chains and names whose wording comes again; the latest chains; then other nodes whose wording comes again."""
        wordings = dict.fromkeys(node.wording for sentence in sentences for node in sentence.nodes.values())
        again = [self._last_said[wording] for wording in wordings if wording in self._last_said]
        again.sort(key=lambda node: -node.sentence)
        groups = [self._clusters.group(node.place) for node in again]
        yield from (group for node, group in zip(again, groups, strict=True) if node.name or len(group) > 1)
        # A pronoun can mean any chain, but these must leave room for a common noun's first mention.
        yield from itertools.islice(self._clusters, count // 2)
        yield from groups
        yield from self._clusters

    def _root(self, group: Iterable[Place]) -> Place:
        return min(group, key=lambda place: (self._labels.get(place, ROOT) != ROOT, self._document.order[place]))
