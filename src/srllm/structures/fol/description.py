"""A formula in English."""

from srllm.structures.facts import Facts
from srllm.structures.fol.formula import Formula, Not, free_names, walk, write_formula


def describe_formula(formula: Formula) -> str:
    words = {"∀": "for every ", "∃": "for some ", "¬": "not ", "∧": "and", "∨": "or", "→": "implies"}
    return write_formula(formula).translate(str.maketrans(words))


def formula_facts(formulas: list[Formula]) -> Facts:
    names = [name for formula in formulas for name in sorted(free_names(formula))]
    return Facts.of(names, (), sum(isinstance(node, Not) for formula in formulas for node in walk(formula)))
