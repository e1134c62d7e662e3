"""Splitting an AMR graph into the subgraphs of AMRS³, one for each simple sentence.

docs/reference/splitting.md gives the rules, and the main things that the paper leaves open. These are the others:

- Rule 1 does not apply to a subgraph's root, which the pseudocode would queue again for ever.
- Rule 2 has no effect in the authors' code. Here it applies, though not to the modifiers of a split connective.
- An ``and`` stays if it joins entities, or is quantified or referred to, since its members do not say what it says.
- A predicate under an inverse role that Rule 1 splits out takes along the node above it, or it would lose an argument.
- Rule 3 leaves an inverse role to an entity, which is no clause. It does take apart "hunter", which AMR spells as one.
- Each subgraph is followed by those split out of it, which keeps a text's sentences in order.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import penman

from srllm.structures.amr.codec import without_mark
from srllm.structures.brackets import Branch, Node, has_sense, walk
from srllm.structures.items import MAX_DEPTH, too_large

_CORE_ROLE = re.compile(r":arg\d+(-of)?")
_MEMBER_ROLE = re.compile(r":(?:op|snt)(\d+)")
_CONJUNCTIONS = ("and", "multi-sentence")
ALTERNATIVES = ("or", "either", "neither", "amr-choice")
#: The first leave their target unasserted; the second, the node that has them.
_UNASSERTED_ROLES = (":condition", ":purpose")
_UNASSERTING_ROLES = (":polarity", ":mode", ":condition")
#: A statement with one of these is itself the condition or the purpose.
_UNASSERTED_INVERSES = tuple(f"{role}-of" for role in _UNASSERTED_ROLES)
#: Predicates that take statements as arguments and leave them asserted.
_DISCOURSE = ("cause-01", "contrast-01", "have-concession-91", "infer-01")
#: These end in -of without being inverses.
_DIRECT_ROLES = (":consist-of", ":prep-on-behalf-of", ":prep-out-of", ":prep-instead-of", ":prep-in-front-of")
Reason = Literal["root", "member", "predicate", "inverse"]
#: These point at places in the whole graph, and would be wrong above a part of it.
_POSITIONAL_METADATA = ("alignments", "node", "edge", "root")


def is_inverse_role(role: str) -> bool:
    return role.endswith("-of") and role not in _DIRECT_ROLES


@dataclass(frozen=True, slots=True)
class Link:
    """As written, alignment marks included. ``node`` is the target's variable, or None for a constant."""

    source: str
    role: str
    target: str
    node: str | None

    @property
    def name(self) -> str:
        return without_mark(self.role).lower()

    @property
    def is_core(self) -> bool:
        return bool(_CORE_ROLE.fullmatch(self.name))

    @property
    def is_inverse(self) -> bool:
        return self.node is not None and is_inverse_role(self.name)

    @property
    def position(self) -> int | None:
        """The number of :op1, :snt2 and so on."""
        return int(match[1][:9]) if (match := _MEMBER_ROLE.fullmatch(self.name)) else None

    def reversed(self) -> "Link":
        """An inverse relation, seen from its other end."""
        role, tilde, mark = self.role.partition("~")
        return Link(self.node or "", role[: -len("-of")] + tilde + mark, self.source, self.source)


@dataclass(frozen=True, slots=True)
class Scope:
    """What keeps a node from being asserted: ``under`` names the nearest cause, and ``is_bound`` forbids a split."""

    under: str | None = None
    is_bound: bool = False


