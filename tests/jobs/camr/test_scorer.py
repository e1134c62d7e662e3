import json

import pytest

from srllm.structures.camr.checks import load_lexicon
from tests.support.camr_corpus import write_camr_recipe
from tests.support.recipes import record
from tests.support.stand_in import Response, stand_in

# Each gold graph has six triples: two concepts, two anchors, a relation and the top.
TEST = {f"{animal} 叫": f"(x2 / 叫-01 :arg0 (x1 / {animal}))" for animal in "猫狗鸟羊"}
REPLIES = {
    "x1_猫 x2_叫": TEST["猫 叫"],
    "x1_狗 x2_叫": TEST["狗 叫"][:-1],
    "x1_鸟 x2_叫": "(x2 / 叫-01 :arg0 (x1 / 鸡))",
    "x1_羊 x2_叫": "I cannot do that.",
}


def scores(tmp_path):
    return {(row["model"], row["condition"]): row for row in record(tmp_path / "run" / "results.json")["scores"]}


@pytest.fixture
def server():
    with stand_in(lambda call: REPLIES.get(call.text, "")) as serving:
        yield serving


def test_one_set_of_replies_is_scored_raw_repaired_and_fixed(cli, server, tmp_path):
    outcome = cli("run", write_camr_recipe(tmp_path, test=TEST, model=server.spec))
    assert outcome.status == 0, outcome.err
    found = {
        condition: ([row["metrics"][name]["score"] for name in ("precision", "recall", "f1")], row["faults"])
        for (_, condition), row in scores(tmp_path).items()
    }
    assert found == {
        "raw": (pytest.approx([10 / 12, 10 / 24, 20 / 36]), {"invalid": 2, "ungrounded": 1}),
        "repaired": (pytest.approx([16 / 18, 16 / 24, 32 / 42]), {"invalid": 1, "ungrounded": 1, "repaired": 1}),
        "fixed": (pytest.approx([1, 18 / 24, 36 / 42]), {"invalid": 1, "ungrounded": 0, "repaired": 1}),
    }
    assert len(server.calls) == 4
    assert not any("structured_outputs" in call.body for call in server.calls)


def test_saved_predictions_score_the_same_from_the_command_line(cli, server, tmp_path):
    cli("run", write_camr_recipe(tmp_path, test=TEST, model=server.spec), "eval.conditions=repaired")
    saved = tmp_path / "run" / "predictions" / "untuned.parse_camr.repaired.generate.jsonl"
    rows = [json.loads(line) for line in saved.read_text(encoding="utf-8").splitlines()]
    assert [row["output"] for row in rows] == list(REPLIES.values())
    assert rows[2]["problems"] == ["x1 is 鸟, not 鸡"]
    outcome = cli("score", "align_smatch", saved, tmp_path / "test.txt", "--json")
    assert json.loads(outcome.out)["f1"] == pytest.approx(32 / 42)


def test_graphs_get_room_by_default_also_from_the_saved_recipe(cli, server, tmp_path, monkeypatch):
    recipe = write_camr_recipe(tmp_path, test=TEST, model=server.spec)
    cli("run", recipe)
    monkeypatch.setenv("SRLLM_CACHE", str(tmp_path / "another-cache"))
    cli("run", tmp_path / "run" / "recipe.yaml", f"output_dir={tmp_path / 'again'}")
    cli("run", recipe, "eval.decoding.max_new_tokens=256")
    limits = [call.body.get("max_tokens") or call.body["max_completion_tokens"] for call in server.calls]
    assert limits == [1024] * 8 + [256] * 4


def test_a_server_is_scored_with_the_grammar_when_the_recipe_names_it(cli, tmp_path):
    with stand_in(lambda call: TEST["猫 叫"]) as server:
        recipe = write_camr_recipe(tmp_path, test={"猫 叫": TEST["猫 叫"]}, model=server.spec)
        outcome = cli("run", recipe, "eval.conditions=grammar")
    assert outcome.status == 0, outcome.err
    assert "x1 / 猫" in server.calls[-1].body["structured_outputs"]["grammar"]


def test_likelihood_is_refused_before_any_work(cli, server, tmp_path):
    outcome = cli("run", write_camr_recipe(tmp_path, model=server.spec), "eval.mode=likelihood")
    assert (outcome.status, server.calls) == (2, [])
    assert "no labels" in outcome.err


def test_a_model_learns_to_parse_and_keeps_its_lexicon(cli, tiny, tmp_path):
    corpus = {"船 象": "(x2 / 像-01 :arg0 (x1 / 船))"}
    recipe = write_camr_recipe(tmp_path, corpus, corpus, model=tiny())
    outcome = cli(
        "run",
        recipe,
        "train={max_steps: 60, learning_rate: 0.005}",
        "data.instruction=Go",
        "eval.decoding.max_new_tokens=80",
    )
    assert outcome.status == 0, outcome.err
    found = scores(tmp_path)
    for condition in ("raw", "repaired", "fixed", "grammar"):
        assert found["tuned", condition]["metrics"]["f1"]["score"] == 1
        assert found["tuned", condition]["faults"] == {"invalid": 0, "ungrounded": 0}
    assert found["untuned", "raw"]["faults"]["invalid"] == 1
    assert found["untuned", "grammar"]["faults"]["invalid"] == 0
    assert load_lexicon(tmp_path / "run" / "model").concepts["象"] == ("像-01",)


def test_a_failed_request_is_asked_again(cli, tmp_path):
    def failures():
        return cli("run", recipe, "eval.conditions=repaired").status, len(scores(tmp_path))

    failing = True
    with stand_in(lambda call: Response("{}", 500) if failing and "狗" in call.text else TEST["猫 叫"]) as server:
        recipe = write_camr_recipe(tmp_path, test=TEST, model=server.spec | {"retries": 0})
        assert failures() == (2, 0)
        failing = False
        assert failures() == (0, 1)
