import pytest

from srllm.tasks.entities import read_entities, tagged_entities

TYPES = {"person": "person", "PER": "person", "location": "location", "LOC": "location"}
SENTENCE = "Ada Byrne met Kim in Salem , Oregon ."
ALL = [("person", "Ada Byrne"), ("person", "Kim"), ("location", "Salem , Oregon")]


@pytest.mark.parametrize(
    "tags",
    ["B-X I-X B-X O B-Y", "I-X I-X B-X O I-Y", "B-X E-X S-X O S-Y", "B-X L-X U-X O U-Y"],
    ids=["iob2", "iob1", "iobes", "bilou"],
)
def test_tagging_schemes(tags):
    assert tagged_entities("abcde", tags.split()) == [("X", "a b"), ("X", "c"), ("Y", "e")]


@pytest.mark.parametrize(
    "reply",
    [
        "person: Ada Byrne\nperson: Kim\nlocation: Salem , Oregon",
        "Here are the entities:\n\n1. **Person:** Ada Byrne, Kim.\n2. **LOC**: Salem , Oregon\nDate: none",
        "- Ada Byrne (PER)\n- Kim: person\n- Salem , Oregon - Location",
        "People:\n- Ada Byrne\n- Kim\n\nLocations:\n* Salem , Oregon\nDates:\n- today",
        'Maybe\nlocation: Kim\nAnswer: ```json\n{"PER": ["Ada Byrne", "Kim"], "LOC": ["Salem , Oregon"]}\n```',
        '{"entities": [{"text": "Ada Byrne", "type": "PER"}, {"name": "Kim", "label": "person"},'
        ' {"text": "Salem , Oregon", "type": "LOC"}]}',
        'person: "Ada Byrne"; "Kim"\nperson: none\nlocation: Salem , Oregon',
        "Ada Byrne (PER), Kim (PER); Salem , Oregon (LOC)",
        "person: Ada Byrne, person: Kim, location: Salem , Oregon",
        "| Name | Type |\n|---|---|\n| Ada Byrne | person |\n| Kim | PER |\n| Salem , Oregon | LOC |",
        "person: Ada Byrne (a sailor, perhaps), Kim - her friend\nlocation: Salem , Oregon",
        "type: person\nname: Ada Byrne and Kim\ntype: location, name: Salem , Oregon",
        "### People\n- Ada Byrne\n- Kim\n\n**Locations**\n- Salem , Oregon",
    ],
)
def test_the_ways_in_which_models_list_entities(reply):
    assert read_entities(reply, TYPES, SENTENCE) == ALL


@pytest.mark.parametrize("reply", ["None.", "Answer: none", "[]", '{"PER": []}', "There are no named entities."])
def test_saying_that_there_are_none(reply):
    assert read_entities(reply, TYPES, SENTENCE) == []


@pytest.mark.parametrize("reply", ["", "Ada Byrne and Kim", "person:", "animal: Kim", "[" * 5000])
def test_unreadable_replies(reply):
    assert read_entities(reply, TYPES, SENTENCE) is None


def test_a_name_keeps_what_the_sentence_has():
    found = read_entities(
        "location: Chad, Kiel (city), Kent and Essex, Chad and so on.", TYPES, "Kiel ( city ) , Kent and Essex or Chad"
    )
    assert [name for _, name in found] == ["Chad", "Kiel (city)", "Kent and Essex", "Chad and so on"]
