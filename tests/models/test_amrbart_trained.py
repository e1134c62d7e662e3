"""A tiny BART that has learnt a few graphs stands in for the published weights."""

import json

import pytest

from srllm.models.base import Decoding, Request
from srllm.models.config import model_spec
from srllm.models.loading import open_model
from srllm.parsing.generator import Generator, GeneratorConfig, Realisation
from srllm.structures.amr.codec import read_amr
from tests.support.amrbart import PAIRS, asking, save_made_up_vocabulary, save_real_vocabulary, save_trained_bart

TOKENS = 60


@pytest.fixture(scope="module", params=["made-up", pytest.param("published", marks=pytest.mark.slow)])
def trained(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bart")
    if request.param == "made-up":
        return save_trained_bart(folder, save_made_up_vocabulary(folder))
    return save_trained_bart(folder, save_real_vocabulary(folder, request.getfixturevalue("shared")))


def replies(folder, texts, **decoding):
    return open_model(model_spec(folder)).generate([Request(asking(text)) for text in texts], Decoding(**decoding))


def test_both_directions_in_one_call(trained):
    answers = replies(trained, [text for pair in PAIRS.items() for text in pair], max_new_tokens=TOKENS)
    assert [reply.text for reply in answers] == [text for pair in PAIRS.items() for text in pair[::-1]]
    assert {reply.finish for reply in answers} == {"stop"}


def test_neither_a_long_input_nor_a_long_output_is_cut_silently(trained):
    overlong, cut = replies(trained, ["owl " * 1030, "The owl wants to sleep."], max_new_tokens=3)
    assert overlong.finish == "overlong"
    assert (cut.text, cut.finish) == ("(z0 / want-01", "length")


def test_the_parse_command(trained, cli, tmp_path):
    (file := tmp_path / "sentences.txt").write_text("\n".join(PAIRS), encoding="utf-8")
    outcome = cli("parse", file, "--structure", "amr", "--model", trained, "--max-new-tokens", TOKENS, "--json")
    assert outcome.status == 0
    assert [json.loads(row)["amr"] for row in outcome.out.splitlines()] == list(PAIRS.values())


def test_the_realiser_hides_a_name_that_the_model_never_saw_and_puts_it_back(trained):
    graph = '(s / sing-01 :polarity - :ARG0 (p / person :wiki - :name (n / name :op1 "Ida" :op2 "Marsh")))'
    generator = Generator(GeneratorConfig(model=trained, decoding={"max_new_tokens": TOKENS}))
    assert generator.realise([read_amr(graph)]) == [Realisation("Ida Marsh does not sing.")]
