"""First-order formulas from AMR graphs, by the translation of Bos (2016).

Each node is an existentially bound variable, its concept is a predicate, and each role is a relation. ``:polarity -``
negates its node with all that lies below it. A node that is named, or that is mentioned outside its own scope, is
*projected*: it is translated at the top of the formula, and only referred to where it stood.

Beyond Bos's rules, ``or`` is a disjunction, ``:condition`` an implication, and names and pronouns are constants.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

import penman

from srllm.structures.amr.codec import plain
from srllm.structures.brackets import Branch, Node, has_sense, unquote, walk, without_sense
from srllm.structures.english import word_set
from srllm.structures.fol.codec import Atom, Comparison, Compound, Formula, Not, Quantified, Term, free_names
from srllm.structures.fol.describe import is_adjective

#: Raise it with any change to the formulas, so that datasets are built again.
RULES = 2
_PRONOUNS = word_set("i you he she it we they")
_EVERY = word_set("every each all")
_EVERYONE = {"everyone": "person", "everybody": "person", "everything": "thing"}
_NO_ONE = {"nobody": "person", "no-one": "person", "nothing": "thing", "nowhere": "place"}
#: Each role as a noun. One that is missing here, such as ``:purpose``, is its own.
_ROLES = {
    "arg0": "agent",
    "arg1": "theme",
    "accompanier": "companion",
    "compared-to": "standard",
    "consist-of": "constituent",
    "dayperiod": "day-period",
    "li": "list-number",
    "mod": "modifier",
    "ord": "rank",
    "polite": "politeness",
    "poss": "possessor",
    "quant": "quantity",
}
#: A bare concept under one of these is a value, as "very" is, and not a thing that exists. So are these words.
_VALUE_ROLES = word_set(":mod :degree :quant :unit :weekday :dayperiod :season")
_VALUES = word_set("this that now then ever always sometimes anymore here there more most less least too enough yes no")
_NOT_INVERTED = (":consist-of", ":prep-on-behalf-of", ":prep-out-of")
_NEGATION = (":polarity", "-")
_GROUPS = ("and", "multi-sentence")
_ALTERNATIVES = ("or", "amr-choice")
_PREDICATES = dict.fromkeys(_GROUPS, "group") | {"amr-unknown": "unknown"}
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_OPERAND = re.compile(r":(op|snt)[0-9]+$")
#: A run of quantifiers nests as deeply as it is long, so a larger scope is cut into several.
_MOST_VARIABLES = 16

#: What is said of a node by the relation that leads to it.
_Link = Callable[[Term], list[Formula]]


def graph_formula(tree: penman.Tree) -> Formula:
    """A formula with no free variables that says what the graph says."""
    translation = _Translation(plain(tree.node))
    formula = translation.formula()
    while translation.project(free_names(formula)):
        formula = translation.formula()
    return formula


@dataclass
class _Scope:
    """Formulas that hold together, and the variables that are still to be bound over them."""

    variables: list[str] = field(default_factory=list)
    parts: list[Formula] = field(default_factory=list)

    def add(self, other: "_Scope") -> None:
        if other.variables and len(self.variables) + len(other.variables) > _MOST_VARIABLES:
            self.parts.append(other.closed())
        else:
            self.variables += other.variables
            self.parts += other.parts

    def closed(self) -> Formula:
        return _bound("∃", self.variables, _conjunction(self.parts))

    def implies(self, result: "_Scope") -> "_Scope":
        rule = Compound("→", (_conjunction(self.parts), result.closed()))
        return _Scope(parts=[_bound("∀", self.variables, rule)])

    def negated(self) -> "_Scope":
        return _Scope(parts=[Not(self.closed())])


@dataclass(frozen=True)
class _Quantifier:
    """``node`` is what it ranges over, less the word that quantifies."""

    kind: Literal["every", "not every", "no"]
    node: Node


class _Translation:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._nodes = {node[0]: node for node in walk(root)}
        targets = (target for node in self._nodes.values() for _, target in node[1][1:] if isinstance(target, str))
        self._mentioned = self._nodes.keys() & targets
        self._constants = _constants(self._nodes.values(), self._mentioned)
        self._variables: dict[str, Term] = {}
        self._projected = set(self._constants)
        #: Nodes whose quantifier can be given no scope, and so is an ordinary modifier.
        self._unquantified = {root[0]}

    def project(self, free_names: frozenset[str]) -> bool:
        """Widen the scope of the variables among these names, and say whether there were any."""
        free = {variable for variable, term in self._variables.items() if term.name in free_names}
        self._unquantified |= free & self._projected
        self._projected |= free
        return bool(free)

    def formula(self) -> Formula:
        self._variables.clear()
        top, body = _Scope(), self._target(self._root, _unlinked)
        for variable, node in self._nodes.items():
            if variable not in self._projected:
                continue
            if quantifier := self._quantifier(node):
                body = self._quantified(quantifier, body)
            else:
                top.variables += [] if variable in self._constants else [self._term(variable).name]
                top.add(self._node(node, _unlinked))
        top.add(body)
        return top.closed()

    def _term(self, value: str) -> Term:
        """Variables are numbered as they are met: ``e1`` for a frame, ``x1`` for anything else."""
        if value not in self._nodes:
            return Term(value) if _NUMBER.fullmatch(value) else _literal(unquote(value))
        if value not in self._constants and value not in self._variables:
            letter = "e" if has_sense(_concept(self._nodes[value])) else "x"
            count = sum(term.name[0] == letter for term in self._variables.values())
            self._variables[value] = Term(f"{letter}{count + 1}")
        return self._constants.get(value) or self._variables[value]

    def _target(self, target: Node | str, link: _Link) -> _Scope:
        """What a relation's target adds where it stands."""
        value = target if isinstance(target, str) else target[0]
        if not isinstance(target, str) and value not in self._projected:
            if (quantifier := self._quantifier(target)) and link is not _unlinked:
                return self._quantified(quantifier, _Scope(parts=link(self._term(value))))
            return self._node(target, link)
        return _Scope(parts=link(self._term(value)) or [_truism(self._term(value))])

    def _node(self, node: Node, link: _Link) -> _Scope:
        """Its negation covers its subgraph, its children's quantifiers cover that, and its conditions cover all."""
        variable, concept = node[0], _concept(node)
        branches = [branch for branch in node[1][1:] if branch != _NEGATION]
        if variable in self._constants:
            branches = [branch for branch in branches if branch != _name_branch(node, self._mentioned)]
        conditions = [branch for branch in branches if branch[0] == ":condition" and self._in_place(branch[1])]
        operands = [branch for branch in branches if concept in _GROUPS + _ALTERNATIVES and _OPERAND.match(branch[0])]
        others = [branch for branch in branches if branch not in conditions and branch not in operands]
        if operands and not others and variable not in self._mentioned:
            scope = self._coordination(concept, operands, link)
        else:
            scope = self._instance(node, operands, link)
        quantifiers = [self._relate(scope, self._term(variable), role, target) for role, target in others]
        if _NEGATION in node[1]:
            scope = scope.negated()
        for quantifier in filter(None, reversed(quantifiers)):
            scope = self._quantified(quantifier, scope)
        for _, condition in conditions:
            scope = self._target(condition, _unlinked).implies(scope)
        return scope

    def _instance(self, node: Node, operands: Sequence[Branch], link: _Link) -> _Scope:
        concept, term = _concept(node), self._term(node[0])
        is_said = concept not in _PRONOUNS if node[0] in self._constants else not operands or concept in _GROUPS
        kind = Atom(_predicate(_PREDICATES.get(concept, concept)), (term,)) if is_said else _truism(term)
        scope = _Scope([] if node[0] in self._projected else [term.name], [kind, *link(term)])
        if operands:
            role = ":member" if concept in _GROUPS else ":domain"
            scope.add(self._coordination(concept, operands, lambda operand: [_relation(role, term, operand)]))
        return scope

    def _coordination(self, concept: str, operands: Sequence[Branch], link: _Link) -> _Scope:
        scopes = [self._target(target, link) for _, target in operands]
        if concept in _ALTERNATIVES and len(scopes) > 1:
            return _Scope(parts=[Compound("∨", tuple(scope.closed() for scope in scopes))])
        whole = _Scope()
        for scope in scopes:
            whole.add(scope)
        return whole

    def _relate(self, scope: _Scope, source: Term, role: str, target: Node | str) -> _Quantifier | None:
        """Add a relation to its source's scope. A quantified target is handed back, to be put around that scope."""
        if not isinstance(target, str) and self._in_place(target):
            concept = _concept(target)
            if quantifier := self._quantifier(target):
                scope.parts.append(_relation(role, source, self._term(target[0])))
                return quantifier
            is_bare = len(target[1]) == 1 and target[0] not in self._mentioned
            if is_bare and (role in _VALUE_ROLES or concept in _VALUES):
                is_property = role == ":mod" and is_adjective(concept)
                value = _literal(without_sense(concept).removeprefix("amr-").replace("-", " "))
                scope.parts.append(
                    Atom(_predicate(concept), (source,)) if is_property else _relation(role, source, value)
                )
                return None
        scope.add(self._target(target, lambda term: [_relation(role, source, term)]))
        return None

    def _in_place(self, target: Node | str) -> bool:
        return not isinstance(target, str) and target[0] not in self._projected

    def _quantifier(self, node: Node) -> _Quantifier | None:
        variable, ((_, concept), *branches) = node
        if variable in self._unquantified or variable in self._constants or concept in _GROUPS + _ALTERNATIVES:
            return None
        if noun := _EVERYONE.get(concept) or _NO_ONE.get(concept):
            if concept in _NO_ONE:
                return _Quantifier("no", (variable, [("/", noun), *branches]))
            rest = [("/", noun), *(branch for branch in branches if branch != _NEGATION)]
            return _Quantifier("not every" if _NEGATION in branches else "every", (variable, rest))
        for role, target in branches:
            is_every = role in (":mod", ":quant") and not isinstance(target, str) and _concept(target) in _EVERY
            if is_every and target[1][1:] in ([], [_NEGATION]) and target[0] not in self._mentioned:
                rest = [branch for branch in node[1] if branch != (role, target)]
                return _Quantifier("not every" if target[1][1:] else "every", (variable, rest))
        return None

    def _quantified(self, quantifier: _Quantifier, body: _Scope) -> _Scope:
        domain = self._node(quantifier.node, _unlinked)
        if quantifier.node[0] in self._projected:
            domain.variables.insert(0, self._term(quantifier.node[0]).name)
        if quantifier.kind == "no":
            domain.add(body)
            return domain.negated()
        return domain.implies(body) if quantifier.kind == "every" else domain.implies(body).negated()


