import importlib.util

import pytest

from srllm.core.errors import ModelError
from srllm.parsing import spacy_parser
from srllm.parsing.spacy_parser import MAX_CHARACTERS, SpacyParser
from srllm.structures.pst.codec import write_tree


@pytest.mark.skipif(not importlib.util.find_spec(spacy_parser.MODEL), reason="run `srllm download`")
def test_a_tree_for_each_sentence_and_none_for_a_text_that_is_too_long():
    texts = ["The ferry left.\n\n We   waited (again).", "a " * MAX_CHARACTERS, ""]
    (first, second), too_long, empty = SpacyParser().trees(texts)
    assert write_tree(first) == "(ROOT (S (NP (DT The) (NN ferry)) (VP (VBD left)) (. .)))"
    assert second.words() == ["We", "waited", "(", "again", ")", "."]
    assert (too_long, empty) == (None, [])


def test_a_missing_model_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(spacy_parser, "MODEL", "en_absent_model")
    with pytest.raises(ModelError, match=r"en_absent_model.*Run `srllm download`"):
        SpacyParser()
