import pytest

from srllm.models.base import Reply
from srllm.parsing import generator
from srllm.parsing.generator import Generator, GeneratorConfig, Realisation
from srllm.structures.amr.codec import read_amr
from srllm.structures.items import UNANSWERED

GRAPH = read_amr('(s / sing-01 :ARG0 (p / person :wiki "Ida" :name (n / name :op1 "Ida")))')
TRIMMED = Realisation("Ida sings.", trimmed=True)


class Says:
    fingerprint = "says"

    def __init__(self, reply):
        self.reply, self.asked = reply, []

    def generate(self, requests, decoding, on_reply):
        self.asked += [request.messages for request in requests]
        return [self.reply for _ in requests]


def realise(monkeypatch, model, **settings):
    monkeypatch.setattr(generator, "open_model", lambda spec: model)
    return Generator(GeneratorConfig(**settings)).realise([GRAPH])[0]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (Reply('"ENTITY1 sings."'), Realisation("Ida sings.")),
        (Reply("ENTITY1 sings.\nShe is a person."), Realisation("Ida sings. She is a person.")),
        (Reply("Here it is:\n```\nENTITY1 sings.\n```\nI hope that helps."), TRIMMED),
        (Reply("Sure! Here is the sentence.\n\nENTITY1 sings."), TRIMMED),
        (Reply("**Sentence:** ENTITY1 sings."), TRIMMED),
        (Reply("The graph says:\nENTITY1 sings.\n\nIts root is the singing."), TRIMMED),
        (Reply("ENTITY2 sings."), Realisation("ENTITY2 sings.", None, ("Ida",), ("ENTITY2",))),
        (Reply("..."), Realisation(None, "the generator wrote no sentence.")),
        (Reply("ENTITY1", "length", 0, 9), Realisation(None, "the sentence was cut off at 9 tokens.")),
        (Reply("", "failed", error="no answer"), Realisation(None, f"{UNANSWERED}no answer.", failed=True)),
        (Reply("", "overlong", error="too long"), Realisation(None, f"{UNANSWERED}too long.", failed=True)),
        (Reply("", "overlong", 900, error="too long"), Realisation(None, "too long.")),
    ],
)
def test_what_a_chat_model_writes_is_read_or_reported(monkeypatch, reply, expected):
    assert realise(monkeypatch, Says(reply)) == expected


@pytest.mark.parametrize(("masking", "name"), [(None, "ENTITY1"), (False, "Ida")])
def test_a_chat_model_is_shown_examples_and_then_the_graph(monkeypatch, masking, name):
    realise(monkeypatch, model := Says(Reply("x")), mask_entities=masking)
    (messages,) = model.asked
    assert [message["role"] for message in messages[:3]] == ["system", "user", "assistant"]
    assert messages[-1]["content"] == f'(s / sing-01 :ARG0 (p / person :name (n / name :op1 "{name}")))'


def test_amrbart_gets_the_graph_alone_and_loses_its_wiki_markup(monkeypatch):
    model = Says(Reply("thumb|ENTITY1 sings.|left"))
    model.is_amrbart = True
    assert realise(monkeypatch, model) == TRIMMED
    assert len(model.asked[0]) == 1
