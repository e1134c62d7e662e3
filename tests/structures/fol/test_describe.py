import random
import re

import pytest

from srllm.core.errors import InputError
from srllm.structures.base import Facts
from srllm.structures.fol.codec import Atom, Compound, Not, Quantified, Term, read_formula, write_formula
from srllm.structures.fol.describe import describe_formula
from srllm.structures.registry import STRUCTURES

FOL = STRUCTURES["fol"]


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("∀x (BarnOwl(x) → ¬EatsSeeds(x))", "For every x, if x is a barn owl, then x does not eat seeds."),
        ("¬∃x (Owl(x) ∧ Green(x))", "There is no x such that x is an owl and green."),
        ("∀x ∃y Follow(x, y)", "For every x, there is some y such that x follows y."),
        ("∃!x (x = mother(inesReyes))", "There is exactly one x such that x is equal to the mother of Ines Reyes."),
        ("¬(Owl(pip) ∨ Bat(pip))", "Pip is neither an owl nor a bat."),
        ("Owl(pip) ⊕ Bat(pip)", "Pip is either an owl or a bat, but not both."),
        ("¬CanSwim(pip) ∧ LocatedIn(pip, old_barn)", "Pip cannot swim and is located in Old Barn."),
        ("¬MustLeave(pip)", "It is false that (Pip must leave)."),
        ("WorkedAt(pip, mill) ∧ ¬DiedIn(pip, 1990)", "Pip worked at Mill and did not die in 1990."),
        ("StudiedAt(pip, oslo)", '"studied at" relates Pip to Oslo.'),
        ("StudiedBy(pip, ines)", "Pip is studied by Ines."),
        ("WriteBy(log, ines)", '"write by" relates Log to Ines.'),
        ("¬CannotSwim(pip)", "It is false that (Pip cannot swim)."),
        ("¬DoesNotSwim(pip)", "It is false that (Pip does not swim)."),
        ("¬LikesSomeOwls(pip)", "It is false that (Pip likes some owls)."),
        ("NeverSwim(pip)", '"never swim" holds of Pip.'),
        ("¬LongWings(x)", '"long wings" does not hold of x.'),
        ("Distance(a, b, 3)", '"distance" holds of (a, b, 3).'),
        ("Owl(a) ∧ (Old(b) ∨ Old(c))", "a is an owl and (b is old or c is old)."),
    ],
)
def test_wording(formula, said):
    assert FOL.describe(formula) == said


def test_facts():
    assert FOL.facts("∀x (Owns(inesReyes, x) → ¬Age(x, 12) ∧ x ≠ pip)") == Facts(("Ines Reyes", "Pip"), ("12",), 2)


def test_a_negation_in_a_name_is_a_fact():
    assert FOL.facts("HasNoTail(pip) ∧ ¬CannotSwim(pip) ∧ Noble(pip)").negations == 3


def test_the_deepest_formula_that_is_read_is_described():
    assert FOL.describe("¬" * 57 + "Owl(a)").count("false that") == 56


def test_different_formulas_are_never_described_or_written_alike():
    chance = random.Random(0)

    def formula(depth):
        shape = chance.choice("P¬¬∀∃∧∨⊕→↔") if depth and chance.random() < 0.8 else "P"
        if shape == "P":
            return Atom("Owl", (Term(chance.choice("xy")),))
        if shape == "¬":
            return Not(formula(depth - 1))
        if shape in "∀∃":
            return Quantified(shape, "x", formula(depth - 1))
        return Compound(shape, (formula(depth - 1), formula(depth - 1)))

    formulas = {formula(3) for _ in range(4000)}
    assert len(formulas) > 2000
    assert len({describe_formula(one) for one in formulas}) == len(formulas)
    assert [one for one in formulas if read_formula(write_formula(one)) != one] == []


@pytest.mark.parametrize(
    ("name", "column", "count"),
    [
        ("folio/folio-train.jsonl", "premises-FOL", 5239),
        ("folio/folio-validation.jsonl", "premises-FOL", 1084),
        ("folio/folio-validation.jsonl", "conclusion-FOL", 204),
        ("malls/MALLS-v0.1-test.json", None, 1000),
    ],
)
def test_the_corpora(shared, name, column, count):
    texts = [entry.text for entry in FOL.read(shared / "data" / name, column)]
    assert len(texts) == count
    unread = 0
    for text in set(texts):
        try:
            said = FOL.describe(text)
        except InputError:
            unread += texts.count(text)
            continue
        assert not re.search("[∀∃¬∧∨⊕→↔]", said)
        assert len(re.findall(r"\b(?:not|no|cannot|neither|false)\b", said, re.I)) >= text.count("¬")
        facts = FOL.facts(text)
        assert [fact for fact in facts.names + facts.numbers if fact not in said] == []
    assert unread <= 0.02 * count
