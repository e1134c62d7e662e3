from srllm.metrics.answers import entity_counts

SENTENCE = "From Oslo , O 'Neil wrote to Kim of Oslo ."
GOLD = [("place", "Oslo"), ("person", "O 'Neil"), ("person", "Kim"), ("place", "Oslo")]


def test_each_mention_counts_and_needs_its_type():
    assert entity_counts([("place", "oslo"), ("person", "O'Neil"), ("place", "Kim")], GOLD, SENTENCE) == [2, 3, 4]
    assert entity_counts([("person", "Kim")] * 3, GOLD, SENTENCE) == [1, 3, 4]


def test_a_list_by_type_loses_nothing_by_its_order():
    assert entity_counts(sorted(GOLD), GOLD, SENTENCE) == [4, 4, 4]


def test_a_list_in_order_gets_nothing_for_another_occurrence_of_the_name():
    gold = [*GOLD[:3], ("club", "Oslo")]
    exchanged = [("club", "Oslo"), *GOLD[1:3], ("person", "Nobody"), ("place", "Oslo")]
    assert entity_counts(exchanged, gold, SENTENCE) == [2, 5, 4]


def test_no_answer_is_wrong_even_where_there_is_nothing_to_find():
    assert entity_counts([], [], "Rain") == [0, 0, 0]
    assert entity_counts(None, [], "Rain") == [0, 1, 0]
