"""A graph as each variable's concept and relations, and what those say about splitting it."""

import re
from dataclasses import dataclass

import penman

from srllm.structures.amr.text import without_mark
from srllm.structures.nests import walk

_SENSE = re.compile(r".-\d\d\d?$")
_CORE_ROLE = re.compile(r":arg\d+(-of)?")
_MEMBER_ROLE = re.compile(r":(?:op|snt)(\d+)")
_CONJUNCTIONS = ("and", "multi-sentence")
_ALTERNATIVES = ("or", "either", "neither", "amr-choice")
#: The first leave their target unasserted; the second, the node that has them.
_UNASSERTED_ROLES = (":condition", ":purpose")
_UNASSERTING_ROLES = (":polarity", ":mode", ":condition")
#: A statement with one of these is itself the condition or the purpose.
_UNASSERTED_INVERSES = tuple(f"{role}-of" for role in _UNASSERTED_ROLES)
#: Predicates that take statements as arguments and leave them asserted.
_DISCOURSE = ("cause-01", "contrast-01", "have-concession-91", "infer-01")
#: These end in -of without being inverses.
_DIRECT_ROLES = (":consist-of", ":prep-on-behalf-of", ":prep-out-of", ":prep-instead-of", ":prep-in-front-of")


def is_inverse_role(role: str) -> bool:
    return role.endswith("-of") and role not in _DIRECT_ROLES


@dataclass(frozen=True, slots=True)
class Relation:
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

    def reversed(self) -> "Relation":
        """An inverse relation, seen from its other end."""
        role, tilde, mark = self.role.partition("~")
        return Relation(self.node or "", role[: -len("-of")] + tilde + mark, self.source, self.source)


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
        self.above: dict[str, list[Relation]] = {variable: [] for variable in self.written}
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
        return variable is not None and bool(_SENSE.search(self.concept(variable)))

    def members(self, variable: str) -> list[Relation]:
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

    def scope_after(self, relation: Relation) -> Scope:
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
            return self.concept(variable) in _ALTERNATIVES
        is_statement = variable in self._statements
        return any(r.name == ":polarity" or (is_statement and r.is_inverse) for r in self.below[variable])

    def _states_something(self, variable: str) -> bool:
        concept, members = self.concept(variable), self.members(variable)
        if concept in _CONJUNCTIONS + _ALTERNATIVES:
            is_text = concept == "multi-sentence"
            return any(is_text or r.node in self._statements or self.is_predicate(r.node) for r in members)
        return self.is_predicate(variable) or any(r.name == ":domain" for r in self.below[variable])

    def _relation(self, source: str, role: str, target: object) -> Relation:
        written = str(target[0] if isinstance(target, tuple) else target)
        bare = without_mark(written)
        return Relation(source, role, written, bare if bare in self.written else None)
