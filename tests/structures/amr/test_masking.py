import penman
import pytest

from srllm.structures.amr.codec import read_amr, write_amr
from srllm.structures.amr.masking import Restored, mask_graph, mask_pair, names, restore

TRIP = read_amr("""
(t / travel-01
   :ARG0 (p / person :wiki "Ida_Holm" :name (n / name :op2 "Holm" :op1 "Ida"~e.0) :mod (c / country :name (n2 / name :op1 "Norway")))
   :ARG4 (c2 / city :name (n3 / name :op1 "Holm"))
   :source (c3 / city :name (n4 / name :op1 "Holm")))
""")  # noqa: E501


def test_names_are_masked_in_order_and_equal_names_share_a_mask():
    masked = mask_graph(TRIP)
    assert masked.names == {"ENTITY1": "Ida Holm", "ENTITY2": "Norway", "ENTITY3": "Holm"}
    written = write_amr(masked.tree, one_line=True)
    assert '(p / person :name (n / name :op1 "ENTITY1")' in written
    assert written.count('"ENTITY3"') == 2
    assert "Holm" not in written


def test_a_name_s_parts_may_be_numbers_and_more_than_nine():
    parts = " ".join(f":op{number} {number}" for number in range(11, 0, -1))
    assert names(read_amr(f"(n / name {parts})")) == ["1 2 3 4 5 6 7 8 9 10 11"]


def test_only_names_are_masked():
    tree = read_amr('(a / and :op1 "x" :op2 (n / name :op1 a) :op3 (d / date-entity :year 1999))')
    assert mask_graph(tree).tree.node == tree.node


def test_a_pair_masks_only_the_names_that_both_sides_have():
    tree, sentence = mask_pair(TRIP, "The Norwegian ida Holm went from Holm to Holmen.")
    assert sentence == "The Norwegian ENTITY1 went from ENTITY2 to Holmen."
    assert names(tree) == ["ENTITY1", "Norway", "ENTITY2"]


def test_a_name_is_found_in_a_tokenised_sentence():
    tree = read_amr('(p / protein :name (n / name :op1 "K-9"))')
    assert mask_pair(tree, "It binds K - 9 .")[1] == "It binds ENTITY1 ."


def test_restoring_takes_whole_masks_once_and_reports_the_dropped_and_the_invented():
    masks = {"ENTITY1": "ENTITY2", "ENTITY2": r"A\1", "ENTITY3": "Oslo"}
    found = restore("ENTITY1 and entity2's ENTITY12.", masks)
    assert found == Restored(r"ENTITY2 and A\1's ENTITY12.", ("Oslo",), ("ENTITY12",))


def test_a_misspelt_mask_is_restored_or_reported_and_a_word_is_no_mask():
    found = restore("ENTITY 1 and ENTITY_1 gave ENTITY an entity, identity1 and IDENTITY.", {"ENTITY1": "Bo"})
    assert found == Restored("Bo and Bo gave ENTITY an entity, identity1 and IDENTITY.", (), ("ENTITY",))


@pytest.mark.parametrize(
    ("name", "sentence", "masked"),
    [
        ("US", "The US told us.", "The ENTITY1 told us."),
        ("US", "America told us.", "America told us."),
        ("US", "the us told us", "the us told us"),
        ("NATO", "nato met", "ENTITY1 met"),
        ("May", "May may go. MAY!", "ENTITY1 may go. ENTITY1!"),
        ("Earth", "He fell to earth.", "He fell to ENTITY1."),
    ],
)
def test_a_word_that_differs_from_a_name_in_its_case_is_not_masked(name, sentence, masked):
    assert mask_pair(penman.parse(f'(t / thing :name (n / name :op1 "{name}"))'), sentence)[1] == masked
