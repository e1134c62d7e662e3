from types import SimpleNamespace

import pytest

from srllm.core.writing import write_record
from srllm.jobs.amr import scorers
from srllm.jobs.amr.scorers import GENERATION, PARSING
from srllm.models.base import Reply
from srllm.scoring.scorer import EvalConfig, EvalJob
from tests.support.amr_corpus import GRAPHS, write_amr_recipe
from tests.support.recipes import record
from tests.support.stand_in import Response, stand_in

NAMED = '( sing-01 :ARG0 ( person :name ( name :op1 "Ida")))'


@pytest.fixture
def predict(tmp_path):
    """The messages that a model with these ``trained`` tasks is sent for one row, and the row's prediction."""

    def run(scorer, task, trained, prompt, reply):
        asked = []

        def generate(requests, decoding, on_reply):
            asked.extend(message["content"] for message in requests[0].messages)
            return [Reply(reply)]

        write_record(tmp_path / "srllm.json", {"tasks": trained})
        model = SimpleNamespace(generate=generate, checkpoint=SimpleNamespace(file=tmp_path.joinpath))
        row = {"prompt": [{"role": role, "content": text} for role, text in prompt], "completion": [{"content": NAMED}]}
        trial = EvalJob(model, task, "text", "generate", EvalConfig(), 0, tmp_path)
        return asked, *scorer.predict(trial, [row], lambda count: None)

    return run


@pytest.mark.parametrize(("trained", "first"), [({}, "Parse."), ({"parse_amr": {"instruction": "Own."}}, "Own.")])
def test_a_parser_gets_every_message_of_a_row(predict, trained, first):
    prompt = [("system", "Parse."), ("user", "Owls."), ("assistant", "( owl)"), ("user", "Ida sings.")]
    asked, found = predict(PARSING, {"instruction": "Parse.", "wiki": False}, trained, prompt, NAMED)
    assert asked == [first, "Owls.", "( owl)", "Ida sings."]
    assert found["matched"] == found["gold"] > 0


def generating(masks):
    return {"instruction": "Say.", "variables": False, "mask_entities": masks}


def test_a_generator_that_learnt_masks_gets_them_on_rows_with_names(predict):
    trained = {"generate_amr": generating(True)}
    asked, found = predict(GENERATION, generating(False), trained, [("user", NAMED)], "ENTITY1 sings.")
    assert asked == ["Say.", NAMED.replace("Ida", "ENTITY1")]
    assert (found["prediction"], found["faults"]) == ("Ida sings.", [])


def test_a_generator_that_learnt_names_is_not_scored_on_masks_silently(predict, monkeypatch):
    warnings = []
    monkeypatch.setattr(scorers, "warn", lambda message, once: warnings.append(message))
    trained, prompt = {"generate_amr": generating(False)}, [("user", NAMED.replace("Ida", "ENTITY1"))]
    _, found = predict(GENERATION, generating(True), trained, prompt, "He sings.")
    assert "data.mask_entities: false" in warnings[0] and found["faults"] == ["dropped_mask"]


@pytest.mark.parametrize("direction", ["parse", "generate"])
def test_a_failed_request_is_asked_again(cli, tmp_path, direction):
    def failures():
        status = cli("run", recipe).status
        return status, [one["errors"] for one in record(tmp_path / "run/results.json").get("withheld", [])]

    failing = True
    with stand_in(
        lambda call: Response("{}", 500) if failing and "hunt" in call.text else GRAPHS["Owls hunt."]
    ) as server:
        recipe = write_amr_recipe(tmp_path, {"direction": direction}, model=server.spec | {"retries": 0})
        assert failures() == (2, [["HTTP 500 ({})"]])
        failing = False
        assert failures() == (0, [])
