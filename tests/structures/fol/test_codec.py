import pytest

from srllm.core.errors import InputError
from srllm.structures.fol.codec import read_formula, write_formula


@pytest.mark.parametrize(
    ("text", "bracketed"),
    [
        ("¬A ∧ B ∨ C ⊕ D → E ↔ F", "(((((¬A) ∧ B) ∨ C) ⊕ D) → E) ↔ F"),
        ("A → B → C", "A → (B → C)"),
        ("∀x Owl(x) → Bird(x)", "∀x (Owl(x) → Bird(x))"),
        ("∃x Owl(x) → Quiet(barn)", "(∃x Owl(x)) → Quiet(barn)"),
        ("∃x Owl(x) → ∃x Nest(x)", "(∃x Owl(x)) → (∃x Nest(x))"),
        ("A ∧ ¬∃y Owl(y) ∧ Old(y) ∨ B", "(A ∧ ¬(∃y (Owl(y) ∧ Old(y)))) ∨ B"),
        ("all x. Owl(x) -> Quiet(barn)", "∀x (Owl(x) → Quiet(barn))"),
        ("exists x y.(Sees(x,y) & -Sees(y,x))", "∃x ∃y (Sees(x, y) ∧ ¬Sees(y, x))"),
        ("forall x, y (x != y <-> ~(x = y) | A)", "∀x ∀y (x ≠ y ↔ (¬(x = y) ∨ A))"),
        ("not Owl(a) and Order(a) xor Notable(a) implies All(a)", "((¬Owl(a) ∧ Order(a)) ⊕ Notable(a)) → All(a)"),
        ("∀x∃yLikes(x,mother(y)).", "∀x (∃y (Likes(x, mother(y))))"),
        (r"\forall x \, \left( \text{Owl}(x) \rightarrow \neg Fish(x) \right)", "∀x (Owl(x) → ¬Fish(x))"),
        (r"A /\ B \/ C => age(ines) >= -1.5", "((A ∧ B) ∨ C) → (age(ines) ≥ -1.5)"),
    ],
)
def test_precedence_scope_and_spellings(text, bracketed):
    formula = read_formula(text)
    assert formula == read_formula(bracketed)
    assert read_formula(write_formula(formula)) == formula


def test_writing_keeps_a_quantifier_from_reaching_a_free_variable():
    assert write_formula(read_formula("(∃x Owl(x)) ∧ Old(x)")) == "(∃x Owl(x)) ∧ Old(x)"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("∀x (Owl(x)", "lacks 1 closing"),
        ("Owl(a))", "1 more"),
        ("Owl(a) ∧", "ends too early"),
        ("Owl(a) Old(a)", "character 8"),
        pytest.param("¬" * 5000 + "A", "deep", id="negations"),
        pytest.param("A → " * 3000 + "A", "deep", id="arrows"),
        pytest.param("P(" * 3000 + "a" + ")" * 3000, "deep", id="functions"),
        pytest.param("A ∧ " * 9000 + "A", "characters", id="long"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read_formula(text)
