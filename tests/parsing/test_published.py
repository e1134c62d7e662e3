from types import SimpleNamespace

import pytest

from srllm.core.errors import ModelError
from srllm.models.base import Reply
from srllm.models.cache import Cached
from srllm.parsing import generator, parser
from srllm.parsing.generator import Generator, GeneratorConfig
from srllm.parsing.parser import Parser, ParserConfig
from srllm.parsing.published import TRIALS
from srllm.structures.amr.codec import read_amr

OWL = "(h / hunt-01 :ARG0 (o / owl))"
#: Right in the main, with the slips of a weak model.
FAIR_GRAPHS = [
    "(z0 / chase-02 :ARG0 (z1 / dog) :ARG1 (z2 / cat))",
    "(z0 / want-01 :ARG0 (z1 / girl) :ARG1 (z2 / book))",
    "(z0 / see-01 :ARG1 (z1 / house))",
    "no graph",
]
FAIR_SENTENCES = ["Dogs chase cats.", "Girls want to read books.", "We don't see old houses.", "A doctor buys 3 cars."]


class AmrBart:
    """Answers the trials with ``trial``, and anything else with ``answer``."""

    fingerprint = "amrbart"
    is_amrbart = True

    def __init__(self, trial, answer, commit="abc", width=32):
        self.checkpoint = SimpleNamespace(commit=commit, file=lambda name: None)
        self.config = SimpleNamespace(d_model=width)
        self.trial, self.answer, self.asked = trial, answer, 0

    def generate(self, requests, decoding, on_reply):
        self.asked += len(requests)
        for position in range(len(requests)):
            on_reply(position, Reply(self.trial[position] if len(requests) == len(TRIALS) else self.answer))


def parsed(monkeypatch, model, text="Owls hunt."):
    monkeypatch.setattr(parser, "open_model", lambda spec: Cached(model))
    return Parser("amr", ParserConfig()).parse([text])[0]


def realised(monkeypatch, model):
    monkeypatch.setattr(generator, "open_model", lambda spec: Cached(model))
    return Generator(GeneratorConfig()).realise([read_amr(OWL)])[0].text


def test_a_fair_parser_is_tried_once_ever(monkeypatch):
    model = AmrBart(FAIR_GRAPHS, OWL)
    assert [parsed(monkeypatch, model).structure for _ in range(2)] == [OWL, OWL]
    assert model.asked == len(TRIALS) + 1
    assert "not English" in parsed(monkeypatch, model, "猫头鹰捕猎。").problem


@pytest.mark.parametrize("trial", [list(TRIALS), [next(iter(TRIALS.values()))] * 4, [""] * 4])
@pytest.mark.parametrize("place", [{"commit": "abc"}, {"commit": None, "width": 1024}])
def test_a_parser_that_echoes_or_repeats_itself_parses_nothing(monkeypatch, trial, place):
    model = AmrBart(trial, OWL, **place)
    with pytest.raises(ModelError, match=r"gives nonsense.*amr/encoder"):
        parsed(monkeypatch, model)
    assert model.asked == len(TRIALS)


def test_a_small_model_in_a_folder_is_its_owner_s(monkeypatch):
    assert parsed(monkeypatch, AmrBart([""] * 4, OWL, commit=None)).structure == OWL


def test_a_fair_generator_is_used(monkeypatch):
    assert realised(monkeypatch, AmrBart(FAIR_SENTENCES, "Owls hunt.")) == "Owls hunt."


@pytest.mark.parametrize("trial", [list(TRIALS.values()), ["The dog chased a cat."] * 4, ["the the the"] * 4])
def test_a_generator_that_echoes_or_repeats_itself_writes_nothing(monkeypatch, trial):
    with pytest.raises(ModelError, match=r"generator .* gives nonsense"):
        realised(monkeypatch, AmrBart(trial, "Owls hunt."))


def test_only_the_default_s_absence_names_the_other_routes(monkeypatch):
    def unreachable(spec):
        raise ModelError("could not download it.")

    monkeypatch.setattr(parser, "open_model", unreachable)
    monkeypatch.setattr(generator, "open_model", unreachable)
    with pytest.raises(ModelError, match=r"could not download it.*amr/encoder.*amrlib.*chat model"):
        Parser("fol", ParserConfig())
    with pytest.raises(ModelError, match=r"default generator.*amrlib.*chat model"):
        Generator(GeneratorConfig())
    with pytest.raises(ModelError, match=r"^could not download it.$"):
        Parser("amr", ParserConfig(model="own/parser"))