def _constants(nodes: Collection[Node], mentioned: Collection[str]) -> dict[str, Term]:
    """A constant for each pronoun and named node. Two kinds of thing with one name, or two of "he", stay apart."""
    constants: dict[str, Term] = {}
    referents: dict[str, list[str]] = defaultdict(list)
    for node in nodes:
        concept, name = _concept(node), _name_branch(node, mentioned)
        if _NEGATION in node[1] or concept in _GROUPS + _ALTERNATIVES or not (name or concept in _PRONOUNS):
            continue
        text = " ".join(unquote(part) for _, part in name[1][1][1:]) if name else "I" if concept == "i" else concept
        referent = concept if name or concept in ("i", "you", "we") else node[0]
        if referent not in referents[text]:
            referents[text].append(referent)
        number = referents[text].index(referent) + 1
        constants[node[0]] = _literal(text if number == 1 else f"{text} #{number}")
    return constants


def _name_branch(node: Node, mentioned: Collection[str]) -> Branch | None:
    """The node's first ``:name`` that is only a row of constants."""
    for role, target in node[1]:
        if role == ":name" and not isinstance(target, str) and target[0] not in mentioned:
            parts = target[1][1:]
            if parts and all(
                _OPERAND.match(at) and isinstance(part, str) and part not in mentioned for at, part in parts
            ):
                return role, target
    return None


