import pytest

from srllm.parsing.encoder.layout import Slot, Units, cut_words
from srllm.parsing.encoder.names import name_parents, with_names


def settled(sentence, spelt, extras=(), chances=None):
    """The slots, in order, after the network gave these words these concepts and extras."""
    words = sentence.split()
    units = Units(words, cut_words(words, [()] * len(words)), range(len(words)))
    slots = [Slot(at, spelt.get(word)) for at, word in enumerate(words)]
    slots += [Slot(words.index(word), concept, is_extra=True) for word, concept in extras]
    found = with_names(units, slots, lambda piece: {"name": 0, **(chances or {}).get(words[piece], {})})
    return sorted(found, key=lambda slot: (slot.piece, slot.is_extra, slot.concept or ""))


def concepts(slots):
    return " ".join(slot.concept for slot in slots if slot.concept)


def test_a_word_with_a_capital_is_not_dropped_and_gets_its_likeliest_type():
    slots = settled("She left Hay", {"left": "leave-11"}, chances={"Hay": {"city": 0.3, "person": 0.2, "and": 0.4}})
    assert concepts(slots) == 'leave-11 ="Hay" city name'


@pytest.mark.parametrize("sentence", ["Then I left", "Owls left . Then", "Well left Mr", "Owls Left Hay Today"])
def test_other_capitals_make_no_name(sentence):
    assert concepts(settled(sentence, {})) == ""


def test_a_name_node_without_words_goes():
    assert concepts(settled("the owl left", {"owl": "owl"}, [("owl", "name")])) == "owl"


def test_the_noun_before_of_is_type_enough():
    slots = settled("the city of Hay", {"city": "city", "Hay": '="Hay"'}, [("Hay", "name")], {"Hay": {"city": 0.4}})
    assert concepts(slots) == 'city ="Hay" name'


def test_each_run_of_strings_hangs_on_its_own_name():
    spelt = {word: f'="{word}"' for word in ("Ida", "Rees", "Port", "Holm")}
    slots = settled("Ida Rees sailed to Port Holm", spelt, [("Ida", "name")], {"Port": {"name": 0.2}})
    pieces = {slots[child].concept: slots[parent].piece for child, parent in name_parents(slots).items()}
    assert pieces == {'="Ida"': 0, '="Rees"': 0, '="Port"': 4, '="Holm"': 4}
