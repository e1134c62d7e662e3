"""The ``copy`` realiser: the graph says where a sentence is cut, and the sentence's own words make the halves.

A cut that the syntax offers is made only if the graph has it too, so a wrong graph leaves a sentence longer.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import penman

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word
from srllm.jobs.simplify.splitting.wording import topic_of
from srllm.parsing.alignment import align_words, tokenize
from srllm.structures.amr.subgraphs import ALTERNATIVES, Link, Relations, Subgraph

_MARK = re.compile(r"~e\.(\d+)$")
_ADJUNCT = re.compile(r":(?:time|duration|location|purpose|manner|instrument|medium|accompanier|beneficiary|prep-.*)")
#: The wording keeps what these say, as "but" or "so", and thus their arguments may stand apart.
_CONNECTIVES = ("and", "multi-sentence", "contrast-01", "cause-01", "have-concession-91", "include-91")


class GraphJudge:
    """Allows the cuts of a sentence that its graph and that graph's subgraphs bear out."""

    def __init__(self, text: str, tree: penman.Tree, subgraphs: Sequence[Subgraph]) -> None:
        tokens = tokenize(text)
        # Each graph is aligned alone, so that a sentence's result does not depend on the rest of its file.
        self._graph = Relations(align_words([tree], [tokens])[0])
        self._roots = {part.tree.node[0] for part in subgraphs}
        self._links = [link for links in self._graph.below.values() for link in links if link.node]
        self._nodes_at: dict[int, set[str]] = defaultdict(set)
        starts, at = [], 0
        for token in tokens:
            starts.append(at := text.index(token, at))
            at += len(token)
        for variable, concept in self._graph.written.items():
            constants = [link.target for link in self._graph.below[variable] if link.node is None]
            for mark in filter(None, map(_MARK.search, [concept, *constants])):
                self._nodes_at[starts[int(mark[1])]].add(self._bearer(variable))

    def __call__(self, cut: Cut, clause: Clause) -> bool:
        halves = [[word for word in half if word.repeats is None] for half in (cut.first, cut.second)]
        leaving, staying = sorted(halves, key=lambda half: cut.predicate.at not in {word.at for word in half})
        moved, kept = self._nodes(leaving), self._nodes(staying)
        if all(self._is_bound(node) or self._is_denied(node) for node in moved):
            return False
        if cut.rule == "circumstance" and cut.needs_graph:
            return self._is_adjunct(moved, kept)
        return self._is_unit(cut, moved, kept) and self._shares(cut, moved, clause)

    def _is_bound(self, node: str) -> bool:
        """An "and" with a cause or a result binds its subgraphs too, but the source's words can be cut there."""
        return self._graph.scopes[node].is_bound and any(map(self._is_choice, self._graph.written))

    def _is_choice(self, node: str) -> bool:
        """As "or" is, and "not both"."""
        concept, is_denied = self._graph.concept(node), any(one.name == ":polarity" for one in self._graph.below[node])
        return concept in ALTERNATIVES or (concept == "and" and is_denied)

    def _is_denied(self, node: str) -> bool:
        """Whether it is under a negation or a condition. A parser too often makes other things look reported."""
        return (self._graph.scopes[node].under or "").endswith((":polarity", ":condition"))

    def _bearer(self, variable: str) -> str:
        """A name's words stand for the thing that has the name."""
        return next((link.source for link in self._graph.above[variable] if link.name == ":name"), variable)

    def _nodes(self, words: Iterable[Word]) -> set[str]:
        spans = (range(word.at, word.at + len(word.text)) for word in words if word.at is not None)
        return {node for span in spans for at in span for node in self._nodes_at.get(at, ())}

    def _is_unit(self, cut: Cut, moved: set[str], kept: set[str]) -> bool:
        """Whether a subgraph starts among the nodes that leave, or they hang on the rest by no argument's role."""
        if moved & self._roots and (kept & self._roots or self._graph.top not in moved):
            return True
        is_modifier = cut.rule == "relative clause" or (cut.rule == "participle" and cut.predicate.relation == "acl")
        if is_modifier and cut.shared and moved.isdisjoint(self._roots):
            return False  # these are Rule 3's to split
        # AMR makes one node of a thing and its apposition.
        return bool(moved & kept) or any(map(self._only_adds, self._crossing(moved, set(self._graph.written) - moved)))

    def _is_adjunct(self, moved: set[str], kept: set[str]) -> bool:
        """Whether they hang on the rest by one role alone, which tells a circumstance of a predicate."""
        links = self._crossing(moved, kept)
        return len(links) == 1 and all(
            link.source in kept and _ADJUNCT.fullmatch(link.name) and self._graph.is_predicate(link.source)
            for link in links
        )

    def _only_adds(self, link: Link) -> bool:
        is_argument = link.is_core and not link.is_inverse
        return (not is_argument or self._graph.concept(link.source) in _CONNECTIVES) and link.name != ":condition"

    def _crossing(self, ours: set[str], theirs: set[str]) -> list[Link]:
        ends = ((link, {link.source, link.node}) for link in self._links)
        return [link for link, pair in ends if pair & ours and pair & theirs]

    def _shares(self, cut: Cut, moved: set[str], clause: Clause) -> bool:
        """Whether the graph gives the leaving nodes the argument that the cut says again, or at least no other."""
        if cut.shared is None or (cut.second[0].is_supplied and cut.second[0].lower == "there" and not cut.needs_graph):
            return True
        # In "Hay is a town that ...", the graph may say it of Hay or of the town.
        nouns = (cut.shared, topic_of(cut.shared, clause))
        own = self._nodes(word for word in clause.words for noun in nouns if _is_part(word, noun))
        equations = [{link.source, link.node or ""} for link in self._links if link.name == ":domain"]
        same = own.union(*(pair for pair in equations if pair & own))
        if same & moved or self._crossing(moved, same - moved):
            return True
        rivals = self._nodes(word for word in clause.words if word.is_noun) - moved
        return not cut.needs_graph and not any(
            link.is_core for link in self._crossing(self._nodes([cut.predicate]), rivals)
        )


def _is_part(word: Word, noun: Word) -> bool:
    return word is noun or (word.head is noun and word.relation in ("compound", "nmod", "cc"))
