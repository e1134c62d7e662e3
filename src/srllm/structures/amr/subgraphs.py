"""Splitting an AMR graph into one subgraph for each simple sentence: Algorithm 1 of AMRS³.

docs/subgraphs.md gives the rules, and what is decided here that the paper leaves open.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import penman

from srllm.structures.amr.relations import Relation, Relations
from srllm.structures.brackets import Branch, Nest
from srllm.structures.limits import MAX_DEPTH, too_large

Reason = Literal["root", "member", "predicate", "inverse"]

#: These point at places in the whole graph, and would be wrong above a part of it.
_POSITIONAL_METADATA = ("alignments", "node", "edge", "root")


@dataclass(frozen=True, slots=True)
class Rules:
    """The defaults are the paper's. ``keep_scope`` splits out nothing that the graph may not assert."""

    sigma: int = 2
    rule3: bool = True
    min_descendants: int = 0
    keep_scope: bool = False


@dataclass(frozen=True, slots=True)
class Subgraph:
    """``under`` names the negation, predicate or role it was split out from under, if that may change the meaning."""

    tree: penman.Tree
    reason: Reason
    under: str | None


def split_graph(tree: penman.Tree, rules: Rules) -> list[Subgraph]:
    """The subgraphs of a valid tree, at least one, each followed by those that were split out of it.

    They keep the tree's variables and alignment marks, and have no metadata: see :func:`traceable`.
    """
    return list(_Splitter(Relations(tree), rules).subgraphs())


def traceable(subgraph: Subgraph, source: penman.Tree, source_id: str, number: int) -> penman.Tree:
    """A subgraph below its graph's metadata, with an id of its own and the reason why it was split out."""
    own = {"id": f"{source_id}.{number}", "source-id": source_id, "split": subgraph.reason}
    if subgraph.under:
        own["under"] = subgraph.under
    kept = {key: value for key, value in source.metadata.items() if key not in (*own, *_POSITIONAL_METADATA)}
    return penman.Tree(subgraph.tree.node, own | kept)


@dataclass
class _Draft:
    """The subgraph being copied: the variables and relations in it, and the roots that it has come across."""

    defined: set[str] = field(default_factory=set)
    relations: set[Relation] = field(default_factory=set)
    found: list[str] = field(default_factory=list)


class _Splitter:
    def __init__(self, graph: Relations, rules: Rules) -> None:
        self.graph, self.rules = graph, rules
        self.starts = dict(self._starts(graph.top, ()))
        self.cut = {relation for below in graph.below.values() for relation in below if self._is_cut(relation)}
        self.roots: dict[str, Reason] = dict.fromkeys(filter(self._is_large, graph.written), "predicate")
        self.roots |= {relation.node: "inverse" for relation in self.cut if relation.node}
        self.roots |= {start: "root" if start == graph.top else "member" for start in self.starts}
        self.visited: set[str] = set()

    def subgraphs(self) -> Iterator[Subgraph]:
        waiting, queued = list(reversed(self.starts)), set(self.starts)
        while waiting:
            root, draft = waiting.pop(), _Draft()
            nest = self._copy_root(root, draft)
            under = None if root in self.starts else self.graph.scopes[root].under
            yield Subgraph(penman.Tree(nest), self.roots[root], under)
            found = [variable for variable in dict.fromkeys(draft.found) if variable not in queued]
            queued.update(found)
            waiting += reversed(found)

    def _starts(self, variable: str, shared: tuple[Relation, ...]) -> Iterator[tuple[str, tuple[Relation, ...]]]:
        """The top, or the members of a conjunction there, each with the modifiers of the conjunctions above it."""
        if not self.graph.is_divisible(variable):
            yield variable, shared
            return
        shared += tuple(relation for relation in self.graph.below[variable] if relation.position is None)
        for member in self.graph.members(variable):
            yield from self._starts(member.node or "", shared)

    def _may_split(self, variable: str) -> bool:
        scope = self.graph.scopes[variable]
        is_held = scope.is_bound or (self.rules.keep_scope and scope.under)
        return self.graph.is_predicate(variable) and not is_held

    def _is_large(self, variable: str) -> bool:
        """Rule 1."""
        count = sum(relation.node is not None and relation not in self.cut for relation in self.graph.below[variable])
        return count > self.rules.sigma and self._may_split(variable)

    def _is_cut(self, relation: Relation) -> bool:
        """Rule 3."""
        if not (self.rules.rule3 and relation.is_inverse and relation.node and self._may_split(relation.node)):
            return False
        return not self.graph.scope_after(relation).is_bound and self._has_enough_descendants(relation.node)

    def _has_enough_descendants(self, variable: str) -> bool:
        seen, waiting = {variable}, [variable]
        while waiting and len(seen) <= self.rules.min_descendants:
            new = {relation.node for relation in self.graph.below[waiting.pop()] if relation.node} - seen
            seen |= new
            waiting += new
        return len(seen) > self.rules.min_descendants

    def _copy_root(self, root: str, draft: _Draft) -> Nest:
        draft.defined.add(root)
        # A predicate that was written below its argument would otherwise leave that argument behind.
        inverses = [r for r in self.graph.above[root] if r.is_inverse and (r in self.cut or root not in self.starts)]
        draft.relations.update(inverses)
        own = [relation.reversed() for relation in inverses] + self._all_relations(root, draft)
        branches = self._branches(own, draft, 1, in_full=False)
        said = {(relation.name, relation.target) for relation in own}
        shared = [r for r in self.starts.get(root, ()) if (r.name, r.target) not in said and r.node != root]
        # "If the owl hoots" must be whole in each member, so Rule 2 does not shorten it.
        return root, [("/", self.graph.written[root]), *branches, *self._branches(shared, draft, 1, in_full=True)]

    def _branches(self, relations: list[Relation], draft: _Draft, depth: int, *, in_full: bool) -> list[Branch]:
        if depth > MAX_DEPTH:
            raise too_large(MAX_DEPTH, "levels")
        branches: list[Branch] = []
        for relation in relations:
            if relation in draft.relations:
                continue
            draft.relations.add(relation)
            variable = relation.node
            if variable is None or variable in draft.defined:
                branches.append((relation.role, relation.target))
                continue
            draft.defined.add(variable)
            inner = self._branches(self._kept(variable, draft, in_full), draft, depth + 1, in_full=in_full)
            branches.append((relation.role, (variable, [("/", self.graph.written[variable]), *inner])))
        return branches

    def _kept(self, variable: str, draft: _Draft, in_full: bool) -> list[Relation]:
        """The relations that a node has in a subgraph whose root it is not."""
        below = self.graph.below[variable]
        if variable in self.roots:
            draft.found.append(variable)
            return [relation for relation in below if relation.node is None or relation.name in (":name", ":polarity")]
        if variable in self.visited and not in_full:  # Rule 2
            return [r for r in below if not (r.is_core or (r.is_inverse and self.graph.is_predicate(r.node)))]
        return self._all_relations(variable, draft)

    def _all_relations(self, variable: str, draft: _Draft) -> list[Relation]:
        self.visited.add(variable)
        below = self.graph.below[variable]
        draft.found += [relation.node for relation in below if relation in self.cut and relation.node]
        return [relation for relation in below if relation not in self.cut]