def _concept(node: Node) -> str:
    return node[1][0][1]


def _predicate(concept: str) -> str:
    """``give-up-07`` is ``GiveUp-07``."""
    stem = without_sense(concept)
    name = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", stem)) or "Thing"
    return name + concept[len(stem) :]


def _relation(role: str, source: Term, target: Term) -> Formula:
    """Named so that it reads as a sentence: ``AgentOf(x1, e1)``, ``PlaysRole2In(x1, e1)``."""
    if role.endswith("-of") and role not in _NOT_INVERTED:
        role, source, target = role.removesuffix("-of"), target, source
    name = role[1:].lower()
    if name == "domain":
        return Comparison("=", (target, source))
    if name not in _ROLES and (numbered := re.fullmatch(r"(?:arg|op|snt)([0-9]+)", name)):
        return Atom(f"PlaysRole{numbered[1]}In", (target, source))
    return Atom(_predicate(f"{_ROLES.get(name, name)}-of"), (target, source))


def _literal(text: str) -> Term:
    """Quoted, and without the characters that would end the quotation or seem to unbalance the formula."""
    return Term('"' + " ".join(text.translate(str.maketrans('"()\\', "'[]/")).split()) + '"')


def _unlinked(term: Term) -> list[Formula]:
    return []


def _truism(term: Term) -> Formula:
    """Stands where nothing is said of a term, since a scope cannot be empty."""
    return Comparison("=", (term, term))


def _conjunction(parts: Sequence[Formula]) -> Formula:
    said = [part for part in parts if not (isinstance(part, Comparison) and part == _truism(part.arguments[0]))]
    kept = tuple(dict.fromkeys(said or parts))
    return Compound("∧", kept) if len(kept) > 1 else kept[0]


def _bound(quantifier: str, variables: Sequence[str], body: Formula) -> Formula:
    for variable in reversed(variables):
        body = Quantified(quantifier, variable, body)
    return body