class Relations:
    """A valid tree, by variable. Each node has the relations that were written under it."""

    def __init__(self, tree: penman.Tree) -> None:
        nests = list(walk(tree.node))
        self.top: str = tree.node[0]
        self.written = {variable: dict(branches)["/"] for variable, branches in nests}
        self.below = {
            variable: [self._relation(variable, role, target) for role, target in branches if role != "/"]
            for variable, branches in nests
        }
        self.above: dict[str, list[Link]] = {variable: [] for variable in self.written}
        for relations in self.below.values():
            for relation in relations:
                if relation.node is not None:
                    self.above[relation.node].append(relation)
        self._statements: set[str] = set()
        for variable, _ in reversed(nests):
            if self._states_something(variable):
                self._statements.add(variable)
        self._opened = {variable: self._scope_opened(variable) for variable in self.written}
        self.scopes = {self.top: Scope()}
        for variable, branches in nests:
            for role, target in branches:
                if not isinstance(target, str):
                    self.scopes[target[0]] = self.scope_after(self._relation(variable, role, target))

    def concept(self, variable: str) -> str:
        return without_mark(self.written[variable])

    def is_predicate(self, variable: str | None) -> bool:
        """Whether the node is what the paper calls a core concept: one with a sense number."""
        return variable is not None and has_sense(self.concept(variable))

    def members(self, variable: str) -> list[Link]:
        return sorted((r for r in self.below[variable] if r.position is not None), key=lambda r: r.position or 0)

    def is_divisible(self, variable: str) -> bool:
        """Whether the node only joins statements, so that its members with its modifiers say all that it does."""
        return (
            self.concept(variable) in _CONJUNCTIONS
            and variable in self._statements
            and len(self.above[variable]) == (variable != self.top)
            and not self._binds(variable)
            and all(member.node is not None for member in self.members(variable))
            and not any(r.is_core or r.name in (":domain", ":quant") for r in self.below[variable])
        )

    def scope_after(self, relation: Link) -> Scope:
        """The scope that a relation's target is in. Entities open none: "the owl that hoots wants" asserts hooting."""
        source, outer = relation.source, self.scopes[relation.source]
        concept = self.concept(source)
        if own := self._opened[source]:
            return Scope(own.under, own.is_bound or outer.is_bound)
        if relation.name in _UNASSERTED_ROLES:
            return Scope(relation.name, outer.is_bound)
        if relation.node is None or not relation.is_core:
            return outer
        taker, taken = (relation.node, source) if relation.is_inverse else (source, relation.node)
        if taken not in self._statements or self.concept(taker) in _DISCOURSE:
            return outer
        return Scope(f"{concept} {without_mark(relation.role)}", outer.is_bound)

    def _scope_opened(self, variable: str) -> Scope | None:
        """The scope that a node casts over everything below it, if it does."""
        if self._binds(variable):
            return Scope(self.concept(variable), is_bound=True)
        roles = _UNASSERTING_ROLES + (_UNASSERTED_INVERSES if variable in self._statements else ())
        role = next((r.name for r in self.below[variable] if r.name in roles), None)
        return Scope(f"{self.concept(variable)} {role}") if role else None

    def _binds(self, variable: str) -> bool:
        """Whether this is a connective whose members need not each be true: "or", "not both", "possibly both"."""
        if self.concept(variable) not in _CONJUNCTIONS:
            return self.concept(variable) in ALTERNATIVES
        is_statement = variable in self._statements
        return any(r.name == ":polarity" or (is_statement and r.is_inverse) for r in self.below[variable])

    def _states_something(self, variable: str) -> bool:
        concept, members = self.concept(variable), self.members(variable)
        if concept in _CONJUNCTIONS + ALTERNATIVES:
            is_text = concept == "multi-sentence"
            return any(is_text or r.node in self._statements or self.is_predicate(r.node) for r in members)
        return self.is_predicate(variable) or any(r.name == ":domain" for r in self.below[variable])

    def _relation(self, source: str, role: str, target: object) -> Link:
        written = str(target[0] if isinstance(target, tuple) else target)
        bare = without_mark(written)
        return Link(source, role, written, bare if bare in self.written else None)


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
    relations: set[Link] = field(default_factory=set)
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

    def _starts(self, variable: str, shared: tuple[Link, ...]) -> Iterator[tuple[str, tuple[Link, ...]]]:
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

    def _is_cut(self, relation: Link) -> bool:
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

    def _copy_root(self, root: str, draft: _Draft) -> Node:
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

    def _branches(self, relations: list[Link], draft: _Draft, depth: int, *, in_full: bool) -> list[Branch]:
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

    def _kept(self, variable: str, draft: _Draft, in_full: bool) -> list[Link]:
        """The relations that a node has in a subgraph whose root it is not."""
        below = self.graph.below[variable]
        if variable in self.roots:
            draft.found.append(variable)
            return [relation for relation in below if relation.node is None or relation.name in (":name", ":polarity")]
        if variable in self.visited and not in_full:  # Rule 2
            return [r for r in below if not (r.is_core or (r.is_inverse and self.graph.is_predicate(r.node)))]
        return self._all_relations(variable, draft)

    def _all_relations(self, variable: str, draft: _Draft) -> list[Link]:
        self.visited.add(variable)
        below = self.graph.below[variable]
        draft.found += [relation.node for relation in below if relation in self.cut and relation.node]
        return [relation for relation in below if relation not in self.cut]
