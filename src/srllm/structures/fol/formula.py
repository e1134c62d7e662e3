"""The syntax tree of a formula, and its notation."""

from collections.abc import Iterator
from dataclasses import dataclass

# From the loosest to the tightest.
CONNECTIVES = ("↔", "→", "⊕", "∨", "∧")


@dataclass(frozen=True, slots=True)
class Term:
    """A variable or a constant or, with arguments, a function's value."""

    name: str
    arguments: tuple["Term", ...] = ()


@dataclass(frozen=True, slots=True)
class Atom:
    predicate: str
    arguments: tuple[Term, ...] = ()


@dataclass(frozen=True, slots=True)
class Comparison:
    """``relation`` is one of = ≠ < ≤ > ≥ ∈ ∉."""

    relation: str
    arguments: tuple[Term, Term]


@dataclass(frozen=True, slots=True)
class Not:
    body: "Formula"


@dataclass(frozen=True, slots=True)
class Quantified:
    """``quantifier`` is ∀, ∃ or ∃!."""

    quantifier: str
    variable: str
    body: "Formula"


@dataclass(frozen=True, slots=True)
class Compound:
    """→ and ↔ join two parts; ∧, ∨ and ⊕ join two or more."""

    connective: str
    parts: tuple["Formula", ...]


Formula = Atom | Comparison | Not | Quantified | Compound


def below(node: Formula | Term) -> tuple[Formula | Term, ...]:
    if isinstance(node, Compound):
        return node.parts
    return (node.body,) if isinstance(node, Not | Quantified) else node.arguments


def walk(formula: Formula) -> Iterator[Formula | Term]:
    """Every subformula and term, from left to right."""
    stack: list[Formula | Term] = [formula]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(below(node)))


def free_names(node: Formula | Term) -> frozenset[str]:
    """The constants, and the variables that no quantifier inside ``node`` binds."""
    if isinstance(node, Term) and not node.arguments:
        return frozenset({node.name})
    names = frozenset[str]().union(*map(free_names, below(node)))
    return names - {node.variable} if isinstance(node, Quantified) else names


def write_formula(formula: Formula) -> str:
    """One line in Unicode, which reads back as the same formula."""
    return _write(formula, ())


def _write(node: Formula, later: tuple[Formula, ...]) -> str:
    """``later`` is what follows within the same brackets, which a quantifier must not seem to reach."""
    match node:
        case Atom(predicate, arguments):
            return _applied(predicate, arguments)
        case Comparison(relation, arguments):
            return f" {relation} ".join(_applied(term.name, term.arguments) for term in arguments)
        case Not(body):
            return "¬" + _operand(body, later)
        case Quantified(quantifier, variable, body):
            if any(variable in free_names(part) for part in later):
                return f"({_write(node, ())})"
            return f"{quantifier}{variable} {_operand(body, later)}"
        case Compound(connective, parts):
            return f" {connective} ".join(
                f"({_write(part, ())})" if _needs_brackets(part, connective) else _write(part, parts[at:] + later)
                for at, part in enumerate(parts, 1)
            )


def _needs_brackets(part: Formula, connective: str) -> bool:
    """Only the precedence that every textbook agrees on is relied on."""
    return isinstance(part, Compound) and not (connective in "→↔" and part.connective in "∧∨")


def _operand(body: Formula, later: tuple[Formula, ...]) -> str:
    return f"({_write(body, ())})" if isinstance(body, Compound | Comparison) else _write(body, later)


def _applied(name: str, arguments: tuple[Term, ...]) -> str:
    return f"{name}({', '.join(_applied(term.name, term.arguments) for term in arguments)})" if arguments else name
