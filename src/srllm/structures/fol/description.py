"""A formula in English. Brackets stand wherever words alone would leave a scope open."""

import itertools
from collections.abc import Sequence

from srllm.structures.english import NEGATIONS, NUMBER, listed
from srllm.structures.facts import Facts
from srllm.structures.fol.formula import Atom, Comparison, Compound, Formula, Not, Quantified, Term, free_names, walk
from srllm.structures.fol.lexicon import PREPOSITIONS
from srllm.structures.fol.predicates import Clause, clause, predicate_words, spelt

Bound = frozenset[str]
_OPENINGS = ("for ", "there ", "if ", "it ", "either ", "the ", "an odd ")


def describe_formula(formula: Formula) -> str:
    text = _said(formula, frozenset())
    # A variable keeps its case.
    return f"{text[0].upper()}{text[1:]}." if text.startswith(_OPENINGS) else f"{text}."


def formula_facts(formulas: list[Formula]) -> Facts:
    names, numbers, negations = [], [], 0
    for formula in formulas:
        free = free_names(formula)
        for node in walk(formula):
            negations += isinstance(node, Not) or (isinstance(node, Comparison) and node.relation in "≠∉")
            if isinstance(node, Atom):
                negations += sum(word in NEGATIONS for word in predicate_words(node))
            if isinstance(node, Term) and node.name in free:
                text = spelt(node, frozenset()).strip("\"'“”")
                if NUMBER.fullmatch(bare := text.strip("<>≤≥$€£%")):
                    numbers.append(bare)
                elif len(text) > 1:
                    names.append(text)
    return Facts.of(names, numbers, negations)


def _said(formula: Formula, bound: Bound) -> str:
    if literal := _literal(formula, bound):
        return _run([literal], "and")
    match formula:
        case Quantified():
            return _quantified(formula, bound)
        case Not(body):
            return _denied(body, bound)
        case Compound("→", (condition, result)):
            is_clear = isinstance(condition, Compound) and condition.connective in "∧∨⊕"
            first = _said(condition, bound) if is_clear else _part(condition, bound)
            is_open = isinstance(result, Compound) and result.connective == "↔"
            return f"if {first}, then {(_part if is_open else _said)(result, bound)}"
        case Compound("↔", sides):
            return " if and only if ".join(_part(side, bound) for side in sides)
    assert isinstance(formula, Compound)
    if formula.connective == "⊕":
        return _exclusive(formula.parts, bound)
    return _joined(formula.parts, "and" if formula.connective == "∧" else "or", bound)


def _part(formula: Formula, bound: Bound) -> str:
    """A formula among others: in brackets, unless its end is plain without them."""
    text = _said(formula, bound)
    is_closed = isinstance(formula, Not) and not isinstance(formula.body, Quantified)
    return text if is_closed or _literal(formula, bound) else f"({text})"


def _quantified(formula: Quantified, bound: Bound, *, denied: bool = False) -> str:
    variables, body = [formula.variable], formula.body
    while isinstance(body, Quantified) and body.quantifier == formula.quantifier != "∃!":
        variables.append(body.variable)
        body = body.body
    names, said = listed(variables), _said(body, bound | set(variables))
    if formula.quantifier == "∀":
        return f"for every {names}, {said}"
    amount = "exactly one" if formula.quantifier == "∃!" else "no" if denied else "some"
    return f"there {'is' if len(variables) == 1 else 'are'} {amount} {names} such that {said}"


def _denied(body: Formula, bound: Bound) -> str:
    if isinstance(body, Quantified):
        if body.quantifier == "∃":
            return _quantified(body, bound, denied=True)
        return f"it is false that {_quantified(body, bound)}"
    if isinstance(body, Compound) and body.connective in "∧∨" and (shared := _complements(body.parts, bound)):
        subject, complements = shared
        if body.connective == "∨":
            return f"{subject} is neither {' nor '.join(complements)}"
        if len(complements) == 2:
            return f"{subject} is not both {listed(complements)}"
    return f"it is false that ({_said(body, bound)})"


def _exclusive(parts: Sequence[Formula], bound: Bound) -> str:
    if len(parts) > 2:
        # A chain of ⊕ is true when three of its parts are, so "exactly one" would be wrong.
        return f"an odd number of these hold: {'; '.join(_part(part, bound) for part in parts)}"
    if shared := _complements(parts, bound):
        return f"{shared[0]} is either {listed(shared[1], 'or')}, but not both"
    return f"either {' or '.join(_part(part, bound) for part in parts)}, but not both"


def _joined(parts: Sequence[Formula], conjunction: str, bound: Bound) -> str:
    """Neighbours that have the same subject say it once."""
    pieces, has_run = [], False
    literals = [(part, _literal(part, bound)) for part in parts]
    for subject, group in itertools.groupby(literals, lambda pair: pair[1][0].subject if pair[1] else ""):
        members = list(group)
        if subject:
            pieces.append(_run([literal for _, literal in members if literal], conjunction))
            has_run |= len(members) > 1
        else:
            pieces += [_part(part, bound) for part, _ in members]
    return listed(pieces, conjunction, comma=has_run)


def _run(literals: list[tuple[Clause, bool]], conjunction: str) -> str:
    complements = [said.complement for said, is_true in literals if is_true and said.complement]
    # After "a friend of y and", what follows would be taken for a second friend.
    if len(complements) == len(literals) and not any(PREPOSITIONS & set(one.split()) for one in complements[:-1]):
        predicate = f"is {listed(complements, conjunction)}"
    else:
        predicate = listed([said.affirmed if is_true else said.denied for said, is_true in literals], conjunction)
    return f"{literals[0][0].subject} {predicate}".lstrip()


def _literal(formula: Formula, bound: Bound) -> tuple[Clause, bool] | None:
    """The clause of an atom or of its negation, and whether it is affirmed."""
    atom = formula.body if isinstance(formula, Not) else formula
    return (clause(atom, bound), atom is formula) if isinstance(atom, Atom | Comparison) else None


def _complements(parts: Sequence[Formula], bound: Bound) -> tuple[str, list[str]] | None:
    """The subject and what it is, if every part says that one subject is something."""
    clauses = [clause(part, bound) for part in parts if isinstance(part, Atom | Comparison)]
    complements = [said.complement for said in clauses if said.complement and said.subject == clauses[0].subject]
    return (clauses[0].subject, complements) if len(complements) == len(parts) else None
