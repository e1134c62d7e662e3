import pytest

from srllm.core.errors import ModelError
from srllm.jobs.simplify.entailment import Entailment
from tests.support.tiny import save_tiny_encoder


def test_a_model_that_knows_no_entailment_is_refused(tmp_path):
    with pytest.raises(ModelError, match="has no label `entailment`"):
        Entailment(str(save_tiny_encoder(tmp_path)))


@pytest.mark.slow
def test_a_real_model_sees_what_the_words_do_not_show():
    source = "The dog, which was hungry, chased the cat."
    texts = [
        "The dog was hungry. It chased the cat.",
        "The dog was hungry. The cat chased it.",
        "The dog chased the cat.",
    ]
    sound, swapped, partial = Entailment("facebook/bart-large-mnli").doubts([(source, text) for text in texts])
    assert sound is None and "more than" in swapped and "less than" in partial
