import re

import pytest

from srllm.structures.amr.codec import read_amr
from srllm.structures.fol.codec import free_names, read_formula, write_formula
from srllm.structures.fol.from_amr import graph_formula
from srllm.structures.fol.structure import FOL
from srllm.structures.graph_files import read_items

IDA = '(p / person :wiki "Ida" :name (n / name :op1 "Ida" :op2 "Moe"))'
CASES = {
    "(h / hunt-01 :ARG0 (o / owl :quant 3 :mod (g / old) :mod (b / barn)))": (
        '∃e1 ∃x1 (Hunt-01(e1) ∧ Owl(x1) ∧ AgentOf(x1, e1) ∧ QuantityOf(3, x1) ∧ Old(x1) ∧ ModifierOf("barn", x1))'
    ),
    f"(s / sing-01 :polarity - :ARG0 {IDA})": 'Person("Ida Moe") ∧ ¬∃e1 (Sing-01(e1) ∧ AgentOf("Ida Moe", e1))',
    "(o / owl :ARG0-of (h / hunt-01 :polarity -))": "∃x1 (Owl(x1) ∧ ¬∃e1 (Hunt-01(e1) ∧ AgentOf(x1, e1)))",
    "(h / hunt-01 :ARG0 (o / owl :mod (e / every)))": "∀x1 (Owl(x1) → ∃e1 (Hunt-01(e1) ∧ AgentOf(x1, e1)))",
    "(h / hunt-01 :ARG0 (o / owl :mod (a / all :polarity -)))": "¬∀x1 (Owl(x1) → ∃e1 (Hunt-01(e1) ∧ AgentOf(x1, e1)))",
    "(h / hunt-01 :ARG0 (e / everyone :polarity -))": "¬∀x1 (Person(x1) → ∃e1 (Hunt-01(e1) ∧ AgentOf(x1, e1)))",
    "(s / see-01 :ARG0 (n / nobody) :ARG1 n)": (
        "¬∃x1 ∃e1 (Person(x1) ∧ See-01(e1) ∧ AgentOf(x1, e1) ∧ ThemeOf(x1, e1))"
    ),
    # The owl is mentioned outside the negation, so it is projected.
    "(a / and :op1 (h / hunt-01 :polarity - :ARG0 (o / owl)) :op2 (s / sleep-01 :ARG0 o))": (
        "∃x1 ∃e2 (Owl(x1) ∧ ¬∃e1 (Hunt-01(e1) ∧ AgentOf(x1, e1)) ∧ Sleep-01(e2) ∧ AgentOf(x1, e2))"
    ),
    "(s / sing-01 :ARG0 (o / or :op1 (i / i) :op2 (y / you)))": (
        '∃e1 (Sing-01(e1) ∧ (AgentOf("I", e1) ∨ AgentOf("you", e1)))'
    ),
    "(f / feed-01 :ARG2 o :condition (c / come-01 :ARG1 (o / owl)))": (
        "∀e2 ∀x1 (Come-01(e2) ∧ Owl(x1) ∧ ThemeOf(x1, e2) → ∃e1 (Feed-01(e1) ∧ PlaysRole2In(x1, e1)))"
    ),
    "(s / see-01 :ARG0 (h / he) :ARG1 (h2 / he))": '∃e1 (See-01(e1) ∧ AgentOf("he", e1) ∧ ThemeOf("he #2", e1))',
    "(b / bird :domain (i / it))": '∃x1 (Bird(x1) ∧ "it" = x1)',
    "(i / i)": '"I" = "I"',
}


@pytest.mark.parametrize(("graph", "formula"), CASES.items())
def test_translation(graph, formula):
    assert write_formula(graph_formula(read_amr(graph))) == formula


def test_a_formula_is_described_in_english():
    formula = write_formula(graph_formula(read_amr(f"(g / give-up-07 :ARG0 {IDA})")))
    assert FOL.describe(formula) == (
        'There is some e1 such that "Ida Moe" is a person, e1 is a give up event and "Ida Moe" is an agent of e1.'
    )


def assert_closed_and_readable(tree):
    formula = graph_formula(tree)
    assert read_formula(FOL.normalise(write_formula(formula))) == formula
    assert not any(re.fullmatch(r"[ex]\d+", name) for name in free_names(formula))


@pytest.mark.parametrize(
    "graph",
    [
        r'(x / 3-d :value "a (b \"c\\" :mod (y / ?) :name (n / name :op1 "x1" :op2 o) :poss (o / or))',
        "(a / and :op1 (s / sing :ARG0 (o / owl :mod (e / every) :poss f)) :op2 (h / hum :ARG0 o :ARG1 (f / fox)))",
        "(a / and " + " ".join(f":op{n} (v{n} / owl :poss (w{n} / fox))" for n in range(1, 80)) + ")",
    ],
)
def test_odd_graphs_give_closed_formulas(graph):
    assert_closed_and_readable(read_amr(graph))


def test_real_graphs_give_closed_formulas(shared):
    for item in read_items(shared / "data/amr-little-prince/amr-bank-struct-v1.6-dev.txt"):
        assert_closed_and_readable(read_amr(item))
